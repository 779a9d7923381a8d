//! Many runs on many threads, with one answer.
//!
//! Runs go in epochs. Within one, every run depends only on its number and on what earlier epochs
//! found; at its end, results are merged in the order of the runs.

use super::random::usual_depth;
use super::runner::Runner;
use super::stats::Tally;
use super::{FuzzOptions, FuzzReport, OnFailure};
use crate::model::{Error, PropertyId, Sequences, scramble};
use crate::run::{
    Audit, Control, Executor, Failure, Halt, Pool, Pulse, STEP_LIMIT, lock, supervise, thread_count, watched,
};
use crate::trace::{Instance, Outcome, Recording, no_start, nothing_enabled};
use fastrand::Rng;
use indicatif::HumanCount;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::Instant;

/// What a campaign is after: it makes the runs, and learns from them between epochs.
pub trait Objective: Send + Sync + 'static {
    /// What a run has to tell later epochs.
    type Find: Send;

    /// The most runs in an epoch.
    const LONGEST_EPOCH: u64;

    /// Makes one run, and counts it in `tally`.
    fn run(&self, runner: &mut Runner, job: Job, tally: &mut Tally) -> Result<Option<Self::Find>, Failure>;

    /// Takes in what the `runs` of an epoch have found, in their order.
    fn merge(&mut self, runs: Range<u64>, finds: Vec<Self::Find>);

    /// The largest value so far and its run, if the search is for one.
    fn maximum(&self) -> Option<(u64, Recording)> {
        None
    }
}

/// What an [`Objective`] is given for one run.
pub struct Job<'a> {
    pub instance: &'a Instance,
    /// The number of the run in its shard.
    pub run: u64,
    pub rng: Rng,
    pub stop: &'a AtomicBool,
    depth: Option<NonZeroUsize>,
}

impl Job<'_> {
    /// The most steps to choose: as the user says, or else `extra` more than usual for these processes.
    pub fn depth(&self, processes: usize, extra: usize) -> usize {
        self.depth.map_or(usual_depth(processes) + extra, NonZeroUsize::get).min(STEP_LIMIT / 2)
    }
}

struct Campaign<S> {
    instance: Arc<Instance>,
    options: FuzzOptions,
    search: RwLock<S>,
    total: Mutex<Results>,
    found: Option<OnFailure>,
    /// The first run that was seen to have each distinct failure.
    told: Mutex<Vec<Recording>>,
    stop: AtomicBool,
    /// Whether an earlier epoch has left a run undecided. Looking into a wait is costly, and one such is enough.
    has_undecided: AtomicBool,
    /// No run after this one counts.
    last_run: AtomicU64,
}

/// What some runs yielded.
#[derive(Default)]
struct Results {
    tally: Tally,
    failures: Vec<Recording>,
    /// For each property, the first run whose wait for it no calm ends. These stop no search.
    undecided: Vec<Recording>,
    /// The same for waits in which no timer is set. They count only if no wait for the property ever ends.
    unserved: Vec<Recording>,
}

fn property_of(run: &Recording) -> Option<PropertyId> {
    run.failure.as_ref().and_then(Failure::property)
}

fn is_same_bug(one: &Recording, other: &Recording) -> bool {
    one.failure.as_ref().zip(other.failure.as_ref()).is_some_and(|(one, other)| one.same_bug(other))
}

/// Adds those of the `new` runs that are the first for their property.
fn keep_first(runs: &mut Vec<Recording>, new: impl IntoIterator<Item = Recording>) {
    for run in new {
        if !runs.iter().any(|known| property_of(known) == property_of(&run)) {
            runs.push(run);
        }
    }
}

impl Results {
    /// Keeps the shortest run for each distinct failure, and of those the first.
    fn note(&mut self, run: Recording) {
        match self.failures.iter_mut().find(|known| is_same_bug(known, &run)) {
            Some(known) if run.tape.len() < known.tape.len() => *known = run,
            Some(_) => {}
            None => self.failures.push(run),
        }
    }
}

pub fn run(
    instance: Instance,
    search: impl Objective,
    options: &FuzzOptions,
    control: &Control,
    found: Option<OnFailure>,
) -> Result<FuzzReport, Error> {
    let pulses: Vec<Arc<Pulse>> = (0..thread_count(options.threads)?).map(|_| Arc::default()).collect();
    let campaign = Arc::new(Campaign {
        instance: Arc::new(instance),
        options: options.clone(),
        search: RwLock::new(search),
        total: Mutex::default(),
        found,
        told: Mutex::default(),
        stop: AtomicBool::new(false),
        has_undecided: AtomicBool::new(false),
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
    campaign.stop.store(true, Relaxed);
    let stall = ended.map_or_else(|stall| Ok(Some(stall)), |result| result.map(|()| None))?;
    let mut total = std::mem::take(&mut *lock(&campaign.total));
    if let Some(stall) = &stall {
        let mut runner = Runner::new(Arc::clone(&campaign.instance), Arc::default());
        runner.executor.halt = Some(stall.halt.clone());
        campaign.run_one(&campaign.search(), &mut runner, stall.job, &AtomicBool::new(false), &mut total);
    }
    let (instance, interrupted) = (&*campaign.instance, control.is_interrupted());
    if total.tally.steps == 0 && total.failures.is_empty() && !interrupted {
        let searched = Arc::clone(&campaign.instance);
        watched(move |pulse, _| check_can_move(&searched, pulse))??;
    }
    let halt_of = |run: &Recording| {
        stall
            .as_ref()
            .map(|stall| stall.halt.clone())
            .filter(|halt| run.failure.as_ref() == Some(&halt.failure))
    };
    // A stall leaves its epoch unmerged, and what has been announced must not go with it.
    lock(&campaign.told).iter().for_each(|run| total.note(run.clone()));
    total.failures.iter().for_each(|run| campaign.tell(run, halt_of(run)));
    let verify = |run: Recording| {
        control.report(format_args!("verifying a run of {} steps", HumanCount(run.tape.len() as u64)));
        run.verify(halt_of(&run))
    };
    let mut failures: Vec<_> = total.failures.into_iter().map(verify).collect::<Result<_, _>>()?;
    let never_served = total
        .unserved
        .into_iter()
        .filter(|run| property_of(run).is_some_and(|it| !total.tally.served.contains(it)));
    let mut undecided = None;
    for run in total.undecided.into_iter().chain(never_served) {
        if !failures.is_empty() || undecided.is_some() {
            break;
        }
        let verified = verify(run)?;
        match verified.trace.outcome {
            Outcome::Pass => {}
            Outcome::Undecided(_) => undecided = Some(verified),
            _ => failures.push(verified),
        }
    }
    let maximum = campaign.search().maximum().map(|(value, run)| verify(run).map(|run| (value, run)));
    Ok(FuzzReport {
        statistics: total.tally.named(instance),
        failures,
        gap: None,
        undecided,
        maximum: maximum.transpose()?,
        interrupted,
        searched,
    })
}

/// An error if the model has no initial state to move from. Runs only draw some, so this lists them, if they are few.
fn check_can_move(instance: &Instance, pulse: Arc<Pulse>) -> Result<(), Error> {
    let (mut executor, name) =
        (Executor::new(&instance.model, Default::default(), pulse), instance.model.name());
    let (mut starts, mut error) = (Sequences::default(), None);
    for _ in 0..if instance.prefix.is_none() { 1 << 16 } else { 0 } {
        let started = starts.next(|choose| {
            executor.guarded(|it| {
                it.start(&mut |question| choose.answer(question))?;
                Ok(it
                    .machine
                    .within_bounds()
                    .then(|| it.faults().end > 0 || it.machine.offers().any_withheld))
            })
        });
        match started.flatten() {
            None => return error.map_or(Ok(()), Err),
            Some(Err(Failure::NoStart(choice))) => error = error.or(Some(no_start(name, choice))),
            Some(Ok(None)) => {
                error = error.or(Some(Error::new("there is no initial state within the bounds").within(name)))
            }
            Some(Ok(Some(false))) => error = Some(nothing_enabled(name)),
            Some(_) => break,
        }
    }
    Ok(())
}

/// An audited run costs ten others, so the early ones are spread out, and do not delay a shallow failure.
fn is_audited(run: u64) -> bool {
    run.is_multiple_of(1021) || [1, 3, 9, 27, 81, 243, 729].contains(&run)
}

impl<S: Objective> Campaign<S> {
    fn run_epochs(&self, pulses: &[Arc<Pulse>]) -> Result<(), Error> {
        let pool = Pool::new(pulses.len(), |thread| {
            Runner::new(Arc::clone(&self.instance), Arc::clone(&pulses[thread]))
        })?;
        let (index, count) = (u64::from(self.options.shard.index), u64::from(self.options.shard.count));
        let runs = self.options.runs.map_or(u64::MAX, |runs| runs.saturating_sub(index).div_ceil(count));
        let mut first = 0;
        while first < runs && first <= self.last_run.load(Relaxed) && !self.stop.load(Relaxed) {
            let end = runs.min(first + (first / 4).clamp(16, S::LONGEST_EPOCH));
            let chunk = ((end - first) / 128).max(1);
            let all_results = pool.map((end - first).div_ceil(chunk) as usize, |runner, index| {
                let start = first + index as u64 * chunk;
                self.run_chunk(runner, start..end.min(start + chunk))
            });
            let (mut total, mut finds) = (lock(&self.total), Vec::new());
            for (results, found) in all_results {
                if self.options.keep_going || total.failures.is_empty() {
                    total.tally.add(&results.tally);
                    results.failures.into_iter().for_each(|run| total.note(run));
                    keep_first(&mut total.undecided, results.undecided);
                    keep_first(&mut total.unserved, results.unserved);
                    finds.extend(found);
                }
            }
            self.has_undecided.store(!total.undecided.is_empty(), Relaxed);
            self.search.write().unwrap_or_else(PoisonError::into_inner).merge(first..end, finds);
            first = end;
        }
        Ok(())
    }

    /// Hands on the failure of `run`, unless one like it has been.
    fn tell(&self, run: &Recording, halt: Option<Halt>) {
        let mut told = lock(&self.told);
        if !told.iter().any(|known| is_same_bug(known, run)) {
            told.push(run.clone());
            drop(told);
            if let Some(found) = &self.found {
                run.tell_failure(halt, &**found);
            }
        }
    }

    fn search(&self) -> RwLockReadGuard<'_, S> {
        self.search.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_chunk(&self, runner: &mut Runner, runs: Range<u64>) -> (Results, Vec<S::Find>) {
        let (search, mut results, mut finds) = (self.search(), Results::default(), Vec::new());
        for run in runs.take_while(|run| *run <= self.last_run.load(Relaxed) && !self.stop.load(Relaxed)) {
            finds.extend(self.run_one(&search, runner, run, &self.stop, &mut results));
            if !results.failures.is_empty() && !self.options.keep_going {
                self.last_run.fetch_min(run, Relaxed);
            }
        }
        (results, finds)
    }

    /// Makes this shard's run number `run`.
    fn run_one(
        &self,
        search: &S,
        runner: &mut Runner,
        run: u64,
        stop: &AtomicBool,
        results: &mut Results,
    ) -> Option<S::Find> {
        let FuzzOptions { seed, shard, depth, .. } = self.options;
        let number = run.wrapping_mul(shard.count.into()).wrapping_add(shard.index.into());
        let rng = Rng::with_seed(scramble(scramble(seed).wrapping_add(number)));
        runner.executor.audit = if is_audited(run) { Audit::Sampled } else { Audit::Off };
        runner.executor.pulse.begin(run);
        let job = Job { instance: &self.instance, run, rng, stop, depth };
        runner.doubts_waits = !self.has_undecided.load(Relaxed) && results.undecided.is_empty();
        let found = search.run(runner, job, &mut results.tally);
        keep_first(&mut results.unserved, runner.unserved.take());
        match found {
            Ok(found) => return found,
            Err(Failure::NoStart(_)) => {}
            Err(failure @ Failure::Undecided(_)) => results.undecided.push(runner.recording(Some(failure))),
            Err(failure) => {
                let run = runner.recording(Some(failure));
                if self.options.keep_going {
                    self.tell(&run, runner.executor.halt.clone());
                }
                results.note(run);
            }
        }
        None
    }
}
