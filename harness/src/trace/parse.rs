//! The pieces of a trace, read by its model.

use super::read::excerpt;
use super::{Entry, Snippet, Trace};
use crate::model::{AnyData, DynModel, Error, Listed, PropertyId, PropertySet, Selection, params, syntax};
use crate::run::{Executor, prepared};
use ron::value::RawValue;
use smallvec::SmallVec;

/// A move as a trace names it.
pub struct NamedMove<'a> {
    pub text: &'a str,
    pub value: Result<AnyData, Error>,
}

impl NamedMove<'_> {
    /// The position of this move, if it can be made. `hint` is where to look first.
    pub fn find(&self, executor: &mut Executor, hint: usize) -> Option<u32> {
        let listed = self.value.as_ref().map(|value| executor.machine.as_listed(value));
        let found = if let Ok(Listed::Now(listed)) = listed { executor.find(&listed, hint) } else { None };
        // A move that serde does not read back as it was is known by how it is written.
        found.or_else(|| {
            let is_written =
                |executor: &Executor, at: u32| syntax::print(&executor.machine.in_full(at)) == self.text;
            (0..executor.timers().end as u32).find(|at| is_written(executor, *at) && executor.can_make(*at))
        })
    }
}

/// The moves that a step's text names. There are at most `most`.
pub fn parse_step<'a>(
    model: &DynModel,
    step: &'a Snippet,
    most: usize,
) -> Result<SmallVec<[NamedMove<'a>; 1]>, Error> {
    let unreadable = |error| {
        let cause = syntax::explain(error);
        Error::new(format!("cannot read the step `{}`: {}", excerpt(&step.text), cause.cause()))
            .on_line(step.line)
    };
    let named = |text: &'a str| NamedMove { text, value: model.read_move(text).map_err(unreadable) };
    if !step.text.starts_with('[') {
        return Ok([named(&step.text)].into());
    }
    let texts: Vec<&RawValue> = ron::from_str(&step.text).map_err(|error| unreadable(error.code))?;
    Ok(texts.into_iter().take(most).map(|text| named(text.trim().get_ron())).collect())
}

/// The `default` model with the parameters of `trace`, and the properties that it checks.
///
/// A parameter that the trace lacks has its default, so a model can gain parameters.
pub fn load_model(default: &DynModel, trace: &Trace) -> Result<(DynModel, PropertySet), Error> {
    let (mut model, mut given) = (default.clone(), Vec::new());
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
        PropertyId::named(model.properties(), &name.text).map_err(|error| error.on_line(name.line))
    };
    let checked = trace.properties.iter().map(named).collect::<Result<_, _>>()?;
    // Selecting is what refuses two properties with one name.
    Selection::new(model.name(), model.properties(), &[])?;
    Ok((model, checked))
}

/// The first parameter that a model's refusal names: in backticks, or as a word such as "process".
/// It only picks the line that the message points at.
fn blamed<'a>(params: &'a [Entry], cause: &str) -> Option<&'a Entry> {
    cause.split(|c: char| !c.is_alphanumeric() && !"-_`".contains(c)).find_map(|word| {
        let (quoted, word) = (word.starts_with('`'), syntax::typed_name(word));
        params.iter().find(|entry| match syntax::typed_name(&entry.name) {
            name if quoted => name == word,
            name => word.len() > 3 && name.starts_with(&word),
        })
    })
}
