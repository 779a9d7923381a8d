//! A thread's sign of life, and its last words.

use super::signals::{self, Thread};
use super::{Failure, lock};
use std::cell::{OnceCell, RefCell};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

thread_local! {
    /// On a supervised thread, the pulse that [`aside`] beats.
    pub(super) static OWN_PULSE: OnceCell<Arc<Pulse>> = const { OnceCell::new() };
    /// The watched pulse of the model code that this thread is running.
    static ATTENDED: RefCell<Option<Arc<Pulse>>> = const { RefCell::new(None) };
}

/// How far a run has come: 1 as it begins, and one more for each choice of the start and each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tick(pub u32);

impl Tick {
    /// Stands for model code that works on parameters, and so is part of no run.
    pub(super) const ASIDE: Self = Self(u32::MAX);
}

/// One thread's sign of life. Aligned so that two threads never write to one cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
pub struct Pulse {
    pub(super) job: AtomicU64,
    /// The job's serial number above its tick; 0 outside model code.
    pub(super) beat: AtomicU64,
    asides: AtomicU64,
    /// How many choices the present step has made.
    pub(super) choices: Arc<AtomicUsize>,
    /// Whether the run's steps need more than being made. One flag keeps all reasons out of the hot loop.
    pub(super) wary: AtomicBool,
    /// Whether memory has surged since the thread last asked.
    pub(super) surged: AtomicBool,
    pub(super) is_watched: AtomicBool,
    /// What the thread has stopped for good at, rather than abort the process.
    pub(super) last_words: Mutex<Option<Failure>>,
    /// The same for a signal, whose handler can take no lock.
    pub(super) crash: signals::Crash,
    /// Who is running model code for this pulse.
    pub(super) thread: Mutex<Option<Thread>>,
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
        let _attendance = self.is_watched.load(Relaxed).then(|| Attendance::begin(&self));
        let result = body();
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

/// A thread's time in the model code of a watched pulse.
struct Attendance<'a> {
    pulse: &'a Pulse,
    outer: Option<Arc<Pulse>>,
    _catching: signals::Catching<'a>,
}

impl<'a> Attendance<'a> {
    fn begin(pulse: &'a Arc<Pulse>) -> Self {
        *lock(&pulse.thread) = Some(Thread::current());
        Self { pulse, outer: ATTENDED.replace(Some(Arc::clone(pulse))), _catching: pulse.crash.catch() }
    }
}

impl Drop for Attendance<'_> {
    fn drop(&mut self) {
        *lock(&self.pulse.thread) = None;
        ATTENDED.set(self.outer.take());
    }
}

/// [`Pulse::aside`] for code that [`supervise`](super::supervise) runs, and that has no pulse at hand.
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
