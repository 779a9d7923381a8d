//! Models with their types erased: what the command line and the test helpers work with.

mod accept;
mod any_model;
mod finding;

pub(crate) use accept::{Accepted, accept};
pub use any_model::{AnyModel, Description};
pub(crate) use finding::{Finding, Unverified, keep, shell_word};

use crate::model::Error;
use crate::trace::{Replayed, Story, Trace};

/// The models that a program knows. Make one with [`models!`](crate::models).
#[derive(Clone)]
pub struct Catalog(pub Vec<AnyModel>);

/// A [`Catalog`] of the listed [`Model`](crate::Model) types.
#[macro_export]
macro_rules! models {
    ($($model:ty),* $(,)?) => {
        $crate::Catalog(vec![$($crate::catalog::AnyModel::of::<$model>()),*])
    };
}

impl Catalog {
    /// The model called `name`. The error names the nearest.
    pub fn find(&self, name: &str) -> Result<&AnyModel, Error> {
        let mut named = self.0.iter().filter(|model| model.name == name);
        match (named.next(), named.next()) {
            (Some(model), None) => Ok(model),
            (Some(_), Some(_)) => Err(Error::new(format!("two models are named `{name}`"))),
            (None, _) => Err(Error::unknown("model", name, self.0.iter().map(|model| model.name))),
        }
    }

    /// The model that `trace` names.
    pub fn model_of(&self, trace: &Trace) -> Result<&AnyModel, Error> {
        self.find(&trace.model.text).map_err(|error| error.on_line(trace.model.line))
    }

    /// Replays `trace` strictly.
    pub fn replay(&self, trace: &Trace) -> Result<Replayed, Error> {
        (self.model_of(trace)?.replay)(trace)
    }

    /// Replays `trace` strictly, and notes all that happens.
    pub fn story(&self, trace: &Trace) -> Result<Story, Error> {
        (self.model_of(trace)?.story)(trace)
    }
}
