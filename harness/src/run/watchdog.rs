//! Noticing model code that never returns, or that eats memory.
//!
//! A thread cannot be stopped, so work runs on one that can be abandoned. Runs are deterministic, so
//! the schedule that led to a hang is recovered by running again up to the tick at which it stalled.

use super::memory::Gauge;
use super::{Failure, internal_error, lock};
use crate::model::Error;
use std::cell::{OnceCell, RefCell};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

const VARIABLE: &str = "SCHEDFUZZ_STEP_TIMEOUT";

thread_local! {
    /// On a supervised thread, the pulse that [`aside`] beats.
    static OWN_PULSE: OnceCell<Arc<Pulse>> = const { OnceCell::new() };
    /// The watched pulse of the model code that this thread is running.
    static ATTENDED: RefCell<Option<Arc<Pulse>>> = const { RefCell::new(None) };
}

/// How long model code may run without returning.
fn step_timeout() -> Result<Duration, Error> {
    static TIMEOUT: LazyLock<Result<Duration, Error>> = LazyLock::new(|| match std::env::var(VARIABLE) {
        Ok(text) => humantime::parse_duration(&text).map_err(|error| Error::new(error).within(VARIABLE)),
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

/// How far a run has come: 1 as it begins, and one more for each choice of the start and each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tick(pub u32);

impl Tick {
    /// Stands for model code that works on parameters, and so is part of no run.
    const ASIDE: Self = Self(u32::MAX);
}

/// One thread's sign of life. Aligned so that two threads never write to one cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
pub struct Pulse {
    job: AtomicU64,
    /// The job's serial number above its tick; 0 outside model code.
    beat: AtomicU64,
    asides: AtomicU64,
    /// Whether the run's steps need more than being made. One flag keeps all reasons out of the hot loop.
    wary: AtomicBool,
    /// Whether memory has surged since the thread last asked.
    surged: AtomicBool,
    is_watched: AtomicBool,
    /// What the thread has stopped for good at, rather than abort the process.
    last_words: Mutex<Option<Failure>>,
}

impl Pulse {
    /// Says which run or state this thread turns to.
    #[inline]
    pub fn begin(&self, job: u64) {
        self.job.store(job, Relaxed);
    }

    #[inline]
    pub fn beat(&self, serial: u32, Tick(tick): Tick) {
        self.beat.store(u64::from(serial) << 32 | u64::from(tick), Relaxed);
    }

    #[inline]
    pub fn rest(&self) {
        self.beat.store(0, Relaxed);
    }

    /// Runs `body`, which beats this pulse.
    pub fn attend<T>(self: Arc<Self>, body: impl FnOnce() -> T) -> T {
        let outer = self.is_watched.load(Relaxed).then(|| ATTENDED.replace(Some(Arc::clone(&self))));
        let result = body();
        outer.into_iter().for_each(|outer| ATTENDED.set(outer));
        self.rest();
        result
    }

    /// Shows life without leaving the tick.
    pub fn renew(&self) {
        self.beat.fetch_add(1 << 32, Relaxed);
    }

    #[inline]
    pub fn set_wary(&self, wary: bool) {
        self.wary.store(wary, Relaxed);
    }

    #[inline]
    pub fn is_wary(&self) -> bool {
        self.wary.load(Relaxed)
    }

    pub fn take_surge(&self) -> bool {
        self.surged.load(Relaxed) && self.surged.swap(false, Relaxed)
    }

    /// Runs `body`, which calls `prepare`, `draw` or `without`, between two runs.
    #[inline]
    pub fn aside<T>(&self, body: impl FnOnce() -> T) -> T {
        let serial = self.asides.load(Relaxed) + 1;
        self.asides.store(serial, Relaxed);
        self.beat(serial as u32, Tick::ASIDE);
        let result = body();
        self.rest();
        result
    }
}

/// [`Pulse::aside`] for code that [`supervise`] runs, and that has no pulse at hand.
pub fn aside<T>(body: impl FnOnce() -> T) -> T {
    OWN_PULSE.with(|pulse| pulse.get_or_init(Arc::default).aside(body))
}

/// Tells the watchdog of `failure` and stops this thread for good. It returns if nobody watches.
pub(super) fn give_up(failure: Failure) {
    let Some(pulse) = ATTENDED.take() else { return };
    *lock(&pulse.last_words) = Some(failure);
    loop {
        std::thread::park();
    }
}

/// The point of a run that no thread comes back from, and why.
#[derive(Clone, Debug)]
pub struct Halt {
    pub tick: Tick,
    pub failure: Failure,
}

/// Where a thread got stuck.
#[derive(Clone, Debug)]
pub struct Stall {
    pub job: u64,
    pub halt: Halt,
}

/// Looks at pulses once in each [`Self::PERIOD`]. It counts looks, not time, so that a suspended
/// process is not taken for a hung one.
pub struct Watchdog {
    /// Each pulse, its last beat, and for how many looks that has stood.
    watched: Vec<(Arc<Pulse>, u64, u128)>,
    patience: u128,
    memory: Gauge,
}

impl Watchdog {
    pub const PERIOD: Duration = Duration::from_millis(20);

    pub fn new(pulses: &[Arc<Pulse>]) -> Result<Self, Error> {
        let patience = step_timeout()?.as_millis().div_ceil(Self::PERIOD.as_millis()).max(1);
        pulses.iter().for_each(|pulse| pulse.is_watched.store(true, Relaxed));
        let watched = pulses.iter().map(|pulse| (Arc::clone(pulse), 0, 0)).collect();
        Ok(Self { watched, patience, memory: Gauge::default() })
    }

    /// A run that is stuck, if one is. Code that is stuck outside a run has no trace, so that is an error.
    pub fn look(&mut self) -> Result<Option<Stall>, Error> {
        // A state that doubles would use up the memory long before one step used up the time.
        let surges = self.memory.surges();
        for (pulse, last, looks) in &mut self.watched {
            pulse.surged.fetch_or(surges, Relaxed);
            pulse.wary.fetch_or(surges, Relaxed);
            let beat = pulse.beat.load(Relaxed);
            *looks = if beat != 0 && beat == std::mem::replace(last, beat) { *looks + 1 } else { 0 };
        }
        let stalls = self.watched.iter().filter_map(|(pulse, _, looks)| {
            let failure =
                lock(&pulse.last_words).clone().or((*looks >= self.patience).then_some(Failure::Hang))?;
            Some(Stall {
                job: pulse.job.load(Relaxed),
                halt: Halt { tick: Tick(pulse.beat.load(Relaxed) as u32), failure },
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
    let (work, mut halt) = (Arc::new(work), None);
    loop {
        let (work, pulses, known) = (Arc::clone(&work), [Arc::<Pulse>::default()], Option::clone(&halt));
        let pulse = Arc::clone(&pulses[0]);
        match supervise(&pulses, move || work(pulse, known), || ())? {
            Ok(result) => return Ok(result),
            Err(stall) if halt.is_none() => halt = Some(stall.halt),
            Err(_) => return Err(Error::new("the model hangs, at a different place each time")),
        }
    }
}
