//! What a protocol says of single processes and messages, summed up for its properties.

use super::interned::for_few;
use crate::model::{Pid, Set};
use std::hint::select_unpredictable;

/// For each fact, the processes of which it is true.
pub type FactSets = [Set; Facts::LIMIT];

/// How the messages in transit add up under one of [`MessageFacts::count`]'s headings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// The processes that are counted at least once.
    pub some: Set,
    /// Those that are counted more than once.
    pub many: Set,
    /// All of their counts together.
    pub total: u32,
}

/// The facts of a state, or of one part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[repr(C, align(16))] // Vector instructions can then take their operands from memory.
pub(super) struct Census {
    pub sets: FactSets,
    // By heading. Arrays of like fields are merged by vector instructions.
    some: [Set; MessageFacts::LIMIT],
    many: [Set; MessageFacts::LIMIT],
    totals: [u32; MessageFacts::LIMIT],
    pub ceilings: [u32; Set::CAPACITY],
    /// By process and heading. Only taking a message away needs these.
    counts: Vec<[u32; MessageFacts::LIMIT]>,
}

impl Census {
    pub const EMPTY: Self = Self {
        sets: [Set::EMPTY; Facts::LIMIT],
        some: [Set::EMPTY; MessageFacts::LIMIT],
        many: [Set::EMPTY; MessageFacts::LIMIT],
        totals: [0; MessageFacts::LIMIT],
        ceilings: [0; Set::CAPACITY],
        counts: Vec::new(),
    };

    #[inline(always)]
    pub fn count(&self, heading: usize) -> Count {
        Count { some: self.some[heading], many: self.many[heading], total: self.totals[heading] }
    }

    /// Becomes the sum of `parts`: the facts of each process, and those of the messages that it has sent.
    #[inline(never)]
    pub fn unite(&mut self, parts: &[(&Self, &Self)]) {
        for_few!(count = parts.len() => self.unite_these(&parts[..count]));
    }

    #[inline(always)]
    fn unite_these(&mut self, parts: &[(&Self, &Self)]) {
        let Self { mut sets, mut some, mut many, mut totals, .. } = Self::EMPTY;
        for (process, _) in parts {
            sets.iter_mut().zip(process.sets).for_each(|(all, more)| *all |= more);
        }
        self.sets = sets;
        for (_, sent) in parts {
            for heading in 0..MessageFacts::LIMIT {
                many[heading] |= sent.many[heading] | (some[heading] & sent.some[heading]);
                some[heading] |= sent.some[heading];
                totals[heading] += sent.totals[heading];
            }
        }
        (self.some, self.many, self.totals) = (some, many, totals);
        let fours = self.ceilings.as_chunks_mut::<4>().0.iter_mut().take(parts.len().div_ceil(4));
        for (at, four) in fours.enumerate() {
            *four = parts.iter().fold([0; 4], |most, (process, sent)| {
                let [own, sent] = [process, sent].map(|part| part.ceilings.as_chunks::<4>().0[at]);
                std::array::from_fn(|lane| most[lane].max(own[lane]).max(sent[lane]))
            });
        }
    }

    #[inline(always)]
    fn mention(&mut self, process: Pid, number: u32) {
        let ceiling = &mut self.ceilings[process.index()];
        *ceiling = number.max(*ceiling);
    }

    #[cold]
    fn make_room(&mut self, process: Pid) {
        self.counts.resize((process.index() + 1).next_multiple_of(8), [0; MessageFacts::LIMIT]);
    }
}

/// Receives what is true of one process: see [`Protocol::facts`](super::Protocol::facts).
pub struct Facts<'a> {
    me: Set,
    census: &'a mut Census,
}

impl<'a> Facts<'a> {
    /// Facts are numbered below this.
    pub const LIMIT: usize = 16;

    #[inline(always)]
    pub(super) fn new(me: Pid, census: &'a mut Census) -> Self {
        Self { me: Set::of(me), census }
    }

    /// Says whether the fact with this number `holds`. Set the same facts every time.
    #[inline(always)]
    pub fn set(&mut self, fact: usize, holds: bool) {
        let set = &mut self.census.sets[fact];
        *set = select_unpredictable(holds, *set | self.me, *set - self.me);
    }

    /// Says that the variables hold a `number` of `process`, such as one of its timestamps or ballots.
    /// See [`View::ceilings`](super::View::ceilings).
    #[inline(always)]
    pub fn mention(&mut self, process: Pid, number: u32) {
        self.census.mention(process, number);
    }
}

/// Which way a message is going.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passage {
    Enters,
    Leaves,
}

/// Receives what is true of one message: see [`Protocol::message_facts`](super::Protocol::message_facts).
pub struct MessageFacts<'a> {
    pub(super) passage: Passage,
    pub(super) census: &'a mut Census,
}

impl MessageFacts<'_> {
    /// Headings are numbered below this.
    pub const LIMIT: usize = 8;

    /// Counts `process` once under the heading with this number, while the message is in transit.
    /// See [`View::count`](super::View::count).
    #[inline(always)]
    pub fn count(&mut self, heading: usize, process: Pid) {
        let (census, member) = (&mut *self.census, Set::of(process));
        if process.index() >= census.counts.len() {
            census.make_room(process);
        }
        let count = &mut census.counts[process][heading];
        let (some, many) = (&mut census.some[heading], &mut census.many[heading]);
        match self.passage {
            Passage::Enters => {
                (*count, census.totals[heading]) =
                    (count.wrapping_add(1), census.totals[heading].wrapping_add(1));
                (*some, *many) = (*some | member, *many | (*some & member));
            }
            Passage::Leaves => {
                (*count, census.totals[heading]) =
                    (count.wrapping_sub(1), census.totals[heading].wrapping_sub(1));
                *some = *some - (member - *many);
                *many = select_unpredictable(*count > 1, *many, *many - member);
            }
        }
    }

    /// Like [`Facts::mention`].
    #[inline(always)]
    pub fn mention(&mut self, process: Pid, number: u32) {
        if self.passage == Passage::Enters {
            self.census.mention(process, number);
        }
    }
}
