//! The messages in FIFO channels.

use crate::model::{Envelope, Limit, Pid, Set, Taken};

/// A place for one message. It is linked to the next of its channel, or if vacant to the next vacant one.
#[derive(Clone)]
struct Slot<Msg> {
    envelope: Option<Envelope<Msg>>,
    next: u32,
}

/// One channel. Its other fields mean nothing while `length` is 0.
#[derive(Clone, Copy, Default)]
struct Queue {
    length: u32,
    first: u32,
    last: u32,
    /// Its position in [`Queues::open`].
    place: u32,
}

/// A linked queue for each channel, in one slab. Sending and receiving take constant time.
pub(super) struct Queues<Msg> {
    processes: usize,
    slots: Vec<Slot<Msg>>,
    /// The first vacant slot. The list of them ends with `slots.len()`.
    vacant: u32,
    queues: Vec<Queue>,
    /// The channels that have a message, in the order in which their arrivals are listed.
    open: Vec<u32>,
    /// The same channels, as a bit for each.
    busy: Vec<u64>,
}

impl<Msg> Queues<Msg> {
    pub fn new(processes: usize) -> Self {
        let channels = processes * processes;
        Self {
            processes,
            slots: Vec::new(),
            vacant: 0,
            queues: vec![Queue::default(); channels],
            open: Vec::with_capacity(channels.min(64)),
            busy: vec![0; channels.div_ceil(64)],
        }
    }

    #[inline(always)]
    fn channel(&self, from: Pid, to: Pid) -> usize {
        from.index() * self.processes + to.index()
    }

    #[inline(always)]
    fn envelope(&self, slot: u32) -> &Envelope<Msg> {
        self.slots[slot as usize].envelope.as_ref().expect("a queue links no vacant slot")
    }

    #[inline]
    fn slots_of(&self, channel: usize) -> impl Iterator<Item = u32> + Clone {
        let Queue { length, first: mut slot, .. } = self.queues[channel];
        (0..length).map(move |_| {
            let next = self.slots[slot as usize].next;
            std::mem::replace(&mut slot, next)
        })
    }

    /// The messages of one channel.
    #[inline]
    pub fn between(&self, from: Pid, to: Pid) -> impl Iterator<Item = &Envelope<Msg>> + Clone {
        self.slots_of(self.channel(from, to)).map(|slot| self.envelope(slot))
    }

    /// Every message, in canonical order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &Envelope<Msg>> + Clone {
        let words = self.busy.iter().enumerate();
        let channels =
            words.flat_map(|(word, bits)| Set::from_bits(*bits).iter().map(move |at| 64 * word + at.index()));
        channels.flat_map(|channel| self.slots_of(channel)).map(|slot| self.envelope(slot))
    }

    pub fn len(&self) -> usize {
        self.open.iter().map(|channel| self.queues[*channel as usize].length as usize).sum()
    }

    /// How many channels have a message.
    #[inline(always)]
    pub fn open_channels(&self) -> usize {
        self.open.len()
    }

    /// Whether the same channels have a message.
    #[inline(always)]
    pub fn has_same_channels(&self, other: &Self) -> bool {
        self.busy.iter().eq(&other.busy)
    }

    #[inline]
    pub fn fits(&self, bound: Limit) -> bool {
        self.open.iter().all(|channel| bound.allows(self.queues[*channel as usize].length))
    }

    #[cold]
    fn grow(&mut self) {
        let count = self.slots.len() as u32;
        self.slots.extend((count..(2 * count).max(16)).map(|slot| Slot { envelope: None, next: slot + 1 }));
    }

    /// Puts `envelope` at the end of its channel.
    #[inline(always)]
    pub fn append(&mut self, envelope: Envelope<Msg>) {
        let (channel, at) = (self.channel(envelope.from, envelope.to), self.vacant);
        if at as usize == self.slots.len() {
            self.grow();
        }
        let slot = &mut self.slots[at as usize];
        // The slot is vacant, so there is nothing to drop, and no need to look.
        std::mem::forget(slot.envelope.replace(envelope));
        self.vacant = slot.next;
        let queue = &mut self.queues[channel];
        if queue.length == 0 {
            (queue.first, queue.place) = (at, self.open.len() as u32);
            self.open.push(channel as u32);
            self.busy[channel / 64] |= 1 << (channel % 64);
        } else {
            self.slots[queue.last as usize].next = at;
        }
        (queue.last, queue.length) = (at, queue.length + 1);
    }

    /// Removes the first message of `channel`.
    #[inline(always)]
    fn pop(&mut self, channel: usize) -> (Envelope<Msg>, Taken) {
        let queue = &mut self.queues[channel];
        let Queue { first, place, .. } = *queue;
        queue.length = queue.length.checked_sub(1).expect("a move names a message that is in transit");
        let slot = &mut self.slots[first as usize];
        queue.first = std::mem::replace(&mut slot.next, std::mem::replace(&mut self.vacant, first));
        let envelope = slot.envelope.take().expect("a queue links no vacant slot");
        if queue.length > 0 {
            return (envelope, Taken::Advanced(place as usize));
        }
        self.queues[self.open[self.open.len() - 1] as usize].place = place;
        self.open.swap_remove(place as usize);
        self.busy[channel / 64] &= !(1 << (channel % 64));
        (envelope, Taken::Closed(place as usize))
    }

    /// Moves the message in `slot` forward in its channel, until only `skip` are ahead of it.
    fn bring_forward(&mut self, channel: usize, skip: usize, slot: u32) {
        let Some(mut at) = self.slots_of(channel).nth(skip) else { return };
        while let Ok([ahead, behind]) = self.slots.get_disjoint_mut([at as usize, slot as usize]) {
            std::mem::swap(&mut ahead.envelope, &mut behind.envelope);
            at = ahead.next;
        }
    }
}

impl<Msg: Clone + Eq> Queues<Msg> {
    /// The slot of the message that a move names: the channel's first, or the one equal to `msg`.
    fn slot_of(&self, channel: usize, msg: Option<&Msg>) -> u32 {
        let named =
            self.slots_of(channel).find(|slot| msg.is_none_or(|msg| self.envelope(*slot).msg == *msg));
        named.expect("a move names a message that is in transit")
    }

    /// The message that a move names.
    pub fn peek(&self, from: Pid, to: Pid, msg: Option<&Msg>) -> &Envelope<Msg> {
        self.envelope(self.slot_of(self.channel(from, to), msg))
    }

    /// Removes the message that a move names.
    #[inline(always)]
    pub fn take(&mut self, from: Pid, to: Pid, msg: Option<&Msg>) -> (Envelope<Msg>, Taken) {
        let channel = self.channel(from, to);
        if msg.is_some() {
            self.bring_forward(channel, 0, self.slot_of(channel, msg));
        }
        self.pop(channel)
    }

    /// Puts a copy of the message that a move names beside it.
    pub fn duplicate(&mut self, from: Pid, to: Pid, msg: Option<&Msg>) {
        let channel = self.channel(from, to);
        let original = self.slot_of(channel, msg);
        let ahead = self.slots_of(channel).take_while(|slot| *slot != original).count();
        self.append(self.envelope(original).clone());
        self.bring_forward(channel, ahead, self.queues[channel].last);
    }

    /// Removes every message, and gives them in canonical order.
    pub fn take_all(&mut self) -> Vec<Envelope<Msg>> {
        let mut envelopes = Vec::with_capacity(self.len());
        for word in 0..self.busy.len() {
            while self.busy[word] != 0 {
                envelopes.push(self.pop(64 * word + self.busy[word].trailing_zeros() as usize).0);
            }
        }
        envelopes
    }

    /// The first message of the open channel at `place`.
    #[inline(always)]
    pub fn front(&self, place: usize) -> &Envelope<Msg> {
        self.envelope(self.queues[self.open[place] as usize].first)
    }
}

impl<Msg: Clone> Clone for Queues<Msg> {
    fn clone(&self) -> Self {
        let mut copy = Self::new(0);
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        (self.processes, self.vacant) = (source.processes, source.vacant);
        self.slots.clone_from(&source.slots);
        self.queues.clone_from(&source.queues);
        self.open.clone_from(&source.open);
        self.busy.clone_from(&source.busy);
    }
}
