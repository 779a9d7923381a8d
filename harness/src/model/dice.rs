//! The choices that a step makes as it runs.
//!
//! A step is a list of words: the positions of its moves, and then any answers to its choices. Every list of
//! answers is valid, so an engine need not know beforehand what a step will ask.

use super::{Error, Labeller, Menu, Overflow, Question, Value, scramble};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Marks a word of a step as a part of an answer, which is the index of an option.
pub(crate) const ANSWER: u32 = 1 << 31;
/// Says that the next word has the higher bits of the same index. With it, a part fits three bytes of a fuzzer's input.
const MORE: u32 = 1 << PART_BITS;
const PART_BITS: u32 = 23;

/// The payload with which a start or a step unwinds, to stop before code that may not come back.
pub(crate) struct Halted;

/// The moves of `step`, without its answers.
#[inline(always)]
pub(crate) fn moves_of(step: &[u32]) -> &[u32] {
    match step {
        [_] => step,
        _ => &step[..step.partition_point(|word| word & ANSWER == 0)],
    }
}

#[derive(Clone, Copy, Debug)]
struct Made {
    index: u64,
    size: u64,
}

/// The words for these `answers`.
pub(crate) fn words_of(answers: impl IntoIterator<Item = u64>) -> impl Iterator<Item = u32> {
    let parts = |index| {
        std::iter::successors(Some(index), |rest: &u64| Some(rest >> PART_BITS).filter(|rest| *rest > 0))
    };
    answers
        .into_iter()
        .flat_map(parts)
        .map(|rest| ANSWER | (rest as u32 % MORE) | if rest >= MORE.into() { MORE } else { 0 })
}

/// The step of the move `at`, with these `answers`.
pub(crate) fn answering(at: u32, answers: impl IntoIterator<Item = u64>) -> Vec<u32> {
    [at].into_iter().chain(words_of(answers)).collect()
}

/// The answers of `step`.
pub(crate) fn answers_of(step: &[u32]) -> impl Iterator<Item = u64> {
    let answers = step[moves_of(step).len()..].split_inclusive(|word| word & MORE == 0);
    answers.map(|parts| parts.iter().rev().fold(0, |index, part| index << PART_BITS | u64::from(part % MORE)))
}

/// The choices of a step by name, as a trace has them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    /// Those that the step has yet to ask for, with their values in RON.
    pub wanted: Vec<(String, String)>,
    pub error: Option<Error>,
    /// Every choice that the step has asked for. The value is left out where it goes without saying.
    pub asked: Vec<(String, Option<Value>)>,
    labeller: Labeller,
}

impl Script {
    pub fn wanting(wanted: Vec<(String, String)>) -> Self {
        Self { wanted, ..Self::default() }
    }

    /// Notes the answer, which is `otherwise` unless the choice is wanted. True if that was the last one wanted.
    fn answer(&mut self, question: &Question, otherwise: u64) -> (u64, bool) {
        let label = self.labeller.label(question);
        let wanted = self.wanted.iter().position(|(name, _)| *name == label).map(|at| self.wanted.remove(at));
        let index = wanted.as_ref().map_or(Ok(otherwise), |(_, text)| question.find(text));
        let index = index.map_err(|error| self.error.get_or_insert(error)).unwrap_or(0);
        self.asked.push((label, (index > 0 || !question.is_quiet).then(|| (question.value_at)(index))));
        (index, wanted.is_some() && self.wanted.is_empty())
    }
}

/// Answers the choices of one step after another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dice {
    /// Decides the choices of a step that has no answers, together with its number. At 0 they take the first option.
    pub luck: u64,
    pub step: usize,
    pub script: Option<Box<Script>>,
    /// The step unwinds once it has made this many choices.
    pub most: Option<usize>,
    /// Where the watchdog can read how many choices this step has made.
    pub progress: Option<Arc<AtomicUsize>>,
    is_used: bool,
    given: Vec<u64>,
    made: Vec<Made>,
    has_wrapped: bool,
}

impl Dice {
    /// Forgets the last step.
    #[inline(always)]
    pub fn clear(&mut self) {
        if self.is_used {
            self.give([]);
            (self.is_used, self.has_wrapped) = (false, false);
        }
    }

    #[inline(never)]
    pub fn give_those_of(&mut self, step: &[u32]) {
        self.give(answers_of(step));
    }

    /// Begins a step, or begins it again, with these `answers`.
    #[inline(never)]
    pub fn give(&mut self, answers: impl IntoIterator<Item = u64>) {
        self.given.clear();
        self.given.extend(answers);
        self.made.clear();
        self.progress.iter().for_each(|progress| progress.store(0, Relaxed));
        self.is_used = true;
    }

    pub fn answer(&mut self, question: &Question) -> u64 {
        let size = question.size;
        if size == 1 {
            return 0;
        }
        let given = || self.given.get(self.made.len()).map_or(0, |index| (size - 1).min(*index));
        let index = if self.given.is_empty() && self.luck != 0 { self.roll(size) } else { given() };
        let (index, is_last) = self.script.as_mut().map_or((index, false), |it| it.answer(question, index));
        self.is_used = true;
        self.made.push(Made { index, size });
        self.progress.iter().for_each(|progress| progress.store(self.made.len(), Relaxed));
        if is_last || self.most == Some(self.made.len()) {
            resume_unwind(Box::new(Halted));
        }
        index
    }

    /// Of a wide range, the ends and the small values are likelier: that is where the bugs are.
    fn roll(&self, size: u64) -> u64 {
        let seed = scramble(self.luck ^ scramble((self.step as u64) << 24 ^ self.made.len() as u64));
        let below = |size: u64| ((u128::from(scramble(seed)) * u128::from(size)) >> 64) as u64;
        match if size > 16 { seed % 8 } else { 7 } {
            0 => 0,
            1 => size - 1,
            2..5 => below(size >> ((seed >> 8) % u64::from(size.ilog2()))),
            _ => below(size),
        }
    }

    /// Whether the last step has made a choice.
    #[inline(always)]
    pub fn has_chosen(&self) -> bool {
        !self.made.is_empty()
    }

    /// The answers with which the last step chooses the same again.
    pub fn answers(&self) -> impl Iterator<Item = u64> {
        self.made.iter().map(|made| made.index)
    }

    /// The answers that come after those of the last step, in the order in which every way is taken once.
    pub fn next_way(&self) -> Option<Vec<u64>> {
        self.after().filter(|_| !self.has_wrapped)
    }

    /// [`next_way`](Self::next_way), for a search that takes them all. It unwinds if they are too many for that.
    pub fn next_way_of_few(&self) -> Option<Vec<u64>> {
        if self.made.iter().fold(1, |ways: u64, made| ways.saturating_mul(made.size))
            > Menu::BREADTH_LIMIT as u64
        {
            resume_unwind(Box::new(Overflow::Breadth));
        }
        self.next_way()
    }

    fn after(&self) -> Option<Vec<u64>> {
        let last_open = self.made.iter().rposition(|made| made.index + 1 < made.size)?;
        Some(self.answers().take(last_open).chain([self.made[last_open].index + 1]).collect())
    }

    /// Begins the step again with the next answers, as these lead nowhere. False once all have been tried.
    pub fn retry(&mut self) -> bool {
        let next = self.after();
        if next.is_none() && std::mem::replace(&mut self.has_wrapped, true) {
            return false;
        }
        self.give(next.unwrap_or(vec![0]));
        if let Some(script) = &mut self.script {
            (script.asked, script.labeller) = Default::default();
        }
        true
    }
}
