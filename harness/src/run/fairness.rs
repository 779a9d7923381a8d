//! What makes a loop fair.
//!
//! A weak task must be served or disabled somewhere on it. A strong one that is enabled anywhere must be served.

use super::{Executor, Failure};
use crate::model::{TaskName, Tasks};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// A state and a step from it, as fairness sees them.
pub struct Moment {
    tasks: Arc<Tasks>,
    served: FxHashSet<TaskName>,
    renamed: Vec<(TaskName, TaskName)>,
}

impl Moment {
    /// `executor`, whose tasks are `tasks`, is about to make `step`.
    pub fn new(executor: &Executor, tasks: Arc<Tasks>, step: &[u32]) -> Self {
        let has_names = tasks.enabled.iter().any(|task| task.name.is_some());
        // A step that halts or panics ends the run, and what it would have renamed does not matter.
        let renamed = || {
            super::guard(|| Ok(executor.machine.renamed(step, &mut executor.understudy())))
                .unwrap_or_default()
        };
        Self {
            served: tasks.served_by(step).cloned().collect(),
            renamed: if has_names && !executor.halts_next() { renamed() } else { Vec::new() },
            tasks,
        }
    }

    pub fn of(executor: &Executor, step: &[u32]) -> Self {
        Self::new(executor, Arc::new(executor.machine.tasks()), step)
    }

    /// What a `task` that is owed a move is called after the step, if it is still owed one.
    pub fn carry(&self, task: &TaskName) -> Option<TaskName> {
        let is_excused = !task.task.is_strong() && !self.tasks.enabled.contains(task);
        let renamed =
            || self.renamed.iter().find(|(old, _)| old == task).map_or(task, |(_, new)| new).clone();
        (!is_excused && !self.served.contains(task)).then(renamed)
    }
}

/// Judges a loop, moment by moment.
#[derive(Default)]
pub struct LoopJudge {
    /// The weak tasks of the first state that are still owed a move: what each was called there, and is now.
    weak: Option<Vec<(TaskName, TaskName)>>,
    strong: FxHashSet<TaskName>,
    served: FxHashSet<TaskName>,
}

impl LoopJudge {
    pub fn enter(&mut self, moment: &Moment) {
        let is_strong = |task: &&TaskName| task.task.is_strong();
        let first = || {
            moment
                .tasks
                .enabled
                .iter()
                .filter(|task| !is_strong(task))
                .map(|task| (task.clone(), task.clone()))
                .collect()
        };
        self.weak
            .get_or_insert_with(first)
            .retain_mut(|(_, task)| moment.carry(task).map(|new| *task = new).is_some());
        self.strong.extend(moment.tasks.enabled.iter().filter(is_strong).cloned());
        self.served.extend(moment.served.iter().filter(is_strong).cloned());
    }

    /// The strong tasks that have been enabled and never served.
    pub fn starved_strong(&self) -> impl Iterator<Item = &TaskName> {
        self.strong.difference(&self.served)
    }

    /// Whether repeating the moments for ever starves no task.
    pub fn is_fair(&self) -> bool {
        let Some(weak) = &self.weak else { return false };
        // A task that comes round under another name may be served in a later lap.
        let next_lap: FxHashMap<_, _> = weak.iter().map(|(first, now)| (first, now)).collect();
        let starves = |task| {
            std::iter::successors(Some(task), |task| next_lap.get(task).copied())
                .nth(weak.len() + 1)
                .is_some()
        };
        self.starved_strong().next().is_none() && !next_lap.keys().copied().any(starves)
    }

    /// The failure, if the loop is fair and somebody has `waited` all along it. `executor` is at its end, and
    /// it began after `start` steps.
    pub fn verdict(&self, executor: &Executor, waited: &[u64], start: usize) -> Result<(), Failure> {
        let starved = executor.check.first_waiting(waited).filter(|_| self.is_fair());
        starved.map_or(Ok(()), |property| Err(executor.starved(waited, Failure::Loop { property, start })))
    }
}
