//! Scheduling so as to make a loop fair.

use crate::model::{Daemon, Menu, Offer};
use std::hint::select_unpredictable;

/// Runs the owed moves in turn. Its choices depend only on the state and on whose turn it is, so a
/// system that never goes quiet ends in a loop, and that loop is fair.
pub struct RoundRobin {
    /// Decides between a task's alternatives, and whether a daemon takes whole sets.
    habit: u64,
    last: u64,
}

impl RoundRobin {
    pub fn new(habit: u64) -> Self {
        Self { habit, last: 0 }
    }

    /// The next step, which is empty if nothing is owed. True if the turns have come full circle before it.
    pub fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>) -> bool {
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
            return false;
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
        self.last <= last
    }
}
