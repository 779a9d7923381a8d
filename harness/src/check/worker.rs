//! One thread's part in a search: checking states and posting their successors.

use super::batch::Outbox;
use super::key::same_key;
use super::store::{StateId, Store};
use crate::model::space::{Landing, Space, Successors};
use crate::model::{Check, PropertySet};
use crate::run::{Pulse, Tick};
use std::ops::Range;
use std::sync::Arc;

/// Tells the watchdog which state a thread is at.
pub struct Heart {
    pub pulse: Arc<Pulse>,
    serial: u32,
    pub state: StateId,
}

impl Heart {
    #[inline(always)]
    pub fn turn_to(&mut self, state: StateId) {
        (self.serial, self.state) = (self.serial.wrapping_add(1), state);
        self.pulse.begin(state.0.into());
        self.pulse.beat(self.serial, Tick(1));
    }
}

/// One thread's tools.
pub struct Worker {
    pub space: Box<dyn Space>,
    pub check: Check,
    pub successors: Successors,
    pub outbox: Outbox,
    pub heart: Heart,
    /// The slices of this level that it has taken and not yet expanded.
    pub claimed: Range<usize>,
}

impl Worker {
    pub fn new(space: Box<dyn Space>, check: Check, store: &Store, pulse: Arc<Pulse>) -> Self {
        Self {
            space,
            check,
            successors: Successors::default(),
            outbox: store.outbox(),
            heart: Heart { pulse, serial: 0, state: StateId(0) },
            claimed: 0..0,
        }
    }

    /// Reports the properties of `key` to `self.check`.
    #[inline]
    pub fn inspect(&mut self, key: &[u64]) {
        self.check.begin_state(PropertySet::default());
        self.space.inspect(key, &mut self.check);
    }

    /// Fills `self.successors`.
    #[inline]
    pub fn expand(&mut self, key: &[u64]) {
        self.successors.clear();
        self.space.expand(key, &mut self.check, &mut self.successors);
    }

    #[inline(always)]
    fn anyone_waits(&self) -> bool {
        self.check.marks.iter().any(|mark| mark.waiting(0) != 0)
    }

    /// Does what [`visit`](Self::visit) would for each state of a group, all at once.
    #[inline]
    pub fn visit_all(
        &mut self,
        keys: &[u64],
        stride: usize,
        id: impl Fn(usize) -> StateId,
    ) -> Result<Tally, Declined> {
        self.space.in_bulk().ok_or(Declined::Unfit)?;
        let mut waits = 0;
        for (at, key) in keys.chunks_exact(stride).enumerate() {
            self.heart.turn_to(id(at));
            self.inspect(key);
            if self.check.failed.is_some() {
                return Err(Declined::Failure);
            }
            if !self.check.inside.is_empty() {
                return Err(Declined::Unfit);
            }
            waits |= u32::from(self.anyone_waits()) << at;
        }
        let steps =
            self.space
                .in_bulk()
                .ok_or(Declined::Unfit)?
                .expand_all(keys, &mut self.check, &mut |at| self.heart.turn_to(id(at)));
        if waits & !steps.any_owed != 0
            || steps.landings.iter().fold(false, |any, it| any | (*it == Landing::Failed))
        {
            return Err(Declined::Failure);
        }
        let transitions = self.outbox.post_all(steps.keys, stride, steps.landings);
        let pruned = steps.landings.len() as u64 - transitions + u64::from(steps.withheld.count_ones());
        Ok(Tally { transitions, pruned })
    }

    /// Checks one state and its steps, and posts the states that they reach.
    #[inline]
    pub fn visit(&mut self, key: &[u64], key_limit: usize, tally: &mut Tally, trouble: &mut Trouble) -> bool {
        *trouble = Trouble::State;
        self.inspect(key);
        if self.check.failed.is_some() {
            return false;
        }
        let (inside, waits) = (self.check.inside, self.anyone_waits());
        *trouble = Trouble::Step;
        self.expand(key);
        if waits && !self.successors.any_owed {
            *trouble = Trouble::State;
            return false;
        }
        tally.pruned += u64::from(self.successors.withheld);
        for (next, landing) in self.successors.iter() {
            match landing {
                Landing::Failed => return false,
                Landing::Pruned => tally.pruned += 1,
                Landing::Moved | Landing::Struck => {
                    if next.len() > key_limit {
                        *trouble = Trouble::Growth;
                        return false;
                    }
                    tally.transitions += 1;
                    if !same_key(next, key) {
                        self.outbox.post(next);
                    }
                }
            }
        }
        let mut steps = self.successors.iter().filter(|(_, landing)| *landing == Landing::Moved);
        inside.is_empty()
            || steps.all(|(next, _)| {
                self.check.begin_state(inside);
                self.space.inspect(next, &mut self.check);
                self.check.failed.is_none()
            })
    }
}

/// Why the states of a group must be visited one by one. None of their successors has been posted.
pub enum Declined {
    /// The space takes one state at a time, or a closure asks more of the successors.
    Unfit,
    Failure,
}

/// What is wrong with a state. Earlier kinds have shorter counterexamples, or matter more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    State,
    Step,
    Growth,
}

#[derive(Default)]
pub struct Tally {
    pub transitions: u64,
    pub pruned: u64,
}
