//! Bearing out a run by replaying its text, before anybody is shown it.

use super::replay::attempt;
use super::{Outcome, Recording, Replay, Replayed, Trace};
use crate::model::Error;
use crate::run::{Audit, Executor, Failure, Halt, patience, watched};
use std::sync::Arc;

/// A trace, and the replay of its text that bears it out.
#[derive(Clone, Debug)]
pub struct Verified {
    /// The trace.
    pub trace: Trace,
    /// How its replay ends.
    pub ending: Replayed,
}

impl Recording {
    /// Replays this run from its serialized text. If the model does not always go the same way, the result is
    /// a trace of the first step that differs. `halt` is where the run is known not to return.
    pub fn verify(&self, halt: Option<Halt>) -> Result<Verified, Error> {
        self.check_is_run()?;
        let (model, mut trace) = (&self.model, self.to_trace(halt));
        if matches!(trace.outcome, Outcome::Loop(_)) && trace.loop_start.is_none() {
            trace.outcome = Outcome::Nondeterminism;
        }
        let unreadable = |error: Error| self.unreadable(error);
        let trace = Arc::new(Trace::parse(&trace.to_string()).map_err(unreadable)?);
        let mut tried = attempt(model, &trace, Audit::Sampled).map_err(unreadable)?;
        if !tried.0.ending.as_recorded && tried.0.executor.audit != Audit::Thorough {
            tried = attempt(model, &trace, Audit::Thorough).map_err(unreadable)?;
        }
        let (Replay { mut ending, recording: mut replayed, executor }, refusal) = tried;
        if ending.as_recorded {
            return Ok(Verified { trace: Arc::unwrap_or_clone(trace), ending });
        }
        // A defect may show before the recorded failure, and what was undecided may be decided after all.
        let has_defect = replayed.failure.as_ref().is_some_and(|failure| failure.property().is_none());
        let was_open =
            matches!(self.failure, Some(Failure::Undecided(_) | Failure::Growth)) && refusal.is_none();
        if !has_defect && !was_open {
            let how = match (&self.failure, refusal) {
                (Some(Failure::Hang | Failure::Runaway), None) => return Err(was_slow(model.name())),
                (Some(Failure::Nondeterminism(_)), _) => {
                    "this step or the next gave two results once, though not when it was replayed".into()
                }
                (_, Some(error)) if self.repeats()? => return Err(unreadable(error)),
                (_, Some(error)) => format!("this schedule was possible once, and then {}", error.cause()),
                (_, None) => {
                    let how = format!(
                        "this schedule ended with \"{}\" once, and then with \"{}\"",
                        trace.outcome, ending.outcome
                    );
                    if self.repeats()? { Err(Error::internal(format!("{how}:\n{trace}")))? } else { how }
                }
            };
            ending.explanation = format!("{how}. This is no verdict on the algorithm");
            (ending.outcome, ending.claim, ending.stabilization) = (Outcome::Nondeterminism, "", None);
            replayed.failure = Some(Failure::Nondeterminism(String::new()));
        }
        ending.as_recorded = true;
        Ok(Verified { trace: replayed.to_trace(executor.halt), ending })
    }

    /// Whether the same choices, made by position as at first, end the same way again. If they do not, the model
    /// is not deterministic. If they do, a replay that ends otherwise is not the model's fault.
    fn repeats(&self) -> Result<bool, Error> {
        let this = self.clone();
        watched(move |pulse, halt| {
            let mut executor = Executor::new(&this.model, this.checked, pulse);
            executor.halt = halt;
            let failure = executor.guarded(|executor| executor.follow(&this.tape, |_, _| ())).err();
            // A loop fails in none of its steps.
            executor.steps == this.tape.len()
                && failure == this.failure.clone().filter(|it| it.loop_start().is_none())
        })
    }

    /// An error on a line of a trace that nobody has seen is one in the model's types.
    fn unreadable(&self, error: Error) -> Error {
        let (cause, moves) = (error.cause(), self.model.move_type());
        let advice = format!("Parameters, choices and `{moves}` must come back from serde as they were");
        let told = || {
            Error::new(format!(
                "a run fails, but its trace does not replay from its own text: {cause}. {advice}"
            ))
        };
        if error.line().is_none() { error.clone() } else { told() }.within(self.model.name())
    }
}

/// The error for a stall that does not come again. It is more likely the machine's than the model's.
pub fn was_slow(model: &str) -> Error {
    Error::new(format!("a step returns when it is replayed, but once did not {}", patience())).within(model)
}
