//! Fitting a trace to a model that has changed.

use super::case::{Action, Step, resolve};
use crate::model::{Error, Kind, Model, Offer, Pid, PropertyId, Question};
use crate::run::{Audit, Executor, Tape, watched};
use crate::trace::{Labeller, Schedule, Trace, Verified, load_model, parse_step, verify};

/// The same schedule with the outcome that it has now.
///
/// Steps that are no longer possible are left out, and so are properties that no longer exist. A
/// choice of the start that no longer fits takes the first option.
pub fn adapt<M: Model>(trace: &Trace) -> Result<Verified, Error> {
    let mut trace = trace.clone();
    trace.properties.retain(|name| PropertyId::named(M::PROPERTIES, &name.text).is_ok());
    let (model, checked) = load_model::<M>(&trace)?;
    // No enabled move is like one of no process, so none stands in for a move that is gone.
    let unlike = Offer::local(Pid(u16::MAX), None, Kind::default());
    let named = |text| {
        Ok(parse_step::<M>(text)?
            .into_iter()
            .map(|item| Action { item: Some(item), offer: unlike, rank: 0 })
            .collect())
    };
    let steps: Vec<Step<M>> = trace.steps.iter().map(named).collect::<Result<_, Error>>()?;
    let (old_loop, start) = (trace.loop_start, trace.start);
    let (schedule, loop_start) = watched(move |pulse, halt_at| {
        let (mut executor, mut tape, mut loop_start) =
            (Executor::new(model.clone(), checked, pulse), Tape::default(), None);
        (executor.audit, executor.halt_at) = (Audit::Sampled, halt_at);
        let result = executor.guarded(|executor| {
            let (mut labeller, mut step) = (Labeller::default(), Vec::new());
            executor.start_recording(&mut tape.start, |question: &Question| {
                let label = labeller.label(question.process, question.name);
                let entry = start.iter().find(|entry| entry.name == label);
                entry.and_then(|entry| (question.index_of)(&entry.value.text).ok()).unwrap_or(0)
            })?;
            for (number, wanted) in steps.iter().enumerate() {
                loop_start = loop_start.or((old_loop == Some(number)).then_some(tape.len()));
                resolve(executor, wanted, &mut step);
                if !step.is_empty() {
                    tape.push(&step);
                    executor.step(&step)?;
                }
            }
            Ok(())
        });
        (Schedule::from_tape(&model, checked, &tape, result.err(), halt_at), loop_start)
    })?;
    let verified = verify(&schedule)?;
    // A loop that still closes and still starves somebody is still a violation.
    let looping = Trace {
        loop_start: loop_start.filter(|start| *start < schedule.steps.len()),
        ..verified.trace.clone()
    };
    match crate::trace::replay::<M>(&looping, Audit::Off) {
        Ok(replay) if schedule.failure.is_none() && replay.schedule.failure.is_some() => {
            verify(&replay.schedule)
        }
        _ => Ok(verified),
    }
}
