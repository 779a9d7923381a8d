//! Steps a model and checks every property after each step.

use super::audit::{Audit, Auditor};
use super::guard::guard;
use super::{Failure, Halt, Pulse, Tape, Tick, calm};
use crate::model::{
    AnyData, BadEnd, Check, Choose, ClosedSets, Daemon, DynModel, Halted, Machine, Menu, Offer, PropertyId,
    PropertySet, Question, Script, answering, moves_of,
};
use std::ops::Range;
use std::sync::Arc;

/// One run after another of one model. Its buffers outlive the runs.
///
/// The moves of a state are listed in three parts: the regular ones; then, once they are asked for, the
/// faults; and then the timers that fire for free.
pub struct Executor {
    model: DynModel,
    daemon: Daemon,
    pub machine: Box<dyn Machine>,
    pub check: Check,
    regular: usize,
    faults_end: Option<usize>,
    timers_listed: bool,
    /// For each of the check's marks, who waits for its goal, and who has waited and seen it in this run.
    pub waiting: Vec<u64>,
    served: Vec<u64>,
    /// The steps begun in this run.
    pub steps: usize,
    /// Like `halt`, it must be set before the start.
    pub audit: Audit,
    pub(super) auditor: Auditor,
    pub pulse: Arc<Pulse>,
    /// Where to report a failure that no run comes back from, instead of running into it.
    pub halt: Option<Halt>,
    serial: u32,
    tick: Tick,
}

/// A point in a run, to come back to.
#[derive(Clone)]
pub struct Checkpoint {
    pub state: AnyData,
    inside: ClosedSets,
    waiting: Vec<u64>,
}

impl Executor {
    pub fn new(model: &DynModel, checked: PropertySet, pulse: Arc<Pulse>) -> Self {
        let mut check = Check::new(model.properties(), checked, model.processes());
        check.dice.progress = Some(Arc::clone(&pulse.choices));
        Self {
            model: model.clone(),
            daemon: model.daemon(),
            machine: model.machine(),
            check,
            regular: 0,
            faults_end: None,
            timers_listed: false,
            waiting: Vec::new(),
            served: Vec::new(),
            steps: 0,
            audit: Audit::Off,
            auditor: Auditor::default(),
            pulse,
            halt: None,
            serial: 0,
            tick: Tick(0),
        }
    }

    /// An executor of the same model and properties, for steps that are no part of this run.
    pub fn fork(&self) -> Self {
        Self::new(&self.model, self.checked(), Arc::default())
    }

    pub fn model(&self) -> &DynModel {
        &self.model
    }

    pub fn checked(&self) -> PropertySet {
        self.check.on()
    }

    /// Changes the parameters and the properties for the next run.
    pub fn set_model(&mut self, model: &DynModel, checked: PropertySet) {
        self.check.configure(checked, model.processes());
        self.machine.set_model(model);
        (self.model, self.daemon) = (model.clone(), model.daemon());
    }

    /// Runs `body`, which starts and steps this executor, and turns a panic into a failure.
    pub fn guarded<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T, Failure>) -> Result<T, Failure> {
        let result = Arc::clone(&self.pulse).attend(|| guard(|| body(self)));
        result.map_err(|failure| match (failure, self.check.failed, &self.halt) {
            // A handler whose precondition has failed may well go on to panic.
            (Failure::Panic { .. }, Some(property), _) => Failure::Violation(property),
            (Failure::Hang, _, Some(halt)) => halt.failure.clone(),
            (failure, ..) => failure,
        })
    }

    /// Begins a run, with `answer` making the choices of the start.
    pub fn start(&mut self, answer: &mut dyn FnMut(&Question) -> u64) -> Result<(), Failure> {
        (self.steps, self.tick, self.serial) = (0, Tick(0), self.serial.wrapping_add(1));
        self.pulse.set_wary(self.audit != Audit::Off || self.halt.is_some());
        self.next_tick();
        self.halted()?;
        self.start_audited(answer)
    }

    pub(super) fn begin(&mut self, answer: &mut dyn FnMut(&Question) -> u64) -> Result<(), Failure> {
        self.check.reset();
        (self.check.dice.luck, self.check.dice.step) = (0, 0);
        self.waiting.clear();
        self.served.clear();
        let Self { machine, check, tick, halt, pulse, serial, .. } = self;
        let mut answer = |question: &Question| {
            let index = answer(question);
            tick.0 += 1;
            if halt.as_ref().is_some_and(|halt| halt.tick == *tick) {
                std::panic::resume_unwind(Box::new(Halted));
            }
            pulse.beat(*serial, *tick);
            index
        };
        machine.start(&mut Choose::new(&mut answer), check);
        self.settle(false)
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

    /// Makes the run on `tape` again. `before` sees each step before it is made.
    pub fn follow(&mut self, tape: &Tape, mut before: impl FnMut(&Self, &[u32])) -> Result<(), Failure> {
        self.start(&mut tape.answers())?;
        self.check.dice.luck = tape.luck;
        tape.steps().try_for_each(|step| {
            if !self.lists(step) {
                return Err(Failure::Nondeterminism("a move that was enabled once is not".into()));
            }
            before(self, step);
            self.step(step)
        })
    }

    #[inline]
    fn next_tick(&mut self) {
        self.tick.0 += 1;
        self.pulse.beat(self.serial, self.tick);
    }

    /// Fails if this is the tick that no run comes back from.
    pub(super) fn halted(&self) -> Result<(), Failure> {
        if self.halt.as_ref().is_some_and(|halt| halt.tick == self.tick) {
            Err(Failure::Hang)
        } else {
            Ok(())
        }
    }

    /// Whether the next step is the one that no run comes back from.
    pub fn halts_next(&self) -> bool {
        self.halt.as_ref().is_some_and(|halt| halt.tick == Tick(self.tick.0 + 1))
    }

    /// Makes a step, given as positions among the moves, and checks the step and the new state.
    #[inline]
    pub fn step(&mut self, step: &[u32]) -> Result<(), Failure> {
        self.steps += 1;
        self.check.dice.step = self.steps;
        self.next_tick();
        if self.pulse.is_wary() { self.step_audited(step) } else { self.advance(step) }
    }

    /// A check for making the next step on a copy, with the same choices.
    pub fn understudy(&self) -> Check {
        let mut check = Check::idle(self.model.properties());
        (check.dice.luck, check.dice.step) = (self.check.dice.luck, self.steps + 1);
        check
    }

    /// The move `at` with the answers that `script` gives its choices, and what has become of the script.
    pub fn rehearse(&self, at: u32, script: Script) -> (Vec<u32>, Script) {
        let mut check = self.understudy();
        check.dice.script = Some(Box::new(script));
        // The script stops the step after its last choice. A panic before that is for the step itself to report.
        let _ = guard(|| {
            self.machine.rehearse(&[at], &mut check);
            Ok(())
        });
        (answering(at, check.dice.answers()), *check.dice.script.unwrap_or_default())
    }

    /// Makes the last step of a run, which may never return, as far as its last choice. It judges nothing.
    pub fn make_choices(&mut self, step: &[u32]) {
        (self.check.dice.step, self.check.dice.most) =
            (self.steps + 1, self.halt.as_ref().map(|halt| halt.choices));
        if self.model.can_choose() && self.check.dice.most != Some(0) {
            self.machine.step(step, &mut self.check);
        }
    }

    #[inline(never)]
    pub(super) fn advance(&mut self, step: &[u32]) -> Result<(), Failure> {
        let moved = !self.is_fault(step);
        self.machine.step(step, &mut self.check);
        self.settle(moved)
    }

    /// Judges the state and lists its moves.
    #[inline(always)]
    fn settle(&mut self, moved: bool) -> Result<(), Failure> {
        let Self { machine, check, waiting, served, .. } = self;
        if check.failed.is_none() {
            check.judge(moved, |check| machine.inspect(check));
        }
        if let Some(property) = check.failed {
            return Err(Failure::Violation(property));
        }
        if served.len() != check.marks.len() {
            waiting.resize(check.marks.len(), 0);
            served.resize(check.marks.len(), 0);
        }
        for ((who, served), mark) in waiting.iter_mut().zip(served).zip(&check.marks) {
            (*served, *who) = (*served | *who & mark.goal, mark.waiting(*who));
        }
        let offers = machine.list(check, self.regular);
        (self.regular, self.faults_end, self.timers_listed) = (offers.list.len(), None, false);
        match check.bad_end(offers, self.regular > 0, || check.first_waiting(waiting)) {
            None => Ok(()),
            Some(BadEnd::Deadlock(property)) => Err(Failure::Deadlock(property)),
            Some(BadEnd::DeadEnd(property)) => Err(self.starved(&self.waiting, Failure::DeadEnd(property))),
        }
    }

    /// `failure`, which leaves these `waiting` for ever; unless each is a later report that is no longer made.
    /// Reports are told apart by their order, so then nobody can say whose wait it is.
    #[cold]
    pub fn starved(&self, waiting: &[u64], failure: Failure) -> Failure {
        let Some(property) = failure.property() else { return failure };
        let mut marks = self
            .check
            .marks
            .iter()
            .zip(waiting)
            .enumerate()
            .filter(|(at, _)| self.check.owner(*at) == property);
        if marks.any(|(at, (mark, who))| {
            who & if self.check.place(at).0 == 0 { u64::MAX } else { mark.reported } != 0
        }) {
            return failure;
        }
        let name = self.model.properties()[property.index()].name;
        let message = format!(
            "`{name}` is reported fewer times than before, while a later report waits. Make the same reports in every state"
        );
        Failure::Panic { message, location: None }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            state: self.machine.state(),
            inside: self.check.inside.clone(),
            waiting: self.waiting.clone(),
        }
    }

    /// Goes back to `checkpoint`, which no audit can follow. The count of steps stays.
    pub fn rewind(&mut self, checkpoint: &Checkpoint) {
        self.machine.restore(&checkpoint.state);
        self.relist();
        self.check.inside.clone_from(&checkpoint.inside);
        self.waiting.clone_from(&checkpoint.waiting);
        self.served.clear();
        self.check.marks.resize(self.check.marks.len().max(self.waiting.len()), Default::default());
    }

    /// Lists the moves of a state that has been put into the machine.
    pub fn relist(&mut self) {
        self.check.reset();
        let offers = self.machine.list(&mut self.check, 0);
        (self.regular, self.faults_end, self.timers_listed) = (offers.list.len(), None, false);
    }

    /// Takes those who no longer wait out of `waited`, and says whether anybody is left.
    #[inline(always)]
    pub fn keep_waiting(&self, waited: &mut [u64]) -> bool {
        let keep = |(waited, waiting): (&mut u64, &u64)| {
            *waited &= waiting;
            *waited
        };
        waited.iter_mut().zip(&self.waiting).map(keep).fold(0, |any, who| any | who) != 0
    }

    #[inline]
    pub fn anyone_waits(&self) -> bool {
        self.waiting.iter().any(|who| *who != 0)
    }

    /// Whether somebody in `waiting` waits for `property`.
    pub fn waits_for(&self, waiting: &[u64], property: PropertyId) -> bool {
        waiting.iter().enumerate().any(|(mark, who)| *who != 0 && self.check.owner(mark) == property)
    }

    /// The properties for which a wait has ended in this run.
    pub fn served(&self) -> PropertySet {
        self.served
            .iter()
            .enumerate()
            .filter(|(_, who)| **who != 0)
            .map(|(mark, _)| self.check.owner(mark))
            .collect()
    }

    /// The moves that are listed so far.
    #[inline]
    pub fn offers(&self) -> &[Offer] {
        &self.machine.offers().list
    }

    /// How many regular moves are enabled.
    #[inline]
    pub fn regular(&self) -> usize {
        self.regular
    }

    #[inline]
    pub fn is_fault(&self, step: &[u32]) -> bool {
        (self.regular..self.faults_end.unwrap_or(0)).contains(&(step[0] as usize))
    }

    /// The regular moves.
    #[inline]
    pub fn menu(&self) -> Menu<'_> {
        let offers = self.machine.offers();
        Menu {
            offers: &offers.list[..self.regular],
            owed_from: offers.owed_from,
            daemon: self.daemon,
            model: &self.model,
        }
    }

    /// The positions of the faults that can strike.
    pub fn faults(&mut self) -> Range<usize> {
        self.regular..*self.faults_end.get_or_insert_with(|| self.machine.list_faults().list.len())
    }

    /// The faults, counted from 0.
    pub fn fault_menu(&mut self) -> Menu<'_> {
        let faults = self.faults();
        Menu { offers: &self.offers()[faults], owed_from: 0, daemon: Daemon::Central, model: &self.model }
    }

    /// The positions of the withheld timers whose turn it is. One may fire only if [`Self::time_passes`].
    pub fn timers(&mut self) -> Range<usize> {
        let first = self.faults().end;
        if !std::mem::replace(&mut self.timers_listed, true) && self.machine.offers().any_withheld {
            self.machine.list_timers();
        }
        first..self.offers().len()
    }

    /// Whether timers fire for free here: nothing else is owed, or what is owed only goes round in a circle.
    pub fn time_passes(&self) -> bool {
        self.machine.offers().any_withheld && (!self.machine.offers().any_owed || calm::goes_round(self))
    }

    /// Whether `step`, recorded in an earlier run, names moves that are there now.
    pub fn lists(&mut self, step: &[u32]) -> bool {
        let moves = moves_of(step);
        let last = moves[moves.len() - 1] as usize;
        last < self.regular || last < self.faults().end || last < self.timers().end
    }

    /// The position of the move `listed`, if it can be made.
    ///
    /// The search begins at `hint`, so that finding a subset's moves in order takes one pass.
    pub fn find(&mut self, listed: &AnyData, hint: usize) -> Option<u32> {
        self.machine.position(listed, hint).filter(|at| (*at as usize) < self.regular).or_else(|| {
            self.timers();
            self.machine.position(listed, 0).filter(|at| self.can_make(*at))
        })
    }

    /// Whether the move that is listed `at` this position can be made.
    pub fn can_make(&self, at: u32) -> bool {
        (at as usize) < self.faults_end.unwrap_or(self.regular) || self.time_passes()
    }
}
