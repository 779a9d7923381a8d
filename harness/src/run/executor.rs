//! Steps a model and checks every property after each step.

use super::audit::Girth;
use super::guard::{Halt, guard};
use super::{Audit, Failure, Pulse, Tick};
use crate::model::{
    Check, Choose, Daemon, Menu, Model, Moves, PropertyId, PropertyKind, PropertySet, Question,
};
use std::sync::Arc;

/// One run after another of one model. Its buffers outlive the runs.
pub struct Executor<M: Model> {
    model: M,
    checked: PropertySet,
    pub(super) state: Option<M::State>,
    /// A state of an earlier run, whose memory a copy can reuse.
    pub(super) spare: Option<M::State>,
    pub check: Check,
    /// The enabled moves, and after them the faults once those are asked for.
    pub moves: Moves<M::Move>,
    regular: usize,
    faults_listed: bool,
    chosen: Vec<M::Move>,
    /// For each of the check's marks, who waits for its goal.
    pub waiting: Vec<u64>,
    /// The steps begun in this run.
    pub steps: usize,
    /// Like `halt_at`, it must be switched on before the start.
    pub audit: Audit,
    /// Makes the audit measure the state often, so that a trace of growth always ends at the same step.
    pub expects_growth: bool,
    pub(super) girth: Girth,
    pub pulse: Arc<Pulse>,
    /// Where to report a hang instead of running into it.
    pub halt_at: Option<Tick>,
    serial: u32,
    tick: Tick,
}

/// A point in a run, to come back to.
pub struct Checkpoint<M: Model> {
    state: M::State,
    inside: PropertySet,
    waiting: Vec<u64>,
    moves: Moves<M::Move>,
    listed: (usize, bool),
}

/// Makes the step whose indices in `moves` are `step`. `chosen` is scratch space.
#[inline(always)]
pub fn make_step<M: Model>(
    model: &M,
    state: &mut M::State,
    moves: &Moves<M::Move>,
    step: &[u32],
    chosen: &mut Vec<M::Move>,
    check: &mut Check,
) {
    let chosen = match step {
        [only] => std::slice::from_ref(&moves.items[*only as usize]),
        _ => {
            chosen.clear();
            chosen.extend(step.iter().map(|&at| moves.items[at as usize].clone()));
            chosen
        }
    };
    model.step(state, chosen, check);
}

impl<M: Model> Executor<M> {
    const HAS_CLOSURE: bool = {
        let (mut rest, mut found) = (M::PROPERTIES, false);
        while let [first, others @ ..] = rest {
            (rest, found) = (others, found || matches!(first.kind, PropertyKind::Closure));
        }
        found
    };

    pub fn new(model: M, checked: PropertySet, pulse: Arc<Pulse>) -> Self {
        Self {
            check: Check::new(M::PROPERTIES, checked, model.processes()),
            model,
            checked,
            state: None,
            spare: None,
            moves: Moves::default(),
            regular: 0,
            faults_listed: false,
            chosen: Vec::new(),
            waiting: Vec::new(),
            steps: 0,
            audit: Audit::Off,
            expects_growth: false,
            girth: Girth::UNMEASURED,
            pulse,
            halt_at: None,
            serial: 0,
            tick: Tick(0),
        }
    }

    pub fn model(&self) -> &M {
        &self.model
    }

    pub fn checked(&self) -> PropertySet {
        self.checked
    }

    /// Changes the parameters for the next run.
    pub fn set_model(&mut self, model: M) {
        self.check.set_processes(model.processes());
        self.model = model;
    }

    #[inline]
    pub fn state(&self) -> &M::State {
        self.state.as_ref().expect("the run has started")
    }

    /// Whether there is a state: a start can fail before it gives one.
    pub fn has_started(&self) -> bool {
        self.state.is_some()
    }

    /// Runs `body`, which starts and steps this executor, and turns a panic into a failure.
    pub fn guarded<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T, Failure>) -> Result<T, Failure> {
        let result = guard(|| body(self));
        self.pulse.rest();
        // A handler whose precondition has failed may well go on to panic.
        result.map_err(|failure| match (&failure, self.check.failed) {
            (Failure::Panic { .. }, Some(property)) => Failure::Violation(property),
            _ => failure,
        })
    }

    /// Begins a run, with `answer` making the choices of the start.
    pub fn start(&mut self, answer: &mut dyn FnMut(&Question) -> u64) -> Result<(), Failure> {
        (self.state, self.steps, self.tick, self.check.failed) = (None, 0, Tick(0), None);
        (self.serial, self.check.footprint) = (self.serial.wrapping_add(1), None);
        self.girth = Girth::UNMEASURED;
        self.waiting.clear();
        self.waiting.resize(self.check.marks.len(), 0);
        self.pulse.set_wary(self.audit != Audit::Off || self.halt_at.is_some());
        self.next_tick();
        self.halt()?;
        let (mut tick, mut answers) = (self.tick, Vec::new());
        self.state = Some(self.model.start(&mut Choose::new(&mut |question| {
            let index = answer(question);
            tick.0 += 1;
            if self.halt_at == Some(tick) {
                std::panic::resume_unwind(Box::new(Halt));
            }
            self.pulse.beat(self.serial, tick);
            answers.extend((self.audit != Audit::Off).then_some(index));
            index
        })));
        self.tick = tick;
        if self.audit == Audit::Off {
            return self.settle(PropertySet::default());
        }
        self.audit_start(&answers)
    }

    /// Like [`start`](Self::start), and appends the answers to `record`.
    pub fn start_recording(
        &mut self,
        record: &mut Vec<u64>,
        mut answer: impl FnMut(&Question) -> u64,
    ) -> Result<(), Failure> {
        self.start(&mut |question| {
            record.push(answer(question));
            record[record.len() - 1]
        })
    }

    #[inline]
    fn next_tick(&mut self) {
        self.tick.0 += 1;
        self.pulse.beat(self.serial, self.tick);
    }

    /// Reports a hang if this is the tick that is known to hang.
    pub(super) fn halt(&self) -> Result<(), Failure> {
        if self.halt_at == Some(self.tick) { Err(Failure::Hang) } else { Ok(()) }
    }

    /// Whether the next step is the one that is known to hang.
    pub fn halts_next(&self) -> bool {
        self.halt_at == Some(Tick(self.tick.0 + 1))
    }

    /// Makes a step, given as indices into `moves`, and checks the step and the new state.
    #[inline]
    pub fn step(&mut self, step: &[u32]) -> Result<(), Failure> {
        self.steps += 1;
        self.next_tick();
        if self.pulse.is_wary() { self.audited_step(step) } else { self.advance(step) }
    }

    #[inline(never)]
    pub(super) fn advance(&mut self, step: &[u32]) -> Result<(), Failure> {
        let must_be_inside = if !Self::HAS_CLOSURE || self.is_fault(step) {
            PropertySet::default()
        } else {
            self.check.inside
        };
        let state = self.state.as_mut().expect("the run has started");
        make_step(&self.model, state, &self.moves, step, &mut self.chosen, &mut self.check);
        match self.check.failed {
            Some(property) => Err(Failure::Violation(property)),
            None => self.settle_here(must_be_inside),
        }
    }

    #[inline(never)]
    pub(super) fn settle(&mut self, must_be_inside: PropertySet) -> Result<(), Failure> {
        self.settle_here(must_be_inside)
    }

    /// Checks the state and lists its moves.
    #[inline(always)]
    fn settle_here(&mut self, must_be_inside: PropertySet) -> Result<(), Failure> {
        let state = self.state.as_ref().expect("the run has started");
        let footprint = self.check.footprint.take();
        if let Some(footprint) = footprint {
            if self.faults_listed {
                self.moves.truncate(self.regular);
            }
            self.model.moves_after(state, footprint, &mut self.moves);
        }
        self.check.begin_state(must_be_inside);
        self.model.check(state, &mut self.check);
        if let Some(property) = self.check.failed {
            return Err(Failure::Violation(property));
        }
        match (&mut self.waiting[..], &self.check.marks[..]) {
            ([waiting], [mark]) => *waiting = mark.waiting(*waiting),
            (waiting, marks) => {
                waiting.iter_mut().zip(marks).for_each(|(who, mark)| *who = mark.waiting(*who))
            }
        }
        if footprint.is_none() {
            self.moves.list(&self.model, state);
        }
        (self.regular, self.faults_listed) = (self.moves.len(), false);
        if self.moves.any_owed {
            return Ok(());
        }
        self.first_waiting(&self.waiting).map_or(Ok(()), |property| Err(Failure::DeadEnd(property)))
    }

    pub fn checkpoint(&self) -> Checkpoint<M> {
        Checkpoint {
            state: self.state().clone(),
            inside: self.check.inside,
            waiting: self.waiting.clone(),
            moves: self.moves.clone(),
            listed: (self.regular, self.faults_listed),
        }
    }

    /// Goes back to `checkpoint`. The count of steps stays.
    pub fn rewind(&mut self, checkpoint: &Checkpoint<M>) {
        match &mut self.state {
            Some(state) => state.clone_from(&checkpoint.state),
            none => *none = Some(checkpoint.state.clone()),
        }
        (self.check.inside, self.check.failed) = (checkpoint.inside, None);
        self.waiting.clone_from(&checkpoint.waiting);
        self.moves.clone_from(&checkpoint.moves);
        (self.regular, self.faults_listed) = checkpoint.listed;
    }

    /// The first property for which somebody in `waiting` waits.
    pub fn first_waiting(&self, waiting: &[u64]) -> Option<PropertyId> {
        waiting.iter().position(|who| *who != 0).map(|mark| self.check.owners()[mark])
    }

    /// Takes those who no longer wait out of `waited`, and says whether anybody is left.
    #[inline(always)]
    pub fn keep_waiting(&self, waited: &mut [u64]) -> bool {
        let keep = |(waited, waiting): (&mut u64, &u64)| {
            *waited &= waiting;
            *waited
        };
        match (waited, &self.waiting[..]) {
            ([waited], [waiting]) => keep((waited, waiting)) != 0,
            (waited, waiting) => waited.iter_mut().zip(waiting).map(keep).fold(0, |any, who| any | who) != 0,
        }
    }

    #[inline]
    pub fn anyone_waits(&self) -> bool {
        self.waiting.iter().any(|who| *who != 0)
    }

    #[inline]
    pub fn within_bounds(&self) -> bool {
        self.model.within_bounds(self.state())
    }

    #[inline]
    pub fn is_fault(&self, step: &[u32]) -> bool {
        step[0] as usize >= self.regular
    }

    /// The enabled moves, without the faults.
    #[inline]
    pub fn menu(&self) -> Menu<'_> {
        Menu { owed_from: self.moves.owed_from, ..Menu::new(&self.model, &self.moves.offers[..self.regular]) }
    }

    /// The faults that can strike. In a step, their indices follow those of [`Self::menu`].
    pub fn fault_menu(&mut self) -> Menu<'_> {
        if !std::mem::replace(&mut self.faults_listed, true) {
            self.moves.list_faults(&self.model, self.state.as_ref().expect("the run has started"));
        }
        Menu { daemon: Daemon::Central, ..Menu::new(&self.model, &self.moves.offers[self.regular..]) }
    }

    /// Whether `step`, recorded in an earlier run, names moves that are there now.
    pub fn offers(&mut self, step: &[u32]) -> bool {
        if self.is_fault(step) {
            self.fault_menu();
        }
        step.iter().all(|&at| (at as usize) < self.moves.len())
    }

    /// The index of `wanted` among the moves and faults.
    ///
    /// The search begins at `hint`, so that finding a subset's moves in order takes one pass.
    pub fn find(&mut self, wanted: &M::Move, hint: usize) -> Option<u32> {
        let among = |moves: &Moves<M::Move>, from: usize| {
            moves.items.get(from..)?.iter().position(|item| item == wanted).map(|at| (from + at) as u32)
        };
        among(&self.moves, hint).or_else(|| {
            self.fault_menu();
            among(&self.moves, 0)
        })
    }
}
