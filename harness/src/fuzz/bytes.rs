//! Fuzzer bytes as a schedule, and a trace as bytes.
//!
//! Frames have a fixed size, so a step can be inserted or removed without changing how the others are read.
//! Every input is a schedule: a choice for which no bytes are left takes the first option.

use super::Statistics;
use super::explore::one_of_the_mix;
use super::feedback::feature;
use super::framing::{CHOICE, FAULT, Framing, SEED_BYTES, SEEDED, STRATEGY};
use super::random::{Random, usual_depth};
use super::runner::Runner;
use super::stats::Tally;
use crate::model::{ANSWER, Check, Choose, Daemon, Draw, DynModel, Error, Menu, PropertySet, scramble};
use crate::run::{Audit, Executor, Failure, Halt, Pulse, Scheduler, Turn, catch};
use crate::trace::{Instance, Replay, Trace, Verified, no_start, nothing_enabled, replay};
use arbitrary::Unstructured;
use fastrand::Rng;
use std::sync::Arc;

/// An index below `size`.
fn read(bytes: &mut Unstructured, size: u64) -> u64 {
    bytes.int_in_range(0..=size - 1).unwrap_or(0)
}

/// Appends the bytes from which [`read`] gives `index`.
fn write(bytes: &mut Vec<u8>, index: u64, size: u64) {
    let width = (u64::BITS - (size - 1).leading_zeros()).div_ceil(8) as usize;
    bytes.extend(&index.to_be_bytes()[8 - width..]);
}

/// How many bytes of a frame each process has, under a daemon that picks subsets.
fn slot_size(processes: usize) -> usize {
    if processes < 128 { 1 } else { 2 }
}

fn frame_size(model: &DynModel) -> usize {
    match model.daemon() {
        Daemon::Central => 4,
        _ => (1 + slot_size(model.processes()) * model.processes()).max(4),
    }
}

/// Whether a process has too many moves for its slot. It then takes a whole frame, after the one of its step.
fn overflows(moves: usize, slot_size: usize) -> bool {
    moves >> (8 * slot_size) > 0
}

fn next_frame<'a>(rest: &mut Unstructured<'a>, size: usize) -> &'a [u8] {
    rest.bytes(size.min(rest.len())).unwrap_or_default()
}

struct ByteReader<'a> {
    rest: Unstructured<'a>,
    frame: &'a [u8],
    frame_size: usize,
    slot_size: usize,
    habit: u64,
    /// What draws the start, if the header is a seed, and how often it has begun again.
    seeded: Option<(Rng, u8)>,
    salt: u64,
    model: DynModel,
    /// The strategy that a frame has handed over to, and how many more steps strategies may choose.
    strategy: Option<Random<'static>>,
    steps_left: usize,
    /// The answers for the next step, if steps can choose.
    answers: Option<Vec<u32>>,
}

impl Scheduler for ByteReader<'_> {
    fn answer(&mut self, size: u64) -> u64 {
        match &mut self.seeded {
            Some((rng, _)) => rng.u64(..size),
            None => read(&mut self.rest, size),
        }
    }

    fn start_again(&mut self) -> bool {
        self.seeded
            .as_mut()
            .is_some_and(|(_, tries)| tries.checked_add(1).map(|more| *tries = more).is_some())
    }

    fn turn(&mut self, quiet: bool) -> Turn {
        loop {
            if let Some(strategy) = &mut self.strategy
                && self.steps_left > 0
                && let turn @ (Turn::Move | Turn::Fault) = strategy.turn(quiet)
            {
                self.steps_left -= 1;
                return turn;
            }
            self.strategy = None;
            match *next_frame(&mut self.rest, self.frame_size) {
                [] => return Turn::Finish,
                [STRATEGY, length, high, low, ..] => {
                    self.salt = scramble(self.salt ^ u64::from(u16::from_be_bytes([high, low])));
                    let steps =
                        (length > 0).then(|| usual_depth(self.model.processes()) * usize::from(length) / 256);
                    self.strategy = Some(one_of_the_mix(Rng::with_seed(self.salt), &self.model, steps));
                }
                [CHOICE, high, middle, low] if self.answers.is_some() => {
                    self.answers
                        .get_or_insert_default()
                        .push(ANSWER | u32::from_be_bytes([0, high, middle, low]));
                }
                [first, ref frame @ ..] => {
                    self.frame = frame;
                    return if first >= FAULT { Turn::Fault } else { Turn::Move };
                }
            }
        }
    }

    fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>) {
        if let Some(strategy) = &mut self.strategy {
            return strategy.pick(menu, step);
        }
        step.clear();
        if menu.daemon == Daemon::Central {
            step.push(read(&mut Unstructured::new(self.frame), menu.offers.len() as u64) as u32);
            return self.answers.iter_mut().for_each(|answers| step.append(answers));
        }
        // In a process's slot, 0 keeps it out of the subset and the rest name its moves.
        menu.compose(step, |group| {
            let slot = self.frame.chunks(self.slot_size).nth(menu.offers[group.start].process.index());
            let slot = if overflows(group.len(), self.slot_size) {
                next_frame(&mut self.rest, self.frame_size)
            } else {
                slot.unwrap_or_default()
            };
            let answer = read(&mut Unstructured::new(slot), group.len() as u64 + 1) as usize;
            (group.start + answer.saturating_sub(1), answer > 0)
        });
        if step.is_empty() {
            step.push(0);
        }
    }

    fn pick_fault(&mut self, faults: &Menu, step: &mut Vec<u32>) -> bool {
        if let Some(strategy) = &mut self.strategy {
            return strategy.pick_fault(faults, step);
        }
        self.pick(faults, step);
        true
    }

    fn luck(&self) -> u64 {
        self.habit
    }

    fn habit(&mut self) -> u64 {
        self.habit
    }
}

/// Runs inputs of one model.
pub struct ByteRunner {
    runner: Runner,
    tally: Tally,
    failure: Option<Failure>,
}

impl ByteRunner {
    pub fn new(instance: Arc<Instance>, pulse: Arc<Pulse>) -> Self {
        Self { runner: Runner::new(instance, pulse), tally: Tally::default(), failure: None }
    }

    /// Reads the parameters. Given ones use up their bytes too, so that the rest keep their meaning.
    fn open<'a>(&mut self, input: &'a [u8]) -> ByteReader<'a> {
        let mut rest = Unstructured::new(input);
        let (mut habit, mut seeded) = (read(&mut rest, 256), None);
        if habit == u64::from(SEEDED) {
            habit = next_frame(&mut rest, SEED_BYTES)
                .iter()
                .fold(0, |seed, byte| scramble(seed ^ u64::from(*byte)));
            self.runner.draw_like(&[], &mut seeded.insert((Rng::with_seed(habit), 0)).0);
        } else if !self.runner.draw(|size, _| read(&mut rest, size)) {
            self.runner.draw_nothing();
        }
        let model = self.runner.executor.model();
        ByteReader {
            rest,
            frame: &[],
            frame_size: frame_size(model),
            slot_size: slot_size(model.processes()),
            habit,
            seeded,
            salt: habit,
            model: model.clone(),
            strategy: None,
            answers: model.can_choose().then(Vec::new),
            steps_left: 4 * usual_depth(model.processes()),
        }
    }

    /// Runs `input`, and says whether nothing failed. `features` gets a hash for each step.
    pub fn run(&mut self, input: &[u8], features: &mut dyn FnMut(u64)) -> bool {
        let mut reader = self.open(input);
        let runs = self.tally.runs;
        self.runner.executor.audit =
            if runs < 32 || runs.is_multiple_of(256) { Audit::Sampled } else { Audit::Off };
        self.failure = self
            .runner
            .run(&mut reader, &mut self.tally, |executor, step| features(feature(executor, step)))
            .err();
        matches!(self.failure, None | Some(Failure::NoStart(_)))
            && self.runner.instance.defect.get().is_none()
    }

    /// Runs `input` again. If it is known not to return, `halt` says where.
    pub fn rerun(&mut self, input: &[u8], halt: Option<Halt>) {
        self.runner.executor.halt = halt;
        self.run(input, &mut |_| ());
    }

    /// The verified trace of the input that was run last. If it has failed, `found` gets the trace before that.
    pub fn last_trace(&self, found: Option<&dyn Fn(&Trace)>) -> Result<Verified, Error> {
        self.runner.instance.defect.get().cloned().map_or(Ok(()), Err)?;
        let (run, halt) = (self.runner.recording(self.failure.clone()), self.runner.executor.halt.clone());
        if let Some(found) = found {
            run.tell_failure(halt.clone(), found);
        }
        run.verify(halt)
    }

    /// Drops the state of the last run.
    pub fn release(&mut self) {
        self.runner.executor.machine.clear();
    }

    /// Where the steps stand in `input`.
    pub fn framing(&mut self, input: &[u8]) -> Framing {
        let mut reader = self.open(input);
        let model = self.runner.executor.model().clone();
        let (machine, mut check) = (&mut self.runner.executor.machine, Check::idle(model.properties()));
        let _ = catch(|| {
            machine.start(&mut Choose::new(&mut |question| reader.answer(question.size)), &mut check)
        });
        Framing {
            header: input.len() - reader.rest.len(),
            frame: reader.frame_size,
            subsets: model.daemon() != Daemon::Central,
        }
    }

    /// Why no input has made a step.
    pub fn standstill(&self) -> Error {
        let name = self.runner.instance.model.name();
        match self.failure {
            Some(Failure::NoStart(choice)) => no_start(name, choice),
            _ => nothing_enabled(name),
        }
    }

    pub fn statistics(&self) -> Statistics {
        self.tally.named(&self.runner.instance)
    }

    /// A runner of the same instance with another pulse.
    pub fn fork(&self, pulse: Arc<Pulse>) -> Self {
        Self::new(Arc::clone(&self.runner.instance), pulse)
    }
}

/// The input that makes the steps of `trace`, provided that parameters which are never drawn, such as a
/// fault, are given as the trace has them.
pub fn to_bytes(default: &DynModel, trace: &Trace) -> Result<Vec<u8>, Error> {
    let Replay { recording, executor, .. } = replay(default, trace, Audit::Off)?;
    let (model, tape, mut bytes) = (recording.model, recording.tape, vec![0]);
    model.drawn(&mut Draw::new(&|_| false, &mut |knob| {
        let current = knob.current.filter(|current| knob.range.contains(current));
        write(&mut bytes, current.map_or(0, |current| current - knob.range.start()), knob.size()?);
        None
    }));
    let (halt, mut answers) = (executor.halt, tape.answers());
    let mut executor = Executor::new(&model, PropertySet::default(), Arc::default());
    executor.halt = halt;
    // The replay has shown how far these steps go; the last one, which may fail, is not made.
    let _ = executor.guarded(|executor| {
        executor.start(&mut |question| {
            let index = answers(question);
            write(&mut bytes, index, question.size);
            index
        })?;
        for (number, step) in tape.steps().enumerate() {
            // The calm, in which timers fire for free, goes on where the bytes end.
            if step[0] as usize >= executor.faults().end {
                break;
            }
            write_frame(&mut bytes, executor, step);
            if number + 1 < tape.len() {
                executor.step(step)?;
            }
        }
        Ok(())
    });
    Ok(bytes)
}

fn write_frame(bytes: &mut Vec<u8>, executor: &mut Executor, step: &[u32]) {
    for answer in step.iter().filter(|word| *word & ANSWER != 0) {
        bytes.push(CHOICE);
        bytes.extend(&answer.to_be_bytes()[1..]);
    }
    let (frame_size, slot_size) = (frame_size(executor.model()), slot_size(executor.model().processes()));
    let (faults, menu, slots, mut further) =
        (executor.faults(), executor.menu(), bytes.len() + 1, Vec::new());
    bytes.push(if executor.is_fault(step) { u8::MAX } else { 0 });
    if executor.is_fault(step) {
        write(bytes, u64::from(step[0]) - faults.start as u64, faults.len() as u64);
    } else if menu.daemon == Daemon::Central {
        write(bytes, step[0].into(), menu.offers.len() as u64);
    } else {
        let mut members = step.iter().map(|&at| at as usize).peekable();
        for group in menu.groups() {
            let answer = members.next_if(|at| group.contains(at)).map_or(0, |at| at - group.start + 1);
            bytes.resize(slots + slot_size * menu.offers[group.start].process.index(), 0);
            write(
                if overflows(group.len(), slot_size) { &mut further } else { bytes },
                answer as u64,
                group.len() as u64 + 1,
            );
            further.resize(further.len().next_multiple_of(frame_size), 0);
        }
    }
    bytes.resize(slots - 1 + frame_size, 0);
    bytes.append(&mut further);
}
