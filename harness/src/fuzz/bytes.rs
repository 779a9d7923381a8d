//! Fuzzer bytes as a schedule, and a trace as bytes.
//!
//! An input is one byte of habit, the parameters, the start, and then a frame of fixed size for each
//! step. So a step can be inserted or removed without changing how the others are read. Every input
//! is a schedule: a choice for which no bytes are left takes the first option.

use super::Statistics;
use super::feedback::feature;
use super::mutate::Framing;
use super::rig::Rig;
use super::stats::Tally;
use crate::model::{Choose, Daemon, Draw, Error, Menu, Model, PropertySet};
use crate::run::{Audit, Executor, Failure, Pulse, Scheduler, Tick, Turn, catch};
use crate::trace::{Instance, Replay, Trace, Verified, replay};
use arbitrary::Unstructured;
use std::sync::Arc;

/// A frame whose first byte is at least this is a fault, if one can strike.
pub(super) const FAULT: u8 = 232;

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

fn frame_size<M: Model>(model: &M) -> usize {
    match model.daemon() {
        Daemon::Central => 4,
        _ => (1 + slot_size(model.processes()) * model.processes()).max(4),
    }
}

struct Reader<'a> {
    rest: Unstructured<'a>,
    frame: &'a [u8],
    frame_size: usize,
    slot_size: usize,
    habit: u64,
}

impl Scheduler for Reader<'_> {
    fn answer(&mut self, size: u64) -> u64 {
        read(&mut self.rest, size)
    }

    fn turn(&mut self, _quiet: bool) -> Turn {
        let frame = self.rest.bytes(self.frame_size.min(self.rest.len())).unwrap_or_default();
        let Some((first, frame)) = frame.split_first() else { return Turn::Finish };
        self.frame = frame;
        if *first >= FAULT { Turn::Fault } else { Turn::Move }
    }

    fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>) {
        step.clear();
        if menu.daemon == Daemon::Central {
            return step.push(read(&mut Unstructured::new(self.frame), menu.offers.len() as u64) as u32);
        }
        // In a process's slot, 0 keeps it out of the subset and the rest name its moves.
        menu.compose(step, |group| {
            let slot = self.frame.chunks(self.slot_size).nth(menu.offers[group.start].process.index());
            let answer =
                read(&mut Unstructured::new(slot.unwrap_or_default()), group.len() as u64 + 1) as usize;
            (group.start + answer.saturating_sub(1), answer > 0)
        });
        if step.is_empty() {
            step.push(0);
        }
    }

    fn habit(&mut self) -> u64 {
        self.habit
    }
}

/// Runs inputs of one model, with its types erased.
pub trait ByteRunning: Send {
    /// Runs `input`, and says whether nothing failed. `features` gets a hash for each step.
    fn run(&mut self, input: &[u8], features: &mut dyn FnMut(u64)) -> bool;

    /// Runs `input` and verifies its trace. If it is known to hang, `halt_at` says where.
    fn trace(&mut self, input: &[u8], halt_at: Option<Tick>) -> Result<Verified, Error>;

    /// The verified trace of the input that was run last.
    fn last_trace(&self) -> Result<Verified, Error>;

    /// Where the steps stand in `input`.
    fn framing(&mut self, input: &[u8]) -> Framing;

    fn statistics(&self) -> Statistics;

    /// A runner of the same instance with another pulse.
    fn fork(&self, pulse: Arc<Pulse>) -> Box<dyn ByteRunning>;
}

pub struct ByteRunner<M: Model> {
    rig: Rig<M>,
    tally: Tally,
    failure: Option<Failure>,
}

impl<M: Model> ByteRunner<M> {
    pub fn new(instance: Arc<Instance<M>>, pulse: Arc<Pulse>) -> Self {
        Self { rig: Rig::new(instance, pulse), tally: Tally::default(), failure: None }
    }

    /// Reads the parameters. Given ones use up their bytes too, so that the rest keep their meaning.
    fn open<'a>(&mut self, input: &'a [u8]) -> Reader<'a> {
        let mut rest = Unstructured::new(input);
        let habit = read(&mut rest, 256);
        if !self.rig.draw(|size, _| read(&mut rest, size)) {
            self.rig.draw_nothing();
        }
        let model = self.rig.executor.model();
        Reader {
            rest,
            frame: &[],
            frame_size: frame_size(model),
            slot_size: slot_size(model.processes()),
            habit,
        }
    }
}

impl<M: Model> ByteRunning for ByteRunner<M> {
    fn run(&mut self, input: &[u8], features: &mut dyn FnMut(u64)) -> bool {
        let mut reader = self.open(input);
        let runs = self.tally.runs;
        self.rig.executor.audit =
            if runs < 32 || runs.is_multiple_of(256) { Audit::Sampled } else { Audit::Off };
        self.failure = self
            .rig
            .run(&mut reader, &mut self.tally, |executor, step| features(feature(executor, step)))
            .err();
        self.failure.is_none() && self.rig.instance.defect.get().is_none()
    }

    fn trace(&mut self, input: &[u8], halt_at: Option<Tick>) -> Result<Verified, Error> {
        self.rig.executor.halt_at = halt_at;
        self.run(input, &mut |_| ());
        self.last_trace()
    }

    fn last_trace(&self) -> Result<Verified, Error> {
        self.rig.instance.defect.get().cloned().map_or(Ok(()), Err)?;
        self.rig.recording(self.failure.clone()).verify(&self.rig.instance, self.rig.executor.halt_at)
    }

    fn framing(&mut self, input: &[u8]) -> Framing {
        let mut reader = self.open(input);
        let model = self.rig.executor.model();
        let _ = catch(|| model.start(&mut Choose::new(&mut |question| reader.answer(question.size))));
        Framing {
            header: input.len() - reader.rest.len(),
            frame: reader.frame_size,
            subsets: model.daemon() != Daemon::Central,
        }
    }

    fn statistics(&self) -> Statistics {
        self.tally.named(&self.rig.instance)
    }

    fn fork(&self, pulse: Arc<Pulse>) -> Box<dyn ByteRunning> {
        Box::new(Self::new(Arc::clone(&self.rig.instance), pulse))
    }
}

/// The input that makes the steps of `trace`, provided that parameters which are never drawn, such as a
/// fault, are given as the trace has them.
pub fn to_bytes<M: Model>(trace: &Trace) -> Result<Vec<u8>, Error> {
    let Replay { schedule, tape, .. } = replay::<M>(trace, Audit::Off)?;
    let (model, mut bytes) = (schedule.model, vec![0]);
    model.clone().draw(&mut Draw::new(&|_| false, &mut |knob| {
        let current = knob.current.filter(|current| knob.range.contains(current));
        write(&mut bytes, current.map_or(0, |current| current - knob.range.start()), knob.size()?);
        None
    }));
    schedule.start.iter().for_each(|pick| write(&mut bytes, pick.index, pick.size));
    let (frame_size, slot_size) = (frame_size(&model), slot_size(model.processes()));
    let mut executor = Executor::new(model, PropertySet::default(), Arc::default());
    // The replay has shown how far these steps go; the last one, which may fail, is not made.
    let _ = executor.guarded(|executor| {
        tape.len().checked_sub(1).ok_or(Failure::Hang)?;
        executor.start(&mut tape.answers())?;
        for (number, step) in tape.steps().enumerate() {
            let end = bytes.len() + frame_size;
            write_frame(&mut bytes, executor, step, slot_size);
            bytes.resize(end, 0);
            if number + 1 < tape.len() {
                executor.step(step)?;
            }
        }
        Ok(())
    });
    Ok(bytes)
}

fn write_frame<M: Model>(bytes: &mut Vec<u8>, executor: &mut Executor<M>, step: &[u32], slot_size: usize) {
    if executor.is_fault(step) {
        let regular = executor.menu().offers.len() as u64;
        bytes.push(u8::MAX);
        return write(bytes, u64::from(step[0]) - regular, executor.fault_menu().offers.len() as u64);
    }
    bytes.push(0);
    let (menu, slots) = (executor.menu(), bytes.len());
    if menu.daemon == Daemon::Central {
        return write(bytes, step[0].into(), menu.offers.len() as u64);
    }
    let mut members = step.iter().map(|&at| at as usize).peekable();
    for group in menu.groups() {
        if let Some(at) = members.next_if(|at| group.contains(at)) {
            bytes.resize(slots + slot_size * menu.offers[at].process.index(), 0);
            write(bytes, (at - group.start + 1) as u64, group.len() as u64 + 1);
        }
    }
}
