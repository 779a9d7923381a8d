//! Catching a model that is not deterministic, or whose state grows without end.

use super::{Executor, Failure, guard};
use crate::model::{Choose, Model, PropertySet, Value, changes};
use serde::Serialize;

/// How often steps are repeated to see whether they give the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audit {
    Off,
    /// The first steps and every sixteenth after them, twice each; fewer if the state is large.
    Sampled,
    /// Every step, often enough to expose the order of a hash set with two members.
    Thorough,
}

/// How large the state of a run is, and may get.
#[derive(Clone, Copy)]
pub(super) struct Girth {
    limit: usize,
    /// At the last measurement.
    size: usize,
    /// Audits are this many times rarer than for a small state, as each costs time in proportion to its size.
    rarity: usize,
}

impl Girth {
    pub const UNMEASURED: Self = Self { limit: usize::MAX, size: 0, rarity: 1 };

    fn note(&mut self, size: usize) {
        let is_steady = size <= self.size + self.size / 8 && size <= self.limit / 4;
        let rarity = if is_steady { (size / 1024).next_power_of_two().min(2 * self.rarity) } else { 1 };
        (self.size, self.rarity) = (size, rarity);
    }
}

/// The size of `value` in bytes, without padding or spare capacity.
fn packed_size(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0)
}

/// How large a state may grow from `start`.
fn size_limit(start: &impl Serialize) -> usize {
    (1 << 20) + 16 * packed_size(start)
}

impl<M: Model> Executor<M> {
    /// How often to make the present step again.
    fn repeats(&self) -> usize {
        match self.audit {
            Audit::Thorough => 24,
            Audit::Sampled => {
                usize::from(self.steps < 128 || self.steps.is_multiple_of(16 * self.girth.rarity))
            }
            Audit::Off => 0,
        }
    }

    /// Finishes a start whose choices were `answers`.
    #[cold]
    pub(super) fn audit_start(&mut self, answers: &[u64]) -> Result<(), Failure> {
        self.girth.limit = size_limit(self.state());
        self.repeat(&mut |this, first_time| {
            if !first_time {
                let mut answers = answers.iter();
                let mut answer =
                    |question: &crate::model::Question| *answers.next().unwrap_or(&0) % question.size;
                this.state = Some(this.model().start(&mut Choose::new(&mut answer)));
            }
            this.settle(PropertySet::default())
        })
    }

    /// A step of a run that is audited, that is known to hang, or during which memory has surged.
    #[cold]
    pub(super) fn audited_step(&mut self, step: &[u32]) -> Result<(), Failure> {
        self.halt()?;
        if self.repeats() == 0 {
            self.advance(step)?;
        } else {
            let before = self.checkpoint();
            self.repeat(&mut |this, first_time| {
                if !first_time {
                    this.rewind(&before);
                }
                this.advance(step)
            })?;
        }
        if self.expects_growth || self.pulse.take_surge() {
            self.girth.rarity = 1;
        }
        // Measuring costs as much as a step, and four steps leave even a doubling state manageable.
        if self.steps < 128 || self.steps.is_multiple_of(4 * self.girth.rarity) {
            self.measure()
        } else {
            Ok(())
        }
    }

    /// Fails if the state has grown beyond all reason.
    fn measure(&mut self) -> Result<(), Failure> {
        let size = packed_size(self.state());
        self.girth.note(size);
        let overgrown = match self.audit {
            // This run's start was not measured. With a wide margin, the audit of its replay will agree.
            Audit::Off => {
                size > 8 << 20 && size > 8 * size_limit(&Choose::simplest(|it| self.model().start(it)))
            }
            Audit::Sampled | Audit::Thorough => size > self.girth.limit,
        };
        if overgrown { Err(Failure::Growth(size)) } else { Ok(()) }
    }

    /// Runs `attempt` several times, and compares what each leaves behind.
    fn repeat(
        &mut self,
        attempt: &mut dyn FnMut(&mut Self, bool) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let first = guard(|| attempt(self, true));
        let failed = self.check.failed;
        let (state, moves) = (self.state().clone(), self.moves.items.clone());
        for _ in 0..self.repeats() {
            self.check.failed = None;
            self.pulse.renew();
            let again = guard(|| attempt(self, false));
            let panics = |result: &Result<(), Failure>| matches!(result, Err(Failure::Panic { .. }));
            let difference = if panics(&first) && panics(&again) {
                continue;
            } else if panics(&first) || panics(&again) {
                "it panics one time and not the next".into()
            } else if *self.state() != state {
                let differences = changes(&Value::of(&state), &Value::of(self.state()));
                let first = differences.first().map(|c| format!(": {} is {} or {}", c.path, c.old, c.new));
                format!("it leads to different states{}", first.unwrap_or_default())
            } else if again != first {
                "a property holds one time and fails the next".into()
            } else if first.is_ok() && self.moves.items != moves {
                "different moves are enabled after it, or in a different order".into()
            } else {
                continue;
            };
            self.check.failed = None;
            return Err(Failure::Nondeterminism(difference));
        }
        self.check.failed = failed;
        first
    }
}
