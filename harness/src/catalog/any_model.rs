//! One model's engines, as plain functions.

use crate::check::{CheckOptions, CheckReport, check};
use crate::fuzz::{ByteRunner, ByteRunning, FuzzOptions, FuzzReport, fuzz, to_bytes};
use crate::model::{Error, Model, Property, params, syntax};
use crate::run::{Audit, Control, Pulse, watched};
use crate::shrink::{adapt, shrink};
use crate::trace::{Replayed, Setup, Story, Trace, Verified, replay, tell};
use std::sync::Arc;

type Fallible<T> = Result<T, Error>;
type Shrinker = fn(&Trace, &Control, &mut dyn FnMut(&Trace)) -> Fallible<Verified>;
type ByteRunnerMaker = fn(&Setup, Arc<Pulse>) -> Fallible<Box<dyn ByteRunning>>;

/// A model whose types are erased. Its engines are still compiled for those types.
#[derive(Clone, Copy)]
pub struct AnyModel {
    /// The name on the command line and in traces.
    pub name: &'static str,
    /// One line about it.
    pub about: &'static str,
    /// Everything that it declares.
    pub properties: &'static [Property],
    /// The parameters and properties of an instance.
    pub describe: fn(&Setup) -> Fallible<Description>,
    /// See [`fuzz`].
    pub fuzz: fn(&Setup, &FuzzOptions, &Control) -> Fallible<FuzzReport>,
    /// See [`check`].
    pub check: fn(&Setup, &CheckOptions, &Control) -> Fallible<CheckReport>,
    /// See [`shrink`].
    pub shrink: Shrinker,
    /// See [`adapt`].
    pub adapt: fn(&Trace) -> Fallible<Verified>,
    /// Replays a trace strictly.
    pub replay: fn(&Trace) -> Fallible<Replayed>,
    /// Replays a trace strictly, and notes all that happens.
    pub story: fn(&Trace) -> Fallible<Story>,
    /// The fuzzer input that makes the steps of a trace, when parameters that are never drawn are given.
    pub to_bytes: fn(&Trace) -> Fallible<Vec<u8>>,
    pub(crate) byte_runner: ByteRunnerMaker,
}

/// An instance of a model.
#[derive(Clone, Debug)]
pub struct Description {
    /// Each parameter and its value, as they are typed after `-p`.
    pub params: Vec<(String, String)>,
    /// The names of the properties that are checked.
    pub checked: Vec<&'static str>,
    /// How the parameters leave the assumptions under which the properties are claimed.
    pub outside_assumptions: Option<String>,
}

impl AnyModel {
    /// The engines of `M`.
    pub fn of<M: Model>() -> Self {
        Self {
            name: M::NAME,
            about: M::ABOUT,
            properties: M::PROPERTIES,
            describe: describe::<M>,
            fuzz: fuzz::<M>,
            check: check::<M>,
            shrink: shrink::<M>,
            adapt: adapt::<M>,
            replay: |trace| Ok(replay::<M>(trace, Audit::Sampled)?.ending),
            story: tell::<M>,
            to_bytes: to_bytes::<M>,
            byte_runner: |setup, pulse| Ok(Box::new(ByteRunner::new(Arc::new(setup.resolve::<M>()?), pulse))),
        }
    }

    /// The verified trace that a fuzzer's `input` makes.
    pub fn from_bytes(&self, setup: &Setup, input: &[u8]) -> Fallible<Verified> {
        let (make, setup, input) = (self.byte_runner, setup.clone(), input.to_vec());
        watched(move |pulse, halt_at| make(&setup, pulse)?.trace(&input, halt_at))?
    }
}

fn describe<M: Model>(setup: &Setup) -> Fallible<Description> {
    let instance = setup.resolve::<M>()?;
    let fields = params::fields(&instance.model).into_iter();
    Ok(Description {
        params: fields.map(|(name, value)| (syntax::typed_name(name), params::typed_value(&value))).collect(),
        checked: instance.checked.among(M::PROPERTIES).map(|(_, property)| property.name).collect(),
        outside_assumptions: instance.model.outside_assumptions(),
    })
}
