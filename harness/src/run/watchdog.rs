//! Noticing model code that never returns, or that eats memory.
//!
//! A thread cannot be unwound from outside, so work runs on one that can be abandoned. Runs are deterministic, so
//! the schedule that led to a hang is recovered by running again up to the tick at which it stalled.

use super::memory::Gauge;
use super::pulse::OWN_PULSE;
use super::{Failure, Pulse, Tick, internal_error, lock, parse_time, signals};
use crate::model::Error;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

/// One step may take this many bytes, beyond twice what the process held: a state may double.
pub const RUNAWAY: u64 = 1 << 30;

/// The bytes that stopped threads will never give back.
static ABANDONED: AtomicU64 = AtomicU64::new(0);

const VARIABLE: &str = "SCHEDFUZZ_STEP_TIMEOUT";

/// How long model code may run without returning.
fn step_timeout() -> Result<Duration, Error> {
    static TIMEOUT: LazyLock<Result<Duration, Error>> = LazyLock::new(|| match std::env::var(VARIABLE) {
        Ok(text) => parse_time(&text).map_err(|error| error.within(VARIABLE)),
        Err(_) => Ok(Duration::from_secs(5)),
    });
    TIMEOUT.clone()
}

/// How long the watchdog waits and how to change that, to end a sentence with.
pub fn patience() -> String {
    format!(
        "within {}; {VARIABLE} sets that time",
        humantime::format_duration(step_timeout().unwrap_or_default())
    )
}

/// The point of a run that no thread comes back from, and why.
#[derive(Clone, Debug)]
pub struct Halt {
    pub tick: Tick,
    /// How many choices the step had made.
    pub choices: usize,
    pub failure: Failure,
}

/// Where a thread got stuck.
#[derive(Clone, Debug)]
pub struct Stall {
    pub job: u64,
    pub halt: Halt,
}

/// A pulse, its last beat, for how many looks that has stood, and the resident bytes at the first of them.
struct Watch {
    pulse: Arc<Pulse>,
    beat: u64,
    looks: u128,
    resident: u64,
}

impl Watch {
    fn runs_away(&self, resident: u64) -> bool {
        self.looks > 0
            && resident > self.resident + RUNAWAY + 2 * self.resident.saturating_sub(ABANDONED.load(Relaxed))
    }
}

/// Looks at pulses once in each [`Self::PERIOD`]. It counts looks, not time, so that a suspended
/// process is not taken for a hung one.
pub struct Watchdog {
    watched: Vec<Watch>,
    patience: u128,
    memory: Gauge,
}

impl Watchdog {
    pub const PERIOD: Duration = Duration::from_millis(20);

    pub fn new(pulses: &[Arc<Pulse>]) -> Result<Self, Error> {
        let patience = step_timeout()?.as_millis().div_ceil(Self::PERIOD.as_millis()).max(1);
        signals::install();
        pulses.iter().for_each(|pulse| pulse.is_watched.store(true, Relaxed));
        let watched = pulses
            .iter()
            .map(|pulse| Watch { pulse: Arc::clone(pulse), beat: 0, looks: 0, resident: 0 })
            .collect();
        Ok(Self { watched, patience, memory: Gauge::default() })
    }

    /// A run that is stuck, if one is. Code that is stuck outside a run has no trace, so that is an error.
    pub fn look(&mut self) -> Result<Option<Stall>, Error> {
        // A state that doubles would use up the memory long before one step used up the time.
        let resident = self.memory.resident();
        let surges = self.memory.surges(resident);
        for watch in &mut self.watched {
            watch.pulse.surged.fetch_or(surges, Relaxed);
            watch.pulse.wary.fetch_or(surges, Relaxed);
            let beat = watch.pulse.beat.load(Relaxed);
            let stands = std::mem::replace(&mut watch.beat, beat) == beat && beat != 0;
            (watch.looks, watch.resident) =
                if stands { (watch.looks + 1, watch.resident) } else { (0, resident) };
        }
        let culprit = self.watched.iter().find(|watch| watch.runs_away(resident));
        if let Some(culprit) = culprit {
            ABANDONED.fetch_add(resident - culprit.resident, Relaxed);
            // Whichever of them it is, no thread that has been in one step for a while may go on.
            for Watch { pulse, .. } in self.watched.iter().filter(|watch| watch.looks > 0) {
                lock(&pulse.last_words).get_or_insert(Failure::Runaway);
                lock(&pulse.thread).iter().for_each(signals::Thread::stop);
            }
        }
        let stalls = self.watched.iter().filter_map(|Watch { pulse, looks, .. }| {
            let crash = || Some(Failure::Panic { message: pulse.crash.cause()?.into(), location: None });
            let failure = lock(&pulse.last_words)
                .clone()
                .or_else(crash)
                .or((*looks >= self.patience).then_some(Failure::Hang))?;
            Some(Stall {
                job: pulse.job.load(Relaxed),
                halt: Halt {
                    tick: Tick(pulse.beat.load(Relaxed) as u32),
                    choices: pulse.choices.load(Relaxed),
                    failure,
                },
            })
        });
        match stalls.min_by_key(|stall| stall.job) {
            Some(Stall { halt: Halt { tick: Tick::ASIDE, .. }, .. }) => Err(Error::new(format!(
                "the model's `prepare`, `draw` or `without` does not return {}",
                patience()
            ))),
            stall => Ok(stall),
        }
    }
}

/// Runs `work` on a thread of its own until it ends or one of `pulses` stops.
/// `meanwhile` runs on this thread once in each period.
pub fn supervise<T: Send + 'static>(
    pulses: &[Arc<Pulse>],
    work: impl FnOnce() -> T + Send + 'static,
    mut meanwhile: impl FnMut(),
) -> Result<Result<T, Stall>, Error> {
    let result = Arc::new(Mutex::new(None));
    let answer = Arc::clone(&result);
    let stall = oversee(pulses, Box::new(move || *lock(&answer) = Some(work())), &mut meanwhile)?;
    Ok(stall.map_or_else(|| Ok(lock(&result).take().expect("the work has ended")), Err))
}

/// [`supervise`] without its types, so that it is compiled once.
fn oversee(
    pulses: &[Arc<Pulse>],
    work: Box<dyn FnOnce() + Send>,
    meanwhile: &mut dyn FnMut(),
) -> Result<Option<Stall>, Error> {
    let own = Arc::<Pulse>::default();
    let mut watchdog = Watchdog::new(&[pulses, &[Arc::clone(&own)]].concat())?;
    let (alive, ended) = mpsc::channel::<()>();
    let work = move || {
        OWN_PULSE.with(|pulse| _ = pulse.set(own));
        work();
        drop(alive);
    };
    let thread = std::thread::Builder::new().stack_size(16 << 20).spawn(work).map_err(Error::new)?;
    while ended.recv_timeout(Watchdog::PERIOD) == Err(RecvTimeoutError::Timeout) {
        meanwhile();
        if let Some(stall) = watchdog.look()? {
            return Ok(Some(stall));
        }
    }
    thread.join().map(|()| None).map_err(|payload| internal_error(&*payload))
}

/// Runs `work`. If it stalls, runs it again with the tick at which it must stop.
pub fn watched<T: Send + 'static>(
    work: impl Fn(Arc<Pulse>, Option<Halt>) -> T + Send + Sync + 'static,
) -> Result<T, Error> {
    watched_with(work, &mut || ())
}

/// [`watched`], with something to do on this thread once in each period.
pub fn watched_with<T: Send + 'static>(
    work: impl Fn(Arc<Pulse>, Option<Halt>) -> T + Send + Sync + 'static,
    meanwhile: &mut dyn FnMut(),
) -> Result<T, Error> {
    let (work, mut halt) = (Arc::new(work), None);
    loop {
        let (work, pulses, known) = (Arc::clone(&work), [Arc::<Pulse>::default()], Option::clone(&halt));
        let pulse = Arc::clone(&pulses[0]);
        match supervise(&pulses, move || work(pulse, known), &mut *meanwhile)? {
            Ok(result) => return Ok(result),
            Err(stall) if halt.is_none() => halt = Some(stall.halt),
            Err(_) => return Err(Error::new("the model hangs, at a different place each time")),
        }
    }
}
