//! Replaying steps that may no longer all be possible.

use super::case::{CaseMove, CaseStep, actions, note_answers};
use crate::model::{AnyData, Daemon, Kind, Offer, words_of};
use crate::run::{Calm, Executor, Failure, LoopJudge, Moment, Tape};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub struct LenientReplay {
    pub made: Vec<CaseStep>,
    pub tape: Tape,
    /// Whether the calm follows the steps, to bring about a dead end.
    finishes: bool,
    /// Kept only when a loop is wanted.
    history: Option<History>,
}

impl LenientReplay {
    pub fn towards(failure: &Failure) -> Self {
        let (finishes, history) =
            (matches!(failure, Failure::DeadEnd(_)), failure.loop_start().map(|_| History::default()));
        Self { made: Vec::new(), tape: Tape::default(), finishes, history }
    }

    /// Makes what it can of `steps`, up to `longest` steps.
    pub fn play(
        &mut self,
        executor: &mut Executor,
        steps: &[&[CaseStep]],
        longest: usize,
    ) -> Result<(), Failure> {
        let (mut step, mut planned, mut calm, mut detours) =
            (Vec::new(), steps.iter().copied().flatten().peekable(), None, 0);
        while self.made.len() < longest && executor.machine.within_bounds() {
            if let Some(wanted) = planned.peek() {
                resolve(executor, wanted, &mut step);
                if step.is_empty()
                    && detours < MOST_DETOURS
                    && let Some(at) = in_the_way(executor, wanted)
                {
                    detours += 1;
                    step.push(at);
                } else {
                    (detours, _) = (0, planned.next());
                }
            } else if !self.finishes
                || !executor.anyone_waits()
                || !calm.get_or_insert_with(|| Calm::new(executor, 0)).pick(executor, &mut step)
            {
                break;
            }
            if !step.is_empty() {
                self.made.push(actions(executor, &step));
                self.tape.push(&step);
                self.history.iter_mut().for_each(|history| history.record(executor, &step));
                let made = executor.step(&step);
                note_answers(executor, self.made.last_mut());
                made?;
                self.history.as_ref().map_or(Ok(()), |history| history.find_loop(executor))?;
            }
        }
        Ok(())
    }
}

/// How many moves may be made to let time pass for one timer.
const MOST_DETOURS: usize = 6;

/// A message that must arrive before time can pass, if `wanted` is a timer with a duration.
fn in_the_way(executor: &Executor, wanted: &CaseStep) -> Option<u32> {
    wanted.first().filter(|action| action.offer.kind.has(Kind::TIMER))?;
    let is_message = |offer: &Offer| offer.task.is_some() && !offer.kind.has(Kind::TIMER | Kind::REPAIR);
    executor.menu().offers.iter().position(is_message).map(|at| at as u32)
}

/// Makes a step of a case again, and records it on `tape`.
pub fn make(executor: &mut Executor, wanted: &CaseStep, tape: &mut Tape) -> Result<(), Failure> {
    let mut step = Vec::new();
    resolve(executor, wanted, &mut step);
    if step.is_empty() {
        return Err(Failure::Nondeterminism(String::new()));
    }
    tape.push(&step);
    executor.step(&step)
}

/// The step that comes nearest to `wanted`. It is empty if none of its moves, or their like, is enabled.
fn resolve(executor: &mut Executor, wanted: &CaseStep, step: &mut Vec<u32>) {
    step.clear();
    for CaseMove { item, offer, rank, .. } in wanted {
        let hint = step.last().map_or(0, |last| *last as usize);
        let alike = |other: &Offer| {
            (other.process, other.source, other.kind) == (offer.process, offer.source, offer.kind)
        };
        let found = item.as_ref().and_then(|item| executor.find(item, hint));
        step.extend(found.or_else(|| {
            let candidates = executor.offers().iter().zip(0..).filter(|(other, _)| alike(other));
            candidates.take(rank + 1).last().map(|(_, at)| at).filter(|at| executor.can_make(*at))
        }));
    }
    // A search lets timers fire for free only while somebody waits, and a shrunk trace must be one that it finds.
    if !executor.anyone_waits() && step.iter().any(|at| *at as usize >= executor.regular()) {
        let end = executor.faults().end;
        step.retain(|at| (*at as usize) < end);
    }
    make_legal(executor, step);
    if !step.is_empty() {
        step.extend(words_of(wanted.iter().flat_map(|action| action.answers.iter().copied())));
    }
}

/// Turns any moves that can be made into the nearest step that the daemon allows.
pub fn make_legal(executor: &Executor, step: &mut Vec<u32>) {
    step.sort_unstable();
    if let Some(alone) = step.last().copied().filter(|last| *last as usize >= executor.regular()) {
        *step = vec![alone];
    } else if executor.menu().daemon == Daemon::Central {
        step.truncate(1);
    } else if !step.is_empty() {
        let members = std::mem::take(step);
        executor.menu().compose(step, |group| {
            let next = members.get(members.partition_point(|at| (*at as usize) < group.start));
            next.map(|at| *at as usize)
                .filter(|at| group.contains(at))
                .map_or((group.start, false), |at| (at, true))
        });
    }
}

/// The states of a run so far, to find loops in.
#[derive(Default)]
struct History {
    visits: FxHashMap<u64, SmallVec<[usize; 2]>>,
    /// Before each step. No loop that fails goes through a state in which nobody waits.
    past: Vec<Option<Past>>,
}

struct Past {
    state: AnyData,
    waiting: Vec<u64>,
    moment: Moment,
}

impl History {
    fn record(&mut self, executor: &Executor, step: &[u32]) {
        self.visits.entry(executor.machine.fingerprint()).or_default().push(self.past.len());
        let past = || Past {
            state: executor.machine.state(),
            waiting: executor.waiting.clone(),
            moment: Moment::of(executor, step),
        };
        self.past.push(executor.anyone_waits().then(past));
    }

    /// Fails if the present state closes a fair loop in which somebody waits.
    fn find_loop(&self, executor: &Executor) -> Result<(), Failure> {
        let visits = self.visits.get(&executor.machine.fingerprint()).map_or(&[][..], |visits| visits);
        // Judging a loop costs its length, so of many visits only some are tried: ever fewer, the further back.
        for (_, &start) in (1usize..)
            .zip(visits.iter().rev())
            .filter(|(nth, _)| *nth <= 8 || nth.is_power_of_two() || *nth == visits.len())
        {
            let (mut judge, mut waited) = (LoopJudge::default(), executor.waiting.clone());
            for past in &self.past[start..] {
                let Some(Past { waiting, moment, .. }) = past else { return Ok(()) };
                judge.enter(moment);
                waited
                    .iter_mut()
                    .enumerate()
                    .for_each(|(mark, waited)| *waited &= waiting.get(mark).unwrap_or(&0));
            }
            if self.past[start].as_ref().is_some_and(|past| executor.machine.is_in(&past.state)) {
                judge.verdict(executor, &waited, start)?;
            }
        }
        Ok(())
    }
}
