//! A run's choices as indices: cheap to record, and good for this build of the model only.

use crate::model::{Dice, Question, answering};

/// The choices of the start, and each step as indices into the moves that were enabled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tape {
    pub start: Vec<u64>,
    /// See [`Dice::luck`].
    pub luck: u64,
    picks: Vec<u32>,
    ends: Vec<u32>,
}

impl Tape {
    pub fn clear(&mut self) {
        self.start.clear();
        self.luck = 0;
        self.truncate(0);
    }

    /// Keeps the first `steps` steps.
    pub fn truncate(&mut self, steps: usize) {
        self.ends.truncate(steps);
        self.picks.truncate(self.ends.last().map_or(0, |end| *end as usize));
    }

    #[inline]
    pub fn push(&mut self, step: &[u32]) {
        match step {
            [only] => self.picks.push(*only),
            _ => self.picks.extend_from_slice(step),
        }
        self.ends.push(self.picks.len() as u32);
    }

    /// Gives the last step the answers that `dice` has given it, so that it no longer depends on luck.
    pub fn note_answers(&mut self, dice: &Dice) {
        if dice.has_chosen() {
            let step = answering(self.step(self.len() - 1)[0], dice.answers());
            self.truncate(self.len() - 1);
            self.push(&step);
        }
    }

    /// The number of steps.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The number of moves in all steps.
    #[inline]
    pub fn moves(&self) -> usize {
        self.picks.len()
    }

    #[inline]
    pub fn step(&self, index: usize) -> &[u32] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.picks[start as usize..self.ends[index] as usize]
    }

    pub fn steps(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.len()).map(|index| self.step(index))
    }

    /// The start and the first `steps` steps.
    pub fn beginning(&self, steps: usize) -> Self {
        let mut beginning = self.clone();
        beginning.truncate(steps);
        beginning
    }

    /// Answers the choices of a start as they were recorded, and with the first option after that.
    pub fn answers(&self) -> impl FnMut(&Question) -> u64 {
        let mut recorded = self.start.iter();
        move |question| recorded.next().map_or(0, |index| index % question.size)
    }
}
