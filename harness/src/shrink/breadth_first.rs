//! Getting out of a local minimum: a small breadth-first search for the same failure.
//!
//! Edits keep most of a trace, and the shortest one may share little with it. Once edits have made the
//! instance small, searching it and its smaller neighbours outright is cheap.

use super::case::{CaseStart, CaseStep, actions, picks_without};
use super::lenient::make;
use super::shrinker::Shrinker;
use crate::model::{Check, DynModel, Menu, Pid, Sequences, answering, stable_hash};
use crate::run::{Checkpoint, Executor, Failure, catch};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// Looks for a smaller case with up to `fuel` steps. Says whether it found one.
pub fn find(shrinker: &mut Shrinker, fuel: &mut i64) -> bool {
    let case = shrinker.best.clone();
    let (length, processes) = (case.steps.len(), case.model.processes());
    if among_few(shrinker, fuel) || search(shrinker, &case.model, &[case.indices()], &[], length - 1, fuel) {
        return true;
    }
    for gone in Pid::all(processes).rev().filter(|_| processes <= 16) {
        let Some(model) = shrinker.scope.without(&case.model, gone) else { continue };
        shrinker.set_model(&model);
        let picks = shrinker.picks(CaseStart::Like { picks: &picks_without(&case.start, gone), salt: 0 });
        let indices = picks.iter().map(|pick| pick.index).collect();
        if search(shrinker, &model, &[indices], &[], length, fuel) {
            return true;
        }
    }
    let starts = first_starts(&case.model);
    starts.len() > 1 && search(shrinker, &case.model, &starts, &[], length - 1, fuel)
        || [2, 4, 8].into_iter().any(|share| {
            let kept = &case.steps[..length - length / share];
            search(shrinker, &case.model, &[case.indices()], kept, length - 1, fuel)
        })
}

/// Like [`find`], with up to three processes and from every start. Those searches are the cheapest and
/// gain the most.
pub fn among_few(shrinker: &mut Shrinker, fuel: &mut i64) -> bool {
    let (smaller, length) =
        (shrinker.scope.with_fewer_processes(&shrinker.best.model), shrinker.best.steps.len());
    let mut few = smaller.iter().rev().take_while(|model| model.processes() <= 3);
    few.any(|model| search(shrinker, model, &first_starts(model), &[], length, fuel))
}

/// The choices of the first initial states.
fn first_starts(model: &DynModel) -> Vec<Vec<u64>> {
    let (mut machine, mut check) = (model.machine(), Check::idle(model.properties()));
    let (mut sequences, mut starts) = (Sequences::default(), Vec::new());
    let _ = catch(|| {
        for _ in 0..256 {
            let Some(started) = sequences.next(|choose| machine.start(choose, &mut check)) else { break };
            starts.extend(started.map(|()| sequences.indices.clone()));
        }
    });
    starts
}

/// How many other answers to the choices of its steps are tried from one state.
const MOST_WAYS: usize = 32;

/// How the search came to a state.
#[derive(Clone, Copy)]
enum Parent {
    Start(usize),
    Link(usize),
}

struct Link {
    before: Parent,
    step: CaseStep,
}

/// Searches from each of `starts`, after `prefix`, for the failure within `longest` steps in all.
/// It uses at most half of `fuel`, so that later searches get some.
fn search(
    shrinker: &mut Shrinker,
    model: &DynModel,
    starts: &[Vec<u64>],
    prefix: &[CaseStep],
    longest: usize,
    fuel: &mut i64,
) -> bool {
    let (reserve, cost) = (*fuel / 2, Shrinker::cost(model));
    // A network's state grows with the square of its processes.
    let room = (1 << 17) / (cost * cost) as usize + 16;
    let (mut seen, mut links, mut queue) = (FxHashSet::default(), Vec::<Link>::new(), VecDeque::new());
    let mut enqueue = |executor: &Executor, queue: &mut VecDeque<(Checkpoint, _, _)>, place, depth| {
        let new = depth < longest
            && queue.len() < room
            && executor.machine.within_bounds()
            && seen.insert(stable_hash(&(executor.machine.fingerprint(), &executor.waiting)));
        queue.extend(new.then(|| (executor.checkpoint(), place, depth)));
        new
    };
    shrinker.set_model(model);
    for (start, indices) in starts.iter().enumerate() {
        *fuel -= cost * (1 + prefix.len() as i64);
        let reached = shrinker.executor.guarded(|executor| {
            executor.start(&mut CaseStart::Indices(indices).answers())?;
            prefix.iter().try_for_each(|step| make(executor, step, &mut Default::default()))
        });
        if reached.is_ok() {
            enqueue(&shrinker.executor, &mut queue, Parent::Start(start), prefix.len());
        }
    }
    while let Some((checkpoint, place, depth)) =
        queue.pop_front().filter(|_| *fuel > reserve && !shrinker.is_spent())
    {
        let mut steps = VecDeque::from(steps_from(&mut shrinker.executor, &checkpoint));
        let mut ways_left = MOST_WAYS;
        while let Some(step) = steps.pop_front() {
            *fuel -= cost;
            shrinker.executor.rewind(&checkpoint);
            shrinker.executor.lists(&step);
            links.push(Link { before: place, step: actions(&shrinker.executor, &step) });
            let made = shrinker.executor.guarded(|executor| executor.step(&step));
            if let Some(answers) = shrinker.executor.check.dice.next_way().filter(|_| ways_left > 0) {
                ways_left -= 1;
                steps.push_back(answering(step[0], answers).into());
            }
            match made {
                Err(failure) if shrinker.is_wanted(&failure) => {
                    let (start, path) = path_to_last(&links);
                    return shrinker.attempt(
                        model,
                        CaseStart::Indices(&starts[start]),
                        &[prefix, &path],
                        false,
                    );
                }
                Ok(())
                    if enqueue(&shrinker.executor, &mut queue, Parent::Link(links.len() - 1), depth + 1) => {}
                _ => drop(links.pop()),
            }
        }
    }
    false
}

/// The start and the steps that lead to the last of `links`.
fn path_to_last(links: &[Link]) -> (usize, Vec<CaseStep>) {
    let (mut path, mut place) = (VecDeque::new(), Parent::Link(links.len() - 1));
    loop {
        match place {
            Parent::Start(start) => return (start, path.into()),
            Parent::Link(at) => {
                path.push_front(links[at].step.clone());
                place = links[at].before;
            }
        }
    }
}

/// The first steps and faults from `checkpoint`. A large daemon has too many to list.
fn steps_from(executor: &mut Executor, checkpoint: &Checkpoint) -> Vec<smallvec::SmallVec<[u32; 4]>> {
    const MOST: usize = 1024;
    let mut steps = Vec::new();
    let _ = executor.guarded(|executor| -> Result<(), Failure> {
        executor.rewind(checkpoint);
        if executor.menu().breadth() <= Menu::BREADTH_LIMIT {
            executor.menu().each_step(|step| {
                steps.push(step.into());
                steps.len() < MOST
            });
        }
        let timers = if executor.anyone_waits() && !executor.machine.offers().any_owed {
            executor.timers()
        } else {
            0..0
        };
        steps.extend(executor.faults().take(MOST).chain(timers).map(|at| smallvec::smallvec![at as u32]));
        Ok(())
    });
    steps
}
