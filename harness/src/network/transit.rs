//! The messages in transit, whatever the order of delivery.

use super::Channels;
use super::bag::Bag;
use super::queues::Queues;
use crate::model::{Data, Envelope, Limit, Pid, Taken};
use serde::{Serialize, Serializer, ser::SerializeSeq};
use std::hash::{Hash, Hasher};

/// Equality, hashing and serde see only the messages in canonical order: by sender, then receiver, and then
/// as sent (FIFO) or by content (unordered).
///
/// The messages that can arrive next have places, in an order that depends on the way to the state.
pub(super) struct Transit<Msg> {
    /// They are empty if there is a bag.
    queues: Queues<Msg>,
    bag: Option<Box<Bag<Msg>>>,
}

impl<Msg> Transit<Msg> {
    pub fn channels(&self) -> Channels {
        if self.bag.is_some() { Channels::Unordered } else { Channels::Fifo }
    }

    /// Every message, in canonical order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &Envelope<Msg>> + Clone {
        self.queues.iter().chain(self.bag.as_ref().map_or_else(Vec::new, |bag| bag.sorted()))
    }

    /// The messages of one FIFO channel.
    pub fn between(&self, from: Pid, to: Pid) -> impl Iterator<Item = &Envelope<Msg>> {
        self.queues.between(from, to)
    }

    /// How many messages can arrive next.
    #[inline(always)]
    pub fn arrivals(&self) -> usize {
        self.bag.as_ref().map_or(self.queues.open_channels(), |bag| bag.distinct())
    }

    /// False only if the messages differ. It does not read them.
    #[inline(always)]
    pub fn resembles(&self, other: &Self) -> bool {
        let sum = |it: &Self| it.bag.as_ref().map(|bag| bag.sum);
        self.queues.has_same_channels(&other.queues) && sum(self) == sum(other)
    }

    #[inline]
    pub fn fits(&self, bound: Limit) -> bool {
        bound == Limit::Unbounded || self.bag.as_ref().map_or(self.queues.fits(bound), |bag| bag.fits(bound))
    }
}

impl<Msg: Data + Ord> Transit<Msg> {
    pub fn new(processes: usize, channels: Channels) -> Self {
        match channels {
            Channels::Fifo => Self { queues: Queues::new(processes), bag: None },
            Channels::Unordered => Self { queues: Queues::new(0), bag: Some(Box::new(Bag::new(processes))) },
        }
    }

    /// `envelopes` in their channels.
    pub fn of(
        processes: usize,
        channels: Channels,
        envelopes: impl IntoIterator<Item = Envelope<Msg>>,
    ) -> Self {
        let mut transit = Self::new(processes, channels);
        envelopes.into_iter().for_each(|envelope| transit.push(envelope));
        transit
    }

    #[inline(always)]
    pub fn push(&mut self, envelope: Envelope<Msg>) {
        match &mut self.bag {
            None => self.queues.append(envelope),
            Some(bag) => bag.insert(envelope),
        }
    }

    /// The message that a move names.
    pub fn peek(&self, from: Pid, to: Pid, msg: Option<&Msg>) -> &Envelope<Msg> {
        match &self.bag {
            None => self.queues.peek(from, to, msg),
            Some(bag) => bag.at(bag.place(from, to, msg)),
        }
    }

    /// Removes the message that a move names.
    #[inline(always)]
    pub fn take(&mut self, from: Pid, to: Pid, msg: Option<&Msg>) -> (Envelope<Msg>, Taken) {
        match &mut self.bag {
            None => self.queues.take(from, to, msg),
            Some(bag) => bag.take(bag.place(from, to, msg)),
        }
    }

    /// Puts a copy of the message that a move names beside it.
    pub fn duplicate(&mut self, from: Pid, to: Pid, msg: Option<&Msg>) {
        match &mut self.bag {
            None => self.queues.duplicate(from, to, msg),
            Some(bag) => bag.insert(bag.at(bag.place(from, to, msg)).clone()),
        }
    }

    /// Removes every message, and gives them in canonical order.
    pub fn take_all(&mut self) -> Vec<Envelope<Msg>> {
        match &mut self.bag {
            None => self.queues.take_all(),
            Some(bag) => bag.take_all(),
        }
    }

    /// The message at `place` among those that can arrive next, and what a move needs to name it.
    #[inline(always)]
    pub fn arrival(&self, place: usize) -> (&Envelope<Msg>, Option<&Msg>) {
        match &self.bag {
            None => (self.queues.front(place), None),
            Some(bag) => (bag.at(place), Some(&bag.at(place).msg)),
        }
    }
}

impl<Msg: Clone> Clone for Transit<Msg> {
    fn clone(&self) -> Self {
        Self { queues: self.queues.clone(), bag: self.bag.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.queues.clone_from(&source.queues);
        self.bag.clone_from(&source.bag);
    }
}

impl<Msg: PartialEq> PartialEq for Transit<Msg> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<Msg: Eq> Eq for Transit<Msg> {}

impl<Msg: Hash> Hash for Transit<Msg> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.queues.len(), self.bag.as_ref().map(|bag| bag.sum)).hash(state);
        self.queues.iter().for_each(|envelope| envelope.hash(state));
    }
}

impl<Msg: std::fmt::Debug> std::fmt::Debug for Transit<Msg> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<Msg: Serialize> Serialize for Transit<Msg> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let length = self.bag.as_ref().map_or_else(|| self.queues.len(), |bag| bag.len());
        let mut list = serializer.serialize_seq(Some(length))?;
        self.iter().try_for_each(|envelope| list.serialize_element(envelope))?;
        list.end()
    }
}
