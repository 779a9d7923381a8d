//! Candidates, and the lenient replay that tries them.

use crate::model::{Daemon, Model, Offer, Pid, Question, Task, Value, syntax};
use crate::run::{Control, Executor, Failure, Ledger, Pulse, Rota, lock};
use crate::trace::{Pick, Schedule};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};

/// A move, with what is needed to find one like it when it is no longer enabled.
#[derive(Clone)]
pub struct Action<Move> {
    /// `None` asks for whichever move has this offer and rank.
    pub item: Option<Move>,
    pub offer: Offer,
    /// How many moves of the same process and kind were listed before it.
    pub rank: usize,
}

pub type Step<M> = SmallVec<[Action<<M as Model>::Move>; 1]>;

/// A run that fails in the right way.
#[derive(Clone)]
pub struct Case<M: Model> {
    pub model: M,
    pub start: Vec<Pick>,
    pub steps: Vec<Step<M>>,
    pub failure: Failure,
}

/// Smaller is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    steps: usize,
    processes: usize,
    moves: usize,
    start: u128,
    ranks: usize,
}

impl<M: Model> Case<M> {
    pub fn size(&self) -> Size {
        Size {
            steps: self.steps.len(),
            processes: self.model.processes(),
            moves: self.steps.iter().map(SmallVec::len).sum(),
            start: self.start.iter().map(|pick| u128::from(pick.index)).sum(),
            ranks: self.steps.iter().flatten().map(|action| action.rank).sum(),
        }
    }

    pub fn indices(&self) -> Vec<u64> {
        self.start.iter().map(|pick| pick.index).collect()
    }
}

/// How a candidate's start is chosen.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// By these indices, and by the first option after them.
    Indices(&'a [u64]),
    /// Like these picks, which were made under other parameters. What no longer fits goes by `salt`.
    Like { picks: &'a [Pick], salt: u64 },
}

impl Start<'_> {
    pub fn answers(self) -> impl FnMut(&Question) -> u64 {
        let mut asked = 0;
        move |question| match self {
            Self::Indices(indices) => {
                asked += 1;
                indices.get(asked - 1).map_or(0, |index| index % question.size)
            }
            Self::Like { picks, salt } => {
                let same = |pick: &Pick| (pick.process, pick.name) == (question.process, question.name);
                let found = picks[asked..].iter().position(same).map(|skipped| asked + skipped);
                asked = found.map_or(asked, |at| at + 1);
                let kept = found.and_then(|at| (question.index_of)(&syntax::print(&picks[at].value)).ok());
                kept.unwrap_or(if salt == 0 {
                    0
                } else {
                    hash(&(salt, asked, question.process)) % question.size
                })
            }
        }
    }
}

pub fn hash(value: &impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// `step` once `gone` is removed: without its moves, and with the others renumbered.
pub fn step_without<M: Model>(step: &Step<M>, gone: Pid) -> Step<M> {
    let renumbered = |action: &Action<M::Move>| {
        let (process, source) = (action.offer.process.without(gone)?, action.offer.source.without(gone)?);
        let item = Value::of(action.item.as_ref()?)
            .without(gone)
            .and_then(|item| syntax::parse(&syntax::print(&item)).ok());
        Some(Action { item, offer: Offer { process, source, ..action.offer }, rank: action.rank })
    };
    step.iter().filter_map(renumbered).collect()
}

/// Tries candidates, and keeps the best.
pub struct Bench<M: Model> {
    pub executor: Executor<M>,
    pub best: Case<M>,
    /// The effort left, in steps of a small model.
    pub fuel: i64,
    control: Control,
    published: Arc<Mutex<Option<Schedule<M>>>>,
}

impl<M: Model> Bench<M> {
    pub fn new(
        schedule: Schedule<M>,
        failure: Failure,
        pulse: Arc<Pulse>,
        control: Control,
        published: Arc<Mutex<Option<Schedule<M>>>>,
    ) -> Self {
        Self {
            executor: Executor::new(schedule.model.clone(), schedule.checked, pulse),
            best: Case { model: schedule.model, start: schedule.start, steps: Vec::new(), failure },
            fuel: 0,
            control,
            published,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.fuel <= 0 || self.control.is_interrupted()
    }

    /// What one step of `model` costs.
    pub fn toll(model: &M) -> i64 {
        1 + model.processes() as i64 / 8
    }

    /// Whether `failure` is the one to keep. A loop stays a loop, and a dead end a dead end.
    pub fn is_wanted(&self, failure: &Failure) -> bool {
        self.best.failure.same_bug(failure)
            && self.best.failure.loop_start().is_some() == failure.loop_start().is_some()
    }

    /// The moves of `step` by name.
    pub fn actions(executor: &Executor<M>, step: &[u32]) -> Step<M> {
        let action = |&at: &u32| {
            let (at, offers) = (at as usize, &executor.moves.offers);
            let alike = |other: &&Offer| (other.process, other.kind) == (offers[at].process, offers[at].kind);
            let rank = offers[..at].iter().rev().take_while(alike).count();
            Action { item: Some(executor.moves.items[at].clone()), offer: offers[at], rank }
        };
        step.iter().map(action).collect()
    }

    /// Tries the best case with other steps.
    pub fn try_steps(&mut self, steps: &[&[Step<M>]]) -> bool {
        let (model, indices) = (self.best.model.clone(), self.best.indices());
        self.attempt(model, Start::Indices(&indices), steps, false)
    }

    /// Replays the `steps`, end to end, and keeps the run if it fails in the right way and is smaller.
    /// If the model is `simpler`, it need only be no longer.
    pub fn attempt(&mut self, model: M, start: Start, steps: &[&[Step<M>]], simpler: bool) -> bool {
        if self.is_spent() {
            return false;
        }
        let (toll, longest, goal) = (Self::toll(&model), self.best.steps.len(), self.best.failure.clone());
        self.executor.set_model(model);
        let mut player = Player { made: Vec::new(), history: goal.loop_start().map(|_| History::default()) };
        let failure = self.executor.guarded(|executor| {
            executor.start(&mut start.answers())?;
            player.play(executor, steps, longest, matches!(goal, Failure::DeadEnd(_)))
        });
        self.fuel -= toll * (8 + self.executor.steps as i64);
        let Some(failure) = failure.err().filter(|failure| self.is_wanted(failure)) else { return false };
        let (mut answers, mut picks) = (start.answers(), Vec::new());
        let _ = self.executor.guarded(|executor| {
            executor.start(&mut |question| {
                picks.push(Pick::answering(question, answers(question)));
                picks[picks.len() - 1].index
            })
        });
        let case = Case { model: self.executor.model().clone(), start: picks, steps: player.made, failure };
        let better = case.size() < self.best.size() || simpler && case.steps.len() <= longest;
        if better {
            self.adopt(case);
        }
        better
    }

    fn adopt(&mut self, case: Case<M>) {
        let steps =
            case.steps.iter().map(|step| step.iter().filter_map(|action| action.item.clone()).collect());
        *lock(&self.published) = Some(Schedule {
            model: case.model.clone(),
            checked: self.executor.checked(),
            start: case.start.clone(),
            steps: steps.collect(),
            failure: Some(case.failure.clone()),
        });
        self.best = case;
    }
}

struct Player<M: Model> {
    made: Vec<Step<M>>,
    /// Kept only when a loop is wanted.
    history: Option<History>,
}

impl<M: Model> Player<M> {
    /// Makes what it can of `steps`, up to `longest` steps. With `finish`, the owed moves run after them.
    fn play(
        &mut self,
        executor: &mut Executor<M>,
        steps: &[&[Step<M>]],
        longest: usize,
        finish: bool,
    ) -> Result<(), Failure> {
        let (mut step, mut rota) = (Vec::new(), Rota::new(0));
        let mut planned = steps.iter().copied().flatten();
        while self.made.len() < longest && executor.within_bounds() {
            match planned.next() {
                Some(wanted) => resolve(executor, wanted, &mut step),
                None if finish && executor.anyone_waits() => rota.pick(&executor.menu(), &mut step),
                None => break,
            }
            if step.is_empty() {
                if executor.moves.withheld.is_empty() || planned.clone().next().is_some() {
                    continue;
                }
                break;
            }
            self.made.push(Bench::actions(executor, &step));
            if let Some(history) = &mut self.history {
                history.record(executor, &step);
            }
            executor.step(&step)?;
            self.history.as_ref().map_or(Ok(()), |history| history.find_loop(executor))?;
        }
        Ok(())
    }
}

/// Makes a step of a case again.
pub fn make<M: Model>(executor: &mut Executor<M>, wanted: &Step<M>) -> Result<(), Failure> {
    let mut step = Vec::new();
    resolve(executor, wanted, &mut step);
    executor.step(&step)
}

/// The step that comes nearest to `wanted`. It is empty if none of its moves, or their like, is enabled.
pub fn resolve<M: Model>(executor: &mut Executor<M>, wanted: &Step<M>, step: &mut Vec<u32>) {
    step.clear();
    for Action { item, offer, rank } in wanted {
        let hint = step.last().map_or(0, |last| *last as usize);
        let alike = |other: &Offer| {
            (other.process, other.source, other.kind) == (offer.process, offer.source, offer.kind)
        };
        let found = item.as_ref().and_then(|item| executor.find(item, hint));
        step.extend(found.or_else(|| {
            let candidates = executor.moves.offers.iter().zip(0..).filter(|(other, _)| alike(other));
            candidates.take(rank + 1).last().map(|(_, at)| at)
        }));
    }
    step.sort_unstable();
    if let Some(fault) = step.last().copied().filter(|last| executor.is_fault(&[*last])) {
        *step = vec![fault];
    } else if executor.model().daemon() != Daemon::Central && !step.is_empty() {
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
    moments: Vec<Moment>,
}

struct Moment {
    waiting: Vec<u64>,
    enabled: Vec<Task>,
    credited: Vec<Task>,
}

impl History {
    fn record<M: Model>(&mut self, executor: &Executor<M>, step: &[u32]) {
        self.visits.entry(hash(executor.state())).or_default().push(self.moments.len());
        let (enabled, credited) = (executor.moves.tasks().collect(), executor.moves.credited(step).collect());
        self.moments.push(Moment { waiting: executor.waiting.clone(), enabled, credited });
    }

    /// Fails if the present state closes a fair loop in which somebody waits.
    fn find_loop<M: Model>(&self, executor: &Executor<M>) -> Result<(), Failure> {
        let Some(visits) = self.visits.get(&hash(executor.state())) else { return Ok(()) };
        let (mut ledger, mut waited, mut end) =
            (Ledger::default(), executor.waiting.clone(), self.moments.len());
        for &start in visits.iter().rev() {
            for moment in &self.moments[start..end] {
                ledger.enter(moment.enabled.iter().copied(), moment.credited.iter().copied());
                waited.iter_mut().zip(&moment.waiting).for_each(|(waited, waiting)| *waited &= waiting);
            }
            let Some(property) = executor.first_waiting(&waited) else { break };
            if ledger.is_fair() {
                return Err(Failure::Loop { property, start });
            }
            end = start;
        }
        Ok(())
    }
}
