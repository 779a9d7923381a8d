//! A trace with the types of its model.

use super::read::excerpt;
use super::{Entry, Outcome, Snippet, Trace};
use crate::model::{Daemon, Error, Model, Pid, PropertyId, PropertySet, Question, Value, params, syntax};
use crate::run::{Executor, Failure, Tape, Tick, prepared};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// The moves of one step.
pub type Step<Move> = SmallVec<[Move; 1]>;

/// One choice of a start.
#[derive(Clone, Debug, PartialEq)]
pub struct Pick {
    pub process: Option<Pid>,
    pub name: &'static str,
    pub index: u64,
    pub size: u64,
    pub value: Value,
}

impl Pick {
    pub fn answering(question: &Question, index: u64) -> Self {
        let Question { process, name, size, .. } = *question;
        Self { process, name, index, size, value: (question.value_at)(index) }
    }
}

/// Names the choices of a start: `p2.quorum`, and `p2.quorum#2` if that is chosen again.
#[derive(Default)]
pub struct Labeller(FxHashMap<(Option<Pid>, &'static str), usize>);

impl Labeller {
    pub fn label(&mut self, process: Option<Pid>, name: &'static str) -> String {
        let count = self.0.entry((process, name)).or_default();
        *count += 1;
        let owner = process.map(|process| format!("{process}.")).unwrap_or_default();
        if *count == 1 { format!("{owner}{name}") } else { format!("{owner}{name}#{count}") }
    }
}

/// Everything that was chosen in a run, by name.
#[derive(Clone)]
pub struct Schedule<M: Model> {
    pub model: M,
    pub checked: PropertySet,
    pub start: Vec<Pick>,
    pub steps: Vec<Step<M::Move>>,
    /// How the run ended. `None` is a pass.
    pub failure: Option<Failure>,
}

impl<M: Model> Schedule<M> {
    /// Names the choices on `tape` by running it again. The last step is named but not made, since it
    /// is the one that may hang; a start that hangs stops at `halt_at`.
    pub fn from_tape(
        model: &M,
        checked: PropertySet,
        tape: &Tape,
        failure: Option<Failure>,
        halt_at: Option<Tick>,
    ) -> Self {
        let mut schedule =
            Self { model: model.clone(), checked, start: Vec::new(), steps: Vec::new(), failure };
        let mut executor = Executor::new(model.clone(), PropertySet::default(), Arc::default());
        executor.halt_at = halt_at;
        let mut answers = tape.answers();
        // A model that fails otherwise than before cuts the schedule short, and verifying finds out why.
        let _ = executor.guarded(|executor| {
            executor.start(&mut |question| {
                let index = answers(question);
                schedule.start.push(Pick::answering(question, index));
                index
            })?;
            for step in tape.steps() {
                if !executor.offers(step) {
                    break;
                }
                schedule
                    .steps
                    .push(step.iter().map(|&at| executor.moves.items[at as usize].clone()).collect());
                if schedule.steps.len() < tape.len() {
                    executor.step(step)?;
                }
            }
            Ok(())
        });
        schedule
    }

    pub fn to_trace(&self) -> Trace {
        let entry = |name: String, value: &Value| Entry { name, value: syntax::print(value).into() };
        let mut labeller = Labeller::default();
        let labelled = self.start.iter().map(|pick| (labeller.label(pick.process, pick.name), pick));
        let checked = self.checked.among(M::PROPERTIES).filter(|(_, property)| property.kind.can_fail());
        Trace {
            model: M::NAME.into(),
            params: params::fields(&self.model)
                .iter()
                .map(|(name, value)| entry((*name).into(), value))
                .collect(),
            properties: checked.map(|(_, property)| property.name.into()).collect(),
            start: labelled
                .filter(|(_, pick)| pick.size > 1)
                .map(|(label, pick)| entry(label, &pick.value))
                .collect(),
            steps: self.steps.iter().map(|step| self.print_step(step).into()).collect(),
            loop_start: self
                .failure
                .as_ref()
                .and_then(Failure::loop_start)
                .filter(|start| *start < self.steps.len()),
            outcome: Outcome::of(self.failure.as_ref(), M::PROPERTIES),
        }
    }

    fn print_step(&self, step: &[M::Move]) -> String {
        let text = step.iter().map(syntax::print).collect::<Vec<_>>().join(", ");
        let bare = self.model.daemon() == Daemon::Central && !text.starts_with('[');
        if bare { text } else { format!("[{text}]") }
    }
}

/// The moves that a step's text names.
pub fn parse_step<M: Model>(Snippet { text, line }: &Snippet) -> Result<Step<M::Move>, Error> {
    let step = if text.starts_with('[') {
        syntax::parse(text)
    } else {
        syntax::parse(text).map(|only| [only].into())
    };
    step.map_err(|error| {
        Error::new(format!("cannot read the step `{}`: {}", excerpt(text), error.cause())).on_line(*line)
    })
}

/// The model that `trace` was made with, and the properties that it checks.
///
/// A parameter that the trace lacks has its default, so a model can gain parameters.
pub fn load_model<M: Model>(trace: &Trace) -> Result<(M, PropertySet), Error> {
    let (mut model, mut given) = (M::default(), Vec::new());
    for Entry { name, value } in &trace.params {
        let field = params::set(&mut model, name, &value.text).map_err(|error| error.on_line(value.line))?;
        if given.contains(&field) {
            return Err(Error::new(format!("`{field}` is given twice")).on_line(value.line));
        }
        given.push(field);
    }
    let model = prepared(model).map_err(|error| {
        let blamed = blamed(&trace.params, error.cause());
        let line = blamed.or(trace.params.first()).map_or(trace.model.line, |entry| entry.value.line);
        error.on_line(line)
    })?;
    let named = |name: &Snippet| {
        PropertyId::named(M::PROPERTIES, &name.text).map_err(|error| error.on_line(name.line))
    };
    let checked = trace.properties.iter().map(named).collect::<Result<_, _>>()?;
    // Selecting is what refuses two properties with one name.
    crate::model::select_properties(&model, &[])?;
    Ok((model, checked))
}

/// The first parameter that a model's refusal names: in backticks, or as a word such as "process".
fn blamed<'a>(params: &'a [Entry], cause: &str) -> Option<&'a Entry> {
    cause.split(|c: char| !c.is_alphanumeric() && !"-_`".contains(c)).find_map(|word| {
        let (quoted, word) = (word.starts_with('`'), syntax::typed_name(word));
        params.iter().find(|entry| match syntax::typed_name(&entry.name) {
            name if quoted => name == word,
            name => word.len() > 3 && name.starts_with(&word),
        })
    })
}
