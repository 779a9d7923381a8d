//! Fitting a trace to a model that has changed.

use super::lenient::make_legal;
use crate::model::{DynModel, Error, Labeller, Listed, Names, PropertyId};
use crate::run::{Audit, Executor, Failure, Tape, watched};
use crate::trace::{NamedMove, Recording, Trace, Verified, load_model, parse_step, replay};

/// The same schedule with the outcome that it has now.
///
/// Steps that are no longer possible are left out, and so are properties that no longer exist. A message that
/// is new in a channel is delivered when it is in the way. A choice that no longer fits takes
/// the first option.
pub fn adapt(default: &DynModel, trace: &Trace) -> Result<Verified, Error> {
    let mut trace = trace.clone();
    trace.properties.retain(|name| PropertyId::named(default.properties(), &name.text).is_ok());
    let (model, checked) = load_model(default, &trace)?;
    let (recording, loop_start, halt) = watched(move |pulse, halt| {
        let (mut executor, mut tape, mut loop_start) =
            (Executor::new(&model, checked, pulse), Tape::default(), None);
        (executor.audit, executor.halt) = (Audit::Sampled, halt);
        let result = executor.guarded(|executor| {
            let (mut labeller, names) = (Labeller::default(), Names::of(&model));
            executor.start_recording(&mut tape.start, |question| {
                let label = labeller.label(question);
                let entry = trace.start.iter().find(|entry| names.plain_label(&entry.name) == label);
                entry.and_then(|entry| question.find(&names.numbered(&entry.value.text)).ok()).unwrap_or(0)
            })?;
            for (number, text) in trace.steps.iter().enumerate() {
                loop_start = loop_start.or((trace.loop_start == Some(number)).then_some(tape.len()));
                make(
                    executor,
                    &names,
                    &mut tape,
                    parse_step(&model, &names, text, model.processes()).map_err(Failure::Refused)?.into_vec(),
                )?;
            }
            Ok(())
        });
        (Recording::of(&executor, tape, result.err()), loop_start, executor.halt)
    })?;
    if let Some(Failure::Refused(error)) = recording.failure {
        return Err(error);
    }
    let verified = recording.verify(halt)?;
    // A loop that still closes and still starves somebody is still a violation.
    let looping = Trace {
        loop_start: loop_start.filter(|start| *start < recording.tape.len()),
        ..verified.trace.clone()
    };
    match replay(default, &looping, Audit::Off) {
        Ok(replay) if recording.failure.is_none() && replay.recording.failure.is_some() => {
            replay.recording.verify(None)
        }
        _ => Ok(verified),
    }
}

/// Makes those of the `wanted` moves that it can, as one step.
fn make(
    executor: &mut Executor,
    names: &Names,
    tape: &mut Tape,
    wanted: Vec<NamedMove>,
) -> Result<(), Failure> {
    let mut step = Vec::new();
    for named in &wanted {
        while let Ok(Listed::After(first)) =
            named.value.as_ref().map(|value| executor.machine.as_listed(value))
            && let Some(at) = executor.find(&first, 0)
        {
            tape.push(&[at]);
            executor.step(&[at])?;
        }
        match named.find(executor, 0) {
            Some(at) => step.push(at),
            None => _ = named.value.clone().map_err(Failure::Refused)?,
        }
    }
    make_legal(executor, &mut step);
    if step.is_empty() {
        return Ok(());
    }
    if let [only] = &wanted[..] {
        step = only.answered(executor, names, step[0]).0;
    }
    tape.push(&step);
    executor.step(&step)
}
