//! Trying candidates, and keeping the best.

use super::case::{Case, CaseStart, CaseStep, Pick};
use super::lenient::LenientReplay;
use super::smaller::Scope;
use crate::model::{DynModel, PropertySet, Question};
use crate::run::{Control, Executor, Failure, Pulse, lock};
use crate::trace::Recording;
use std::sync::{Arc, Mutex};

pub struct Shrinker {
    pub executor: Executor,
    pub best: Case,
    pub scope: Scope,
    /// The effort left, in steps of a small model.
    pub fuel: i64,
    /// The properties of the trace, and those of them that it checks though they do not apply.
    checked: PropertySet,
    insisted: PropertySet,
    control: Control,
    published: Arc<Mutex<Option<Recording>>>,
}

impl Shrinker {
    pub fn new(
        run: &Recording,
        failure: Failure,
        pulse: Arc<Pulse>,
        control: Control,
        published: Arc<Mutex<Option<Recording>>>,
    ) -> Self {
        Self {
            executor: Executor::new(&run.model, run.checked, pulse),
            scope: Scope::of(&run.model, failure.property()),
            best: Case { model: run.model.clone(), start: Vec::new(), steps: Vec::new(), failure },
            fuel: 0,
            checked: run.checked,
            insisted: run.checked.filter(run.model.properties(), |id, _| !run.model.applies(id)),
            control,
            published,
        }
    }

    /// A shrinker for another run of the present model, with this `failure`. What it finds is not published.
    pub fn rival(&self, failure: Failure, fuel: i64) -> Self {
        let run = Recording::of(&self.executor, Default::default(), None);
        let rival =
            Self::new(&run, failure, Arc::clone(&self.executor.pulse), self.control.clone(), Arc::default());
        Self { fuel, checked: self.checked, insisted: self.insisted, ..rival }
    }

    pub fn is_interrupted(&self) -> bool {
        self.control.is_interrupted()
    }

    pub fn is_spent(&self) -> bool {
        self.fuel <= 0 || self.is_interrupted()
    }

    /// What one step of `model` costs.
    pub fn cost(model: &DynModel) -> i64 {
        1 + model.processes() as i64 / 8
    }

    pub fn set_model(&mut self, model: &DynModel) {
        let mut checked = model.applying(self.checked);
        checked.add_all(&self.insisted);
        self.executor.set_model(model, checked);
    }

    /// Whether `failure` is the one to keep. A loop stays a loop, and a dead end a dead end.
    pub fn is_wanted(&self, failure: &Failure) -> bool {
        self.best.failure.same_bug(failure)
            && self.best.failure.loop_start().is_some() == failure.loop_start().is_some()
    }

    /// The choices that `start` makes under the executor's parameters.
    pub fn picks(&mut self, start: CaseStart) -> Vec<Pick> {
        let (mut answers, mut picks) = (start.answers(), Vec::new());
        let _ = self.executor.guarded(|executor| {
            executor.start(&mut |question| {
                let (&Question { process, name, size, .. }, index) = (question, answers(question));
                picks.push(Pick { process, name, index, size, value: (question.value_at)(index) });
                index
            })
        });
        picks
    }

    /// Tries the best case with other steps.
    pub fn try_steps(&mut self, steps: &[&[CaseStep]]) -> bool {
        let (model, indices) = (self.best.model.clone(), self.best.indices());
        self.attempt(&model, CaseStart::Indices(&indices), steps, false)
    }

    /// Replays the `steps`, end to end, and keeps the run if it fails in the right way and is smaller.
    /// If the model is `simpler`, it need only be no longer.
    pub fn attempt(
        &mut self,
        model: &DynModel,
        start: CaseStart,
        steps: &[&[CaseStep]],
        simpler: bool,
    ) -> bool {
        if self.is_spent() {
            return false;
        }
        self.set_model(model);
        let (longest, mut replay) = (self.best.steps.len(), LenientReplay::towards(&self.best.failure));
        let failure = self.executor.guarded(|executor| {
            executor.start_recording(&mut replay.tape.start, start.answers())?;
            replay.play(executor, steps, longest)
        });
        self.fuel -= Self::cost(model) * (8 + self.executor.steps as i64);
        let Some(failure) = failure.err().filter(|failure| self.is_wanted(failure)) else { return false };
        let case = Case { model: model.clone(), start: self.picks(start), steps: replay.made, failure };
        let better = case.size() < self.best.size() || simpler && case.steps.len() <= longest;
        if better {
            *lock(&self.published) =
                Some(Recording::of(&self.executor, replay.tape, Some(case.failure.clone())));
            self.best = case;
        }
        better
    }
}
