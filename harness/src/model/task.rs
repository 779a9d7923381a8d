//! What fairness is owed to.

use super::{AnyData, Pid, stable_hash};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::hash::Hash;
use std::num::NonZeroU64;

/// What fairness is owed to: a task that stays enabled moves in the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Task(NonZeroU64);

impl Task {
    /// The whole system. With this one task a daemon is unfair, but does not stop while anything is enabled.
    pub const SYSTEM: Self = Self(NonZeroU64::MIN);

    const NAMED: u64 = 1 << 63;
    const STRONG: u64 = 1 << 62;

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

    /// A hash of the name only gives such a task its turn. [`TaskName`] tells it from others.
    #[inline]
    pub(crate) fn named(name: &impl Hash, strong: bool) -> Self {
        Self::tagged(Self::NAMED | if strong { Self::STRONG } else { 0 }, stable_hash(name) >> 2)
    }

    pub(crate) fn is_named(self) -> bool {
        self.0.get() & Self::NAMED != 0
    }

    /// Whether it moves in the end even if it is only enabled again and again.
    #[inline]
    pub(crate) fn is_strong(self) -> bool {
        self.0.get() & Self::STRONG != 0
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

/// A task, exactly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TaskName {
    pub task: Task,
    pub name: Option<AnyData>,
}

/// The tasks of one state.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tasks {
    pub enabled: IndexSet<TaskName, FxBuildHasher>,
    /// Each move that serves one, with the position of that task. It is in order.
    pub served: Vec<(u32, u32)>,
}

impl Tasks {
    /// The tasks that `step` serves.
    pub fn served_by(&self, step: &[u32]) -> impl Iterator<Item = &TaskName> {
        let of_move = |at: &u32| {
            let (at, first) = (*at, self.served.partition_point(|(other, _)| other < at));
            self.served[first..].iter().take_while(move |(other, _)| *other == at)
        };
        step.iter().flat_map(of_move).map(|(_, task)| &self.enabled[*task as usize])
    }
}
