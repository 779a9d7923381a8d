//! Strict replay: every step must be possible as it is written.

use super::explain::explain;
use super::player::{Observer, Player};
use super::{Outcome, Recording, Trace, load_model};
use crate::model::{Coverage, DynModel, Error, Names, PropertyKind, PropertySet, ShownCall};
use crate::run::{Audit, Executor, Failure, Halt, Pulse, Stabilization, Stopwatch, Tape, watched};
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
    /// The calls that cannot be put in order, if that is the failure.
    pub calls: Vec<ShownCall>,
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
    /// The properties that were on.
    pub checked: Vec<&'static str>,
    /// Those of them that were never evaluated or never triggered.
    pub vacuous: Vec<&'static str>,
}

/// A replay with everything that it chose.
pub struct Replay {
    pub ending: Replayed,
    /// The steps that were made, and how they ended this time.
    pub recording: Recording,
    pub executor: Executor,
}

/// A replay as far as it went, and why it could not go on.
pub(super) type Attempt = (Replay, Option<Error>);

/// Replays `trace` of the `default` model under the watchdog. A sampled `audit` is thorough if the trace is
/// short, or is about nondeterminism.
pub fn replay(default: &DynModel, trace: &Trace, audit: Audit) -> Result<Replay, Error> {
    let (replay, refusal) = attempt(default, &Arc::new(trace.clone()), audit)?;
    refusal.map_or(Ok(replay), Err)
}

pub(super) fn attempt(default: &DynModel, trace: &Arc<Trace>, audit: Audit) -> Result<Attempt, Error> {
    let (trace, (model, checked)) = (Arc::clone(trace), load_model(default, trace)?);
    let thorough =
        trace.steps.len() * model.processes() <= THOROUGH_UP_TO || trace.outcome == Outcome::Nondeterminism;
    let audit = if thorough && audit == Audit::Sampled { Audit::Thorough } else { audit };
    watched(move |pulse, halt| run(&trace, (model.clone(), checked), audit, (pulse, halt), &mut ()))?
}

pub(super) fn run(
    trace: &Trace,
    (model, checked): (DynModel, PropertySet),
    audit: Audit,
    (pulse, halt): (Arc<Pulse>, Option<Halt>),
    observer: &mut dyn Observer,
) -> Result<Attempt, Error> {
    let (mut executor, all) = (Executor::new(&model, checked, pulse), model.properties());
    (executor.audit, executor.halt, executor.check.explanation) = (audit, halt, Some(String::new()));
    executor.check.names = Names::of(&model);
    if trace.outcome == Outcome::Growth {
        executor.expect_growth();
    }
    let mut player = Player {
        trace,
        tape: Tape::default(),
        stopwatch: Stopwatch::new(&executor),
        waited: Vec::new(),
        refusal: None,
    };
    let failure = executor.guarded(|executor| player.play(executor, observer)).err();
    let Player { tape, stopwatch, waited, refusal, .. } = player;
    let recording = Recording { model, checked, tape, failure };
    recording.check_is_run()?;
    let (failure, outcome) = (recording.failure.as_ref(), Outcome::of(recording.failure.as_ref(), all));
    // A start that differs from one time to the next may well ask for other choices.
    let refusal = refusal.filter(|_| outcome != Outcome::Nondeterminism);
    let witnesses =
        all.iter().zip(executor.check.used).filter(|(it, used)| *used && it.kind == PropertyKind::Sometimes);
    let (reached, coverage) =
        (witnesses.map(|(witness, _)| witness.name).collect(), Coverage::take(&mut executor.check, all));
    let ending = Replayed {
        as_recorded: refusal.is_none()
            && outcome.matches(&trace.outcome)
            && executor.steps == trace.steps.len(),
        outcome,
        steps: executor.steps,
        explanation: executor.check.names.shown(|| explain(&recording, trace, &executor, &waited)),
        calls: std::mem::take(&mut executor.check.calls),
        claim: failure.and_then(Failure::property).map_or("", |id| all[id.index()].about),
        location: if let Some(Failure::Panic { location, .. }) = failure { location.clone() } else { None },
        stabilization: stopwatch
            .filter(|_| failure.is_none())
            .and_then(|stopwatch| stopwatch.result(&executor)),
        reached,
        checked: coverage.checked(all, PropertySet::default()).names(all),
        vacuous: coverage.vacuous(all, PropertySet::default()).names(all),
    };
    Ok((Replay { ending, recording, executor }, refusal))
}

/// The error for a model whose start cannot make a choice.
pub fn no_start(model: &str, choice: &str) -> Error {
    Error::new(format!("there is no initial state: the choice `{choice}` has no options")).within(model)
}

/// The error for a model that cannot make a single step. To say that it passes would mislead.
pub fn nothing_enabled(model: &str) -> Error {
    Error::new("nothing is enabled in any initial state, so there is nothing to search").within(model)
}
