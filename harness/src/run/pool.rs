//! Threads that each keep their own tools.

use crate::model::Error;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The most threads that a search may be given.
const THREAD_LIMIT: usize = 1024;

/// `wanted` threads, or one for each core.
pub fn thread_count(wanted: Option<NonZeroUsize>) -> Result<usize, Error> {
    match wanted.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get) {
        count if count > THREAD_LIMIT => {
            Err(Error::new(format!("{count} threads; the limit is {THREAD_LIMIT}")))
        }
        count => Ok(count),
    }
}

/// Locks `mutex`. A panic in model code is caught and reported, so poison means nothing here.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps one thread's tools off its neighbours' cache lines.
#[repr(align(128))]
struct Aligned<W>(Mutex<W>);

/// A pool of threads with one `W` for each.
pub struct Pool<W> {
    pool: rayon_core::ThreadPool,
    workers: Vec<Aligned<W>>,
}

impl<W: Send> Pool<W> {
    /// `make_worker` runs on each thread, so that what it allocates is not next to another thread's.
    pub fn new(threads: usize, make_worker: impl Fn(usize) -> W + Sync) -> Result<Self, Error> {
        let pool = rayon_core::ThreadPoolBuilder::new().num_threads(threads).stack_size(16 << 20).build();
        let pool = pool.map_err(Error::new)?;
        let workers = pool.broadcast(|thread| Aligned(Mutex::new(make_worker(thread.index()))));
        Ok(Self { pool, workers })
    }

    /// Runs `work` on one of the threads. Jobs that it hands out begin sooner, as it need not be woken.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Runs `work` once on every thread; if the job is `small`, just once and on this thread.
    pub fn all(&self, small: bool, work: &(dyn Fn(&mut W) + Sync)) {
        if small || self.workers.len() == 1 {
            work(&mut self.first());
        } else {
            self.pool.broadcast(|thread| work(&mut lock(&self.workers[thread.index()].0)));
        }
    }

    /// The results of `work` for every index below `count`, in order.
    pub fn map<T: Send>(&self, count: usize, work: impl Fn(&mut W, usize) -> T + Sync) -> Vec<T> {
        let (next, results) = (AtomicUsize::new(0), (0..count).map(|_| None).collect::<Vec<_>>());
        let results = Mutex::new(results);
        self.all(count <= 1, &|worker| {
            let indices =
                std::iter::from_fn(|| Some(next.fetch_add(1, Relaxed)).filter(|index| *index < count));
            for index in indices {
                let result = work(worker, index);
                lock(&results)[index] = Some(result);
            }
        });
        results.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().flatten().collect()
    }

    pub fn first(&self) -> MutexGuard<'_, W> {
        lock(&self.workers[0].0)
    }

    pub fn each(&self) -> impl Iterator<Item = MutexGuard<'_, W>> {
        self.workers.iter().map(|worker| lock(&worker.0))
    }
}
