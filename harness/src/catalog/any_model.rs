//! One model's engines, as plain functions.

use crate::check::{CheckOptions, CheckReport, check};
use crate::fuzz::{ByteRunner, FuzzOptions, FuzzReport, fuzz, to_bytes};
use crate::model::{DynModel, Error, Model, Property, params, syntax};
use crate::run::{Audit, Control, Pulse, watched};
use crate::shrink::shrink;
use crate::trace::{Purpose, Replayed, Setup, Story, Trace, Verified, replay, tell};
use std::sync::Arc;

type Fallible<T> = Result<T, Error>;
type ShrinkFn = fn(&Trace, &Control, &mut dyn FnMut(&Trace)) -> Fallible<Verified>;

/// A model whose types are erased.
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
    pub shrink: ShrinkFn,
    /// Replays a trace strictly.
    pub replay: fn(&Trace) -> Fallible<Replayed>,
    /// Replays a trace strictly, and notes all that happens.
    pub story: fn(&Trace) -> Fallible<Story>,
    /// The fuzzer input that makes the steps of a trace, when parameters that are never drawn are given.
    pub to_bytes: fn(&Trace) -> Fallible<Vec<u8>>,
    pub(crate) default: fn() -> DynModel,
    /// Adds one in the crate that has listed the model, and so panics at 255 if that checks for overflow.
    pub(crate) increment: fn(u8) -> u8,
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
    /// Whether `fuzz` can draw the other parameters so as to stay within them.
    pub drawn_within_assumptions: bool,
}

impl AnyModel {
    /// The engines of `M`.
    pub fn of<M: Model>() -> Self {
        Self {
            name: M::NAME,
            about: M::ABOUT,
            properties: M::PROPERTIES,
            describe: |setup| describe(&default::<M>(), setup),
            fuzz: fuzz::<M>,
            check: check::<M>,
            shrink: shrink::<M>,
            replay: |trace| Ok(replay(&default::<M>(), trace, Audit::Sampled)?.ending),
            story: |trace| tell(&default::<M>(), trace),
            to_bytes: |trace| to_bytes(&default::<M>(), trace),
            default: default::<M>,
            increment: |number| std::ops::Add::add(number, 1),
        }
    }

    /// The verified trace that a fuzzer's `input` makes.
    pub fn from_bytes(&self, setup: &Setup, input: &[u8]) -> Fallible<Verified> {
        let (this, setup, input) = (*self, setup.clone(), input.to_vec());
        watched(move |pulse, halt| {
            let mut runner = this.byte_runner(&setup, pulse)?;
            runner.rerun(&input, halt);
            runner.last_trace(None)
        })?
    }

    pub(crate) fn byte_runner(&self, setup: &Setup, pulse: Arc<Pulse>) -> Fallible<ByteRunner> {
        let instance = setup.resolve(&(self.default)(), Purpose::Draw)?;
        instance.check_can_fail().map(|()| ByteRunner::new(Arc::new(instance), pulse))
    }
}

fn default<M: Model>() -> DynModel {
    DynModel::new(M::default())
}

fn describe(default: &DynModel, setup: &Setup) -> Fallible<Description> {
    let instance = setup.resolve(default, Purpose::Describe)?;
    let fields = params::fields(&instance.model).into_iter();
    Ok(Description {
        params: fields.map(|(name, value)| (syntax::typed_name(name), params::typed_value(&value))).collect(),
        checked: instance.checked().names(default.properties()),
        outside_assumptions: instance.model.outside_assumptions(),
        drawn_within_assumptions: instance.keeps_to_assumptions,
    })
}
