//! Making a failing trace as short and as small as it will go.
//!
//! Candidates are replayed leniently, and the winner is verified strictly. The effort is counted in
//! steps and not in time, so the same trace shrinks to the same result on every machine.

mod adapt;
mod breadth_first;
mod case;
mod lenient;
mod outages;
mod passes;
mod resample;
mod shrinker;
mod smaller;
mod stages;

pub(crate) use adapt::adapt;

use crate::model::{DynModel, Error, Model};
use crate::run::{Audit, Control, Pulse, lock, supervise};
use crate::trace::{Replay, Replayed, Trace, Verified, replay};
use shrinker::Shrinker;
use std::sync::{Arc, Mutex};

/// Shrinks `trace`. It keeps the property that it breaks, the daemon and every parameter that is never drawn,
/// and stays within the assumptions that the failure was found under.
///
/// `improved` gets the best trace so far, several times a second. If `control` is interrupted, that is
/// the result.
pub fn shrink<M: Model>(
    trace: &Trace,
    control: &Control,
    improved: &mut dyn FnMut(&Trace),
) -> Result<Verified, Error> {
    shrink_trace(&DynModel::new(M::default()), trace, control, improved)
}

pub(crate) fn shrink_trace(
    default: &DynModel,
    trace: &Trace,
    control: &Control,
    improved: &mut dyn FnMut(&Trace),
) -> Result<Verified, Error> {
    control.report(format_args!("replaying {} steps, to shrink them", trace.steps.len()));
    let Replay { recording, ending, executor } = replay(default, trace, Audit::Sampled)?;
    let can_shrink = ending.outcome.can_shrink() && executor.halt.is_none();
    let original = Verified {
        trace: recording.to_trace(executor.halt),
        ending: Replayed { as_recorded: true, ..ending },
    };
    let failure = match &recording.failure {
        None => {
            return Err(Error::new("there is nothing to shrink: every checked property holds in this trace"));
        }
        Some(_) if !can_shrink => return Ok(original),
        Some(failure) => failure.clone(),
    };
    let (best, pulses, mut latest) = (Arc::new(Mutex::new(None)), [Arc::<Pulse>::default()], None);
    let mut shrinker =
        Shrinker::new(&recording, failure, Arc::clone(&pulses[0]), control.clone(), Arc::clone(&best));
    control.report(format_args!("shrinking: {} steps", recording.tape.len()));
    // A candidate that hangs ends the shrinking, and the best before it stands.
    let _ = supervise(
        &pulses,
        move || stages::run(&mut shrinker, &recording.tape),
        || {
            let Some(better) = lock(&best).take() else { return };
            control.report(format_args!("shrinking: {} steps", better.tape.len()));
            improved(&better.to_trace(None));
            latest = Some(better);
        },
    )?;
    control.report(format_args!("verifying the shrunk trace"));
    let winner = lock(&best).take().or(latest);
    winner.map_or(Ok(original), |winner| winner.verify(None))
}
