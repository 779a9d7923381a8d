//! One state or step at a time, to show that each property of a model can fail.

use crate::model::{Check, Choose, Model, PropertyId};
use crate::run::{catch, internal_error};

/// The initial state in which each choice takes the option that `answer` gives, out of so many.
pub fn start_with<M: Model>(model: &M, mut answer: impl FnMut(u64) -> u64) -> M::State {
    model.start(&mut Choose::new(&mut |question| answer(question.size)))
}

/// Why `property` fails in `state`, if it does.
pub fn judge_state<M: Model>(model: &M, state: &M::State, property: impl Into<PropertyId>) -> Option<String> {
    judge(model, property.into(), |check| check.judge(false, |check| model.check(state, check)))
}

/// Makes a step, and says why it breaks `property`, if it does. After that the step may panic.
pub fn judge_step<M: Model>(
    model: &M,
    state: &mut M::State,
    chosen: &[M::Move],
    property: impl Into<PropertyId>,
) -> Option<String> {
    judge(model, property.into(), |check| model.step(state, chosen, check))
}

fn judge<M: Model>(model: &M, property: PropertyId, run: impl FnOnce(&mut Check)) -> Option<String> {
    let mut check = Check::new(M::PROPERTIES, [property].into_iter().collect(), model.processes());
    check.explanation = Some(String::new());
    if let (Err(payload), None) = (catch(|| run(&mut check)), check.failed) {
        panic!("{}", internal_error(&*payload));
    }
    check.failed.and(check.explanation)
}
