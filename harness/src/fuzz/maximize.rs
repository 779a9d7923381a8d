//! Hill climbing towards the run in which a number is largest.

use super::campaign::{Job, Objective};
use super::plan::{Follower, Plan};
use super::runner::Runner;
use super::stats::Tally;
use crate::model::{Error, Property, PropertyId, PropertyKind};
use crate::run::{Executor, Failure, is_legitimate};
use crate::trace::{Instance, Recording};
use std::cell::Cell;

/// Several climb apart, so that one low hill does not hold the whole search.
const CLIMBERS: usize = 4;
/// A climber is stuck after this many runs without a gain, and half as many more as it had made by then.
const PATIENCE: u64 = 512;

/// A run and its value.
pub struct Height {
    climber: usize,
    value: u64,
    plan: Plan,
    /// It ends where the value is reached.
    run: Recording,
}

#[derive(Default)]
struct Climber {
    at: Option<Height>,
    runs: u64,
    last_gain: u64,
    /// Details come last: what they gain is lost with any change of the start, which pins the start down.
    refines: bool,
}

/// The search of `fuzz --maximize`.
pub struct Climb {
    property: PropertyId,
    climbers: [Climber; CLIMBERS],
    summit: Option<(u64, Recording)>,
}

impl Climb {
    /// A search for the largest value of the property `name`, which `instance` checks from now on.
    pub fn new(instance: &mut Instance, name: &str) -> Result<Self, Error> {
        let all = instance.model.properties();
        let property = PropertyId::named(all, name)?;
        let has_value = |kind| matches!(kind, PropertyKind::Convergence | PropertyKind::Measure);
        if !has_value(all[property.index()].kind) {
            let others: Vec<_> =
                all.iter().filter(|other| has_value(other.kind)).map(|other| other.name).collect();
            let others = if others.is_empty() { "none".into() } else { others.join(", ") };
            return Err(Error::new(format!(
                "`{name}` is neither a convergence property nor a measure; {} has {others}",
                instance.model.name()
            )));
        }
        if !instance.model.applies(property) {
            return Err(Error::new(format!("property `{name}` does not apply under these parameters")));
        }
        if instance.prefix.is_some() {
            return Err(Error::new("this search cannot go on from a trace"));
        }
        // All measures that are on report to one maximum.
        let kept = instance.selection.wanted.among(all).filter(|(_, it)| it.kind != PropertyKind::Measure);
        instance.selection.wanted = kept.map(|(id, _)| id).chain([property]).collect();
        Ok(Self { property, climbers: Default::default(), summit: None })
    }

    fn value_of(&self, climber: usize) -> Option<u64> {
        self.climbers[climber].at.as_ref().map(|height| height.value)
    }

    /// Every other run goes to whoever stands highest.
    fn climber_of(&self, run: u64) -> usize {
        let leader = || (0..CLIMBERS).max_by_key(|climber| self.value_of(*climber)).unwrap_or(0);
        if run.is_multiple_of(2) { (run / 2) as usize % CLIMBERS } else { leader() }
    }
}

impl Objective for Climb {
    type Find = Height;

    /// A climber moves only between epochs.
    const LONGEST_EPOCH: u64 = 32;

    fn run(&self, runner: &mut Runner, job: Job, tally: &mut Tally) -> Result<Option<Height>, Failure> {
        let (climber, mut rng) = (self.climber_of(job.run), job.rng.clone());
        let mut plan = match &self.climbers[climber] {
            // The first runs look for a good hill.
            Climber { at: Some(Height { plan, run, .. }), runs: 16.., refines, .. } => {
                let (mut plan, processes) = (plan.clone(), run.model.processes());
                for _ in 0..=rng.u8(..).trailing_zeros() / 2 {
                    if *refines && rng.bool() {
                        plan.refine(processes, run.tape.len(), &mut rng);
                    } else {
                        plan.reshape(processes, &mut rng);
                    }
                }
                plan
            }
            _ => Plan::random(&mut rng),
        };
        runner.draw_like(&plan.drawn, &mut rng);

        let (processes, settled) = (runner.executor.model().processes(), Cell::new(false));
        let mut meter = Meter::new(runner.executor.model().properties(), self.property);
        // Stabilization often takes a number of steps that is quadratic in the processes.
        let depth =
            job.depth(processes, if meter.times { (4 * processes * processes).min(1 << 18) } else { 0 });
        runner.executor.check.measured = 0;
        runner.run(&mut Follower::new(&plan, rng, depth, &settled, job.stop), tally, |executor, step| {
            meter.read(executor, Some(step));
            settled.set(meter.since.is_none());
        })?;
        meter.read(&runner.executor, None);

        let Meter { value, steps, .. } = meter;
        // An equal value counts too, so that a climber wanders across a plateau.
        Ok((Some(value) >= self.value_of(climber)).then(|| {
            let mut run = runner.recording(None);
            run.tape.truncate(steps);
            (plan.drawn, plan.start) = (runner.drawn.clone().unwrap_or_default(), run.tape.start.clone());
            Height { climber, value, plan, run }
        }))
    }

    fn merge(&mut self, runs: std::ops::Range<u64>, finds: Vec<Height>) {
        for run in runs {
            self.climbers[self.climber_of(run)].runs += 1;
        }
        for height in finds {
            if self.summit.as_ref().is_none_or(|(value, _)| height.value > *value) {
                self.summit = Some((height.value, height.run.clone()));
            }
            let (before, climber) = (self.value_of(height.climber), &mut self.climbers[height.climber]);
            if Some(height.value) > before {
                climber.last_gain = climber.runs;
            }
            if Some(height.value) >= before {
                climber.at = Some(height);
            }
        }
        for climber in &mut self.climbers {
            let patience = PATIENCE + climber.last_gain / 2;
            match climber.runs - climber.last_gain > patience {
                true if climber.refines => *climber = Climber::default(),
                true => (climber.refines, climber.last_gain) = (true, climber.runs),
                false => {}
            }
        }
    }

    fn maximum(&self) -> Option<(u64, Recording)> {
        self.summit.clone()
    }
}

/// Follows the value of a property through one run.
struct Meter {
    property: PropertyId,
    /// Whether the value is a time to converge, and not a measure.
    times: bool,
    /// The step from which convergence is owed, while it is.
    since: Option<usize>,
    /// The largest value so far, and the steps that led to it.
    value: u64,
    steps: usize,
}

impl Meter {
    fn new(all: &[Property], property: PropertyId) -> Self {
        let times = all[property.index()].kind == PropertyKind::Convergence;
        Self { property, times, since: Some(0), value: 0, steps: 0 }
    }

    /// Reads the state of `executor`, from which the step `next` is about to be made.
    fn read(&mut self, executor: &Executor, next: Option<&[u32]>) {
        let mut value = executor.check.measured;
        if self.times {
            value = self.since.map_or(0, |since| (executor.steps - since) as u64);
            if next.is_some_and(|step| executor.is_fault(step)) {
                self.since = Some(executor.steps + 1);
            } else if is_legitimate(executor, self.property) {
                self.since = None;
            }
        }
        if value > self.value {
            (self.value, self.steps) = (value, executor.steps);
        }
    }
}
