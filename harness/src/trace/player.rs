//! Making a trace's choices and steps, each exactly as it is written.

use super::explain::why_disabled;
use super::{Outcome, Snippet, Trace, parse_step};
use crate::model::{AnyData, Error, Labeller, PropertyId, Question, changes};
use crate::run::{Executor, Failure, LoopJudge, Moment, Stopwatch, Tape, never_served};
use rustc_hash::FxHashMap;

/// Looks on during a replay.
pub trait Observer {
    /// `executor` is about to start.
    fn prepare(&mut self, _executor: &mut Executor) {}
    /// `executor` is about to make `step`.
    fn before(&mut self, _executor: &Executor, _step: &[u32]) {}
    /// `executor` has started or made a step, which may have failed.
    fn after(&mut self, _executor: &mut Executor) {}
}

impl Observer for () {}

pub struct Player<'a> {
    pub trace: &'a Trace,
    pub tape: Tape,
    pub stopwatch: Option<Stopwatch>,
    /// Who has waited ever since the loop began, or is not seen to be served after the last step.
    pub waited: Vec<u64>,
    /// Why the trace cannot be replayed.
    pub refusal: Option<Error>,
}

impl Player<'_> {
    pub fn play(&mut self, executor: &mut Executor, observer: &mut dyn Observer) -> Result<(), Failure> {
        observer.prepare(executor);
        let started = self.start(executor);
        observer.after(executor);
        started?;
        consult(executor);
        let first_size =
            if self.trace.outcome == Outcome::Growth { executor.machine.digest().size } else { 0 };
        let (mut anchor, mut judge) = (None, LoopJudge::default());
        for (done, text) in self.trace.steps.iter().enumerate() {
            let Some(step) = self.refuse(|_| resolve(executor, text)) else { return Ok(()) };
            if self.trace.loop_start == Some(done) {
                anchor = Some(executor.machine.state());
                self.waited.clone_from(&executor.waiting);
            }
            if anchor.is_some() {
                judge.enter(&Moment::of(executor, &step));
            }
            if let Some(stopwatch) = &mut self.stopwatch {
                stopwatch.count(executor, &step);
            }
            self.tape.push(&step);
            observer.before(executor, &step);
            let made = executor.step(&step);
            if made.is_ok() {
                self.tape.note_answers(&executor.check.dice);
            }
            if made != Err(Failure::Hang) {
                observer.after(executor);
            }
            made?;
            consult(executor);
            executor.keep_waiting(&mut self.waited);
        }
        match (&self.trace.outcome, anchor.zip(self.trace.loop_start)) {
            (_, Some((anchor, start))) => {
                let closed = self.refuse(|this| this.check_closed(&anchor, executor, start));
                closed.map_or(Ok(()), |()| judge.verdict(executor, &self.waited, start))
            }
            // How much is too much depends on the machine that searched. This much bears it out.
            (Outcome::Growth, _) if executor.machine.digest().size > (1 << 20) + 16 * first_size => {
                Err(Failure::Growth)
            }
            (Outcome::Undecided(name), _) => {
                self.waited = never_served(executor);
                let property = PropertyId::named(executor.model().properties(), name).ok();
                property
                    .filter(|it| executor.waits_for(&self.waited, *it))
                    .map_or(Ok(()), |it| Err(Failure::Undecided(it)))
            }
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

    fn start(&mut self, executor: &mut Executor) -> Result<(), Failure> {
        let (trace, names) = (self.trace, executor.check.names.clone());
        let mut unused: FxHashMap<_, _> =
            trace.start.iter().map(|entry| (names.plain_label(&entry.name), &entry.value)).collect();
        let (mut labeller, mut labels, mut missing) = (Labeller::default(), Vec::new(), None);
        let started = executor.start(&mut |question: &Question| {
            let label = labeller.label(question);
            let index = match unused.remove(&*label) {
                Some(Snippet { text, line }) => self
                    .refuse(|_| question.find(&names.numbered(text)).map_err(|error| error.on_line(*line)))
                    .unwrap_or(0),
                None => {
                    missing = missing.take().or((question.size > 1).then(|| label.clone()));
                    0
                }
            };
            labels.push(label);
            self.tape.start.push(index);
            index
        });
        let stray = trace.start.iter().find(|entry| unused.contains_key(&names.plain_label(&entry.name)));
        let line = trace.start.first().map_or(trace.model.line, |entry| entry.value.line);
        self.refuse(|_| match (stray.filter(|_| executor.machine.has_started()), missing) {
            (Some(entry), _) => Err(Error::unknown("choice", &entry.name, labels).on_line(entry.value.line)),
            (None, Some(label)) => {
                Err(Error::new(format!("the start does not give `{label}`")).on_line(line))
            }
            (None, None) => Ok(()),
        });
        started
    }

    fn check_closed(&self, anchor: &AnyData, executor: &Executor, start: usize) -> Result<(), Error> {
        if executor.machine.is_in(anchor) {
            return Ok(());
        }
        let mut before = executor.model().machine();
        before.restore(anchor);
        let differences = changes(&before.value(), &executor.machine.value());
        let first = differences.first().map(|c| format!(": {} was {} and is {}", c.path, c.old, c.new));
        let cause = format!("the loop does not close, as the last state is not the one after step {start}");
        Err(Error::new(cause + &first.unwrap_or_default())
            .on_line(self.trace.steps.last().and_then(|step| step.line)))
    }
}

/// The positions of the moves that `text` names.
fn resolve(executor: &mut Executor, text: &Snippet) -> Result<Vec<u32>, Error> {
    let (number, processes) = (executor.steps + 1, executor.model().processes());
    let moves = parse_step(executor.model(), &executor.check.names, text, processes + 1)?;
    let impossible = |cause| Error::new(format!("step {number} is not possible: {cause}")).on_line(text.line);
    // Each move may take a pass over all enabled ones, so refuse a flood of them first.
    if moves.len() > processes {
        return Err(impossible("it has more moves than there are processes".into()));
    }
    let mut step: Vec<u32> = Vec::with_capacity(moves.len());
    for wanted in &moves {
        match wanted.find(executor, step.last().map_or(0, |last| *last as usize)) {
            Some(at) => step.push(at),
            None => return Err(impossible(why_disabled(executor, &wanted.value.clone()?))),
        }
    }
    step.sort_unstable();
    let objection = match step.last() {
        Some(last) if *last as usize >= executor.regular() => {
            (step.len() > 1).then(|| "a fault is a step of its own".into())
        }
        _ => executor.menu().objection(&step),
    };
    objection.map_or(Ok(()), |cause| Err(impossible(cause)))?;
    match &moves[..] {
        [only] => match only.answered(executor, &executor.check.names, step[0]) {
            (step, None) => Ok(step),
            (_, Some(error)) => Err(impossible(error.cause().into())),
        },
        _ => Ok(step),
    }
}

/// Calls the methods that a search calls now and then, so that a panic or a hang in one of them has one
/// place in the trace.
fn consult(executor: &mut Executor) {
    executor.faults();
    std::hint::black_box((executor.machine.within_bounds(), executor.machine.abstraction()));
}
