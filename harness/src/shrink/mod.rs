//! Making a failing trace as short and as small as it will go.
//!
//! Candidates are replayed leniently, and the winner is verified strictly. The effort is counted in
//! steps and not in time, so the same trace shrinks to the same result on every machine.

mod adapt;
mod case;
mod passes;
mod shortcut;
mod wander;

pub use adapt::adapt;

use crate::model::{Error, Model};
use crate::run::{Audit, Control, Pulse, lock, supervise};
use crate::trace::{Replay, Replayed, Trace, Verified, replay, verify};
use case::Bench;
use std::sync::{Arc, Mutex};

/// Shrinks `trace`, keeping the property that it breaks, the daemon, and every parameter that is never drawn.
///
/// `improved` gets the best trace so far, several times a second. If `control` is interrupted, that is
/// the result.
pub fn shrink<M: Model>(
    trace: &Trace,
    control: &Control,
    improved: &mut dyn FnMut(&Trace),
) -> Result<Verified, Error> {
    let Replay { schedule, tape, ending, .. } = replay::<M>(trace, Audit::Sampled)?;
    let original = Verified { trace: schedule.to_trace(), ending: Replayed { as_recorded: true, ..ending } };
    let failure = match &schedule.failure {
        None => return Err(Error::new("there is nothing to shrink: every property holds in this trace")),
        Some(_) if !original.ending.outcome.can_shrink() => return Ok(original),
        Some(failure) => failure.clone(),
    };
    let (best, pulses) = (Arc::new(Mutex::new(None)), [Arc::<Pulse>::default()]);
    let mut bench = Bench::new(schedule, failure, Arc::clone(&pulses[0]), control.clone(), Arc::clone(&best));
    let mut latest = None;
    // A candidate that hangs ends the shrinking, and the best before it stands.
    let _ = supervise(
        &pulses,
        move || passes::run(&mut bench, &tape),
        || {
            let Some(schedule) = lock(&best).take() else { return };
            control.report(format_args!("shrinking: {} steps", schedule.steps.len()));
            improved(&schedule.to_trace());
            latest = Some(schedule);
        },
    )?;
    let Some(winner) = lock(&best).take().or(latest) else { return Ok(original) };
    verify(&winner)
}
