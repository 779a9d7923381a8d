//! What a search is about: parameters, properties, and the trace that it goes on from.

use super::{Replay, Trace, load_model, replay};
use crate::model::{Error, Model, PropertyId, PropertyKind, PropertySet, params, select_properties};
use crate::run::{Audit, Tape, prepared};
use std::sync::{Arc, OnceLock};

/// The instance that `fuzz` or `check` searches, as a user gives it.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// Settings such as `processes=3`.
    pub params: Vec<String>,
    /// The properties to check, or none for the default ones.
    pub only: Vec<String>,
    /// A trace to search on from. It fixes the parameters.
    pub from: Option<Trace>,
}

impl Setup {
    /// Reads settings separated by white space, as in `processes=5 fault=no-forward`.
    /// A `-p` before each is allowed, and so is `--only a,b`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let words = shlex::split(text).ok_or_else(|| Error::new("a quotation mark is not closed"))?;
        let (mut setup, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            match word.strip_prefix("--only") {
                Some(rest) => {
                    let names = rest.strip_prefix('=').map(str::to_owned).or_else(|| words.next());
                    let names = names.ok_or_else(|| Error::new("--only needs a list of properties"))?;
                    setup.only.extend(names.split(',').map(str::to_owned));
                }
                None if word == "-p" => {}
                None => setup.params.push(word),
            }
        }
        Ok(setup)
    }

    pub(crate) fn resolve<M: Model>(&self) -> Result<Instance<M>, Error> {
        let (mut model, mut given) = (M::default(), Vec::new());
        if let Some(trace) = &self.from {
            if !self.params.is_empty() {
                return Err(Error::new("-p cannot go with --from, as the trace fixes the parameters"));
            }
            model = load_model(trace)?.0;
            given.extend(params::fields(&model).iter().map(|(name, _)| *name));
        }
        for setting in &self.params {
            let place = || format!("-p {}", setting.chars().take(60).collect::<String>());
            let (key, text) =
                setting.split_once('=').ok_or_else(|| Error::new("expected key=value").within(place()))?;
            given.push(params::set(&mut model, key.trim(), text).map_err(|error| error.within(place()))?);
        }
        let unprepared = model.clone();
        let model = prepared(model).map_err(|error| error.within(M::NAME))?;
        let checked = select_properties(&model, &self.only)?;
        let named = self.only.iter().map(|name| PropertyId::named(M::PROPERTIES, name));
        let named = named.collect::<Result<PropertySet, _>>()?;
        let demanded =
            named.among(M::PROPERTIES).filter(|(_, property)| property.kind == PropertyKind::Sometimes);
        let prefix = self.from.as_ref().map(|trace| Prefix::of::<M>(trace, checked)).transpose()?;
        Ok(Instance {
            model,
            unprepared,
            given,
            checked,
            demanded: demanded.map(|(id, _)| id).collect(),
            prefix,
            defect: Arc::default(),
        })
    }
}

/// A [`Setup`] with the types of its model.
#[derive(Clone)]
pub(crate) struct Instance<M: Model> {
    pub model: M,
    /// The parameters before anything was derived from them, to draw the others into.
    pub unprepared: M,
    /// The parameters that the user has fixed.
    pub given: Vec<&'static str>,
    pub checked: PropertySet,
    /// The witnesses that `--only` names.
    pub demanded: PropertySet,
    pub prefix: Option<Prefix>,
    /// The first panic over drawn parameters. It is part of no run, but must not pass unseen.
    pub defect: Arc<OnceLock<Error>>,
}

/// The steps that every run begins with.
#[derive(Clone)]
pub(crate) struct Prefix {
    pub tape: Tape,
    /// Who waits at the end, for each mark.
    pub waiting: Vec<u64>,
}

impl Prefix {
    fn of<M: Model>(trace: &Trace, checked: PropertySet) -> Result<Self, Error> {
        let properties = checked.among(M::PROPERTIES).map(|(_, property)| property.name.into()).collect();
        let open_ended = Trace { properties, loop_start: None, ..trace.clone() };
        let Replay { ending, tape, executor, schedule } = replay::<M>(&open_ended, Audit::Sampled)?;
        match schedule.failure {
            None => Ok(Self { tape, waiting: executor.waiting }),
            Some(_) => Err(Error::new(format!(
                "there is no going on from this trace: at step {}, {}. Name other properties with --only",
                ending.steps, ending.outcome
            ))),
        }
    }
}
