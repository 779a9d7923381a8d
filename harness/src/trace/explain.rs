//! Why a step is not possible, and why a replay fails.

use super::{Recording, Trace};
use crate::model::{AnyData, Check, Choose, Listed, Pid, PropertyKind, Value, growth};
use crate::run::{Executor, Failure, RUNAWAY, catch, patience};

pub fn why_disabled(executor: &mut Executor, wanted: &AnyData) -> String {
    const SHOWN: usize = 12;
    let timers = executor.timers();
    let (model, mut stray) = (executor.model(), None);
    let (mut value, written) =
        (model.move_value(wanted), |at: u32| executor.check.names.print(executor.machine.in_full(at)));
    value.walk(&mut |part| match part {
        Value::Process(process) if process.index() >= model.processes() => stray = Some(*process),
        _ => {}
    });
    let (text, position) = (executor.check.names.print(value), |listed| executor.machine.position(listed, 0));
    let cause = match (stray, &executor.machine.as_listed(wanted)) {
        (Some(process), _) => {
            format!("{process} is out of range, as there are {} processes", model.processes())
        }
        (_, Listed::After(first)) => {
            format!("{text} must wait for {}", position(first).map(written).unwrap_or_default())
        }
        (_, Listed::Absent) => format!("{text} names a message that is not in transit"),
        (_, Listed::Now(listed)) if position(listed).is_some() => {
            format!("{text} is too early, as `timeouts` is spent and other moves are owed")
        }
        _ => format!("{text} is not enabled"),
    };
    let enabled = if timers.is_empty() || executor.time_passes() { timers.end } else { timers.start };
    let mut names: Vec<_> = (0..enabled.min(SHOWN) as u32).map(written).collect();
    names.extend((enabled > SHOWN).then(|| format!("and {} more", enabled - SHOWN)));
    format!(
        "{cause}. Enabled instead: {}",
        if names.is_empty() { "nothing".into() } else { names.join("; ") }
    )
}

/// `executor` has made the steps of `recording`. `waited` has who has waited all along its loop.
pub fn explain(recording: &Recording, trace: &Trace, executor: &Executor, waited: &[u64]) -> String {
    let (Some(failure), model, check) = (&recording.failure, &recording.model, &executor.check) else {
        return String::new();
    };
    let who = |waiting: &[u64]| {
        let property = failure.property();
        if property.is_some_and(|id| model.properties()[id.index()].kind == PropertyKind::Convergence) {
            return "the system is not legitimate".to_owned();
        }
        let marks = waiting.iter().enumerate().filter(|(mark, _)| Some(check.owner(*mark)) == property);
        let bits = marks.flat_map(|(mark, word)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| (check.place(mark), bit))
        });
        let name = |((report, first), bit): ((usize, usize), usize)| match (Pid::new(first + bit), report) {
            (process, 0) => process.to_string(),
            (process, _) => format!("{process} (in its report number {})", report + 1),
        };
        let names: Vec<_> =
            bits.filter(|((_, first), bit)| first + bit < model.processes()).map(name).collect();
        format!("{} wait{}", names.join(", "), if names.len() == 1 { "s" } else { "" })
    };
    match failure {
        Failure::Violation(_) => check.explanation.clone().unwrap_or_default(),
        Failure::DeadEnd(_) => format!("{}, and no move is owed", who(&executor.waiting)),
        Failure::Deadlock(_) => "there is no move, and this is no proper end".into(),
        Failure::Loop { start, .. } => {
            format!("{} while steps {} to {} repeat for ever", who(waited), start + 1, executor.steps)
        }
        Failure::Undecided(_) => {
            format!(
                "{}, and still does after many more rounds, or when a bound ends them. This is no verdict",
                who(waited)
            )
        }
        Failure::Hang | Failure::Runaway => {
            let step = executor.steps.checked_sub(1).map_or("the start", |at| &trace.steps[at].text);
            let limit = match failure {
                Failure::Runaway => format!("before it had allocated over {} GiB", RUNAWAY >> 30),
                _ => patience(),
            };
            format!("{step}, or a guard or a property after it, did not return {limit}")
        }
        Failure::Nondeterminism(how) => {
            format!("made again from the start, {how}. This is no verdict on the algorithm")
        }
        Failure::Growth => {
            let mut first = model.machine();
            let started = catch(|| {
                first.start(
                    &mut Choose::new(&mut recording.tape.answers()),
                    &mut Check::idle(model.properties()),
                )
            });
            started
                .ok()
                .and_then(|()| growth(&first.sketch(), &executor.machine.sketch()))
                .unwrap_or_default()
        }
        Failure::Panic { .. } | Failure::NoStart(_) | Failure::Refused(_) => String::new(),
    }
}
