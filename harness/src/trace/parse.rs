//! The pieces of a trace, read by its model.

use super::read::{Entries, excerpt};
use super::{Entry, Snippet, Trace};
use crate::model::{
    AnyData, DynModel, Error, Listed, Names, PropertyId, PropertySet, Script, Selection, params, syntax,
};
use crate::run::{Executor, prepared};
use ron::value::RawValue;
use serde::Deserialize;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// A move as a trace names it.
pub struct NamedMove<'a> {
    text: Cow<'a, str>,
    pub value: Result<AnyData, Error>,
    /// What it chooses, with each value in RON.
    pub choices: Vec<(String, String)>,
}

/// A move that makes choices.
#[derive(Deserialize)]
enum Choosing<'a> {
    With(#[serde(borrow)] &'a RawValue, #[serde(borrow)] Entries<'a>),
    /// Format 2 also has this form of `With(Restart(..), ..)`, whose values are in strings.
    RestartWith(u16, BTreeMap<String, String>),
}

impl NamedMove<'_> {
    /// This move, which is listed `at` that position, with the answers to its choices; and what is wrong with those.
    pub fn answered(&self, executor: &Executor, names: &Names, at: u32) -> (Vec<u32>, Option<Error>) {
        if self.choices.is_empty() {
            return (vec![at], None);
        }
        let wanted =
            self.choices.iter().map(|(name, text)| (name.clone(), names.numbered(text).into_owned()));
        let (step, Script { wanted, error, asked, .. }) =
            executor.rehearse(at, Script::wanting(wanted.collect()));
        let stray =
            || wanted.first().map(|(name, _)| Error::unknown("choice", name, asked.iter().map(|it| &it.0)));
        (step, error.or_else(stray))
    }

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
    names: &Names,
    step: &'a Snippet,
    most: usize,
) -> Result<SmallVec<[NamedMove<'a>; 1]>, Error> {
    let unreadable = |error| {
        let cause = syntax::explain(error);
        Error::new(format!("cannot read the step `{}`: {}", excerpt(&step.text), cause.cause()))
            .on_line(step.line)
    };
    let with = |text: Cow<'a, str>, choices| NamedMove {
        value: model.read_move(&text).map_err(unreadable),
        text,
        choices,
    };
    let named = |text: &'a str| with(names.numbered(text), Vec::new());
    if model.can_choose() && ["With", "RestartWith"].iter().any(|word| step.text.starts_with(word)) {
        let chosen = match ron::from_str(&step.text).map_err(|error| unreadable(error.code))? {
            Choosing::With(inner, Entries(choices)) => {
                let choices = choices.into_iter().map(|(name, value)| (name, value.trim().get_ron().into()));
                with(names.numbered(inner.trim().get_ron()), choices.collect())
            }
            Choosing::RestartWith(process, choices) => {
                with(format!("Restart({process})").into(), choices.into_iter().collect())
            }
        };
        return Ok([chosen].into());
    }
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
