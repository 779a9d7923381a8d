//! Why a step is not possible, and why a replay fails.

use super::Trace;
use crate::model::{Model, Pid, PropertyKind, Value, syntax};
use crate::run::{Executor, Failure, patience};

pub fn why_disabled<M: Model>(executor: &Executor<M>, wanted: &M::Move) -> String {
    const SHOWN: usize = 12;
    let (processes, mut stray) = (executor.model().processes(), None);
    Value::of(wanted).walk(&mut |part| match part {
        Value::Process(process) if process.index() >= processes => stray = Some(*process),
        _ => {}
    });
    let cause = match stray {
        Some(process) => format!("{process} is out of range, as there are {processes} processes"),
        None => format!("{} is not enabled", syntax::print(wanted)),
    };
    let enabled = &executor.moves.items;
    let mut names: Vec<_> = enabled.iter().take(SHOWN).map(syntax::print).collect();
    names.extend((enabled.len() > SHOWN).then(|| format!("and {} more", enabled.len() - SHOWN)));
    format!(
        "{cause}. Enabled instead: {}",
        if names.is_empty() { "nothing".into() } else { names.join("; ") }
    )
}

pub fn explain<M: Model>(failure: &Failure, trace: &Trace, executor: &Executor<M>, waited: &[u64]) -> String {
    let who = |waiting: &[u64]| {
        let property = failure.property();
        if property.is_some_and(|id| M::PROPERTIES[id.index()].kind == PropertyKind::Convergence) {
            return "the system is not legitimate".to_owned();
        }
        let words =
            executor.check.owners().iter().zip(waiting).filter(|(owner, _)| Some(**owner) == property);
        let bits = words.flat_map(|(_, word)| (0..64).map(move |bit| word >> bit & 1 == 1));
        let names: Vec<_> =
            bits.enumerate().filter(|bit| bit.1).map(|(at, _)| Pid::new(at).to_string()).collect();
        format!("{} wait{}", names.join(", "), if names.len() == 1 { "s" } else { "" })
    };
    match failure {
        Failure::Violation(_) => executor.check.explanation.clone().unwrap_or_default(),
        Failure::DeadEnd(_) => format!("{}, and no move is owed", who(&executor.waiting)),
        Failure::Loop { start, .. } => {
            format!("{} while steps {} to {} repeat for ever", who(waited), start + 1, executor.steps)
        }
        Failure::Hang => {
            let step = executor.steps.checked_sub(1).map_or("the start", |at| &trace.steps[at].text);
            format!("{step}, or a guard or a property after it, did not return {}", patience())
        }
        Failure::Nondeterminism(how) => {
            format!("made again from the same state, {how}. This is no verdict on the algorithm")
        }
        Failure::Growth(_) => "it is over 1 MiB larger than 16 times the initial state".into(),
        Failure::Panic { .. } | Failure::NoStart(_) => String::new(),
    }
}
