//! The edits that the shrinker tries, each until it stops helping.

use super::case::{Case, CaseMove, CaseStart, CaseStep, picks_without, step_without};
use super::lenient::make;
use super::shrinker::Shrinker;
use super::smaller::SIZES;
use crate::model::{Daemon, Kind, Pid, stable_hash};
use rustc_hash::FxHashMap;

pub fn edit(shrinker: &mut Shrinker) {
    let passes: [fn(&mut Shrinker) -> bool; 9] = [
        cut_detours,
        drop_steps,
        remove_processes,
        lower_sizes,
        drop_members,
        merge_steps,
        simplify_start,
        simplify_moves,
        simplify_choices,
    ];
    while passes.iter().fold(false, |helped, pass| !shrinker.is_spent() && pass(shrinker) | helped)
        || drop_episodes(shrinker)
    {}
}

/// The loop once more, so that a candidate which reaches it at another point can still close it.
fn encore(case: &Case) -> Vec<CaseStep> {
    case.failure.loop_start().map_or_else(Vec::new, |start| case.steps[start..].to_vec())
}

/// Tries each position in turn. `edit` gives how many steps to replace there, and with what.
fn at_each_step(
    shrinker: &mut Shrinker,
    stride: usize,
    edit: impl Fn(&[CaseStep]) -> Vec<(usize, Vec<CaseStep>)>,
) -> bool {
    let (mut helped, mut at, mut case) = (false, 0, shrinker.best.clone());
    let mut again = encore(&case);
    while at < case.steps.len() && !shrinker.is_spent() {
        let (before, rest) = case.steps.split_at(at);
        if edit(rest)
            .iter()
            .any(|(replaced, new)| shrinker.try_steps(&[before, new, &rest[*replaced..], &again]))
        {
            (helped, case) = (true, shrinker.best.clone());
            again = encore(&case);
        } else {
            at += stride;
        }
    }
    helped
}

/// Leaves out every stretch that comes back to a state.
fn cut_detours(shrinker: &mut Shrinker) -> bool {
    let (case, mut states) = (shrinker.best.clone(), Vec::new());
    let stem = case.failure.loop_start().unwrap_or(case.steps.len().saturating_sub(1));
    shrinker.set_model(&case.model);
    let _ = shrinker.executor.guarded(|executor| {
        executor.start(&mut CaseStart::Indices(&case.indices()).answers())?;
        states.push(stable_hash(&(executor.machine.fingerprint(), &executor.waiting)));
        case.steps[..stem].iter().try_for_each(|step| {
            make(executor, step, &mut Default::default())
                .map(|()| states.push(stable_hash(&(executor.machine.fingerprint(), &executor.waiting))))
        })
    });
    let last_visit: FxHashMap<u64, usize> = states.iter().copied().zip(0..).collect();
    let next = |at: usize| states.get(at).map(|state| last_visit[state]).filter(|at| *at < stem);
    let direct: Vec<_> =
        std::iter::successors(next(0), |at| next(at + 1)).map(|at| case.steps[at].clone()).collect();
    direct.len() < stem && shrinker.try_steps(&[&direct, &case.steps[stem..]])
}

fn drop_steps(shrinker: &mut Shrinker) -> bool {
    let (mut helped, mut length) = (false, shrinker.best.steps.len());
    while length > 0 {
        helped |= at_each_step(shrinker, length, |rest| vec![(length.min(rest.len()), Vec::new())]);
        length = (length / 2).min(shrinker.best.steps.len());
    }
    helped
}

/// Leaves out a stretch that begins and ends at a timer, a fault, a repair or a request. Where time passes, most steps
/// cannot go alone, as a message that is not delivered keeps every timer from firing.
fn drop_episodes(shrinker: &mut Shrinker) -> bool {
    const MOST: usize = 32;
    let begins =
        |step: &CaseStep| step[0].offer.task.is_none() || step[0].offer.kind.has(Kind::TIMER | Kind::REPAIR);
    shrinker.best.steps.iter().any(|step| step[0].offer.kind.has(Kind::TIMER))
        && at_each_step(shrinker, 1, |rest| {
            let ends = (1..rest.len()).filter(|end| begins(&rest[*end])).take(if begins(&rest[0]) {
                MOST
            } else {
                0
            });
            ends.map(|end| (end, Vec::new())).collect::<Vec<_>>().into_iter().rev().collect()
        })
}

fn remove_processes(shrinker: &mut Shrinker) -> bool {
    let (mut helped, mut below, mut count) = (false, shrinker.best.model.processes(), 1);
    // Several go at once while that works, which a model with thousands of them needs.
    while below > 0 && !shrinker.is_spent() {
        let lowest = below.saturating_sub(count);
        if remove(shrinker, lowest..below) {
            (helped, below, count) = (true, lowest, count * 2);
        } else if count > 1 {
            count /= 2;
        } else {
            below -= 1;
        }
    }
    helped
}

fn remove(shrinker: &mut Shrinker, processes: std::ops::Range<usize>) -> bool {
    let Case { mut model, start: mut picks, mut steps, .. } = shrinker.best.clone();
    steps.extend(encore(&shrinker.best));
    for gone in processes.rev().map(Pid::new) {
        let Some(smaller) = shrinker.scope.without(&model, gone) else { return false };
        (model, picks) = (smaller, picks_without(&picks, gone));
        steps.iter_mut().for_each(|step| *step = step_without(&model, step, gone));
        shrinker.fuel -= (4 * steps.len() + picks.len() + model.processes()) as i64;
    }
    let tries = if picks.iter().any(|pick| pick.size > 1) { 8 } else { 1 };
    (0..tries).any(|salt| shrinker.attempt(&model, CaseStart::Like { picks: &picks, salt }, &[&steps], true))
}

fn lower_sizes(shrinker: &mut Shrinker) -> bool {
    let (mut helped, mut nth, mut drop) = (false, 0, 1);
    while shrinker.scope.with_lower(&shrinker.best.model, SIZES, nth).is_some() && !shrinker.is_spent() {
        let case = shrinker.best.clone();
        let lower = (0..drop)
            .try_fold(case.model.clone(), |model, _| shrinker.scope.with_lower(&model, SIZES, nth).flatten());
        shrinker.fuel -= drop;
        let (start, steps) =
            (CaseStart::Like { picks: &case.start, salt: 0 }, [&case.steps[..], &encore(&case)]);
        if lower.is_some_and(|lower| shrinker.attempt(&lower, start, &steps, true)) {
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
fn drop_members(shrinker: &mut Shrinker) -> bool {
    matches!(shrinker.best.model.daemon(), Daemon::Distributed | Daemon::LocallyCentral)
        && at_each_step(shrinker, 1, |rest| {
            let (members, share) = (&rest[0], rest[0].len().div_ceil(16));
            let without = |first: usize| {
                let kept = members.iter().enumerate().filter(|(at, _)| !(first..first + share).contains(at));
                (1, vec![kept.map(|(_, action)| action.clone()).collect()])
            };
            (0..members.len()).step_by(share).filter(|_| members.len() > 1).map(without).collect()
        })
}

/// Two steps as one; or three as two, with the middle one's members shared out.
fn merge_steps(shrinker: &mut Shrinker) -> bool {
    let join = |a: &CaseStep, b: &CaseStep| a.iter().chain(b).cloned().collect::<CaseStep>();
    matches!(shrinker.best.model.daemon(), Daemon::Distributed | Daemon::LocallyCentral)
        && at_each_step(shrinker, 1, |rest| match rest {
            [a, b, after @ ..] => {
                let moves_in_first =
                    |action: &CaseMove| a.iter().any(|other| other.offer.process == action.offer.process);
                let (late, early): (CaseStep, CaseStep) = b.iter().cloned().partition(moves_in_first);
                let shared = after.first().map(|c| (3, vec![join(a, &early), join(&late, c)]));
                [(2, vec![join(a, b)])].into_iter().chain(shared).collect()
            }
            _ => Vec::new(),
        })
}

/// The options to try in place of the one at `index`.
fn below(index: u64) -> impl Iterator<Item = u64> {
    (0..index.min(12)).chain([index / 2, index.saturating_sub(1)].into_iter().filter(|low| *low >= 12))
}

fn simplify_start(shrinker: &mut Shrinker) -> bool {
    let (mut helped, mut at) = (false, 0);
    while at < shrinker.best.start.len() && !shrinker.is_spent() {
        let (index, case) = (shrinker.best.start[at].index, std::cell::OnceCell::new());
        let simplified = below(index).any(|low| {
            let case: &Case = case.get_or_init(|| shrinker.best.clone());
            let mut indices = case.indices();
            indices[at] = low;
            shrinker.attempt(&case.model, CaseStart::Indices(&indices), &[&case.steps, &encore(case)], false)
        });
        helped |= simplified;
        at += usize::from(!simplified);
    }
    helped
}

/// Answers each choice of a step with an earlier option.
fn simplify_choices(shrinker: &mut Shrinker) -> bool {
    at_each_step(shrinker, 1, |rest| {
        let lowered = |(nth, index): (usize, &u64)| {
            below(*index).map(move |low| {
                let mut step = rest[0].clone();
                step[0].answers[nth] = low;
                (1, vec![step])
            })
        };
        rest[0][0].answers.iter().enumerate().flat_map(lowered).collect()
    })
}

/// Replaces a move with the one listed before it, such as a request for a lower group: first every move
/// of that kind and rank, since they may have to agree, and then each alone.
fn simplify_moves(shrinker: &mut Shrinker) -> bool {
    let (mut helped, mut at) = (false, 0);
    while at < shrinker.best.steps.len() && !shrinker.is_spent() {
        let Some(chosen) = shrinker.best.steps[at].iter().find(|action| action.rank > 0).cloned() else {
            at += 1;
            continue;
        };
        let mut steps = shrinker.best.steps.clone();
        steps.extend(encore(&shrinker.best));
        let simplified =
            (0..chosen.rank.min(4)).flat_map(|rank| [(rank, true), (rank, false)]).any(|(rank, all)| {
                let mut steps = steps.clone();
                let stretch = if all { &mut steps[..] } else { &mut steps[at..=at] };
                let alike = |action: &&mut CaseMove| {
                    (action.offer.kind, action.rank) == (chosen.offer.kind, chosen.rank)
                };
                stretch
                    .iter_mut()
                    .flatten()
                    .filter(alike)
                    .for_each(|action| (action.item, action.rank) = (None, rank));
                shrinker.try_steps(&[&steps])
            });
        helped |= simplified;
        at += usize::from(!simplified);
    }
    helped
}
