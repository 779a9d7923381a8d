//! The order in which the shrinker tries its means.

use super::case::{Case, CaseStart, actions, note_answers};
use super::passes::edit;
use super::shrinker::Shrinker;
use super::{breadth_first, outages, resample};
use crate::run::Tape;

/// More processes than this make a failure worth looking for afresh before it is edited.
const MANY: usize = 12;

/// Takes the run that `tape` records for the best so far.
pub fn adopt(shrinker: &mut Shrinker, tape: &Tape) {
    let mut steps = Vec::new();
    let _ = shrinker.executor.guarded(|executor| {
        executor.follow(tape, |executor, step| {
            note_answers(executor, steps.last_mut());
            steps.push(actions(executor, step));
        })
    });
    note_answers(&shrinker.executor, steps.last_mut());
    shrinker.best.start = shrinker.picks(CaseStart::Indices(&tape.start));
    shrinker.best.steps = steps;
}

/// Shrinks the run that `tape` records.
pub fn run(shrinker: &mut Shrinker, tape: &Tape) {
    adopt(shrinker, tape);
    // A long trace earns more effort, but never enough to try every step of it against every other.
    shrinker.fuel = 3_000_000 + 64 * tape.len() as i64 * Shrinker::cost(&shrinker.best.model);
    let original = shrinker.best.model.clone();
    let (mut resample_fuel, mut search_fuel) = (resample::FUEL, 250_000);
    // Among many processes each edit is dear, and most failures need only a few. So look there first.
    if original.processes() > MANY && shrinker.best.failure.loop_start().is_none() {
        let _ = breadth_first::among_few(shrinker, &mut { search_fuel })
            || is_worth_a_search(&shrinker.best) && resample::among_few(shrinker, &mut { resample_fuel });
    }
    edit(shrinker);
    if is_worth_a_search(&shrinker.best) {
        outages::search(shrinker, &original);
    }
    while !shrinker.is_spent()
        && is_worth_a_search(&shrinker.best)
        && (resample::find(shrinker, &original, &mut resample_fuel)
            || breadth_first::find(shrinker, &mut search_fuel))
    {
        edit(shrinker);
    }
}

/// Whether looking for the failure afresh can give a shorter run. Neither way of looking finds loops.
fn is_worth_a_search(case: &Case) -> bool {
    case.failure.loop_start().is_none() && case.steps.len() >= 2
}
