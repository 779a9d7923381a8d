//! Noticing model code that never returns.
//!
//! A thread cannot be stopped, so work runs on one that can be abandoned. Runs are deterministic, so
//! the schedule that led to a hang is recovered by running again up to the tick at which it stalled.

use crate::model::Error;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

const VARIABLE: &str = "SCHEDFUZZ_STEP_TIMEOUT";

/// How long model code may run without returning.
pub fn step_timeout() -> Result<Duration, Error> {
    static TIMEOUT: LazyLock<Result<Duration, Error>> = LazyLock::new(|| match std::env::var(VARIABLE) {
        Ok(text) => humantime::parse_duration(&text).map_err(|error| Error::new(error).within(VARIABLE)),
        Err(_) => Ok(Duration::from_secs(5)),
    });
    TIMEOUT.clone()
}

/// How far a run has come: 1 as it begins, and one more for each choice of the start and each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tick(pub u32);

/// One thread's sign of life. Aligned so that two threads never write to one cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
pub struct Pulse {
    job: AtomicU64,
    /// The job's serial number above its tick; 0 outside model code.
    beat: AtomicU64,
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
}

/// Where a thread got stuck.
#[derive(Clone, Copy, Debug)]
pub struct Stall {
    pub job: u64,
    pub tick: Tick,
}

/// Looks at pulses once in each [`Self::PERIOD`]. It counts looks, not time, so that a suspended
/// process is not taken for a hung one.
pub struct Watchdog {
    /// Each pulse, its last beat, and for how many looks that has stood.
    watched: Vec<(Arc<Pulse>, u64, u128)>,
    patience: u128,
}

impl Watchdog {
    pub const PERIOD: Duration = Duration::from_millis(20);

    pub fn new(pulses: &[Arc<Pulse>]) -> Result<Self, Error> {
        let patience = step_timeout()?.as_millis().div_ceil(Self::PERIOD.as_millis()).max(1);
        Ok(Self { watched: pulses.iter().map(|pulse| (Arc::clone(pulse), 0, 0)).collect(), patience })
    }

    pub fn look(&mut self) -> Option<Stall> {
        for (pulse, last, looks) in &mut self.watched {
            let beat = pulse.beat.load(Relaxed);
            *looks = if beat != 0 && beat == std::mem::replace(last, beat) { *looks + 1 } else { 0 };
        }
        let stalled = self.watched.iter().filter(|(_, _, looks)| *looks >= self.patience);
        let stalls =
            stalled.map(|(pulse, beat, _)| Stall { job: pulse.job.load(Relaxed), tick: Tick(*beat as u32) });
        stalls.min_by_key(|stall| stall.job)
    }
}

/// Runs `work` on a thread of its own until it ends or one of `pulses` stops.
/// `meanwhile` runs on this thread once in each period.
pub fn supervise<T: Send + 'static>(
    pulses: &[Arc<Pulse>],
    work: impl FnOnce() -> T + Send + 'static,
    mut meanwhile: impl FnMut(),
) -> Result<Result<T, Stall>, Error> {
    let mut watchdog = Watchdog::new(pulses)?;
    let (answer, answered) = mpsc::channel();
    let builder = std::thread::Builder::new().stack_size(16 << 20);
    let thread = builder.spawn(move || drop(answer.send(work()))).map_err(Error::new)?;
    loop {
        match answered.recv_timeout(Watchdog::PERIOD) {
            Ok(result) => return Ok(Ok(result)),
            Err(RecvTimeoutError::Timeout) => meanwhile(),
            Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(
                thread.join().expect_err("a thread that ends without a panic answers"),
            ),
        }
        if let Some(stall) = watchdog.look() {
            return Ok(Err(stall));
        }
    }
}

/// Runs `work`. If it stalls, runs it again with the tick at which it must stop.
pub fn watched<T: Send + 'static>(
    work: impl Fn(Arc<Pulse>, Option<Tick>) -> T + Send + Sync + 'static,
) -> Result<T, Error> {
    let (work, mut halt_at) = (Arc::new(work), None);
    loop {
        let (work, pulses) = (Arc::clone(&work), [Arc::<Pulse>::default()]);
        let pulse = Arc::clone(&pulses[0]);
        match supervise(&pulses, move || work(pulse, halt_at), || ())? {
            Ok(result) => return Ok(result),
            Err(stall) if halt_at.is_none() => halt_at = Some(stall.tick),
            Err(_) => return Err(Error::new("the model hangs, at a different place each time")),
        }
    }
}
