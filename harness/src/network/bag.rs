//! The messages in unordered channels.

use crate::model::{Data, Envelope, Limit, Pid, Taken, stable_hash};
use indexmap::{Equivalent, IndexMap};
use rustc_hash::FxBuildHasher;

/// A multiset of messages. Sending and receiving take constant time.
#[derive(Clone)]
pub(super) struct Bag<Msg> {
    /// Each distinct message, in the order in which arrivals are listed, and its further copies. They are
    /// kept whole, as `Eq` may leave out a field.
    copies: IndexMap<Envelope<Msg>, Vec<Envelope<Msg>>, FxBuildHasher>,
    /// The sum of the messages' hashes, which nearly always tells two bags apart.
    pub sum: u64,
    processes: usize,
    lengths: Vec<u32>,
    /// So that a view can give the messages in order without asking for `Ord`.
    sort: fn(&mut [&Envelope<Msg>]),
}

/// Looks a message up without a copy of it. It hashes as the message does.
#[derive(Hash)]
struct Wanted<'a, Msg>(Envelope<&'a Msg>);

impl<Msg: Eq> Equivalent<Envelope<Msg>> for Wanted<'_, Msg> {
    fn equivalent(&self, other: &Envelope<Msg>) -> bool {
        (self.0.from, self.0.to, self.0.msg) == (other.from, other.to, &other.msg)
    }
}

impl<Msg> Bag<Msg> {
    /// Every message, in canonical order.
    #[inline(never)]
    pub fn sorted(&self) -> Vec<&Envelope<Msg>> {
        let mut all: Vec<_> =
            self.copies.iter().flat_map(|(first, more)| std::iter::once(first).chain(more)).collect();
        (self.sort)(&mut all);
        all
    }

    pub fn len(&self) -> usize {
        self.copies.values().map(|more| 1 + more.len()).sum()
    }

    /// How many distinct messages there are.
    pub fn distinct(&self) -> usize {
        self.copies.len()
    }

    pub fn fits(&self, bound: Limit) -> bool {
        bound.allows(self.lengths.iter().copied().max().unwrap_or(0))
    }

    /// The copy that arrives next of the distinct message at `place`.
    pub fn at(&self, place: usize) -> &Envelope<Msg> {
        let (first, more) = self.copies.get_index(place).expect("a message is at this place");
        more.last().unwrap_or(first)
    }
}

impl<Msg: Data + Ord> Bag<Msg> {
    pub fn new(processes: usize) -> Self {
        let lengths = vec![0; processes * processes];
        Self { copies: IndexMap::default(), sum: 0, processes, lengths, sort: |all| all.sort() }
    }

    fn length(&mut self, envelope: &Envelope<Msg>) -> &mut u32 {
        &mut self.lengths[envelope.from.index() * self.processes + envelope.to.index()]
    }

    #[inline(never)]
    pub fn insert(&mut self, envelope: Envelope<Msg>) {
        *self.length(&envelope) += 1;
        self.sum = self.sum.wrapping_add(stable_hash(&envelope));
        match self.copies.get_mut(&envelope) {
            Some(more) => more.push(envelope),
            None => _ = self.copies.insert(envelope, Vec::new()),
        }
    }

    /// Removes every message, and gives them in canonical order.
    pub fn take_all(&mut self) -> Vec<Envelope<Msg>> {
        let full = std::mem::replace(self, Self::new(self.processes));
        full.sorted().into_iter().cloned().collect()
    }

    /// The place of the message that a move names: the one equal to `msg`, or else the channel's least.
    pub fn place(&self, from: Pid, to: Pid, msg: Option<&Msg>) -> usize {
        let least = || self.copies.keys().filter(|it| (it.from, it.to) == (from, to)).map(|it| &it.msg).min();
        let place =
            msg.or_else(least).and_then(|msg| self.copies.get_index_of(&Wanted(Envelope { from, to, msg })));
        place.expect("a move names a message that is in transit")
    }

    /// Removes one copy of the message at `place`.
    #[inline(never)]
    pub fn take(&mut self, place: usize) -> (Envelope<Msg>, Taken) {
        let (envelope, taken) = match self.copies[place].pop() {
            Some(copy) => (copy, Taken::Advanced(place)),
            None => (self.copies.swap_remove_index(place).expect("it was just seen").0, Taken::Closed(place)),
        };
        *self.length(&envelope) -= 1;
        self.sum = self.sum.wrapping_sub(stable_hash(&envelope));
        (envelope, taken)
    }
}
