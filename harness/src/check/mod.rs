//! Exhaustive search: parallel, breadth-first and over exact states.
//!
//! States are numbered in whatever order the threads reach them. Nothing that is reported depends on
//! those numbers: levels are always finished, and a counterexample is chosen by the order of moves.

mod batch;
mod components;
mod graph;
mod key;
mod lasso;
mod limits;
mod liveness;
mod packed;
mod pages;
mod paths;
mod probe;
mod search;
mod session;
mod shard;
mod store;
mod worker;
mod worst_case;

pub use limits::Interruption;

use crate::model::{Error, Model};
use crate::run::Control;
use crate::trace::{Setup, Verified};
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
    /// A property fails. For safety, no counterexample is shorter.
    Violation(Box<Verified>),
    /// Every state was searched, and a witness that `--only` names is never reached.
    Unreached(&'static str),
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
}

/// The result of [`check`].
#[derive(Clone, Debug)]
pub struct CheckReport {
    /// What was found.
    pub verdict: CheckVerdict,
    /// The distinct states that were reached.
    pub states: u64,
    /// The pairs of a state and a step from it that stays within bounds.
    pub transitions: u64,
    /// The most steps that a state needs. In an incomplete search, every state before it was checked.
    pub depth: usize,
    /// How many steps and starts a bound or a budget kept out. If any, a pass holds only within bounds.
    pub pruned: u64,
    /// The worst case of the first convergence property, if one is checked and holds.
    pub worst_case: Option<WorstCase>,
    /// The witnesses that were never reached.
    pub unreached: Vec<&'static str>,
    /// A trace to the state that was too large to search on from, if one was.
    pub overgrown: Option<Verified>,
}

/// Searches every state of the instance that `setup` describes.
pub fn check<M: Model>(
    setup: &Setup,
    options: &CheckOptions,
    control: &Control,
) -> Result<CheckReport, Error> {
    session::run::<M>(setup.resolve()?, options, control)
}
