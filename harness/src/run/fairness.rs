//! Weak fairness: judging a loop, and scheduling so as to make one fair.

use crate::model::{Daemon, Menu, Offer, Task};
use std::hint::select_unpredictable;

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
    last: u64,
}

impl Rota {
    pub fn new(habit: u64) -> Self {
        Self { habit, last: 0 }
    }

    /// The next step. It is empty if nothing is owed.
    pub fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>) {
        // Turns go round a circle of numbers, and a move that is not owed has the last place on it.
        let last = self.last;
        let distance = |offer: &Offer| {
            offer.task.map_or(u64::MAX, |task| task.turn(offer.process).wrapping_sub(last).wrapping_sub(2))
        };
        let (mut nearest, mut first, mut count) = (u64::MAX, 0, 0);
        for (at, offer) in menu.offers.iter().enumerate() {
            let (nearer, same) = (distance(offer) < nearest, distance(offer) == nearest);
            (first, count) = select_unpredictable(nearer, (at, 1), (first, count + usize::from(same)));
            nearest = nearest.min(distance(offer));
        }
        step.clear();
        if nearest == u64::MAX {
            return;
        }
        self.last = last.wrapping_add(nearest).wrapping_add(2);
        let habitual = |range: std::ops::Range<usize>, wanted: &dyn Fn(&Offer) -> bool| {
            let mut candidates = range.filter(|&at| wanted(&menu.offers[at]));
            candidates.nth((self.habit >> 1) as usize % candidates.clone().count().max(1))
        };
        let its_turn = |offer: &Offer| distance(offer) == nearest;
        if menu.daemon == Daemon::Synchronous || menu.daemon == Daemon::Distributed && self.habit & 1 == 1 {
            menu.compose(step, |group| {
                let owed = habitual(group.clone(), &its_turn)
                    .or_else(|| habitual(group.clone(), &|offer| offer.task.is_some()));
                (owed.unwrap_or(group.start), owed.is_some())
            });
        } else {
            step.push(if count == 1 {
                first
            } else {
                habitual(first..menu.offers.len(), &its_turn).unwrap_or(first)
            } as u32);
        }
    }
}
