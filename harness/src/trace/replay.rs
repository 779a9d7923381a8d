//! Strict replay: every step must be possible as it is written.

use super::schedule::{Labeller, parse_step};
use super::{Outcome, Pick, Schedule, Snippet, Step, Trace, load_model};
use crate::model::{Error, Model, Pid, PropertyKind, Question, Value, changes, syntax};
use crate::run::{
    Audit, Executor, Failure, Ledger, Pulse, Stabilization, Stopwatch, Tape, Tick, step_timeout, watched,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// How a replay ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Replayed {
    /// What happened this time.
    pub outcome: Outcome,
    /// The step at which it happened: 0 is the start.
    pub steps: usize,
    /// Why the property fails, with the values at fault. It is empty for a pass.
    pub explanation: String,
    /// What the broken property claims.
    pub claim: &'static str,
    /// Where the model panicked. It depends on the build, so it stays out of traces and snapshots.
    pub location: Option<String>,
    /// Whether this is the outcome that the trace records, at its last step.
    pub as_recorded: bool,
    /// How long convergence took, if it is checked and was reached.
    pub stabilization: Option<Stabilization>,
    /// The witnesses that were reached.
    pub reached: Vec<&'static str>,
}

/// A replay with everything that it chose.
pub struct Replay<M: Model> {
    pub ending: Replayed,
    /// The steps that were made, and how they ended this time.
    pub schedule: Schedule<M>,
    pub tape: Tape,
    pub executor: Executor<M>,
}

/// Looks on during a replay.
pub trait Observer<M: Model> {
    /// `executor` is about to make `step`.
    fn before(&mut self, _executor: &Executor<M>, _step: &[u32]) {}
    /// `executor` has started or made a step, which may have failed.
    fn after(&mut self, _executor: &mut Executor<M>) {}
}

impl<M: Model> Observer<M> for () {}

/// Replays `trace` under the watchdog.
pub fn replay<M: Model>(trace: &Trace, audit: Audit) -> Result<Replay<M>, Error> {
    let trace = trace.clone();
    watched(move |pulse, halt_at| run(&trace, audit, pulse, halt_at, &mut ()))?
}

pub(super) fn run<M: Model>(
    trace: &Trace,
    audit: Audit,
    pulse: Arc<Pulse>,
    halt_at: Option<Tick>,
    observer: &mut dyn Observer<M>,
) -> Result<Replay<M>, Error> {
    let (model, checked) = load_model::<M>(trace)?;
    let mut executor = Executor::new(model.clone(), checked, pulse);
    (executor.audit, executor.halt_at, executor.check.explanation) = (audit, halt_at, Some(String::new()));
    let mut player = Player {
        trace,
        schedule: Schedule { model, checked, start: Vec::new(), steps: Vec::new(), failure: None },
        tape: Tape::default(),
        stopwatch: Stopwatch::new(&executor),
        waited: Vec::new(),
        refusal: None,
    };
    let failure = executor.guarded(|executor| player.play(executor, observer)).err();
    if let Some(error) = player.refusal {
        return Err(error);
    }
    if let Some(Failure::NoStart(choice)) = failure {
        return Err(no_start(M::NAME, choice));
    }
    let Player { mut schedule, tape, stopwatch, waited, .. } = player;
    let outcome = Outcome::of(failure.as_ref(), M::PROPERTIES);
    let ending = Replayed {
        as_recorded: outcome.matches(&trace.outcome) && executor.steps == trace.steps.len(),
        outcome,
        steps: executor.steps,
        explanation: failure.as_ref().map(|failure| explain(failure, &executor, &waited)).unwrap_or_default(),
        claim: failure.as_ref().and_then(Failure::property).map_or("", |id| M::PROPERTIES[id.index()].about),
        location: if let Some(Failure::Panic { location, .. }) = &failure { location.clone() } else { None },
        stabilization: stopwatch
            .filter(|_| failure.is_none())
            .and_then(|stopwatch| stopwatch.result(&executor)),
        reached: executor.check.reached.among(M::PROPERTIES).map(|(_, witness)| witness.name).collect(),
    };
    schedule.failure = failure;
    Ok(Replay { ending, schedule, tape, executor })
}

/// The error for a model whose start cannot make a choice.
pub fn no_start(model: &str, choice: &str) -> Error {
    Error::new(format!("there is no initial state: the choice `{choice}` has no options")).within(model)
}

/// The error for a model that cannot make a single step. To say that it passes would mislead.
pub fn nothing_enabled(model: &str) -> Error {
    Error::new("nothing is enabled in any initial state, so there is nothing to search").within(model)
}

struct Player<'a, M: Model> {
    trace: &'a Trace,
    schedule: Schedule<M>,
    tape: Tape,
    stopwatch: Option<Stopwatch>,
    /// Who has waited ever since the loop began.
    waited: Vec<u64>,
    /// Why the trace cannot be replayed.
    refusal: Option<Error>,
}

impl<M: Model> Player<'_, M> {
    fn play(&mut self, executor: &mut Executor<M>, observer: &mut dyn Observer<M>) -> Result<(), Failure> {
        let started = self.start(executor);
        observer.after(executor);
        started?;
        let (mut anchor, mut ledger) = (None, Ledger::default());
        for (done, text) in self.trace.steps.iter().enumerate() {
            // Listed whether or not one strikes, so that a panic among them has one place in the trace.
            executor.fault_menu();
            let Some(step) = self.refuse(|this| this.resolve(executor, text)) else { return Ok(()) };
            if self.trace.loop_start == Some(done) {
                anchor = Some(executor.state().clone());
                self.waited.clone_from(&executor.waiting);
            }
            if anchor.is_some() {
                ledger.enter(executor.moves.tasks(), executor.moves.credited(&step));
            }
            if let Some(stopwatch) = &mut self.stopwatch {
                stopwatch.count(executor, &step);
            }
            self.tape.push(&step);
            observer.before(executor, &step);
            let made = executor.step(&step);
            if made != Err(Failure::Hang) {
                observer.after(executor);
            }
            made?;
            self.waited.iter_mut().zip(&executor.waiting).for_each(|(waited, waiting)| *waited &= waiting);
        }
        executor.fault_menu();
        let (Some(anchor), Some(start)) = (anchor, self.trace.loop_start) else { return Ok(()) };
        let closes = self.refuse(|this| this.check_closed(&anchor, executor.state(), start)).is_some();
        match executor.first_waiting(&self.waited) {
            Some(property) if closes && ledger.is_fair() => Err(Failure::Loop { property, start }),
            _ => Ok(()),
        }
    }

    /// Keeps the first error, and gives `None` from then on.
    fn refuse<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Result<T, Error>) -> Option<T> {
        if self.refusal.is_some() {
            return None;
        }
        attempt(self).map_err(|error| self.refusal = Some(error)).ok()
    }

    fn start(&mut self, executor: &mut Executor<M>) -> Result<(), Failure> {
        let trace = self.trace;
        let mut unused: FxHashMap<_, _> =
            trace.start.iter().map(|entry| (&*entry.name, &entry.value)).collect();
        let (mut labeller, mut labels, mut missing) = (Labeller::default(), Vec::new(), None);
        let started = executor.start(&mut |question: &Question| {
            let label = labeller.label(question.process, question.name);
            let index = match unused.remove(&*label) {
                Some(Snippet { text, line }) => self
                    .refuse(|_| (question.index_of)(text).map_err(|error| error.on_line(*line)))
                    .unwrap_or(0),
                None => {
                    missing = missing.take().or((question.size > 1).then(|| label.clone()));
                    0
                }
            };
            labels.push(label);
            self.schedule.start.push(Pick::answering(question, index));
            self.tape.start.push(index);
            index
        });
        let stray = trace.start.iter().find(|entry| unused.contains_key(&*entry.name));
        let line = trace.start.first().map_or(trace.model.line, |entry| entry.value.line);
        self.refuse(|_| match (stray.filter(|_| executor.has_started()), missing) {
            (Some(entry), _) => Err(Error::unknown("choice", &entry.name, labels).on_line(entry.value.line)),
            (None, Some(label)) => {
                Err(Error::new(format!("the start does not give `{label}`")).on_line(line))
            }
            (None, None) => Ok(()),
        });
        started
    }

    /// The indices of the moves that `text` names.
    fn resolve(&mut self, executor: &mut Executor<M>, text: &Snippet) -> Result<Vec<u32>, Error> {
        let moves: Step<M::Move> = parse_step::<M>(text)?;
        let number = executor.steps + 1;
        let impossible =
            |cause| Error::new(format!("step {number} is not possible: {cause}")).on_line(text.line);
        let mut step: Vec<u32> = Vec::with_capacity(moves.len());
        for wanted in &moves {
            let found = executor.find(wanted, step.last().map_or(0, |last| *last as usize));
            step.push(found.ok_or_else(|| impossible(why_disabled(executor, wanted)))?);
        }
        step.sort_unstable();
        let objection = match step.last() {
            Some(last) if executor.is_fault(&[*last]) => {
                (step.len() > 1).then(|| "a fault is a step of its own".into())
            }
            _ => executor.menu().objection(&step),
        };
        self.schedule.steps.push(moves);
        objection.map_or(Ok(step), |cause| Err(impossible(cause)))
    }

    fn check_closed(&self, anchor: &M::State, last: &M::State, start: usize) -> Result<(), Error> {
        if anchor == last {
            return Ok(());
        }
        let differences = changes(&Value::of(anchor), &Value::of(last));
        let first = differences.first().map(|c| format!(": {} was {} and is {}", c.path, c.old, c.new));
        let cause = format!("the loop does not close, as the last state is not the one after step {start}");
        Err(Error::new(cause + &first.unwrap_or_default())
            .on_line(self.trace.steps.last().and_then(|step| step.line)))
    }
}

fn why_disabled<M: Model>(executor: &Executor<M>, wanted: &M::Move) -> String {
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

fn explain<M: Model>(failure: &Failure, executor: &Executor<M>, waited: &[u64]) -> String {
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
            let waited = humantime::format_duration(step_timeout().unwrap_or_default());
            format!("the watchdog gave up after {waited}; SCHEDFUZZ_STEP_TIMEOUT sets that time")
        }
        Failure::Nondeterminism(how) => {
            format!("made twice from one state, {how}. This is no verdict on the algorithm")
        }
        Failure::Growth(_) => "it is over 1 MiB larger than 16 times the initial state".into(),
        Failure::Panic { .. } | Failure::NoStart(_) => String::new(),
    }
}

/// A trace, and the replay of its text that bears it out.
#[derive(Clone, Debug)]
pub struct Verified {
    /// The trace.
    pub trace: Trace,
    /// How its replay ends.
    pub ending: Replayed,
}

/// Replays `schedule` from its serialized text. If that does not end as the schedule says, or does not
/// always, the result is a trace of the first step that is not deterministic.
pub fn verify<M: Model>(schedule: &Schedule<M>) -> Result<Verified, Error> {
    let mut trace = schedule.to_trace();
    if matches!(trace.outcome, Outcome::Loop(_)) && trace.loop_start.is_none() {
        trace.outcome = Outcome::Nondeterminism;
    }
    let trace = Trace::parse(&trace.to_string())?;
    let moves: usize = schedule.steps.len() * schedule.model.processes();
    let mut attempt = replay::<M>(&trace, if moves <= 20_000 { Audit::Thorough } else { Audit::Sampled });
    if moves > 20_000 && !attempt.as_ref().is_ok_and(|replay| replay.ending.as_recorded) {
        attempt = replay::<M>(&trace, Audit::Thorough);
    }
    let unreadable = |error: Error| Error::new(format!("a trace does not replay from its own text: {error}"));
    let Replay { mut ending, mut schedule, .. } =
        attempt.map_err(|error| unreadable(error).within(M::NAME))?;
    if ending.as_recorded {
        return Ok(Verified { trace, ending });
    }
    // A model that fails in a way of its own, such as by growing, may do so before the recorded failure.
    if schedule.failure.as_ref().is_none_or(|failure| failure.property().is_some()) {
        ending.explanation = format!(
            "this schedule ended with \"{}\" once, and then with \"{}\"",
            trace.outcome, ending.outcome
        );
        (ending.outcome, ending.claim) = (Outcome::Nondeterminism, "");
        schedule.failure = Some(Failure::Nondeterminism(String::new()));
    }
    ending.as_recorded = true;
    Ok(Verified { trace: schedule.to_trace(), ending })
}
