//! Making a trace's choices and steps, each exactly as it is written.

use super::explain::why_disabled;
use super::{Labeller, Pick, Schedule, Snippet, Step, Trace, parse_step};
use crate::model::{Error, Model, Question, Value, changes};
use crate::run::{Executor, Failure, Ledger, Stopwatch, Tape};
use rustc_hash::FxHashMap;

/// Looks on during a replay.
pub trait Observer<M: Model> {
    /// `executor` is about to make `step`.
    fn before(&mut self, _executor: &Executor<M>, _step: &[u32]) {}
    /// `executor` has started or made a step, which may have failed.
    fn after(&mut self, _executor: &mut Executor<M>) {}
}

impl<M: Model> Observer<M> for () {}

pub struct Player<'a, M: Model> {
    pub trace: &'a Trace,
    pub schedule: Schedule<M>,
    pub tape: Tape,
    pub stopwatch: Option<Stopwatch>,
    /// Who has waited ever since the loop began.
    pub waited: Vec<u64>,
    /// Why the trace cannot be replayed.
    pub refusal: Option<Error>,
}

impl<M: Model> Player<'_, M> {
    pub fn play(
        &mut self,
        executor: &mut Executor<M>,
        observer: &mut dyn Observer<M>,
    ) -> Result<(), Failure> {
        let started = self.start(executor);
        observer.after(executor);
        started?;
        consult(executor);
        let (mut anchor, mut ledger) = (None, Ledger::default());
        for (done, text) in self.trace.steps.iter().enumerate() {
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
            consult(executor);
            executor.keep_waiting(&mut self.waited);
        }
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
        // Each move may take a pass over all enabled ones, so refuse a flood of them first.
        if moves.len() > executor.model().processes() {
            return Err(impossible("it has more moves than there are processes".into()));
        }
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
        objection.map_or(Ok(()), |cause| Err(impossible(cause)))?;
        self.schedule.steps.push(moves);
        Ok(step)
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

/// Calls the methods that a search calls now and then, so that a panic or a hang in one of them has one
/// place in the trace.
fn consult<M: Model>(executor: &mut Executor<M>) {
    executor.fault_menu();
    std::hint::black_box((executor.within_bounds(), executor.model().abstraction(executor.state())));
}
