//! A few walks under the thorough audit.
//!
//! The search makes most steps once, so it could pass a model that is not deterministic, or lose its way
//! in one without knowing where.

use crate::model::{Error, Model};
use crate::run::{Audit, Executor, Failure, Tape, watched};
use crate::trace::{Instance, Schedule, Verified, verify};
use fastrand::Rng;

/// The most steps in one walk.
const DEPTH: usize = 64;

/// A trace of the first step that is not deterministic, if one of so many `walks` meets one.
pub fn probe<M: Model>(instance: &Instance<M>, walks: u64) -> Result<Option<Verified>, Error> {
    let instance = instance.clone();
    let schedule = watched(move |pulse, halt_at| {
        let mut executor = Executor::new(instance.model.clone(), instance.checked, pulse);
        (executor.audit, executor.halt_at) = (Audit::Thorough, halt_at);
        (0..walks).find_map(|seed| {
            let mut tape = instance.prefix.as_ref().map_or_else(Tape::default, |prefix| prefix.tape.clone());
            let failure = executor.guarded(|it| walk(it, &mut tape, Rng::with_seed(seed))).err();
            let failure = failure.filter(|failure| matches!(failure, Failure::Nondeterminism(_)))?;
            Some(Schedule::from_tape(&instance.model, instance.checked, &tape, Some(failure), halt_at))
        })
    })?;
    schedule.as_ref().map(verify).transpose()
}

/// Makes the choices on `tape` and then random ones, which it adds.
fn walk<M: Model>(executor: &mut Executor<M>, tape: &mut Tape, mut rng: Rng) -> Result<(), Failure> {
    let mut recorded = std::mem::take(&mut tape.start).into_iter();
    executor.start_recording(&mut tape.start, |question| {
        recorded.next().map_or_else(|| rng.u64(..question.size), |index| index % question.size)
    })?;
    for step in tape.steps() {
        if !executor.offers(step) {
            return Err(Failure::Nondeterminism(String::new()));
        }
        executor.step(step)?;
    }
    let mut step = Vec::new();
    for _ in 0..DEPTH {
        let menu = executor.menu();
        if menu.offers.is_empty() || !executor.within_bounds() {
            break;
        }
        let wanted = rng.usize(..menu.offers.len());
        menu.compose(
            &mut step,
            |group| if group.contains(&wanted) { (wanted, true) } else { (group.start, false) },
        );
        tape.push(&step);
        executor.step(&step)?;
    }
    Ok(())
}
