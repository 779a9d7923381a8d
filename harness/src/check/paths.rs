//! From stored states back to a model's own starts and moves.

use super::graph::Route;
use super::space::{Trouble, each_edge, each_step};
use super::store::{Reader, StateId};
use super::worker::Worker;
use crate::model::{AnyData, Check, Error, Machine, PropertyId, Sequences, answering, moves_of};
use crate::run::{Audit, Calm, Executor, Failure, SHOWN_OF_A_WAIT, Tape, watched};
use crate::trace::{Instance, Recording, Verified};
use std::collections::VecDeque;
use std::sync::Arc;

/// The initial states, one after another. With `--from` there is one: the end of that trace.
pub struct Roots<'a> {
    instance: &'a Instance,
    sequences: Sequences,
    executor: Executor,
    done: bool,
}

impl<'a> Roots<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let executor = Executor::new(&instance.model, instance.checked(), Arc::default());
        Self { instance, sequences: Sequences::default(), executor, done: false }
    }

    /// Makes the next choices, and gives their state unless they lead to none. The start reports to `check`.
    pub fn next(&mut self, check: &mut Check) -> Option<Option<&mut dyn Machine>> {
        check.reset();
        let started = match &self.instance.prefix {
            None => self.sequences.next(|choose| self.executor.machine.start(choose, check))?,
            Some(_) if std::mem::replace(&mut self.done, true) => return None,
            Some(prefix) => self.executor.follow(&prefix.tape, |_, _| ()).ok(),
        };
        Some(started.map(|()| &mut *self.executor.machine as _))
    }

    /// The choices that were made last.
    pub fn tape(&self) -> Tape {
        let mut tape = self.instance.prefix.as_ref().map_or_else(Tape::default, |prefix| prefix.tape.clone());
        tape.start.extend(&self.sequences.indices);
        tape
    }

    /// The choices that would be made next, without making them.
    pub fn upcoming(mut self) -> Tape {
        self.sequences.next(|_| ());
        self.tape()
    }

    /// The next initial state in the store.
    pub fn next_stored(&mut self, worker: &mut Worker, reader: &Reader) -> Option<StateId> {
        let mut key = Vec::new();
        while key.is_empty() {
            if let Some(machine) = self.next(&mut worker.check)? {
                worker.space.store(machine, &worker.check.step_marks, &mut key);
            }
        }
        worker.check.reset();
        Some(reader.find(&key).expect("a start leads to a new state when made again"))
    }
}

/// A run: the choices up to a root, and the moves of each step from there with their answers.
pub struct Walk {
    to_root: Tape,
    steps: Vec<(Vec<AnyData>, Vec<u32>)>,
}

impl Walk {
    pub fn to(to_root: Tape) -> Self {
        Self { to_root, steps: Vec::new() }
    }

    pub fn along(route: &Route, instance: &Instance, worker: &mut Worker, reader: &Reader) -> Self {
        let mut roots = Roots::new(instance);
        while roots.next_stored(worker, reader).expect("a route begins at a root") != route.root {}
        let (mut walk, mut here) = (Self::to(roots.tape()), route.root);
        for hop in &route.hops {
            worker.load(reader.key(std::mem::replace(&mut here, hop.target)));
            let mut earlier = 0..hop.edge;
            each_edge(&mut worker.executor, true, |executor, step| {
                let (moves, answers) = step.split_at(moves_of(step).len());
                let is_it = earlier.next().is_none();
                walk.steps.extend(is_it.then(|| {
                    (moves.iter().map(|at| executor.machine.listed(*at)).collect(), answers.to_vec())
                }));
                !is_it
            });
        }
        walk
    }
}

/// What is expected at the end of a walk.
#[derive(Clone, Copy)]
pub enum Expectation {
    /// The last state has this trouble.
    Trouble(Trouble),
    /// Its last steps, this many, are a fair loop in which somebody waits.
    Loop(usize),
    /// Somebody waits for this property, and nothing ends that.
    Undecided(PropertyId),
    /// The last state may be too large.
    Growth,
    /// Nothing fails.
    Pass,
}

/// Makes `walk` in an executor, finds the failure at its end, and verifies the trace. `None` if the executor
/// does not see what the search did.
pub fn conclude(instance: &Instance, walk: Walk, expected: Expectation) -> Result<Option<Verified>, Error> {
    let (model, checked) = (instance.model.clone(), instance.checked());
    let (recording, halt) = watched(move |pulse, halt| {
        let (mut executor, mut tape) = (Executor::new(&model, checked, pulse), Tape::default());
        executor.halt = halt;
        let failure = match executor.guarded(|executor| retrace(executor, &walk, &mut tape, expected)) {
            Ok(is_as_expected) => is_as_expected.then_some(None),
            Err(failure) => Some(Some(failure)),
        };
        (failure.map(|failure| Recording::of(&executor, tape, failure)), executor.halt)
    })?;
    recording.map(|recording| recording.verify(halt)).transpose()
}

/// Makes `walk` and records it on `tape`. If nothing fails, says whether that is as expected.
fn retrace(
    executor: &mut Executor,
    walk: &Walk,
    tape: &mut Tape,
    expected: Expectation,
) -> Result<bool, Failure> {
    let mut waited = Vec::new();
    executor.start_recording(&mut tape.start, walk.to_root.answers())?;
    for step in walk.to_root.steps() {
        executor.lists(step);
        make(executor, tape, step)?;
    }
    for (done, (moves, answers)) in walk.steps.iter().enumerate() {
        if matches!(expected, Expectation::Loop(length) if length == walk.steps.len() - done) {
            waited.clone_from(&executor.waiting);
        }
        let Some(step) = moves.iter().map(|listed| executor.find(listed, 0)).collect::<Option<Vec<_>>>()
        else {
            return Ok(false);
        };
        make(executor, tape, &[&step[..], answers].concat())?;
        executor.keep_waiting(&mut waited);
    }
    match expected {
        Expectation::Pass => Ok(true),
        Expectation::Growth => Err(Failure::Growth),
        Expectation::Loop(length) => match executor.check.first_waiting(&waited) {
            Some(property) => Err(Failure::Loop { property, start: tape.len() - length }),
            None => Ok(false),
        },
        Expectation::Undecided(property) => {
            let (mut calm, mut step) = (Calm::new(executor, 0), Vec::new());
            for _ in 0..SHOWN_OF_A_WAIT {
                if !executor.machine.within_bounds() || !calm.pick(executor, &mut step) {
                    break;
                }
                make(executor, tape, &step)?;
                if !executor.machine.within_bounds() {
                    tape.truncate(tape.len() - 1);
                }
            }
            Err(Failure::Undecided(property))
        }
        Expectation::Trouble(trouble) => try_steps(executor, tape, trouble).map(|()| false),
    }
}

fn make(executor: &mut Executor, tape: &mut Tape, step: &[u32]) -> Result<(), Failure> {
    tape.push(step);
    executor.step(step)
}

/// Adds to `tape` the first step from the state of `executor` that fails.
fn try_steps(executor: &mut Executor, tape: &mut Tape, trouble: Trouble) -> Result<(), Failure> {
    let (mut steps, length) = (VecDeque::new(), tape.len());
    std::hint::black_box(executor.machine.within_bounds());
    let time_passes = executor.time_passes();
    each_step(executor, time_passes, |_, step, _| {
        steps.push_back(step.to_vec());
        true
    });
    let (before, mut tried) = (executor.checkpoint(), Vec::new());
    while let Some(step) = steps.pop_front() {
        executor.rewind(&before);
        executor.lists(&step);
        make(executor, tape, &step)?;
        executor
            .check
            .dice
            .next_way()
            .into_iter()
            .for_each(|answers| steps.push_back(answering(step[0], answers)));
        tried.push(step);
        // The search asked this too, so it may be what failed.
        std::hint::black_box(executor.machine.within_bounds());
        tape.truncate(length);
    }
    // None fails by itself, so each is made many times, and from the start.
    executor.audit = Audit::Thorough;
    for step in tried.iter().take(256) {
        tape.push(step);
        executor.follow(tape, |_, _| ())?;
        tape.truncate(length);
    }
    if trouble == Trouble::Erratic { Err(Failure::Nondeterminism(String::new())) } else { Ok(()) }
}
