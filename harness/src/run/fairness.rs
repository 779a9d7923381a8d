//! Weak fairness: judging a loop, and scheduling so as to make one fair.

use crate::model::{Daemon, Menu, Offer, Task};

/// Tracks which tasks have been enabled in every state of a stretch and have never moved.
/// A loop is fair if there is none.
#[derive(Default)]
pub struct Ledger {
    /// In order. `None` before the first state.
    starved: Option<Vec<Task>>,
    scratch: Vec<Task>,
}

impl Ledger {
    /// Enters a state with its `enabled` tasks, and the tasks `credited` by steps from it.
    pub fn enter(&mut self, enabled: impl Iterator<Item = Task>, credited: impl Iterator<Item = Task>) {
        let sorted = |tasks: &mut dyn Iterator<Item = Task>, into: &mut Vec<Task>| {
            into.clear();
            into.extend(tasks);
            into.sort_unstable();
        };
        sorted(&mut { enabled }, &mut self.scratch);
        let starved = self.starved.get_or_insert_with(|| self.scratch.clone());
        starved.retain(|task| self.scratch.binary_search(task).is_ok());
        sorted(&mut { credited }, &mut self.scratch);
        starved.retain(|task| self.scratch.binary_search(task).is_err());
    }

    pub fn starved(&self) -> &[Task] {
        self.starved.as_deref().unwrap_or_default()
    }

    pub fn is_fair(&self) -> bool {
        self.starved.as_ref().is_some_and(Vec::is_empty)
    }
}

/// Runs the owed moves in turn. Its choices depend only on the state and on whose turn it is, so a
/// system that never goes quiet ends in a loop, and that loop is fair.
pub struct Rota {
    /// Decides between a task's alternatives, and whether a daemon takes whole sets.
    habit: u64,
    last: Option<(Task, u16)>,
}

impl Rota {
    pub fn new(habit: u64) -> Self {
        Self { habit, last: None }
    }

    /// The next step. It is empty if nothing is owed.
    pub fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>) {
        step.clear();
        let turn = |offer: &Offer| offer.task.map(|task| (task, offer.process.0));
        let turns = menu.offers.iter().filter_map(turn);
        let Some(next) = turns.min_by_key(|turn| (Some(*turn) <= self.last, *turn)) else { return };
        self.last = Some(next);
        let among = |range: std::ops::Range<usize>, wanted: &dyn Fn(&Offer) -> bool| {
            let mut candidates = range.filter(|&at| wanted(&menu.offers[at]));
            let count = candidates.clone().count().max(1);
            candidates.nth((self.habit >> 1) as usize % count)
        };
        if menu.daemon == Daemon::Synchronous || menu.daemon == Daemon::Distributed && self.habit & 1 == 1 {
            menu.compose(step, |group| {
                let its_turn = among(group.clone(), &|offer| turn(offer) == Some(next));
                let owed = its_turn.or_else(|| among(group.clone(), &|offer| offer.task.is_some()));
                (owed.unwrap_or(group.start), owed.is_some())
            });
        } else {
            step.extend(among(0..menu.offers.len(), &|offer| turn(offer) == Some(next)).map(|at| at as u32));
        }
    }
}
