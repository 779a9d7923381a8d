//! The moves enabled in a state, and what fairness owes to each.

use super::{AnyData, Daemon, Data, Model, Pid, Set, Task, TaskName, kind_of};
use serde::Serialize;

/// A sort of move. [`Model::kinds`](super::Model::kinds) names them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind(pub u32);

/// The lowest byte is a variant. The next two are the variants inside it plus one, and the last has marks.
impl Kind {
    /// Marks a timer that has a duration.
    pub(crate) const TIMER: u32 = 1 << 24;
    /// Marks a move that ends a fault.
    pub(crate) const REPAIR: u32 = 1 << 25;
    /// Marks a fault of a network.
    pub(crate) const FAULT: u32 = 1 << 26;

    #[inline(always)]
    pub(crate) fn has(self, mark: u32) -> bool {
        self.0 & mark != 0
    }

    #[inline(always)]
    pub(crate) fn unmarked(self) -> Self {
        Self(self.0 % Self::TIMER)
    }

    /// Whether this is `outer`, or a variant inside it.
    pub(crate) fn is_within(self, outer: Self) -> bool {
        [8, 16, 24].into_iter().any(|bits| self.0 % (1 << bits) == outer.0)
    }

    /// An index into small tables. Nested variants may share one.
    #[inline(always)]
    pub(crate) fn lane(self) -> u8 {
        (self.0.wrapping_add((self.0 >> 8).wrapping_mul(29)).wrapping_add((self.0 >> 16).wrapping_mul(11)))
            as u8
    }
}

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

impl Footprint {
    /// The mover of a step in which a message was dropped.
    pub(crate) const NOBODY: usize = usize::MAX;
}

/// What taking a message did to the list of those that can arrive next.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Taken {
    /// Another has come up at this place.
    Advanced(usize),
    /// None has, and the last of the list has taken this place.
    Closed(usize),
}

/// Where the moves of each process begin, then the repairs and then the arrivals, padded to a multiple of eight.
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

/// How a move of a trace stands among the enabled ones.
#[doc(hidden)]
pub enum Listed<T> {
    /// As this move, if it is enabled.
    Now(T),
    /// Its message is behind the one that this move delivers.
    After(T),
    /// Its message is not in transit.
    Absent,
}

/// What the engines know of the enabled moves, whatever their type.
#[derive(Clone, Debug, Default)]
pub(crate) struct Offers {
    pub list: Vec<Offer>,
    pub any_owed: bool,
    /// No move before this one is owed. It is 0 unless some move is.
    pub owed_from: usize,
    /// Whether a budget keeps an owed move, such as a timer, out of the list.
    pub any_withheld: bool,
    /// Whether some move is a [timer with a duration](Kind::TIMER).
    pub any_timer: bool,
}

/// Collects the moves that are enabled in a state.
#[derive(Clone, Debug)]
pub struct Moves<T> {
    pub(crate) items: Vec<T>,
    pub(crate) offers: Offers,
    /// Kept only when a loop is judged: each task, with the position of its move unless that is withheld.
    pub(crate) names: Option<Vec<(TaskName, Option<usize>)>>,
    /// For an adapter that lists process by process: where each one's moves begin.
    pub(crate) sections: Sections,
    /// The processes whose sections have a move that is owed, and those that have one withheld.
    pub(crate) owing: Set,
    pub(crate) withholding: Set,
}

impl<T> Default for Moves<T> {
    fn default() -> Self {
        let (items, offers, names, sections, owing, withholding) = Default::default();
        Self { items, offers, names, sections, owing, withholding }
    }
}

impl<T: Serialize> Moves<T> {
    /// A move that `process` must make in the end, unless it makes another such move or this is disabled.
    /// To owe a move by itself, use [`weakly_fair`](Self::weakly_fair).
    #[inline]
    pub fn must(&mut self, process: Pid, item: T) {
        self.push(Offer::local(process, Some(Task::process(process)), kind_of(&item)), item);
    }

    /// A move that `process` may make or never make, such as a request.
    #[inline]
    pub fn may(&mut self, process: Pid, item: T) {
        self.push(Offer::local(process, None, kind_of(&item)), item);
    }

    /// A move of the task that any value names, such as `("send".to_owned(), process)`, an enum of your
    /// own or the move itself. A task that stays enabled makes one of its moves in the end.
    #[inline]
    pub fn weakly_fair(&mut self, task: impl Data, process: Pid, item: T) {
        let task = self.name(&task, false, Some(self.len()));
        self.push(Offer::local(process, Some(task), kind_of(&item)), item);
    }

    /// Like [`weakly_fair`](Self::weakly_fair), but it is enough that the task is enabled again and again.
    #[inline]
    pub fn strongly_fair(&mut self, task: impl Data, process: Pid, item: T) {
        let task = self.name(&task, true, Some(self.len()));
        self.push(Offer::local(process, Some(task), kind_of(&item)), item);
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
        self.offers.any_owed |= task.is_some();
        self.offers.list.extend(std::iter::once_with(|| Offer { task, process, source, kind }));
        self.items.extend(std::iter::once_with(item));
    }

    /// Like [`push_with`](Self::push_with), in place of the move at `at`.
    #[inline(always)]
    pub(crate) fn replace_with(&mut self, at: usize, offer: Offer, item: impl FnOnce() -> T) {
        let place = &mut self.offers.list[at];
        (place.task, place.process, place.source, place.kind) =
            (offer.task, offer.process, offer.source, offer.kind);
        let place = &mut self.items[at];
        drop(std::mem::replace(place, item()));
    }

    /// The task called `name`, whose move is going to be at the position `at`.
    #[inline(always)]
    pub(crate) fn name(&mut self, name: &impl Data, strong: bool, at: Option<usize>) -> Task {
        let task = Task::named(name, strong);
        if let Some(names) = &mut self.names {
            names.push((TaskName { task, name: Some(AnyData::new(name.clone())) }, at));
        }
        task
    }

    /// Says that `task` has a move which a budget keeps out of the search.
    ///
    /// It still counts as enabled, so that the budget cannot cause a dead end or a starving loop.
    pub fn withhold(&mut self, task: Task) {
        self.offers.any_withheld = true;
        self.names.iter_mut().for_each(|names| names.push((TaskName { task, name: None }, None)));
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.offers.list.len()
    }

    /// Keeps the first `length` moves.
    #[inline(always)]
    pub(crate) fn truncate(&mut self, length: usize) {
        self.items.truncate(length);
        self.offers.list.truncate(length);
    }

    /// Replaces these moves with those that are enabled in `state`.
    #[inline]
    pub(crate) fn list<M: Model<Move = T>>(&mut self, model: &M, state: &M::State) {
        self.truncate(0);
        (self.offers.any_owed, self.offers.any_withheld, self.offers.owed_from) = (false, false, 0);
        self.offers.any_timer = false;
        model.moves(state, self);
        assert!(
            model.daemon() == Daemon::Central || self.offers.list.is_sorted_by_key(|offer| offer.process),
            "a daemon that picks subsets needs the moves in order of process"
        );
    }

    /// Appends what `list` gives. None of it is owed, whatever the model says.
    pub(crate) fn append_unowed(&mut self, list: impl FnOnce(&mut Self)) {
        let (length, Offers { any_owed, any_withheld, .. }) = (self.len(), &self.offers);
        let flags = (*any_owed, *any_withheld);
        list(self);
        self.offers.list[length..].iter_mut().for_each(|offer| offer.task = None);
        (self.offers.any_owed, self.offers.any_withheld) = flags;
    }
}
