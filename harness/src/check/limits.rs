//! The limits of a search, and its progress against them.

use super::CheckOptions;
use crate::run::{Control, Gauge, free_memory, lock};
use bytesize::ByteSize;
use indicatif::HumanCount;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Why a search stopped before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// It reached its limit of memory.
    Memory,
    /// It reached its limit of time.
    Time,
    /// Its caller interrupted it.
    Signal,
    /// It reached two billion states, which is as far as their numbers go.
    States,
    /// One state has grown larger than 256 MiB.
    Growth,
    /// The daemon, or the choices of a step, give over a million ways to step from one state.
    Breadth,
}

impl fmt::Display for Interruption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Memory => "the memory limit was reached",
            Self::Time => "the time limit was reached",
            Self::Signal => "it was interrupted",
            Self::States => "there are too many states to number",
            Self::Breadth => "one state has over a million steps; try fewer processes or options, or `fuzz`",
            Self::Growth => "one state has grown past 256 MiB; bound it in the model",
        })
    }
}

/// What the threads of a search and its supervisor tell each other.
pub struct Progress {
    stopping: AtomicBool,
    reason: Mutex<Option<Interruption>>,
    phase: Mutex<String>,
    /// The states that the present phase has dealt with.
    done: AtomicU64,
    resident: AtomicU64,
    /// The bytes of wide states' successors that have yet to be stored.
    unstored: AtomicU64,
    pub memory: u64,
}

impl Progress {
    pub fn new(options: &CheckOptions) -> Self {
        let memory = options.memory.unwrap_or_else(|| free_memory() / 4 * 3);
        let (stopping, reason, phase, done, resident, unstored) = Default::default();
        Self { stopping, reason, phase, done, resident, unstored, memory }
    }

    pub fn stop(&self, reason: Interruption) {
        lock(&self.reason).get_or_insert(reason);
        self.stopping.store(true, Relaxed);
    }

    #[inline]
    pub fn stopping(&self) -> bool {
        self.stopping.load(Relaxed)
    }

    /// An error if the search is to stop.
    pub fn go_on(&self) -> Result<(), Interruption> {
        if self.stopping() { lock(&self.reason).map_or(Ok(()), Err) } else { Ok(()) }
    }

    /// Stops the search unless `more` bytes fit beside the `held` ones, or beside what is resident.
    pub fn reserve(&self, held: u64, more: u64) -> Result<(), Interruption> {
        if held.max(self.resident.load(Relaxed)) + more > self.memory {
            self.stop(Interruption::Memory);
        }
        self.go_on()
    }

    /// Stops the search unless there is room to pass on and store `more` bytes of successors.
    pub fn expect(&self, more: u64) {
        let _ = self.reserve(0, 2 * (self.unstored.fetch_add(more, Relaxed) + more));
    }

    /// Every successor has been stored.
    pub fn settle(&self) {
        self.unstored.store(0, Relaxed);
    }

    pub fn enter(&self, phase: String, done: u64) {
        *lock(&self.phase) = phase;
        self.done.store(done, Relaxed);
    }

    pub fn advance(&self, states: usize) {
        self.done.fetch_add(states as u64, Relaxed);
    }
}

/// The supervisor's side: enforces the limits and reports progress.
pub struct Supervisor<'a> {
    pub status: Arc<Progress>,
    control: &'a Control,
    time: Option<Duration>,
    began: Instant,
    memory: Gauge,
}

impl<'a> Supervisor<'a> {
    pub fn new(options: &CheckOptions, control: &'a Control) -> Self {
        Self {
            status: Arc::new(Progress::new(options)),
            control,
            time: options.time,
            began: Instant::now(),
            memory: Gauge::default(),
        }
    }

    pub fn look(&mut self) {
        let status = &self.status;
        status.resident.store(self.memory.resident(), Relaxed);
        if self.control.is_interrupted() {
            status.stop(Interruption::Signal);
        }
        if self.time.is_some_and(|time| self.began.elapsed() >= time) {
            status.stop(Interruption::Time);
        }
        let _ = status.reserve(0, 0);
        let (done, resident) =
            (HumanCount(status.done.load(Relaxed)), ByteSize(status.resident.load(Relaxed)));
        self.control.report(format_args!("{}: {done} states, {resident}", lock(&status.phase)));
    }
}
