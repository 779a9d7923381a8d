//! Many runs on many threads, with one answer.
//!
//! Runs go in epochs. Within one, every run depends only on its number and on what earlier epochs
//! found; at its end, results are merged in the order of the runs.

use super::dice::scramble;
use super::rig::{Recording, Rig};
use super::stats::Tally;
use super::{FuzzOptions, FuzzReport};
use crate::model::{Error, Model};
use crate::run::{Audit, Control, Crew, Failure, Pulse, STEP_LIMIT, lock, supervise, thread_count};
use crate::trace::{Instance, nothing_enabled};
use fastrand::Rng;
use indicatif::HumanCount;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::Instant;

/// What a campaign is after: it makes the runs, and learns from them between epochs.
pub trait Search<M: Model>: Send + Sync + 'static {
    /// What a run has to tell later epochs.
    type Find: Send;

    /// The most runs in an epoch.
    const LONGEST_EPOCH: u64;

    /// Makes one run, and counts it in `tally`.
    fn run(&self, rig: &mut Rig<M>, job: Job<M>, tally: &mut Tally) -> Result<Option<Self::Find>, Failure>;

    /// Takes in what the `runs` of an epoch have found, in their order.
    fn merge(&mut self, runs: Range<u64>, finds: Vec<Self::Find>);

    /// The largest value so far and its run, if the search is for one.
    fn maximum(&self) -> Option<(u64, Recording<M>)> {
        None
    }
}

/// What a [`Search`] is given for one run.
pub struct Job<'a, M: Model> {
    pub instance: &'a Instance<M>,
    /// The number of the run in its shard.
    pub run: u64,
    pub rng: Rng,
    pub stop: &'a AtomicBool,
    depth: Option<NonZeroUsize>,
}

impl<M: Model> Job<'_, M> {
    /// The most steps to choose: as the user says, or else `extra` more than usual for these processes.
    pub fn depth(&self, processes: usize, extra: usize) -> usize {
        self.depth.map_or((128 + 24 * processes).min(4096) + extra, NonZeroUsize::get).min(STEP_LIMIT / 2)
    }
}

struct Campaign<M: Model, S> {
    instance: Arc<Instance<M>>,
    options: FuzzOptions,
    search: RwLock<S>,
    total: Mutex<Harvest<M>>,
    stop: AtomicBool,
    /// No run after this one counts.
    last_run: AtomicU64,
}

/// What some runs yielded.
struct Harvest<M: Model> {
    tally: Tally,
    failures: Vec<Recording<M>>,
}

impl<M: Model> Default for Harvest<M> {
    fn default() -> Self {
        Self { tally: Tally::default(), failures: Vec::new() }
    }
}

impl<M: Model> Harvest<M> {
    /// Keeps the shortest run for each distinct failure, and of those the first.
    fn note(&mut self, run: Recording<M>) {
        let same = |known: &&mut Recording<M>| {
            known.failure.as_ref().zip(run.failure.as_ref()).is_some_and(|(a, b)| a.same_bug(b))
        };
        match self.failures.iter_mut().find(same) {
            Some(known) if run.tape.len() < known.tape.len() => *known = run,
            Some(_) => {}
            None => self.failures.push(run),
        }
    }
}

pub fn run<M: Model>(
    instance: Instance<M>,
    search: impl Search<M>,
    options: &FuzzOptions,
    control: &Control,
) -> Result<FuzzReport, Error> {
    let pulses: Vec<Arc<Pulse>> = (0..thread_count(options.threads)?).map(|_| Arc::default()).collect();
    let campaign = Arc::new(Campaign {
        instance: Arc::new(instance),
        options: options.clone(),
        search: RwLock::new(search),
        total: Mutex::default(),
        stop: AtomicBool::new(false),
        last_run: AtomicU64::new(u64::MAX),
    });
    let (running, lent, began) = (Arc::clone(&campaign), pulses.clone(), Instant::now());
    let ended = supervise(
        &pulses,
        move || running.run_epochs(&lent),
        || {
            if control.is_interrupted() || options.time.is_some_and(|time| began.elapsed() >= time) {
                campaign.stop.store(true, Relaxed);
            }
            let Tally { runs, steps, .. } = lock(&campaign.total).tally;
            let rate = HumanCount((steps as f64 / began.elapsed().as_secs_f64()) as u64);
            control.report(format_args!(
                "fuzzing: {} runs, {} steps, {rate} steps/s",
                HumanCount(runs),
                HumanCount(steps)
            ));
        },
    )?;
    let searched = began.elapsed();
    let stall = ended.map_or_else(|stall| Ok(Some(stall)), |result| result.map(|()| None))?;
    let mut total = std::mem::take(&mut *lock(&campaign.total));
    if let Some(stall) = stall {
        let mut rig = Rig::new(Arc::clone(&campaign.instance), Arc::default());
        rig.executor.halt_at = Some(stall.tick);
        campaign.run_one(&campaign.search(), &mut rig, stall.job, &AtomicBool::new(false), &mut total);
        campaign.stop.store(true, Relaxed);
    }
    let (instance, interrupted) = (&*campaign.instance, control.is_interrupted());
    let could_not_move = total.tally.runs > 0 && total.tally.steps + total.tally.stopped == 0;
    if could_not_move && total.failures.is_empty() && !interrupted {
        return Err(if total.tally.pruned == total.tally.runs {
            Error::new("there is no initial state within the bounds").within(M::NAME)
        } else {
            nothing_enabled(M::NAME)
        });
    }
    let verify = |run: Recording<M>| {
        let halt_at = stall.filter(|_| run.failure == Some(Failure::Hang)).map(|stall| stall.tick);
        run.verify(instance, halt_at)
    };
    let failures = total.failures.into_iter().map(verify).collect::<Result<_, _>>()?;
    let maximum =
        campaign.search().maximum().map(|(value, run)| run.verify(instance, None).map(|run| (value, run)));
    Ok(FuzzReport {
        statistics: total.tally.named(instance),
        failures,
        maximum: maximum.transpose()?,
        interrupted,
        searched,
    })
}

/// An audited run costs ten others, so the early ones are spread out, and do not delay a shallow failure.
fn is_audited(run: u64) -> bool {
    run.is_multiple_of(1021) || [1, 3, 9, 27, 81, 243, 729].contains(&run)
}

impl<M: Model, S: Search<M>> Campaign<M, S> {
    fn run_epochs(&self, pulses: &[Arc<Pulse>]) -> Result<(), Error> {
        let crew = Crew::new(pulses.len(), |thread| {
            Rig::new(Arc::clone(&self.instance), Arc::clone(&pulses[thread]))
        })?;
        let (index, count) = (u64::from(self.options.shard.index), u64::from(self.options.shard.count));
        let runs = self.options.runs.map_or(u64::MAX, |runs| runs.saturating_sub(index).div_ceil(count));
        let mut first = 0;
        while first < runs && first <= self.last_run.load(Relaxed) && !self.stop.load(Relaxed) {
            let end = runs.min(first + (first / 4).clamp(16, S::LONGEST_EPOCH));
            let chunk = ((end - first) / 128).max(1);
            let harvests = crew.map((end - first).div_ceil(chunk) as usize, |rig, index| {
                let start = first + index as u64 * chunk;
                self.run_chunk(rig, start..end.min(start + chunk))
            });
            let (mut total, mut finds) = (lock(&self.total), Vec::new());
            for (harvest, found) in harvests {
                if self.options.keep_going || total.failures.is_empty() {
                    total.tally.add(&harvest.tally);
                    harvest.failures.into_iter().for_each(|run| total.note(run));
                    finds.extend(found);
                }
            }
            self.search.write().unwrap_or_else(PoisonError::into_inner).merge(first..end, finds);
            first = end;
        }
        Ok(())
    }

    fn search(&self) -> RwLockReadGuard<'_, S> {
        self.search.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_chunk(&self, rig: &mut Rig<M>, runs: Range<u64>) -> (Harvest<M>, Vec<S::Find>) {
        let (search, mut harvest, mut finds) = (self.search(), Harvest::default(), Vec::new());
        for run in runs.take_while(|run| *run <= self.last_run.load(Relaxed) && !self.stop.load(Relaxed)) {
            finds.extend(self.run_one(&search, rig, run, &self.stop, &mut harvest));
            if !harvest.failures.is_empty() && !self.options.keep_going {
                self.last_run.fetch_min(run, Relaxed);
            }
        }
        (harvest, finds)
    }

    /// Makes this shard's run number `run`.
    fn run_one(
        &self,
        search: &S,
        rig: &mut Rig<M>,
        run: u64,
        stop: &AtomicBool,
        harvest: &mut Harvest<M>,
    ) -> Option<S::Find> {
        let FuzzOptions { seed, shard, depth, .. } = self.options;
        let number = run.wrapping_mul(shard.count.into()).wrapping_add(shard.index.into());
        let rng = Rng::with_seed(scramble(scramble(seed).wrapping_add(number)));
        rig.executor.audit = if is_audited(run) { Audit::Sampled } else { Audit::Off };
        rig.executor.pulse.begin(run);
        let job = Job { instance: &self.instance, run, rng, stop, depth };
        search.run(rig, job, &mut harvest.tally).unwrap_or_else(|failure| {
            harvest.note(rig.recording(Some(failure)));
            None
        })
    }
}
