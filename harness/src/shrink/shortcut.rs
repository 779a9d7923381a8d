//! Getting out of a local minimum: a small breadth-first search for the same failure.
//!
//! Edits keep most of a trace, and the shortest one may share little with it. Once edits have made the
//! instance small, searching it and its smaller neighbours outright is cheap.

use super::case::{Bench, Start, Step, hash, make};
use super::passes::{accepted, picks_without, with_fewer_processes};
use crate::model::{Choose, Menu, Model, Pid, each_start_then};
use crate::run::{Checkpoint, Executor, Failure, catch};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// Looks for a smaller case with up to `fuel` steps. Says whether it found one.
pub fn find<M: Model>(bench: &mut Bench<M>, fuel: &mut i64) -> bool {
    let case = bench.best.clone();
    let (length, processes) = (case.steps.len(), case.model.processes());
    if among_few(bench, fuel) || search(bench, &case.model, &[case.indices()], &[], length - 1, fuel) {
        return true;
    }
    for gone in Pid::all(processes).rev().filter(|_| processes <= 16) {
        let Some(model) = accepted(|| case.model.without(gone)) else { continue };
        let (picks, mut indices) = (picks_without(&case.start, gone), Vec::new());
        let mut answers = Start::Like { picks: &picks, salt: 0 }.answers();
        let _ = catch(|| {
            model.start(&mut Choose::new(&mut |question| {
                indices.push(answers(question));
                indices[indices.len() - 1]
            }))
        });
        if search(bench, &model, &[indices], &[], length, fuel) {
            return true;
        }
    }
    let starts = first_starts(&case.model);
    starts.len() > 1 && search(bench, &case.model, &starts, &[], length - 1, fuel)
        || [2, 4, 8].into_iter().any(|share| {
            let kept = &case.steps[..length - length / share];
            search(bench, &case.model, &[case.indices()], kept, length - 1, fuel)
        })
}

/// Like [`find`], with up to three processes and from every start. Those searches are the cheapest and
/// gain the most.
pub fn among_few<M: Model>(bench: &mut Bench<M>, fuel: &mut i64) -> bool {
    let (smaller, length) = (with_fewer_processes(&bench.best.model), bench.best.steps.len());
    let mut few = smaller.iter().rev().take_while(|model| model.processes() <= 3);
    few.any(|model| search(bench, model, &first_starts(model), &[], length, fuel))
}

/// The choices of the first initial states.
fn first_starts<M: Model>(model: &M) -> Vec<Vec<u64>> {
    let (mut starts, mut room) = (Vec::new(), 1..256);
    let visit = |choose: &mut Choose| {
        model.start(choose);
        room.next().is_some()
    };
    let _ = catch(|| each_start_then(&mut Vec::new(), visit, |indices| starts.push(indices.to_vec())));
    starts
}

/// How the search came to a state.
#[derive(Clone, Copy)]
enum Place {
    Start(usize),
    Link(usize),
}

struct Link<M: Model> {
    before: Place,
    step: Step<M>,
}

/// Searches from each of `starts`, after `prefix`, for the failure within `longest` steps in all.
/// It uses at most half of `fuel`, so that later searches get some.
fn search<M: Model>(
    bench: &mut Bench<M>,
    model: &M,
    starts: &[Vec<u64>],
    prefix: &[Step<M>],
    longest: usize,
    fuel: &mut i64,
) -> bool {
    let (reserve, toll) = (*fuel / 2, Bench::toll(model));
    // A network's state grows with the square of its processes.
    let room = (1 << 17) / (toll * toll) as usize + 16;
    let (mut seen, mut links, mut queue) = (FxHashSet::default(), Vec::<Link<M>>::new(), VecDeque::new());
    let mut enqueue = |executor: &Executor<M>, queue: &mut VecDeque<(Checkpoint<M>, _, _)>, place, depth| {
        let new = depth < longest
            && queue.len() < room
            && executor.within_bounds()
            && seen.insert(hash(&(executor.state(), &executor.waiting)));
        queue.extend(new.then(|| (executor.checkpoint(), place, depth)));
        new
    };
    bench.executor.set_model(model.clone());
    for (start, indices) in starts.iter().enumerate() {
        *fuel -= toll * (1 + prefix.len() as i64);
        let reached = bench.executor.guarded(|executor| {
            executor.start(&mut Start::Indices(indices).answers())?;
            prefix.iter().try_for_each(|step| make(executor, step))
        });
        if reached.is_ok() {
            enqueue(&bench.executor, &mut queue, Place::Start(start), prefix.len());
        }
    }
    while let Some((checkpoint, place, depth)) =
        queue.pop_front().filter(|_| *fuel > reserve && !bench.is_spent())
    {
        for step in steps_from(&mut bench.executor, &checkpoint) {
            *fuel -= toll;
            bench.executor.rewind(&checkpoint);
            bench.executor.offers(&step);
            links.push(Link { before: place, step: Bench::actions(&bench.executor, &step) });
            match bench.executor.guarded(|executor| executor.step(&step)) {
                Err(failure) if bench.is_wanted(&failure) => {
                    let (start, path) = path_to_last(&links);
                    return bench.attempt(
                        model.clone(),
                        Start::Indices(&starts[start]),
                        &[prefix, &path],
                        false,
                    );
                }
                Ok(()) if enqueue(&bench.executor, &mut queue, Place::Link(links.len() - 1), depth + 1) => {}
                _ => drop(links.pop()),
            }
        }
    }
    false
}

/// The start and the steps that lead to the last of `links`.
fn path_to_last<M: Model>(links: &[Link<M>]) -> (usize, Vec<Step<M>>) {
    let (mut path, mut place) = (VecDeque::new(), Place::Link(links.len() - 1));
    loop {
        match place {
            Place::Start(start) => return (start, path.into()),
            Place::Link(at) => {
                path.push_front(links[at].step.clone());
                place = links[at].before;
            }
        }
    }
}

/// The first steps and faults from `checkpoint`. A large daemon has too many to list.
fn steps_from<M: Model>(
    executor: &mut Executor<M>,
    checkpoint: &Checkpoint<M>,
) -> Vec<smallvec::SmallVec<[u32; 4]>> {
    const MOST: usize = 1024;
    executor.rewind(checkpoint);
    let mut steps = Vec::new();
    let _ = executor.guarded(|executor| -> Result<(), Failure> {
        let regular = executor.menu().offers.len();
        if executor.menu().breadth() <= Menu::BREADTH_LIMIT {
            executor.menu().each_step(&mut |step| {
                steps.push(step.into());
                steps.len() < MOST
            });
        }
        let faults = regular..regular + executor.fault_menu().offers.len().min(MOST);
        steps.extend(faults.map(|at| smallvec::smallvec![at as u32]));
        Ok(())
    });
    steps
}
