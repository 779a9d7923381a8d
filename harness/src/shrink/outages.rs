//! Getting out of a local minimum among faults that last: fresh runs, with like faults at like moments.
//!
//! No step of a needless election can go alone, nor all of them, as each later step depends on who has won it.

use super::case::{Case, CaseStart, CaseStep};
use super::lenient::make;
use super::passes::edit;
use super::shrinker::Shrinker;
use super::stages::adopt;
use crate::model::{DynModel, Kind, scramble};
use crate::run::{Executor, Failure, Kinds, Phases, Tape};
use fastrand::Rng;

/// The steps that all runs and their edits may take together.
const FUEL: i64 = 3_000_000;

/// A failure with fewer steps is within reach of the other searches.
const SHORTEST: usize = 20;

/// `original` has the parameters from before any edit, whose budgets and clients a shorter run may need.
pub fn search(shrinker: &mut Shrinker, original: &DynModel) {
    let (mut fuel, mut rng) = (if original.has_outages() { FUEL } else { 0 }, Rng::with_seed(0));
    while shrinker.best.steps.len() >= SHORTEST
        && let Some((tape, failure)) = find(shrinker, original, &mut rng, &mut fuel)
    {
        let share = fuel.min(FUEL / 16);
        let mut rival = shrinker.rival(failure, share);
        adopt(&mut rival, &tape);
        edit(&mut rival);
        (fuel, shrinker.fuel) = (fuel - (share - rival.fuel), shrinker.fuel.max(1));
        let Case { model, steps, .. } = &rival.best;
        shrinker.attempt(model, CaseStart::Indices(&rival.best.indices()), &[steps], false);
    }
}

/// The kind of each fault of `case`, and that of the last ordinary move before it.
fn faults_of(case: &Case) -> Vec<(Kind, Option<Kind>)> {
    let (mut faults, mut trigger) = (Vec::new(), None);
    for kind in case.steps.iter().map(|step| step[0].offer.kind) {
        if kind.has(Kind::FAULT) {
            faults.push((kind, trigger));
        } else if !kind.has(Kind::REPAIR) {
            trigger = Some(kind);
        }
    }
    faults
}

/// Another run with the wanted failure. It may be up to twice as long as the best, as edits take that much off.
fn find(
    shrinker: &mut Shrinker,
    original: &DynModel,
    rng: &mut Rng,
    fuel: &mut i64,
) -> Option<(Tape, Failure)> {
    let (case, mut tape) = (shrinker.best.clone(), Tape::default());
    let (faults, length) = (faults_of(&case), case.steps.len());
    while *fuel > 0 && !shrinker.is_interrupted() {
        let mut some = || (0..rng.u8(1..5)).filter_map(|_| rng.choice(&faults)).collect::<Vec<_>>();
        let (struck, triggers): (Kinds, Kinds) =
            (some().iter().map(|it| it.0).collect(), some().iter().filter_map(|it| it.1).collect());
        let mut phases =
            if rng.u8(..4) == 0 { Phases::new(rng) } else { Phases::with(struck, triggers, rng) };
        let is_wide = original.processes() <= case.model.processes() + 2 && rng.bool();
        // From further on, a run would mostly end as the best one does.
        let kept = if !is_wide && rng.bool() { rng.usize(..length / 2) } else { 0 };
        shrinker.set_model(if is_wide { original } else { &case.model });
        tape.clear();
        tape.luck = scramble(rng.get_seed());
        let result = shrinker.executor.guarded(|executor| {
            executor.start_recording(
                &mut tape.start,
                CaseStart::Like { picks: &case.start, salt: 0 }.answers(),
            )?;
            executor.check.dice.luck = tape.luck;
            walk(executor, &case.steps[..kept], &mut phases, length + rng.usize(..length), &mut tape)
        });
        *fuel -= Shrinker::cost(shrinker.executor.model()) * (8 + tape.len() as i64);
        if let Some(failure) = result.err().filter(|failure| shrinker.is_wanted(failure)) {
            return Some((tape, failure));
        }
    }
    None
}

/// Makes the steps of `prefix`, and then those that `phases` chooses, up to `longest` in all.
fn walk(
    executor: &mut Executor,
    prefix: &[CaseStep],
    phases: &mut Phases,
    longest: usize,
    tape: &mut Tape,
) -> Result<(), Failure> {
    prefix.iter().try_for_each(|step| make(executor, step, tape))?;
    while tape.len() < longest && executor.machine.within_bounds() {
        let regular = executor.regular() as u32;
        let fault = phases.is_fault_next().then(|| phases.pick_fault(executor.fault_menu().offers)).flatten();
        let Some(at) = fault
            .map(|at| regular + at)
            .or_else(|| (regular > 0).then(|| phases.pick(executor.menu().offers)))
        else {
            break;
        };
        tape.push(&[at]);
        executor.step(&[at])?;
    }
    Ok(())
}
