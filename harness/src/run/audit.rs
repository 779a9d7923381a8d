//! Catching a model that is not deterministic, a move that no trace could name, and a state that is too large.
//!
//! An audited run is made several times side by side, each from its own start. A copy of a state would not do,
//! as the copy of a hash set keeps its order.

use super::{Executor, Failure, guard};
use crate::model::{Difference, Error, Question, STATE_LIMIT, changes, syntax};
use rustc_hash::FxHashMap;

/// How often a run is made to see whether it goes the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audit {
    Off,
    /// Twice. The states are compared in the first steps and in a sample of the rest.
    Sampled,
    /// Often enough to expose the order of a hash set with two members.
    Thorough,
}

#[derive(Default)]
pub(super) struct Auditor {
    twins: Vec<Executor>,
    /// The size of the state when it was last measured.
    size: usize,
    /// States are looked at this many times less often than small ones, as that costs in proportion to their size.
    rarity: usize,
    /// How many states have had their moves written out.
    vetted: usize,
    /// Lets a run go on past the limit of size, to where a trace says that it was stopped.
    pub expects_growth: bool,
}

type TwinStep<'a> = &'a mut dyn FnMut(&mut Executor) -> Result<(), Failure>;

impl Executor {
    pub fn expect_growth(&mut self) {
        self.auditor.expects_growth = true;
    }

    pub(super) fn start_audited(&mut self, answer: &mut dyn FnMut(&Question) -> u64) -> Result<(), Failure> {
        let twins = match self.audit {
            Audit::Off => 0,
            Audit::Sampled => 1,
            Audit::Thorough => 24,
        };
        (self.auditor.twins, self.auditor.size, self.auditor.rarity) =
            ((0..twins).map(|_| self.fork()).collect(), 0, 1);
        if twins == 0 {
            return self.begin(answer);
        }
        let mut answers = Vec::new();
        let first = guard(|| {
            self.begin(&mut |question| {
                answers.push(answer(question));
                answers[answers.len() - 1]
            })
        });
        self.repeat(first, &mut |twin| {
            let mut answers = answers.iter();
            twin.begin(&mut |question| *answers.next().unwrap_or(&0) % question.size)
        })?;
        self.vet_moves()
    }

    /// A step of a run that is audited, that is known to halt, or during which memory has surged.
    #[cold]
    pub(super) fn step_audited(&mut self, step: &[u32]) -> Result<(), Failure> {
        self.halted()?;
        if self.auditor.twins.is_empty() {
            self.advance(step)?;
        } else {
            let first = guard(|| self.advance(step));
            let gone = || Failure::Nondeterminism(String::new());
            for twin in &mut self.auditor.twins {
                (twin.check.dice.luck, twin.check.dice.step) = (self.check.dice.luck, self.check.dice.step);
            }
            self.repeat(first, &mut |twin| if twin.lists(step) { twin.advance(step) } else { Err(gone()) })?;
            self.vet_moves()?;
        }
        if self.pulse.take_surge() {
            self.auditor.rarity = 0;
        }
        // Measuring costs as much as a step, and four steps leave even a doubling state manageable.
        if self.steps < 128 || self.auditor.rarity == 0 || self.steps.is_multiple_of(4 * self.auditor.rarity)
        {
            self.measure()?;
        }
        Ok(())
    }

    fn measure(&mut self) -> Result<(), Failure> {
        let (size, auditor) = (self.machine.digest().size, &mut self.auditor);
        let is_steady = size <= auditor.size + auditor.size / 8;
        auditor.rarity =
            if is_steady { (size / 1024).next_power_of_two().min(2 * auditor.rarity.max(1)) } else { 1 };
        auditor.size = size;
        // The audit must not be what uses up the memory.
        auditor.twins.truncate((STATE_LIMIT / 8) / size.max(1));
        if size > STATE_LIMIT * if auditor.expects_growth { 8 } else { 1 } {
            Err(Failure::Growth)
        } else {
            Ok(())
        }
    }

    /// Has each twin `attempt` what has just ended as `first`, and compares what is left.
    fn repeat(&mut self, first: Result<(), Failure>, attempt: TwinStep) -> Result<(), Failure> {
        let is_wreck =
            |result: &Result<(), Failure>| matches!(result, Err(Failure::Panic { .. } | Failure::NoStart(_)));
        let compares = self.audit == Audit::Thorough
            || first.is_err()
            || self.steps < 128
            || self.steps.is_multiple_of(16 * self.auditor.rarity.max(1));
        if first == Err(Failure::Hang) {
            return first;
        }
        for twin in &mut self.auditor.twins {
            self.pulse.renew();
            let again = guard(|| attempt(twin));
            // The explanation of a failure may panic, and a twin asks for none.
            if is_wreck(&first) && self.check.failed.is_some() && twin.check.failed == self.check.failed {
                continue;
            }
            let difference = match (is_wreck(&first), is_wreck(&again)) {
                (true, true) => continue,
                (true, false) | (false, true) => "it panics one time and not the next".into(),
                _ => match (compares || again != first)
                    .then(|| self.machine.differs_from(&*twin.machine))
                    .flatten()
                {
                    Some(Difference::State) => {
                        let differences = changes(&self.machine.value(), &twin.machine.value());
                        let first =
                            differences.first().map(|c| format!(": {} is {} or {}", c.path, c.old, c.new));
                        format!("it leads to different states{}", first.unwrap_or_default())
                    }
                    _ if again != first => "a property holds one time and fails the next".into(),
                    Some(Difference::Moves) if first.is_ok() => {
                        "different moves are enabled after it, or in a different order".into()
                    }
                    _ => continue,
                },
            };
            self.check.failed = None;
            return Err(Failure::Nondeterminism(difference));
        }
        first
    }

    /// Refuses moves that differ and are written alike. It looks at the first states only: a failure is verified anyway.
    fn vet_moves(&mut self) -> Result<(), Failure> {
        self.auditor.vetted += 1;
        if self.auditor.vetted > 16 {
            return Ok(());
        }
        let mut by_text = FxHashMap::default();
        for at in 0..self.regular().min(64) as u32 {
            let (text, item) = (syntax::print(&self.machine.in_full(at)), self.machine.listed(at));
            if by_text.insert(text.clone(), item.clone()).is_some_and(|other| other != item) {
                let cause =
                    format!("two moves of the type `{}` are both written `{text}`", self.model().move_type());
                return Err(Failure::Refused(Error::new(
                    cause + ", so no trace could tell them apart. Does serde skip a field?",
                )));
            }
        }
        Ok(())
    }
}
