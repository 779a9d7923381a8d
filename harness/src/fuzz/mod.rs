//! Searching schedules at random: from seeds in this process, or from a fuzzer's bytes.

mod bytes;
mod campaign;
mod explore;
mod feedback;
mod framing;
mod maximize;
mod mutate;
mod plan;
mod random;
mod runner;
mod stats;

pub(crate) use bytes::{ByteRunner, to_bytes};
pub(crate) use framing::Framing;
pub(crate) use mutate::{crossover, fresh_input, mutate};
pub use stats::Statistics;

use crate::model::{DynModel, Error, Gap, Model};
use crate::run::Control;
use crate::trace::{Purpose, Setup, Trace, Verified};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

/// How the schedule of a run is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Strategy {
    /// All of the others in turn.
    #[default]
    Mix,
    /// Every enabled move is as likely as any other.
    Uniform,
    /// Each run switches off or reweights kinds of move, processes and faults.
    Swarm,
    /// Fixed priorities for processes and channels, with a few change points.
    Pct,
    /// Priorities for single moves, redrawn among those with the same receiver.
    Pos,
    /// One process or channel sleeps for a long time.
    Sleep,
    /// Stretches with their own pace of faults, repairs and timers, so that an outage can last.
    Phases,
    /// Schedules that reach a new abstract state are kept and mutated.
    Feedback,
}

/// One of `count` disjoint parts of a campaign. It is written `index/count`, and counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part.
    pub index: u32,
    /// How many parts there are.
    pub count: u32,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard =
            numbers.map(|(index, count)| Self { index, count }).filter(|shard| shard.index < shard.count);
        shard.ok_or_else(|| Error::new("expected I/N, with I from 0 to N - 1"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// How to fuzz, and for how long. With neither `runs` nor `time`, it goes on until it is interrupted.
#[derive(Clone, Debug, Default)]
pub struct FuzzOptions {
    /// Run `i` depends only on this seed, on `i` and on the runs before it, whatever the threads.
    pub seed: u64,
    /// How many runs to make, over all shards.
    pub runs: Option<u64>,
    /// How long to go on.
    pub time: Option<Duration>,
    /// The number of threads; by default one for each core.
    pub threads: Option<NonZeroUsize>,
    /// How schedules are chosen.
    pub strategy: Strategy,
    /// The most steps that a strategy chooses in one run. By default it grows with the processes.
    pub depth: Option<NonZeroUsize>,
    /// The part of the campaign to run.
    pub shard: Shard,
    /// Whether to go on after a failure, to collect other ones.
    pub keep_going: bool,
    /// A convergence property or a measure: search for the run in which it is largest.
    pub maximize: Option<String>,
}

/// The result of [`fuzz`].
#[derive(Clone, Debug)]
pub struct FuzzReport {
    /// What was run, up to and including the first failure unless the search kept going.
    pub statistics: Statistics,
    /// For each distinct failure, the shortest run that had it. These are not yet shrunk.
    pub failures: Vec<Verified>,
    /// Why the runs are no pass, if they have no failure and are none.
    pub gap: Option<Gap>,
    /// A run that leaves somebody waiting, with no way to the goal found.
    pub undecided: Option<Verified>,
    /// The largest value of what was maximized, and a run that has it.
    pub maximum: Option<(u64, Verified)>,
    /// Whether it was interrupted before its runs or its time were used up.
    pub interrupted: bool,
    /// How long the runs took, without the replays that bear out their failures.
    pub searched: Duration,
}

/// Runs random schedules of the instance that `setup` describes.
pub fn fuzz<M: Model>(setup: &Setup, options: &FuzzOptions, control: &Control) -> Result<FuzzReport, Error> {
    fuzz_model(&DynModel::new(M::default()), setup, options, control, None)
}

/// Gets each distinct failure before it is verified, and with `keep_going` the moment that it is found.
pub(crate) type OnFailure = Arc<dyn Fn(&Trace) + Send + Sync>;

pub(crate) fn fuzz_model(
    default: &DynModel,
    setup: &Setup,
    options: &FuzzOptions,
    control: &Control,
    found: Option<OnFailure>,
) -> Result<FuzzReport, Error> {
    let mut instance = setup.resolve(default, Purpose::Draw)?;
    let defect = instance.defect.clone();
    let mut report = match &options.maximize {
        Some(name) => {
            let climb =
                maximize::Climb::new(&mut instance, name).map_err(|error| error.within("--maximize"))?;
            campaign::run(instance, climb, options, control, found)?
        }
        None => {
            instance.check_can_fail()?;
            campaign::run(instance, explore::Explore::new(options.strategy), options, control, found)?
        }
    };
    if !report.failures.is_empty() {
        return Ok(report);
    }
    let undecided = report.undecided.as_ref().and_then(|run| run.trace.outcome.property());
    // A maximum is a result in itself.
    let lacking = report
        .statistics
        .gap(&setup.only)
        .filter(|gap| report.maximum.is_none() || *gap != Gap::NothingChecked);
    report.gap = undecided
        .map(|name| Gap::Undecided(name.into()))
        .or(report.interrupted.then_some(Gap::Interrupted))
        .or(lacking);
    defect.get().cloned().map_or(Ok(report), Err)
}
