//! What a search is about: parameters, properties, and the trace that it goes on from.

use super::{Outcome, Replay, Trace, load_model, replay};
use crate::model::{Draw, DynModel, Error, Knob, PropertyKind, PropertySet, Role, Selection, params, syntax};
use crate::run::{Audit, Tape, aside, guard, prepare, prepared, supervise};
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

    /// The instance of the `default` model that this describes.
    pub(crate) fn resolve(&self, default: &DynModel, purpose: Purpose) -> Result<Instance, Error> {
        let (mut model, mut given) = (default.clone(), Vec::new());
        if let Some(trace) = &self.from {
            if !self.params.is_empty() {
                return Err(Error::new("-p cannot go with --from, as the trace fixes the parameters"));
            }
            model = load_model(default, trace)?.0;
        }
        for setting in &self.params {
            let place = || format!("-p {}", setting.chars().take(60).collect::<String>());
            let (key, text) =
                setting.split_once('=').ok_or_else(|| Error::new("expected key=value").within(place()))?;
            given.push(syntax::typed_name(
                params::set(&mut model, key.trim(), text).map_err(|error| error.within(place()))?,
            ));
        }
        let mut instance = Instance {
            unprepared: model.clone(),
            model: prepared(model).map_err(|error| error.within(default.name()))?,
            given: self.from.is_none().then_some(given),
            selection: Selection::new(default.name(), default.properties(), &self.only)?,
            keeps_to_assumptions: false,
            prefix: None,
            defect: Arc::default(),
        };
        let mut applying = instance.checked();
        if purpose != Purpose::Defaults {
            let (drawing, base) = (instance.clone(), instance.model.clone());
            let samples = supervise(&[], move || drawing.samples(), || ())?.expect("no run is watched");
            samples.iter().for_each(|sample| applying.add_all(&sample.applying(instance.selection.named)));
            let inside =
                [&base].into_iter().chain(&samples).find(|model| model.outside_assumptions().is_none());
            instance.keeps_to_assumptions = inside.is_some();
            instance.model = inside.filter(|_| purpose == Purpose::Draw).unwrap_or(&base).clone();
        }
        if let Some(property) = instance.selection.named.first_outside(&applying) {
            let name = default.properties()[property.index()].name;
            return Err(Error::new(format!("property `{name}` does not apply under these parameters")));
        }
        instance.prefix =
            self.from.as_ref().map(|trace| Prefix::of(default, trace, instance.checked())).transpose()?;
        Ok(instance)
    }
}

/// What becomes of the parameters that are not given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// They keep their defaults.
    Defaults,
    /// They are drawn for each run.
    Draw,
    /// They keep their defaults, but what would do for either of the others is accepted.
    Describe,
}

/// A [`Setup`] that its model has accepted.
#[derive(Clone)]
pub(crate) struct Instance {
    pub model: DynModel,
    /// The parameters before anything was derived from them, to draw the others into.
    unprepared: DynModel,
    /// The parameters that the user has fixed, as they are typed. `None` is all of them.
    given: Option<Vec<String>>,
    pub selection: Selection,
    /// Whether what is given leaves room to draw within the algorithm's assumptions.
    pub keeps_to_assumptions: bool,
    pub prefix: Option<Prefix>,
    /// The first panic over drawn parameters. It is part of no run, but must not pass unseen.
    pub defect: Arc<OnceLock<Error>>,
}

impl Instance {
    /// The properties that are on under the parameters of `model`.
    pub fn checked(&self) -> PropertySet {
        self.model.applying(self.selection.wanted)
    }

    /// Refuses an `--only` that names nothing but measures.
    pub fn check_can_fail(&self) -> Result<(), Error> {
        let (named, all) = (self.selection.named, self.model.properties());
        match named.of_kind(all, PropertyKind::Measure) {
            measures if measures != named || named.is_empty() => Ok(()),
            _ => Err(Error::new(
                "a measure cannot fail, so there is nothing to check; it goes with `fuzz --maximize`",
            )
            .within("--only")),
        }
    }

    fn is_given(&self, name: &str) -> bool {
        let alike = |(a, b): (u8, u8)| a == b || (a, b) == (b'-', b'_');
        let is_it = |typed: &String| typed.len() == name.len() && typed.bytes().zip(name.bytes()).all(alike);
        self.given.as_ref().is_none_or(|given| given.iter().any(is_it))
    }

    /// The parameters, not yet prepared, with those that are not given drawn.
    /// `answer` gets the number of options and whether its answer will be used.
    pub fn draw(&self, answer: &mut dyn FnMut(u64, bool) -> u64) -> DynModel {
        let mut turn = |knob: &Knob| {
            let free = knob.role != Role::Budget && !self.is_given(knob.name);
            let index = answer(knob.size()?, free);
            free.then(|| knob.range.start() + index)
        };
        self.unprepared.drawn(&mut Draw::new(&|name| self.is_given(name), &mut turn))
    }

    /// Some drawn parameters, if the defaults alone do not show what applies and what is within the assumptions.
    fn samples(&self) -> Vec<DynModel> {
        let is_plain = self.model.outside_assumptions().is_none()
            && self.selection.named.first_outside(&self.checked()).is_none();
        let (mut rng, mut seen) = (fastrand::Rng::with_seed(0), std::collections::BTreeSet::new());
        let mut sample = || {
            let mut indices = Vec::new();
            let drawn = self.draw(&mut |size, free| {
                indices.extend(free.then(|| rng.u64(..size)));
                indices.last().copied().unwrap_or(0)
            });
            seen.insert(indices).then(|| prepare(&drawn).ok()).flatten()
        };
        (0..if is_plain { 0 } else { 256 })
            .filter_map(|_| aside(|| guard(|| Ok(sample()))).ok().flatten())
            .collect()
    }
}

/// The steps that every run begins with.
#[derive(Clone)]
pub(crate) struct Prefix {
    pub tape: Tape,
    /// Who waits at the end, for each mark.
    pub waiting: Vec<u64>,
}

impl Prefix {
    fn of(default: &DynModel, trace: &Trace, checked: PropertySet) -> Result<Self, Error> {
        let open_ended = Trace {
            properties: checked.names(default.properties()),
            loop_start: None,
            outcome: Outcome::Pass,
            ..trace.clone()
        };
        let Replay { ending, executor, recording } = replay(default, &open_ended, Audit::Sampled)?;
        match recording.failure {
            None => Ok(Self { tape: recording.tape, waiting: executor.waiting }),
            Some(_) => Err(Error::new(format!(
                "there is no going on from this trace: at step {}, {}. Name other properties with --only",
                ending.steps, ending.outcome
            ))),
        }
    }
}
