//! Many runs on many threads, with one answer.
//!
//! Runs go in epochs. Within one, every run depends only on its number and on what earlier epochs
//! found; at its end, results are merged in the order of the runs.

use super::dice::{Dice, scramble};
use super::feedback::{Discovery, Feedback, Kept, feature};
use super::rig::{Recording, Rig};
use super::stats::Tally;
use super::{FuzzOptions, FuzzReport, Strategy};
use crate::model::{Error, Model};
use crate::run::{Audit, Control, Crew, Failure, Pulse, STEP_LIMIT, lock, supervise, thread_count};
use crate::trace::{Instance, nothing_enabled};
use fastrand::Rng;
use indicatif::HumanCount;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Instant;

/// The strategies that choose steps themselves. Feedback goes on from a kept run with one of them.
const PLAIN: [Strategy; 5] =
    [Strategy::Uniform, Strategy::Swarm, Strategy::Pct, Strategy::Pos, Strategy::Sleep];

const MIX: [Strategy; 8] = [
    Strategy::Uniform,
    Strategy::Swarm,
    Strategy::Pct,
    Strategy::Feedback,
    Strategy::Uniform,
    Strategy::Swarm,
    Strategy::Pos,
    Strategy::Sleep,
];

struct Campaign<M: Model> {
    instance: Arc<Instance<M>>,
    options: FuzzOptions,
    feedback: RwLock<Feedback>,
    total: Mutex<Harvest<M>>,
    stop: AtomicBool,
    /// No run after this one counts.
    last_run: AtomicU64,
}

/// What some runs yielded.
struct Harvest<M: Model> {
    tally: Tally,
    failures: Vec<Recording<M>>,
    discoveries: Vec<Discovery>,
}

impl<M: Model> Default for Harvest<M> {
    fn default() -> Self {
        Self { tally: Tally::default(), failures: Vec::new(), discoveries: Vec::new() }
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
    options: &FuzzOptions,
    control: &Control,
) -> Result<FuzzReport, Error> {
    let pulses: Vec<Arc<Pulse>> = (0..thread_count(options.threads)?).map(|_| Arc::default()).collect();
    let campaign = Arc::new(Campaign {
        instance: Arc::new(instance),
        options: options.clone(),
        feedback: RwLock::default(),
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
    let stall = ended.map_or_else(|stall| Ok(Some(stall)), |result| result.map(|()| None))?;
    let mut total = std::mem::take(&mut *lock(&campaign.total));
    if let Some(stall) = stall {
        let mut rig = Rig::new(Arc::clone(&campaign.instance), Arc::default());
        rig.executor.halt_at = Some(stall.tick);
        campaign.run_one(&mut rig, stall.job, &AtomicBool::new(false), &mut total);
        campaign.stop.store(true, Relaxed);
    }
    let (instance, interrupted) = (&*campaign.instance, control.is_interrupted());
    if total.tally.runs > 0 && total.tally.steps == 0 && total.failures.is_empty() && !interrupted {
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
    Ok(FuzzReport { statistics: total.tally.named(instance), failures, maximum: None, interrupted })
}

impl<M: Model> Campaign<M> {
    fn run_epochs(&self, pulses: &[Arc<Pulse>]) -> Result<(), Error> {
        let crew = Crew::new(pulses.len(), |thread| {
            Rig::new(Arc::clone(&self.instance), Arc::clone(&pulses[thread]))
        })?;
        let (index, count) = (u64::from(self.options.shard.index), u64::from(self.options.shard.count));
        let runs = self.options.runs.map_or(u64::MAX, |runs| runs.saturating_sub(index).div_ceil(count));
        let mut first = 0;
        while first < runs && first <= self.last_run.load(Relaxed) && !self.stop.load(Relaxed) {
            let end = runs.min(first + (first / 4).clamp(16, 8192));
            let chunk = ((end - first) / 128).max(1);
            let harvests = crew.map((end - first).div_ceil(chunk) as usize, |rig, index| {
                let start = first + index as u64 * chunk;
                self.run_chunk(rig, start..end.min(start + chunk))
            });
            let (mut total, mut feedback) =
                (lock(&self.total), self.feedback.write().unwrap_or_else(PoisonError::into_inner));
            for harvest in harvests {
                if self.options.keep_going || total.failures.is_empty() {
                    total.tally.add(&harvest.tally);
                    harvest.failures.into_iter().for_each(|run| total.note(run));
                    harvest.discoveries.into_iter().for_each(|discovery| feedback.merge(discovery));
                }
            }
            first = end;
        }
        Ok(())
    }

    fn run_chunk(&self, rig: &mut Rig<M>, runs: Range<u64>) -> Harvest<M> {
        let mut harvest = Harvest::default();
        for run in runs.take_while(|run| *run <= self.last_run.load(Relaxed) && !self.stop.load(Relaxed)) {
            self.run_one(rig, run, &self.stop, &mut harvest);
            if !harvest.failures.is_empty() && !self.options.keep_going {
                self.last_run.fetch_min(run, Relaxed);
            }
        }
        harvest
    }

    /// Makes this shard's run number `run`.
    fn run_one(&self, rig: &mut Rig<M>, run: u64, stop: &AtomicBool, harvest: &mut Harvest<M>) {
        let FuzzOptions { seed, shard, strategy, depth, .. } = self.options;
        let number = run.wrapping_mul(shard.count.into()).wrapping_add(shard.index.into());
        let mut rng = Rng::with_seed(scramble(scramble(seed).wrapping_add(number)));
        let strategy = if strategy == Strategy::Mix { MIX[run as usize % MIX.len()] } else { strategy };
        let feedback = (strategy == Strategy::Feedback)
            .then(|| self.feedback.read().unwrap_or_else(PoisonError::into_inner));
        let parent =
            feedback.as_ref().filter(|_| rng.u8(..) >= 32).and_then(|feedback| feedback.choose(&mut rng));

        let mut inherited = parent.iter().flat_map(|parent| &parent.drawn);
        let mut answer = |size, used: bool| {
            if used { inherited.next().copied().unwrap_or_else(|| rng.u64(..size)) } else { 0 }
        };
        // Once a draw has shown that every parameter is given, there is nothing to draw.
        if !rig.drawn.as_ref().is_some_and(Vec::is_empty) && !(0..64).any(|_| rig.draw(&mut answer)) {
            rig.draw_nothing();
        }

        let prefix = self.instance.prefix.as_ref().map(|prefix| &prefix.tape);
        let fixed = prefix.map_or(0, |tape| tape.len());
        let depth =
            depth.map_or((128 + 24 * rig.executor.model().processes()).min(4096), |depth| depth.get());
        let chooser = if feedback.is_some() { PLAIN[rng.usize(..PLAIN.len())] } else { strategy };
        // Most mutations go on from the new state; the rest turn off somewhere before it.
        let beginning = parent.map(|Kept { tape, .. }| {
            (tape, if rng.bool() { tape.len() } else { rng.usize(fixed..=tape.len()) })
        });
        let mut dice = Dice::new(rng, chooser, depth.min(STEP_LIMIT / 2), stop);
        if let Some((tape, steps)) = beginning.or(prefix.map(|tape| (tape, fixed))) {
            dice = dice.after(tape, steps);
        }

        rig.executor.audit = if run < 8 || run % 1021 == 0 { Audit::Sampled } else { Audit::Off };
        rig.executor.pulse.begin(run);
        let (mut features, mut last_new) = (Vec::new(), 0);
        let result = rig.run(&mut dice, &mut harvest.tally, |executor, step| {
            if let Some(feedback) =
                feedback.as_ref().filter(|_| (fixed..fixed + 2 * depth).contains(&executor.steps))
            {
                let feature = feature(executor, step);
                if feedback.is_new(feature) {
                    features.push(feature);
                    last_new = executor.steps + 1;
                }
            }
        });
        match (result, &rig.drawn) {
            (Err(failure), _) => harvest.note(rig.recording(Some(failure))),
            (Ok(_), Some(drawn)) if last_new > 0 => {
                let mut kept = Kept { drawn: drawn.clone(), tape: rig.tape.clone() };
                kept.tape.truncate(last_new);
                harvest.discoveries.push(Discovery { kept, features });
            }
            _ => {}
        }
    }
}
