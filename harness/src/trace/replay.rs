//! Strict replay: every step must be possible as it is written.

use super::explain::explain;
use super::player::{Observer, Player};
use super::{Outcome, Schedule, Trace, load_model};
use crate::model::{Error, Model, PropertySet};
use crate::run::{Audit, Executor, Failure, Pulse, Stabilization, Stopwatch, Tape, Tick, watched};
use std::sync::Arc;

/// Up to this many steps times processes, a thorough audit costs too little to be left out.
const THOROUGH_UP_TO: usize = 20_000;

/// How a replay ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Replayed {
    /// What happened this time.
    pub outcome: Outcome,
    /// The step at which it happened: 0 is the start.
    pub steps: usize,
    /// Why the property fails, with the values at fault. It is empty for a pass.
    pub explanation: String,
    /// What the broken property claims.
    pub claim: &'static str,
    /// Where the model panicked. It depends on the build, so it stays out of traces and snapshots.
    pub location: Option<String>,
    /// Whether this is the outcome that the trace records, at its last step.
    pub as_recorded: bool,
    /// How long convergence took, if it is checked and was reached.
    pub stabilization: Option<Stabilization>,
    /// The witnesses that were reached.
    pub reached: Vec<&'static str>,
}

/// A replay with everything that it chose.
pub struct Replay<M: Model> {
    pub ending: Replayed,
    /// The steps that were made, and how they ended this time.
    pub schedule: Schedule<M>,
    pub tape: Tape,
    pub executor: Executor<M>,
}

/// A replay as far as it went, and why it could not go on.
pub(super) type Attempt<M> = (Replay<M>, Option<Error>);

/// Replays `trace` under the watchdog. A sampled `audit` is thorough if the trace is short, or is about
/// nondeterminism.
pub fn replay<M: Model>(trace: &Trace, audit: Audit) -> Result<Replay<M>, Error> {
    let (replay, refusal) = attempt(&Arc::new(trace.clone()), audit)?;
    refusal.map_or(Ok(replay), Err)
}

pub(super) fn attempt<M: Model>(trace: &Arc<Trace>, audit: Audit) -> Result<Attempt<M>, Error> {
    let (trace, (model, checked)) = (Arc::clone(trace), load_model::<M>(trace)?);
    let thorough =
        trace.steps.len() * model.processes() <= THOROUGH_UP_TO || trace.outcome == Outcome::Nondeterminism;
    let audit = if thorough && audit == Audit::Sampled { Audit::Thorough } else { audit };
    watched(move |pulse, halt_at| run(&trace, (model.clone(), checked), audit, (pulse, halt_at), &mut ()))?
}

pub(super) fn run<M: Model>(
    trace: &Trace,
    (model, checked): (M, PropertySet),
    audit: Audit,
    (pulse, halt_at): (Arc<Pulse>, Option<Tick>),
    observer: &mut dyn Observer<M>,
) -> Result<Attempt<M>, Error> {
    let mut executor = Executor::new(model.clone(), checked, pulse);
    (executor.audit, executor.halt_at, executor.check.explanation) = (audit, halt_at, Some(String::new()));
    executor.expects_growth = trace.outcome == Outcome::Growth;
    let mut player = Player {
        trace,
        schedule: Schedule { model, checked, start: Vec::new(), steps: Vec::new(), failure: None },
        tape: Tape::default(),
        stopwatch: Stopwatch::new(&executor),
        waited: Vec::new(),
        refusal: None,
    };
    let failure = executor.guarded(|executor| player.play(executor, observer)).err();
    if let Some(Failure::NoStart(choice)) = failure {
        return Err(no_start(M::NAME, choice));
    }
    let Player { mut schedule, tape, stopwatch, waited, refusal, .. } = player;
    // A start that differs from one time to the next may well ask for other choices.
    let refusal = refusal.filter(|_| !matches!(failure, Some(Failure::Nondeterminism(_))));
    let outcome = Outcome::of(failure.as_ref(), M::PROPERTIES);
    let ending = Replayed {
        as_recorded: refusal.is_none()
            && outcome.matches(&trace.outcome)
            && executor.steps == trace.steps.len(),
        outcome,
        steps: executor.steps,
        explanation: failure
            .as_ref()
            .map(|failure| explain(failure, trace, &executor, &waited))
            .unwrap_or_default(),
        claim: failure.as_ref().and_then(Failure::property).map_or("", |id| M::PROPERTIES[id.index()].about),
        location: if let Some(Failure::Panic { location, .. }) = &failure { location.clone() } else { None },
        stabilization: stopwatch
            .filter(|_| failure.is_none())
            .and_then(|stopwatch| stopwatch.result(&executor)),
        reached: executor.check.reached.among(M::PROPERTIES).map(|(_, witness)| witness.name).collect(),
    };
    schedule.failure = failure;
    Ok((Replay { ending, schedule, tape, executor }, refusal))
}

/// The error for a model whose start cannot make a choice.
pub fn no_start(model: &str, choice: &str) -> Error {
    Error::new(format!("there is no initial state: the choice `{choice}` has no options")).within(model)
}

/// The error for a model that cannot make a single step. To say that it passes would mislead.
pub fn nothing_enabled(model: &str) -> Error {
    Error::new("nothing is enabled in any initial state, so there is nothing to search").within(model)
}
