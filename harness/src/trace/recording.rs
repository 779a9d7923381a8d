//! A run that is worth a trace, and the names of its choices.

use super::{Entry, Outcome, Snippet, Trace, no_start};
use crate::model::{Daemon, DynModel, Error, Labeller, Names, PropertySet, Value, moves_of, params, syntax};
use crate::run::{Executor, Failure, Halt, Tape};
use std::sync::Arc;

/// A run by the positions of its choices, which hold for this build of the model only.
#[derive(Clone)]
pub struct Recording {
    pub model: DynModel,
    pub checked: PropertySet,
    pub tape: Tape,
    /// How the run ended. `None` is a pass.
    pub failure: Option<Failure>,
}

impl Recording {
    /// The last run of `executor`, which made the choices on `tape`.
    pub fn of(executor: &Executor, tape: Tape, failure: Option<Failure>) -> Self {
        Self { model: executor.model().clone(), checked: executor.checked(), tape, failure }
    }

    /// An error if the model could not be run at all.
    pub fn check_is_run(&self) -> Result<(), Error> {
        match &self.failure {
            Some(Failure::NoStart(choice)) => Err(no_start(self.model.name(), choice)),
            Some(Failure::Refused(error)) => Err(error.clone().within(self.model.name())),
            _ => Ok(()),
        }
    }

    /// Gives `found` the trace of this run, not yet verified, if it has failed.
    pub fn tell_failure(&self, halt: Option<Halt>, found: &dyn Fn(&Trace)) {
        if self.failure.is_some() && self.check_is_run().is_ok() {
            found(&self.to_trace(halt));
        }
    }

    /// Names the choices by making them again. The last step is made only as far as its last choice, since it is
    /// the one that may never return; a start that does not return stops at `halt`.
    pub fn to_trace(&self, halt: Option<Halt>) -> Trace {
        let entry =
            |name: &str, value: &Value| Entry { name: name.into(), value: params::print(value).into() };
        let (mut start, mut steps, all) = (Vec::new(), Vec::<Snippet>::new(), self.model.properties());
        let (mut executor, names) =
            (Executor::new(&self.model, PropertySet::default(), Arc::default()), Names::of(&self.model));
        executor.halt = halt;
        // A model that fails otherwise than before cuts the trace short, and verifying finds out why.
        let _ = executor.guarded(|executor| {
            let (mut answers, mut labeller) = (self.tape.answers(), Labeller::default());
            executor.start(&mut |question| {
                let (index, name) = (answers(question), names.shown(|| labeller.label(question)));
                let value = || names.print((question.value_at)(index)).into();
                start.extend((question.size > 1).then(|| Entry { name, value: value() }));
                index
            })?;
            (executor.check.dice.luck, executor.check.dice.script) = (self.tape.luck, Some(Box::default()));
            for step in self.tape.steps() {
                add_choices(executor, &names, steps.last_mut());
                if !executor.lists(step) {
                    break;
                }
                steps.push(print_step(executor, &names, step).into());
                if steps.len() < self.tape.len() {
                    executor.step(step)?;
                } else {
                    executor.make_choices(step);
                }
            }
            Ok(())
        });
        add_choices(&mut executor, &names, steps.last_mut());
        let fields = params::recorded(&self.model).into_iter();
        Trace {
            model: self.model.name().into(),
            params: fields.map(|(name, value)| entry(name, &value)).collect(),
            properties: self.checked.filter(all, |_, property| property.kind.can_fail()).names(all),
            start,
            loop_start: self
                .failure
                .as_ref()
                .and_then(Failure::loop_start)
                .filter(|start| *start < steps.len()),
            steps,
            outcome: Outcome::of(self.failure.as_ref(), all),
        }
    }
}

/// Adds to the text of the `last` step what it has chosen.
fn add_choices(executor: &mut Executor, names: &Names, last: Option<&mut Snippet>) {
    let Some((script, last)) = executor.check.dice.script.as_deref_mut().zip(last) else { return };
    let written = |(name, value): (String, Option<Value>)| {
        Some(format!("{}: {}", syntax::print(&name), names.print(value?)))
    };
    let choices: Vec<_> = std::mem::take(script).asked.into_iter().filter_map(written).collect();
    if !choices.is_empty() {
        last.text = format!("With({}, {{{}}})", last.text, choices.join(", "));
    }
}

fn print_step(executor: &Executor, names: &Names, step: &[u32]) -> String {
    let text = moves_of(step)
        .iter()
        .map(|&at| names.print(executor.machine.in_full(at)))
        .collect::<Vec<_>>()
        .join(", ");
    let bare = executor.model().daemon() == Daemon::Central && !text.starts_with('[');
    if bare { text } else { format!("[{text}]") }
}
