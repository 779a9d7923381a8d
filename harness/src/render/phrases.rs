//! What several formats say about a story. Nothing here is escaped: each format has its own rules.

use crate::model::{Change, Fate, Layout, Owner, Pid, params, syntax};
use crate::trace::{Act, Frame, Outcome, Replayed, Story};

/// Each parameter as it is typed after `-p`.
pub(super) fn settings(story: &Story) -> impl Iterator<Item = String> {
    let params = story.params.iter();
    params.map(|(name, value)| format!("{}={}", syntax::typed_name(name), params::typed_value(value)))
}

/// The name of a part of the state.
pub(super) fn owner(owner: Owner) -> String {
    match owner {
        Owner::System => "state".into(),
        Owner::Process(process) => process.to_string(),
        Owner::Disk(process) => format!("disk of {process}"),
        Owner::Named(name) => name.into(),
    }
}

/// What happens in `frame`, with its time before it and its choices after it.
pub(super) fn step(frame: &Frame, what: &str) -> String {
    let time = frame.time.map(|time| format!("t={time}: ")).unwrap_or_default();
    let choices: Vec<_> = frame.choices.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    format!("{time}{what}{}{}", if choices.is_empty() { "" } else { ", with " }, choices.join(", "))
}

/// What the processes of `frame` do beside sending, each with its process.
pub(super) fn effects(frame: &Frame) -> impl Iterator<Item = String> {
    frame.effects.iter().map(|effect| format!("{} {}", effect.process, effect.words))
}

/// A change as an assignment.
pub(super) fn assignment(change: &Change) -> String {
    if change.path.is_empty() { change.new.to_string() } else { format!("{} = {}", change.path, change.new) }
}

/// How a replay ends, in one sentence.
pub(super) fn verdict(ending: &Replayed) -> String {
    match (&ending.outcome, ending.steps) {
        (outcome @ Outcome::Pass, _) => outcome.to_string(),
        (outcome, 0) => format!("at the start, {outcome}"),
        (outcome, step) => format!("at step {step}, {outcome}"),
    }
}

pub(super) const VACUOUS: &str = "never evaluated or never triggered";

/// For a pass, what was checked, and what of that could not have failed. Both are empty for any other ending.
pub(super) fn coverage(ending: &Replayed) -> (String, String) {
    match ending.outcome {
        Outcome::Pass if ending.checked.is_empty() => ("nothing".into(), String::new()),
        Outcome::Pass => (ending.checked.join(", "), ending.vacuous.join(", ")),
        _ => Default::default(),
    }
}

/// What there is to add to the verdict, each remark with its heading.
pub(super) fn remarks(story: &Story) -> Vec<(&'static str, String)> {
    let (ending, trace) = (&story.ending, &story.trace);
    let stabilization = ending
        .stabilization
        .map(|time| format!("steps: {}, moves: {}, rounds: {}", time.steps, time.moves, time.rounds));
    let recorded = (!ending.as_recorded).then(|| format!("at step {}, {}", trace.steps.len(), trace.outcome));
    let (checked, vacuous) = coverage(ending);
    let all = [
        ("checked", checked),
        (VACUOUS, vacuous),
        ("claim", ending.claim.to_owned()),
        ("found", ending.explanation.clone()),
        ("time to converge", stabilization.unwrap_or_default()),
        ("but the trace records", recorded.unwrap_or_default()),
    ];
    all.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// How many steps come before the loop, unless the replay stopped short of closing it.
pub(super) fn loop_start(story: &Story) -> Option<usize> {
    let closed = matches!(story.ending.outcome, Outcome::Loop(_) | Outcome::Pass);
    story.trace.loop_start.filter(|start| closed && *start < story.ending.steps)
}

/// The process at which `act` happens, or `None` if it happens in the network and no process notices.
pub(super) fn actor(story: &Story, frame: &Frame, act: &Act) -> Option<Pid> {
    let undelivered = frame.taken.is_some_and(|(_, fate)| fate != Fate::Delivered);
    let partition = story.layout == Layout::Network
        && matches!(act.value.variant(), Some("CutOff" | "Mute" | "Deafen" | "Hold" | "Heal"));
    (!undelivered && !partition).then_some(act.process)
}
