//! Getting out of a local minimum that is too deep to search: short random runs of smaller instances.
//!
//! A failure that took a long way round, such as a token's tour of five processes, loses no single step.
//! But it was found at random once, and where there is less to do, the runs that find it again are short.

use super::case::{Bench, Start, Step};
use super::passes::{SIZES, with_fewer_processes, with_lower};
use crate::model::{Daemon, Model, PropertyId, Role};
use crate::run::{Executor, Failure};
use fastrand::Rng;

/// The steps that all runs may take together.
pub const FUEL: i64 = 400_000;

/// The runs of one instance before the next is drawn.
const RUNS: usize = 32;

/// Looks for a shorter case with up to `fuel` steps. Says whether it found one.
/// `original` has the parameters from before any edit.
pub fn find<M: Model>(bench: &mut Bench<M>, original: &M, fuel: &mut i64) -> bool {
    let (model, fewer) = (bench.best.model.clone(), with_fewer_processes(&bench.best.model));
    // The edits may have removed a process that a shorter run needs.
    let mut more = with_fewer_processes(original);
    more.push(original.clone());
    more.retain(|other| other.processes() == model.processes() + 1);
    let bases: Vec<&M> = fewer.iter().rev().take(4).chain([&model]).chain(&more).collect();
    among(bench, &bases, fuel)
}

/// Like [`find`], with up to six processes.
pub fn among_few<M: Model>(bench: &mut Bench<M>, fuel: &mut i64) -> bool {
    let fewer = with_fewer_processes(&bench.best.model);
    among(bench, &fewer.iter().filter(|model| model.processes() <= 6).collect::<Vec<_>>(), fuel)
}

/// Runs instances like one of the `bases`.
fn among<M: Model>(bench: &mut Bench<M>, bases: &[&M], fuel: &mut i64) -> bool {
    let (length, mut rng) = (bench.best.steps.len(), Rng::with_seed(fuel.cast_unsigned()));
    if bases.is_empty() {
        return false;
    }
    while *fuel > 0 && !bench.is_spent() {
        let base = bases[rng.u32(..bases.len() as u32) as usize].clone();
        let mut model = lowered_at_random(base, SIZES, &mut rng);
        // Other picks change only late, once the present ones have had their chance.
        if *fuel < FUEL / 2 {
            model = lowered_at_random(model, &[Role::Other], &mut rng);
        }
        bench.executor.set_model(model.clone());
        for _ in 0..RUNS {
            let (mut start, mut steps) = (Vec::new(), Vec::new());
            let result = bench
                .executor
                .guarded(|executor| walk(executor, length - 1, &mut rng, &mut start, &mut steps));
            *fuel -= Bench::toll(&model) * (8 + steps.len() as i64);
            if result.is_err_and(|failure| bench.is_wanted(&failure)) {
                return bench.attempt(model, Start::Indices(&start), &[&steps], false);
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
fn lowered_at_random<M: Model>(mut model: M, roles: &[Role], rng: &mut Rng) -> M {
    let alike = |a: &M, b: &M| {
        a.daemon() == b.daemon()
            && (0..M::PROPERTIES.len()).map(PropertyId::new).all(|id| a.applies(id) == b.applies(id))
    };
    let mut nth = 0;
    while let Some(lower) = with_lower(&model, roles, nth) {
        match lower.filter(|lower| rng.u8(..3) > 0 && alike(&model, lower)) {
            Some(lower) => model = lower,
            None => nth += 1,
        }
    }
    model
}

/// Makes a random run of at most `longest` steps, and records its `start` and its `steps`.
fn walk<M: Model>(
    executor: &mut Executor<M>,
    longest: usize,
    rng: &mut Rng,
    start: &mut Vec<u64>,
    steps: &mut Vec<Step<M>>,
) -> Result<(), Failure> {
    executor.start_recording(start, |question| rng.u64(..question.size))?;
    let mut step = Vec::new();
    while steps.len() < longest && executor.within_bounds() {
        let faults = if rng.u8(..8) == 0 { executor.fault_menu().offers.len() as u32 } else { 0 };
        let menu = executor.menu();
        let regular = menu.offers.len() as u32;
        step.clear();
        if faults > 0 {
            step.push(regular + rng.u32(..faults));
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
        steps.push(Bench::actions(executor, &step));
        executor.step(&step)?;
    }
    Ok(())
}
