//! A failing run in a form that can be edited.

use crate::model::{
    AnyData, DynModel, Offer, Pid, Question, Value, answers_of, moves_of, stable_hash, syntax,
};
use crate::run::{Executor, Failure};
use smallvec::SmallVec;

/// One choice of a start.
#[derive(Clone)]
pub struct Pick {
    pub process: Option<Pid>,
    pub name: &'static str,
    pub index: u64,
    pub size: u64,
    pub value: Value,
}

/// A move, with what is needed to find one like it when it is no longer enabled.
#[derive(Clone)]
pub struct CaseMove {
    /// `None` asks for whichever move has this offer and rank.
    pub item: Option<AnyData>,
    pub offer: Offer,
    /// How many moves of the same process and kind were listed before it.
    pub rank: usize,
    /// The answers to the choices that it makes.
    pub answers: SmallVec<[u64; 1]>,
}

pub type CaseStep = SmallVec<[CaseMove; 1]>;

/// A run that fails in the right way.
#[derive(Clone)]
pub struct Case {
    pub model: DynModel,
    pub start: Vec<Pick>,
    pub steps: Vec<CaseStep>,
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
    answers: u128,
}

impl Case {
    pub fn size(&self) -> Size {
        Size {
            steps: self.steps.len(),
            processes: self.model.processes(),
            moves: self.steps.iter().map(SmallVec::len).sum(),
            start: self.start.iter().map(|pick| u128::from(pick.index)).sum(),
            ranks: self.steps.iter().flatten().map(|action| action.rank).sum(),
            answers: self
                .steps
                .iter()
                .flatten()
                .flat_map(|action| &action.answers)
                .map(|index| u128::from(*index))
                .sum(),
        }
    }

    pub fn indices(&self) -> Vec<u64> {
        self.start.iter().map(|pick| pick.index).collect()
    }
}

/// How a candidate's start is chosen.
#[derive(Clone, Copy)]
pub enum CaseStart<'a> {
    /// By these indices, and by the first option after them.
    Indices(&'a [u64]),
    /// Like these picks, which were made under other parameters. What no longer fits goes by `salt`.
    Like { picks: &'a [Pick], salt: u64 },
}

impl CaseStart<'_> {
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
                let kept = found.and_then(|at| question.find(&syntax::print(&picks[at].value)).ok());
                kept.unwrap_or(if salt == 0 {
                    0
                } else {
                    stable_hash(&(salt, asked, question.process)) % question.size
                })
            }
        }
    }
}

/// The moves of `step`, which `executor` is about to make.
pub fn actions(executor: &Executor, step: &[u32]) -> CaseStep {
    let action = |&at: &u32| {
        let (earlier, offer) = (&executor.offers()[..at as usize], executor.offers()[at as usize]);
        let rank = earlier
            .iter()
            .rev()
            .take_while(|other| (other.process, other.kind) == (offer.process, offer.kind))
            .count();
        CaseMove { item: Some(executor.machine.listed(at)), offer, rank, answers: answers_of(step).collect() }
    };
    moves_of(step).iter().map(action).collect()
}

/// Gives the `last` of some steps the answers with which `executor` has just made it.
pub fn note_answers(executor: &Executor, last: Option<&mut CaseStep>) {
    last.into_iter().for_each(|step| step[0].answers = executor.check.dice.answers().collect());
}

/// `step` once `gone` is removed: without its moves, and with the others renumbered.
pub fn step_without(model: &DynModel, step: &CaseStep, gone: Pid) -> CaseStep {
    let renumbered = |action: &CaseMove| {
        let (process, source) = (action.offer.process.without(gone)?, action.offer.source.without(gone)?);
        let item = model
            .move_value(action.item.as_ref()?)
            .without(gone)
            .and_then(|item| model.read_move(&syntax::print(&item)).ok());
        Some(CaseMove { item, offer: Offer { process, source, ..action.offer }, ..action.clone() })
    };
    step.iter().filter_map(renumbered).collect()
}

/// The picks of the other processes once `gone` is removed.
pub fn picks_without(picks: &[Pick], gone: Pid) -> Vec<Pick> {
    let renumbered = |pick: &Pick| {
        let process = pick.process.map_or(Some(None), |process| process.without(gone).map(Some))?;
        Some(Pick { process, value: pick.value.clone().without(gone)?, ..*pick })
    };
    picks.iter().filter_map(renumbered).collect()
}
