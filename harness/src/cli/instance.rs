//! The arguments that `fuzz` and `check` share.

use super::Console;
use crate::catalog::{AnyModel, Catalog};
use crate::model::Error;
use crate::run::catch;
use crate::trace::{Setup, Trace};
use clap::Args;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Args)]
pub struct SettingsArgs {
    /// Set a parameter. The value is RON, and a name may be bare
    #[arg(short, long = "param", value_name = "KEY=VALUE")]
    pub params: Vec<String>,
    /// Check just these properties, and the preconditions
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub only: Vec<String>,
}

impl SettingsArgs {
    pub fn setup(&self) -> Setup {
        Setup {
            params: self.params.clone(),
            only: self.only.iter().map(|name| name.trim().into()).collect(),
            from: None,
        }
    }
}

#[derive(Args)]
pub struct InstanceArgs {
    /// The model; `list` names them
    pub model: String,
    #[command(flatten)]
    pub settings: SettingsArgs,
    /// Search on from the end of this trace
    #[arg(long, value_name = "TRACE")]
    pub from: Option<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// The folder for traces
    #[arg(long, value_name = "DIR", default_value = "traces")]
    pub out: PathBuf,
}

impl InstanceArgs {
    /// The model and its setup. Says so if that is outside the model's assumptions, whatever a
    /// search that `draws` parameters makes of the rest.
    pub fn resolve<'a>(
        &self,
        catalog: &'a Catalog,
        console: &Console,
        draws: bool,
    ) -> Result<(&'a AnyModel, Setup), Error> {
        let (model, mut setup) = (catalog.find(&self.model)?, self.settings.setup());
        if let Some(path) = &self.from {
            let trace = Trace::load(path)?;
            if trace.model.text != model.name {
                let cause = format!("this is a trace of `{}`, not of `{}`", trace.model.text, model.name);
                return Err(Error::new(cause).on_line(trace.model.line).within(path.display()));
            }
            setup.from = Some(trace);
        }
        let described = (model.describe)(&setup).map_err(|error| match &self.from {
            Some(path) => error.within(path.display()),
            None => error,
        })?;
        if let Some(how) =
            described.outside_assumptions.filter(|_| !(draws && described.drawn_within_assumptions))
        {
            console.note(format_args!("{how}; the properties are checked all the same"));
        }
        if catch(|| (model.increment)(u8::MAX)).is_ok() {
            console.note(
                "this build lets a model's arithmetic wrap; set `overflow-checks = true` in its profile",
            );
        }
        Ok((model, setup))
    }
}
