//! The edits that the shrinker tries, each until it stops helping.

use super::case::{Action, Bench, Case, Start, Step, hash, make, step_without};
use super::{shortcut, wander};
use crate::model::{Daemon, Draw, Model, Pid, Role};
use crate::run::{Tape, aside, catch, prepare};
use crate::trace::Pick;
use rustc_hash::FxHashMap;

/// More processes than this make a failure worth looking for afresh before it is edited.
const MANY: usize = 12;

/// Shrinks the run that `tape` records.
pub fn run<M: Model>(bench: &mut Bench<M>, tape: &Tape) {
    let mut steps = Vec::new();
    let _ = bench.executor.guarded(|executor| {
        executor.start(&mut tape.answers())?;
        tape.steps().try_for_each(|step| {
            executor.offers(step);
            steps.push(Bench::actions(executor, step));
            executor.step(step)
        })
    });
    bench.best.steps = steps;
    // A long trace earns more effort, but never enough to try every step of it against every other.
    bench.fuel = 3_000_000 + 64 * tape.len() as i64 * Bench::toll(&bench.best.model);
    let original = bench.best.model.clone();
    let (mut wander_fuel, mut search_fuel) = (wander::FUEL, 250_000);
    // Among many processes each edit is dear, and most failures need only a few. So look there first.
    if original.processes() > MANY && bench.best.failure.loop_start().is_none() {
        let _ = shortcut::among_few(bench, &mut { search_fuel })
            || is_worth_a_search(&bench.best) && wander::among_few(bench, &mut { wander_fuel });
    }
    edit(bench);
    while !bench.is_spent()
        && is_worth_a_search(&bench.best)
        && (wander::find(bench, &original, &mut wander_fuel) || shortcut::find(bench, &mut search_fuel))
    {
        edit(bench);
    }
}

/// Whether looking for the failure afresh can give a shorter run. Neither way of looking finds loops.
fn is_worth_a_search<M: Model>(case: &Case<M>) -> bool {
    case.failure.loop_start().is_none() && case.steps.len() >= 2
}

fn edit<M: Model>(bench: &mut Bench<M>) {
    let passes: [fn(&mut Bench<M>) -> bool; 8] = [
        cut_detours,
        drop_steps,
        remove_processes,
        lower_sizes,
        drop_members,
        merge_steps,
        simplify_start,
        simplify_moves,
    ];
    while passes.iter().fold(false, |helped, pass| !bench.is_spent() && pass(bench) | helped) {}
}

/// The loop once more, so that a candidate which reaches it at another point can still close it.
fn encore<M: Model>(case: &Case<M>) -> Vec<Step<M>> {
    case.failure.loop_start().map_or_else(Vec::new, |start| case.steps[start..].to_vec())
}

/// Tries each position in turn. `edit` gives how many steps to replace there, and with what.
fn at_each_step<M: Model>(
    bench: &mut Bench<M>,
    stride: usize,
    edit: impl Fn(&[Step<M>]) -> Vec<(usize, Vec<Step<M>>)>,
) -> bool {
    let (mut helped, mut at, mut case) = (false, 0, bench.best.clone());
    let mut again = encore(&case);
    while at < case.steps.len() && !bench.is_spent() {
        let (before, rest) = case.steps.split_at(at);
        if edit(rest)
            .iter()
            .any(|(replaced, new)| bench.try_steps(&[before, new, &rest[*replaced..], &again]))
        {
            (helped, case) = (true, bench.best.clone());
            again = encore(&case);
        } else {
            at += stride;
        }
    }
    helped
}

/// Leaves out every stretch that comes back to a state.
fn cut_detours<M: Model>(bench: &mut Bench<M>) -> bool {
    let (case, mut states) = (bench.best.clone(), Vec::new());
    let stem = case.failure.loop_start().unwrap_or(case.steps.len().saturating_sub(1));
    bench.executor.set_model(case.model.clone());
    let _ = bench.executor.guarded(|executor| {
        executor.start(&mut Start::Indices(&case.indices()).answers())?;
        states.push(hash(&(executor.state(), &executor.waiting)));
        case.steps[..stem].iter().try_for_each(|step| {
            make(executor, step).map(|()| states.push(hash(&(executor.state(), &executor.waiting))))
        })
    });
    let last_visit: FxHashMap<u64, usize> = states.iter().copied().zip(0..).collect();
    let next = |at: usize| states.get(at).map(|state| last_visit[state]).filter(|at| *at < stem);
    let direct: Vec<_> =
        std::iter::successors(next(0), |at| next(at + 1)).map(|at| case.steps[at].clone()).collect();
    direct.len() < stem && bench.try_steps(&[&direct, &case.steps[stem..]])
}

fn drop_steps<M: Model>(bench: &mut Bench<M>) -> bool {
    let (mut helped, mut length) = (false, bench.best.steps.len());
    while length > 0 {
        helped |= at_each_step(bench, length, |rest| vec![(length.min(rest.len()), Vec::new())]);
        length = (length / 2).min(bench.best.steps.len());
    }
    helped
}

/// `model` made ready to run, if it accepts its parameters.
pub fn accepted<M: Model>(make: impl FnOnce() -> Option<M>) -> Option<M> {
    let mut model = aside(|| catch(make)).ok().flatten()?;
    aside(|| prepare(&mut model)).ok().map(|()| model)
}

/// `model` with one process fewer, with two fewer, and so on for a while.
pub fn with_fewer_processes<M: Model>(model: &M) -> Vec<M> {
    let fewer =
        |model: &M| Pid::all(model.processes()).rev().find_map(|gone| accepted(|| model.without(gone)));
    std::iter::successors(fewer(model), fewer).take(64).collect()
}

/// The picks of the other processes once `gone` is removed.
pub fn picks_without(picks: &[Pick], gone: Pid) -> Vec<Pick> {
    let renumbered = |pick: &Pick| {
        let process = pick.process.map_or(Some(None), |process| process.without(gone).map(Some))?;
        Some(Pick { process, value: pick.value.clone().without(gone)?, ..*pick })
    };
    picks.iter().filter_map(renumbered).collect()
}

fn remove_processes<M: Model>(bench: &mut Bench<M>) -> bool {
    let (mut helped, mut below, mut count) = (false, bench.best.model.processes(), 1);
    // Several go at once while that works, which a model with thousands of them needs.
    while below > 0 && !bench.is_spent() {
        let lowest = below.saturating_sub(count);
        if remove(bench, lowest..below) {
            (helped, below, count) = (true, lowest, count * 2);
        } else if count > 1 {
            count /= 2;
        } else {
            below -= 1;
        }
    }
    helped
}

fn remove<M: Model>(bench: &mut Bench<M>, processes: std::ops::Range<usize>) -> bool {
    let Case { mut model, start: mut picks, mut steps, .. } = bench.best.clone();
    steps.extend(encore(&bench.best));
    for gone in processes.rev().map(Pid::new) {
        let Some(smaller) = accepted(|| model.without(gone)) else { return false };
        (model, picks) = (smaller, picks_without(&picks, gone));
        steps.iter_mut().for_each(|step| *step = step_without::<M>(step, gone));
        bench.fuel -= (4 * steps.len() + picks.len() + model.processes()) as i64;
    }
    let tries = if picks.iter().any(|pick| pick.size > 1) { 8 } else { 1 };
    (0..tries).any(|salt| bench.attempt(model.clone(), Start::Like { picks: &picks, salt }, &[&steps], true))
}

/// The roles of the parameters that edits lower.
pub const SIZES: &[Role] = &[Role::Size, Role::Budget];

/// `model` with its `nth` parameter of these `roles` one lower. The outer `None` says that there is none.
pub fn with_lower<M: Model>(model: &M, roles: &[Role], nth: usize) -> Option<Option<M>> {
    let mut seen = 0;
    let lowered = accepted(|| {
        Draw::lowered(model, |knob| {
            seen += usize::from(roles.contains(&knob.role));
            seen == nth + 1
        })
    });
    (seen > nth).then_some(lowered)
}

fn lower_sizes<M: Model>(bench: &mut Bench<M>) -> bool {
    let (mut helped, mut nth, mut drop) = (false, 0, 1);
    while with_lower(&bench.best.model, SIZES, nth).is_some() && !bench.is_spent() {
        let case = bench.best.clone();
        let lower =
            (0..drop).try_fold(case.model.clone(), |model, _| with_lower(&model, SIZES, nth).flatten());
        bench.fuel -= drop;
        let (start, steps) = (Start::Like { picks: &case.start, salt: 0 }, [&case.steps[..], &encore(&case)]);
        if lower.is_some_and(|lower| bench.attempt(lower, start, &steps, true)) {
            (helped, drop) = (true, drop * 2);
        } else if drop > 1 {
            drop = 1;
        } else {
            nth += 1;
        }
    }
    helped
}

/// A subset without one member, or without half of them if it is large.
fn drop_members<M: Model>(bench: &mut Bench<M>) -> bool {
    matches!(bench.best.model.daemon(), Daemon::Distributed | Daemon::LocallyCentral)
        && at_each_step(bench, 1, |rest| {
            let (members, share) = (&rest[0], rest[0].len().div_ceil(16));
            let without = |first: usize| {
                let kept = members.iter().enumerate().filter(|(at, _)| !(first..first + share).contains(at));
                (1, vec![kept.map(|(_, action)| action.clone()).collect()])
            };
            (0..members.len()).step_by(share).filter(|_| members.len() > 1).map(without).collect()
        })
}

/// Two steps as one; or three as two, with the middle one's members shared out.
fn merge_steps<M: Model>(bench: &mut Bench<M>) -> bool {
    let join = |a: &Step<M>, b: &Step<M>| a.iter().chain(b).cloned().collect::<Step<M>>();
    matches!(bench.best.model.daemon(), Daemon::Distributed | Daemon::LocallyCentral)
        && at_each_step(bench, 1, |rest| match rest {
            [a, b, after @ ..] => {
                let moves_in_first = |action: &Action<M::Move>| {
                    a.iter().any(|other| other.offer.process == action.offer.process)
                };
                let (late, early): (Step<M>, Step<M>) = b.iter().cloned().partition(moves_in_first);
                let shared = after.first().map(|c| (3, vec![join(a, &early), join(&late, c)]));
                [(2, vec![join(a, b)])].into_iter().chain(shared).collect()
            }
            _ => Vec::new(),
        })
}

fn simplify_start<M: Model>(bench: &mut Bench<M>) -> bool {
    let (mut helped, mut at) = (false, 0);
    while at < bench.best.start.len() && !bench.is_spent() {
        let (index, case) = (bench.best.start[at].index, std::cell::OnceCell::new());
        let lower = (0..index.min(12))
            .chain([index / 2, index.saturating_sub(1)].into_iter().filter(|low| *low >= 12));
        let simplified = lower.into_iter().any(|low| {
            let case: &Case<M> = case.get_or_init(|| bench.best.clone());
            let mut indices = case.indices();
            indices[at] = low;
            bench.attempt(case.model.clone(), Start::Indices(&indices), &[&case.steps, &encore(case)], false)
        });
        helped |= simplified;
        at += usize::from(!simplified);
    }
    helped
}

/// Replaces a move with the one listed before it, such as a request for a lower group: first every move
/// of that kind and rank, since they may have to agree, and then each alone.
fn simplify_moves<M: Model>(bench: &mut Bench<M>) -> bool {
    let (mut helped, mut at) = (false, 0);
    while at < bench.best.steps.len() && !bench.is_spent() {
        let Some(chosen) = bench.best.steps[at].iter().find(|action| action.rank > 0).cloned() else {
            at += 1;
            continue;
        };
        let mut steps = bench.best.steps.clone();
        steps.extend(encore(&bench.best));
        let simplified =
            (0..chosen.rank.min(4)).flat_map(|rank| [(rank, true), (rank, false)]).any(|(rank, all)| {
                let mut steps = steps.clone();
                let stretch = if all { &mut steps[..] } else { &mut steps[at..=at] };
                let alike = |action: &&mut Action<M::Move>| {
                    (action.offer.kind, action.rank) == (chosen.offer.kind, chosen.rank)
                };
                stretch
                    .iter_mut()
                    .flatten()
                    .filter(alike)
                    .for_each(|action| (action.item, action.rank) = (None, rank));
                bench.try_steps(&[&steps])
            });
        helped |= simplified;
        at += usize::from(!simplified);
    }
    helped
}
