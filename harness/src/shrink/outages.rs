//! Getting out of a local minimum among faults that last: fresh runs with the same sorts of fault at the same sorts of moment.
//!
//! No step of a needless election can go alone, nor all of them, as each later step depends on who has won it.

use super::case::{CaseStart, CaseStep};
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
    let (mut fuel, mut rng, mut tape) = (FUEL, Rng::with_seed(0), Tape::default());
    while fuel > 0
        && shrinker.best.model.has_outages()
        && shrinker.best.steps.len() >= SHORTEST
        && !shrinker.is_interrupted()
    {
        let (case, length) = (shrinker.best.clone(), shrinker.best.steps.len());
        let kinds: Vec<_> = case.steps.iter().map(|step| step[0].offer.kind).collect();
        let mut cause = None;
        let faults: Vec<_> = kinds
            .iter()
            .filter_map(|&kind| match kind.has(Kind::FAULT | Kind::REPAIR) {
                true => kind.has(Kind::FAULT).then_some((kind, cause)),
                false => cause.replace(kind).and(None),
            })
            .collect();
        let failure = loop {
            let mut some = || (0..rng.u8(1..5)).filter_map(|_| rng.choice(&faults)).collect::<Vec<_>>();
            let (struck, triggers): (Kinds, Kinds) =
                (some().iter().map(|it| it.0).collect(), some().iter().filter_map(|it| it.1).collect());
            let mut phases = if rng.u8(..4) == 0 {
                Phases::new(&mut rng)
            } else {
                Phases::with(struck, triggers, &mut rng)
            };
            let is_wide = original.processes() <= case.model.processes() + 2 && rng.bool();
            // From further on, a run would mostly end as the best one does.
            let kept = if !is_wide && rng.bool() { rng.usize(..length / 2) } else { 0 };
            shrinker.set_model(if is_wide { original } else { &case.model });
            tape.clear();
            let result = shrinker.executor.guarded(|executor| {
                executor.start_recording(
                    &mut tape.start,
                    CaseStart::Like { picks: &case.start, salt: 0 }.answers(),
                )?;
                (tape.luck, executor.check.dice.luck) = (scramble(rng.get_seed()), scramble(rng.get_seed()));
                // The edits take a third to a half off most runs.
                walk(executor, &case.steps[..kept], &mut phases, length + rng.usize(..length), &mut tape)
            });
            fuel -= Shrinker::cost(&case.model) * (8 + tape.len() as i64);
            match result.err().filter(|failure| shrinker.is_wanted(failure)) {
                None if fuel > 0 && !shrinker.is_interrupted() => {}
                found => break found,
            }
        };
        let Some(failure) = failure else { return };
        let mut rival = shrinker.rival(failure, fuel.min(FUEL / 16));
        adopt(&mut rival, &tape);
        let before = rival.fuel;
        edit(&mut rival);
        fuel -= before - rival.fuel;
        shrinker.fuel = shrinker.fuel.max(1);
        shrinker.attempt(
            &rival.best.model,
            CaseStart::Indices(&rival.best.indices()),
            &[&rival.best.steps],
            false,
        );
    }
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
