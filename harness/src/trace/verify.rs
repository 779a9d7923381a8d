//! Bearing out a schedule by replaying its text, before anybody is shown it.

use super::replay::attempt;
use super::{Outcome, Replay, Replayed, Schedule, Trace, parse_step};
use crate::model::{Error, Model};
use crate::run::{Audit, Failure, patience};
use std::sync::Arc;

/// A trace, and the replay of its text that bears it out.
#[derive(Clone, Debug)]
pub struct Verified {
    /// The trace.
    pub trace: Trace,
    /// How its replay ends.
    pub ending: Replayed,
}

/// Replays `schedule` from its serialized text. If that does not end as the schedule says, or does not
/// always, the result is a trace of the first step that is not deterministic.
pub fn verify<M: Model>(schedule: &Schedule<M>) -> Result<Verified, Error> {
    let mut trace = schedule.to_trace();
    if matches!(trace.outcome, Outcome::Loop(_)) && trace.loop_start.is_none() {
        trace.outcome = Outcome::Nondeterminism;
    }
    let trace = Arc::new(Trace::parse(&trace.to_string()).map_err(unreadable::<M>)?);
    let mut tried = attempt::<M>(&trace, Audit::Sampled).map_err(unreadable::<M>)?;
    if !tried.0.ending.as_recorded && tried.0.executor.audit != Audit::Thorough {
        tried = attempt::<M>(&trace, Audit::Thorough).map_err(unreadable::<M>)?;
    }
    let (Replay { mut ending, schedule: mut replayed, .. }, refusal) = tried;
    if ending.as_recorded {
        return Ok(Verified { trace: Arc::unwrap_or_clone(trace), ending });
    }
    // A model that fails in a way of its own, such as by growing, may do so before the recorded failure.
    if replayed.failure.as_ref().is_none_or(|failure| failure.property().is_some()) {
        let how = match (refusal, &schedule.failure) {
            (Some(error), _) if !reads_back(schedule, &trace) => return Err(unreadable::<M>(error)),
            (Some(error), _) => format!("this schedule was possible once, and then {}", error.cause()),
            (None, Some(Failure::Hang)) => return Err(was_slow(M::NAME)),
            (None, Some(Failure::Nondeterminism(_))) => {
                "this step or the next gave two results once, though not when it was replayed".into()
            }
            (None, _) => {
                format!(
                    "this schedule ended with \"{}\" once, and then with \"{}\"",
                    trace.outcome, ending.outcome
                )
            }
        };
        ending.explanation = format!("{how}. This is no verdict on the algorithm");
        (ending.outcome, ending.claim, ending.stabilization) = (Outcome::Nondeterminism, "", None);
        replayed.failure = Some(Failure::Nondeterminism(String::new()));
    }
    ending.as_recorded = true;
    Ok(Verified { trace: replayed.to_trace(), ending })
}

/// The error for a stall that does not come again. It is more likely the machine's than the model's.
pub fn was_slow(model: &str) -> Error {
    Error::new(format!("a step returns when it is replayed, but once did not {}", patience())).within(model)
}

/// Whether the steps of `trace` name the moves that they were written from.
fn reads_back<M: Model>(schedule: &Schedule<M>, trace: &Trace) -> bool {
    schedule.steps.iter().zip(&trace.steps).all(|(step, text)| parse_step::<M>(text).as_ref() == Ok(step))
}

/// An error on a line of a trace that nobody has seen is one in the model's types.
fn unreadable<M: Model>(error: Error) -> Error {
    if error.line().is_none() {
        return error.within(M::NAME);
    }
    let advice = "Parameters, choices and moves must come back from serde as they were";
    Error::new(format!("a trace does not replay from its own text: {}. {advice}", error.cause()))
        .within(M::NAME)
}
