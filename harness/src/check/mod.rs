//! Exhaustive search: parallel, breadth-first and over exact states.
//!
//! States are numbered in whatever order the threads reach them. Nothing that is reported depends on
//! those numbers: levels are always finished, and a counterexample is chosen by the order of moves.

mod batch;
mod calm;
mod graph;
mod key;
mod lasso;
mod limits;
mod liveness;
mod memo;
mod memoized;
mod packed;
mod pages;
mod paths;
mod probe;
mod progress;
mod scc;
mod search;
mod shard;
mod space;
mod store;
mod timed;
mod verdict;
mod waits;
mod whole;
mod worker;
mod worst_case;

pub use limits::Interruption;

use crate::model::{DynModel, Error, Gap, Model};
use crate::run::Control;
use crate::trace::{Purpose, Setup, Verified};
use std::num::NonZeroUsize;
use std::time::Duration;

/// The resources of a search.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// The number of threads; by default one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The most bytes that the process may hold; by default three quarters of what is free.
    pub memory: Option<u64>,
    /// The longest time to search.
    pub time: Option<Duration>,
}

/// What a search found.
#[derive(Clone, Debug)]
pub enum CheckVerdict {
    /// Every state was searched, and nothing fails.
    Pass,
    /// A property fails, or the model's code has a defect. For safety, no counterexample is shorter.
    Violation(Box<Verified>),
    /// Every state was searched, and a witness that `--only` names is never reached.
    Unreached(&'static str),
    /// Every state was searched and nothing fails, but something that was asked for is not decided.
    Inconclusive(Gap),
    /// The search stopped early, and proves nothing.
    Incomplete(Interruption),
}

/// The longest that convergence can take.
#[derive(Clone, Debug)]
pub enum WorstCase {
    /// This many steps, which the trace takes.
    Steps(usize, Box<Verified>),
    /// Fairness alone ends some loop, so there is no most.
    Unbounded,
    /// A bound or a budget has cut a step from a state that is not legitimate, so a run may take longer.
    Unknown,
}

/// The result of [`check`].
#[derive(Clone, Debug)]
pub struct CheckReport {
    /// What was found.
    pub verdict: CheckVerdict,
    /// The distinct states within bounds that were reached before the calm.
    pub states: u64,
    /// The further ones that timers reach when they fire for free.
    pub calm_states: u64,
    /// The states in which no move is enabled and no timer is set.
    pub terminal_states: u64,
    /// The pairs of a state and a step from it that stays within bounds.
    pub transitions: u64,
    /// The most steps that a state needs. In an incomplete search, every state before it was checked.
    pub depth: usize,
    /// How many steps and starts a bound or a budget kept out. If any, a pass holds only within bounds.
    pub pruned: u64,
    /// The worst case of the first convergence property, if one is checked and holds.
    pub worst_case: Option<WorstCase>,
    /// The properties that were on and can fail, and the witnesses that `--only` names.
    pub checked: Vec<&'static str>,
    /// Those of them that were never evaluated or never triggered.
    pub vacuous: Vec<&'static str>,
    /// The witnesses that were never reached.
    pub unreached: Vec<&'static str>,
    /// Which part of the state has grown, if memory ran out and one has.
    pub growth: Option<String>,
    /// The most bytes that the process was to hold.
    pub memory_limit: u64,
    /// A trace to where an incomplete search gave up: a wait that nothing ends, or a state that has grown.
    pub open_end: Option<Verified>,
}

/// Searches every state of the instance that `setup` describes.
pub fn check<M: Model>(
    setup: &Setup,
    options: &CheckOptions,
    control: &Control,
) -> Result<CheckReport, Error> {
    check_model(&DynModel::new(M::default()), setup, options, control, u64::MAX)
}

/// [`check`], which stops at the first level after `most_states`.
pub(crate) fn check_model(
    default: &DynModel,
    setup: &Setup,
    options: &CheckOptions,
    control: &Control,
    most_states: u64,
) -> Result<CheckReport, Error> {
    let instance = setup.resolve(default, Purpose::Defaults)?;
    instance.check_can_fail()?;
    verdict::run(&instance, options, control, most_states)
}
