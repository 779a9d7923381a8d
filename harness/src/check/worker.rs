//! One thread's part in a search: judging states and taking their steps.

use super::batch::Outbox;
use super::key::same_key;
use super::space::{Landing, Space, Successors, Trouble, each_way};
use super::store::{StateId, Visited};
use crate::model::Check;
use crate::run::{Executor, Pulse, Tick};
use std::ops::Range;
use std::sync::Arc;

/// One thread's tools.
pub struct Worker {
    pub space: Box<dyn Space>,
    pub check: Check,
    /// For what only the model's own state can do. No property is on in it.
    pub executor: Executor,
    pub successors: Successors,
    pub outbox: Outbox,
    pub pulse: Arc<Pulse>,
    serial: u32,
    /// For each mark, the obligations that some state has reported.
    pub reported: Vec<u64>,
    /// What is wrong with the state being visited, should the model panic now.
    pub trouble: Trouble,
    /// The slices of this level that it has taken and not yet expanded.
    pub claimed: Range<usize>,
}

/// What some visits have counted.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub within_bounds: u64,
    pub outside: u64,
    pub transitions: u64,
    pub pruned: u64,
    /// The states with no move.
    pub terminal: u64,
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        self.within_bounds += other.within_bounds;
        self.outside += other.outside;
        self.transitions += other.transitions;
        self.pruned += other.pruned;
        self.terminal += other.terminal;
    }
}

impl Worker {
    pub fn new(space: Box<dyn Space>, executor: &Executor, store: &Visited, pulse: Arc<Pulse>) -> Self {
        Self {
            space,
            check: executor.check.clone(),
            executor: Executor::new(executor.model(), Default::default(), Arc::default()),
            successors: Successors::default(),
            outbox: store.outbox(),
            pulse,
            serial: 0,
            reported: Vec::new(),
            trouble: Trouble::State,
            claimed: 0..0,
        }
    }

    /// Tells the watchdog which state this thread is at.
    #[inline(always)]
    pub fn turn_to(&mut self, state: StateId) {
        self.serial = self.serial.wrapping_add(1);
        self.pulse.begin(state.0.into());
        self.pulse.beat(self.serial, Tick(1));
    }

    /// Fills `self.successors`.
    #[inline]
    pub fn expand(&mut self, key: &[u64]) {
        self.successors.clear();
        self.space.expand(key, &mut self.check, &mut self.successors);
    }

    /// Puts the state `key` into `self.executor`.
    pub fn load(&mut self, key: &[u64]) {
        self.space.load(key, &mut *self.executor.machine);
        self.executor.relist();
    }

    /// Judges one state and its steps, and posts the states that they reach. The marks of `self.check` are
    /// then those of the state, unless it is in a closed set.
    #[inline]
    pub fn visit(&mut self, key: &[u64], counts: &mut Counts) -> Result<(), Trouble> {
        self.trouble = Trouble::State;
        self.check.reset();
        self.space.inspect(key, false, &mut self.check);
        self.check.failed.map_or(Ok(()), |_| Err(Trouble::State))?;
        if self.reported.len() < self.check.marks.len() {
            self.reported.resize(self.check.marks.len(), 0);
        }
        self.reported
            .iter_mut()
            .zip(&self.check.marks)
            .for_each(|(all, mark)| *all |= mark.trigger | mark.goal);
        self.trouble = Trouble::Step;
        self.expand(key);
        let Self { check, successors: out, .. } = self;
        // A wait that began in an earlier state needs the graph.
        let waiting =
            || check.marks.iter().position(|mark| mark.waiting(0) != 0).map(|mark| check.owner(mark));
        check.bad_end(&out.moves, out.any_move, waiting).map_or(Ok(()), |_| Err(Trouble::State))?;
        counts.outside += u64::from(out.is_outside);
        if !out.is_outside {
            counts.within_bounds += 1;
            counts.pruned += u64::from(out.moves.any_withheld);
            counts.terminal += u64::from(!out.any_move & !out.moves.any_withheld);
        }
        self.post(key, counts)
    }

    /// Like [`visit`](Self::visit), for the timers that fire for free in a state that has been visited.
    pub fn fire_timers(&mut self, key: &[u64], counts: &mut Counts) -> Result<(), Trouble> {
        self.trouble = Trouble::Step;
        self.check.reset();
        self.space.inspect(key, false, &mut self.check);
        self.load(key);
        self.successors.clear();
        let (state, timers) = (self.executor.machine.state(), self.executor.timers());
        let Self { executor: Executor { machine, .. }, space, check, successors: out, .. } = self;
        for at in timers {
            each_way(&[at as u32], check, |step, check| {
                machine.restore(&state);
                machine.step(step, check);
                space.store(&mut **machine, &std::mem::take(&mut check.step_marks), &mut out.words);
                out.end_step(Landing { is_fault: false, is_pruned: !machine.within_bounds() }, check)
            });
        }
        self.post(key, counts)
    }

    /// Posts the successors of `key`, which must stay in the closed sets that it is in.
    #[inline(always)]
    fn post(&mut self, key: &[u64], counts: &mut Counts) -> Result<(), Trouble> {
        self.successors.trouble.map_or(Ok(()), Err)?;
        if self.successors.is_cut {
            return Ok(());
        }
        for (next, landing) in self.successors.iter() {
            counts.pruned += u64::from(landing.is_pruned);
            counts.transitions += u64::from(!landing.is_pruned);
            if !same_key(next, key) {
                self.outbox.post(next);
            }
        }
        if !self.check.inside.is_empty() {
            let inside = self.check.inside.clone();
            for (at, (next, _)) in self.successors.iter().filter(|(_, landing)| !landing.is_fault).enumerate()
            {
                self.check.inside.clone_from(&inside);
                self.space.inspect(next, true, &mut self.check);
                self.check.failed.map_or(Ok(()), |_| Err(Trouble::Step))?;
                if at % 16 == 15 && self.successors.limits.as_ref().is_some_and(|limits| !limits.go_on()) {
                    break;
                }
            }
        }
        Ok(())
    }
}
