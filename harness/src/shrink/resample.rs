//! Getting out of a local minimum that is too deep to search: short random runs of smaller instances.
//!
//! A failure that took a long way round, such as a token's tour of five processes, loses no single step.
//! But it was found at random once, and where there is less to do, the runs that find it again are short.

use super::case::{CaseStart, CaseStep, actions, note_answers};
use super::shrinker::Shrinker;
use super::smaller::{SIZES, Scope};
use crate::model::{Daemon, DynModel, PropertyId, Role, scramble};
use crate::run::{Executor, Failure};
use fastrand::Rng;

/// The steps that all runs may take together.
pub const FUEL: i64 = 400_000;

/// The runs of one instance before the next is drawn.
const RUNS: usize = 32;

/// Looks for a shorter case with up to `fuel` steps. Says whether it found one.
/// `original` has the parameters from before any edit.
pub fn find(shrinker: &mut Shrinker, original: &DynModel, fuel: &mut i64) -> bool {
    let (model, fewer) =
        (shrinker.best.model.clone(), shrinker.scope.with_fewer_processes(&shrinker.best.model));
    // The edits may have removed a process that a shorter run needs.
    let mut more = shrinker.scope.with_fewer_processes(original);
    more.push(original.clone());
    more.retain(|other| other.processes() == model.processes() + 1);
    let bases: Vec<&DynModel> = fewer.iter().rev().take(4).chain([&model]).chain(&more).collect();
    among(shrinker, &bases, fuel)
}

/// Like [`find`], with up to six processes.
pub fn among_few(shrinker: &mut Shrinker, fuel: &mut i64) -> bool {
    let fewer = shrinker.scope.with_fewer_processes(&shrinker.best.model);
    among(shrinker, &fewer.iter().filter(|model| model.processes() <= 6).collect::<Vec<_>>(), fuel)
}

/// Runs instances like one of the `bases`.
fn among(shrinker: &mut Shrinker, bases: &[&DynModel], fuel: &mut i64) -> bool {
    let (length, mut rng) = (shrinker.best.steps.len(), Rng::with_seed(fuel.cast_unsigned()));
    if bases.is_empty() {
        return false;
    }
    while *fuel > 0 && !shrinker.is_spent() {
        let base = bases[rng.u32(..bases.len() as u32) as usize].clone();
        let mut model = lowered_at_random(&shrinker.scope, base, SIZES, &mut rng);
        // Other picks change only late, once the present ones have had their chance.
        if *fuel < FUEL / 2 {
            model = lowered_at_random(&shrinker.scope, model, &[Role::Other], &mut rng);
        }
        shrinker.set_model(&model);
        for _ in 0..RUNS {
            let (mut start, mut steps) = (Vec::new(), Vec::new());
            let result = shrinker
                .executor
                .guarded(|executor| walk(executor, length - 1, &mut rng, &mut start, &mut steps));
            *fuel -= Shrinker::cost(&model) * (8 + steps.len() as i64);
            if result.is_err_and(|failure| shrinker.is_wanted(&failure)) {
                note_answers(&shrinker.executor, steps.last_mut());
                return shrinker.attempt(&model, CaseStart::Indices(&start), &[&steps], false);
            }
            if *fuel <= 0 {
                break;
            }
        }
    }
    false
}

/// `model` with each parameter of these `roles` lowered a few times, or not at all.
/// The daemon stays, and so do the properties that apply.
fn lowered_at_random(scope: &Scope, mut model: DynModel, roles: &[Role], rng: &mut Rng) -> DynModel {
    let alike = |a: &DynModel, b: &DynModel| {
        a.daemon() == b.daemon()
            && (0..a.properties().len()).map(PropertyId::new).all(|id| a.applies(id) == b.applies(id))
    };
    let mut nth = 0;
    while let Some(lower) = scope.with_lower(&model, roles, nth) {
        match lower.filter(|lower| rng.u8(..3) > 0 && alike(&model, lower)) {
            Some(lower) => model = lower,
            None => nth += 1,
        }
    }
    model
}

/// Makes a random run of at most `longest` steps, and records its `start` and its `steps`.
fn walk(
    executor: &mut Executor,
    longest: usize,
    rng: &mut Rng,
    start: &mut Vec<u64>,
    steps: &mut Vec<CaseStep>,
) -> Result<(), Failure> {
    executor.start_recording(start, |question| rng.u64(..question.size))?;
    executor.check.dice.luck = scramble(rng.get_seed());
    let mut step = Vec::new();
    while steps.len() < longest && executor.machine.within_bounds() {
        let mut others = if rng.u8(..8) == 0 { executor.faults().len() as u32 } else { 0 };
        let mut first = executor.regular() as u32;
        // Where only a timer can end a wait, one fires.
        if others == 0
            && executor.anyone_waits()
            && !executor.machine.offers().any_owed
            && (first == 0 || rng.bool())
        {
            (first, others) = (executor.timers().start as u32, executor.timers().len() as u32);
        }
        let menu = executor.menu();
        let regular = menu.offers.len() as u32;
        step.clear();
        if others > 0 {
            step.push(first + rng.u32(..others));
        } else if regular == 0 {
            break;
        } else if menu.daemon != Daemon::Central {
            menu.compose(&mut step, |group| {
                (rng.u32(group.start as u32..group.end as u32) as usize, rng.bool())
            });
        }
        if step.is_empty() {
            // The better of two draws: a short failure has few moves that are not owed.
            let (first, second) = (rng.u32(..regular), rng.u32(..regular));
            step.push(if menu.offers[first as usize].task.is_some() { first } else { second });
        }
        steps.push(actions(executor, &step));
        executor.step(&step)?;
        note_answers(executor, steps.last_mut());
    }
    Ok(())
}
