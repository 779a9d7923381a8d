//! The moves enabled in a state, and what fairness owes to each.

use super::{Daemon, Model, Pid, Set, kind_of};
use serde::Serialize;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;

/// What weak fairness is owed to: a task that stays enabled eventually moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Task(NonZeroU64);

impl Task {
    /// The whole system. With this one task a daemon is unfair, but does not stop while anything is enabled.
    pub const SYSTEM: Self = Self(NonZeroU64::MIN);

    /// One process.
    #[inline]
    pub fn process(process: Pid) -> Self {
        Self::tagged(1 << 32, process.0.into())
    }

    /// One FIFO channel.
    #[inline]
    pub fn channel(from: Pid, to: Pid) -> Self {
        Self::tagged(1 << 33, u64::from(from.0) << 16 | u64::from(to.0))
    }

    /// Anything else, such as one message. It is known by a 63-bit hash of `identity`.
    pub fn of(identity: &impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        identity.hash(&mut hasher);
        Self::tagged(1 << 63, hasher.finish())
    }

    /// An even number that orders the turns of tasks, and of the processes that share one.
    #[inline]
    pub(crate) fn turn(self, process: Pid) -> u64 {
        (self.0.get() << 1).wrapping_add(u64::from(process.0) << 40)
    }

    #[inline]
    fn tagged(tag: u64, bits: u64) -> Self {
        Self(NonZeroU64::new(tag | bits).unwrap_or(NonZeroU64::MIN))
    }
}

/// A sort of move. [`Model::kinds`](super::Model::kinds) names them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind(pub u8);

/// What a scheduler knows of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    /// The task that the move is owed to, if it is owed.
    pub task: Option<Task>,
    /// The sender of the message that is delivered; otherwise `process`.
    pub source: Pid,
    /// Who moves.
    pub process: Pid,
    /// What sort of move it is.
    pub kind: Kind,
}

impl Offer {
    /// A move that `process` makes by itself.
    #[inline]
    pub fn local(process: Pid, task: Option<Task>, kind: Kind) -> Self {
        Self { task, process, source: process, kind }
    }
}

/// An adapter's word that a step has changed no process but the one that moved.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    // Whole words: narrower fields are written one by one and read together, which stalls the processor.
    pub(crate) mover: usize,
    pub(crate) taken: Option<Taken>,
}

/// What taking the first message of a channel did to the list of the channels that have one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Taken {
    /// The channel at this place has another.
    Advanced(usize),
    /// The channel at this place has run empty, and the last one has taken its place.
    Closed(usize),
}

/// Where the moves of each process begin, padded to a multiple of eight.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sections(pub Vec<u32>);

impl Sections {
    /// Makes the section of `process` longer by `growth`. It goes through all of them, eight at a time,
    /// as the length of a loop from `process` on could not be predicted.
    #[inline(always)]
    pub fn shift_after(&mut self, process: Pid, growth: isize) {
        let mut last_unmoved = i32::from(process.0);
        for eight in self.0.as_chunks_mut::<8>().0 {
            let shift = |lane: usize| -i32::from(lane as i32 > last_unmoved) & growth as i32;
            *eight = std::array::from_fn(|lane| eight[lane].wrapping_add_signed(shift(lane)));
            last_unmoved = last_unmoved.wrapping_sub(8);
        }
    }
}

/// Collects the moves that are enabled in a state.
#[derive(Clone, Debug)]
pub struct Moves<T> {
    pub(crate) items: Vec<T>,
    pub(crate) offers: Vec<Offer>,
    pub(crate) withheld: Vec<Task>,
    pub(crate) any_owed: bool,
    /// No move before this one is owed. It is 0 unless some move is.
    pub(crate) owed_from: usize,
    /// For an adapter that lists process by process: where each one's moves begin.
    pub(crate) sections: Sections,
    /// The processes whose sections have a move that is owed.
    pub(crate) owing: Set,
}

impl<T> Default for Moves<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            offers: Vec::new(),
            withheld: Vec::new(),
            any_owed: false,
            owed_from: 0,
            sections: Sections::default(),
            owing: Set::EMPTY,
        }
    }
}

impl<T: Serialize> Moves<T> {
    /// A move that `process` must make in the end, unless it makes another owed one or this is disabled.
    #[inline]
    pub fn must(&mut self, process: Pid, item: T) {
        self.push(Offer::local(process, Some(Task::process(process)), kind_of(&item)), item);
    }

    /// A move that `process` may make or never make, such as a request.
    #[inline]
    pub fn may(&mut self, process: Pid, item: T) {
        self.push(Offer::local(process, None, kind_of(&item)), item);
    }
}

impl<T> Moves<T> {
    /// A move with any task and kind.
    #[inline(always)]
    pub fn push(&mut self, offer: Offer, item: T) {
        self.push_with(offer, || item);
    }

    /// Builds the move and its offer in their places. `Vec::push` would build each on the stack by field
    /// and copy it whole, which stalls the processor.
    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        Offer { task, process, source, kind }: Offer,
        item: impl FnOnce() -> T,
    ) {
        self.any_owed |= task.is_some();
        self.offers.extend(std::iter::once_with(|| Offer { task, process, source, kind }));
        self.items.extend(std::iter::once_with(item));
    }

    /// Like [`push_with`](Self::push_with), in place of the move at `at`.
    #[inline(always)]
    pub(crate) fn replace_with(&mut self, at: usize, offer: Offer, item: impl FnOnce() -> T) {
        let place = &mut self.offers[at];
        (place.task, place.process, place.source, place.kind) =
            (offer.task, offer.process, offer.source, offer.kind);
        let place = &mut self.items[at];
        drop(std::mem::replace(place, item()));
    }

    /// Says that `task` has a move which a budget keeps out of the search.
    ///
    /// It still counts as enabled, so that the budget cannot cause a dead end or a starving loop.
    pub fn withhold(&mut self, task: Task) {
        self.any_owed = true;
        self.withheld.push(task);
    }

    /// The tasks that are enabled, with repeats.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = Task> {
        self.offers.iter().filter_map(|offer| offer.task).chain(self.withheld.iter().copied())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.offers.len()
    }

    /// Keeps the first `length` moves.
    #[inline(always)]
    pub(crate) fn truncate(&mut self, length: usize) {
        self.items.truncate(length);
        self.offers.truncate(length);
    }

    /// Replaces these moves with those that are enabled in `state`.
    #[inline]
    pub(crate) fn list<M: Model<Move = T>>(&mut self, model: &M, state: &M::State) {
        self.truncate(0);
        self.withheld.clear();
        (self.any_owed, self.owed_from) = (false, 0);
        model.moves(state, self);
        assert!(
            model.daemon() == Daemon::Central || self.offers.is_sorted_by_key(|offer| offer.process),
            "a daemon that picks subsets needs the moves in order of process"
        );
    }

    /// Appends the faults that can strike in `state`. None is owed, whatever the model says.
    pub(crate) fn list_faults<M: Model<Move = T>>(&mut self, model: &M, state: &M::State) {
        let (regular, withheld, any_owed) = (self.len(), self.withheld.len(), self.any_owed);
        model.faults(state, self);
        self.offers[regular..].iter_mut().for_each(|offer| offer.task = None);
        self.withheld.truncate(withheld);
        self.any_owed = any_owed;
    }

    /// The tasks that `step` credits.
    #[inline]
    pub(crate) fn credited(&self, step: &[u32]) -> impl Iterator<Item = Task> {
        step.iter().filter_map(|&at| self.offers[at as usize].task)
    }
}
