//! A trace from a RON file, or from a libFuzzer artifact.

use super::instance::SettingsArgs;
use crate::catalog::Catalog;
use crate::model::Error;
use crate::testing::setup_from_environment;
use crate::trace::{Trace, read_limited};
use clap::Args;
use std::path::Path;

#[derive(Args)]
#[command(next_help_heading = "For a libFuzzer artifact")]
pub struct SourceArgs {
    /// Read the file as fuzzer bytes for this model
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    settings: SettingsArgs,
}

impl SourceArgs {
    /// Whether `path` is read as bytes.
    pub fn is_artifact(&self, path: &Path) -> bool {
        self.model.is_some() && path.extension().is_none_or(|extension| extension != "ron")
    }

    /// An artifact gets the parameters on the command line, or else those that the fuzz target would get.
    pub fn load(&self, catalog: &Catalog, path: &Path) -> Result<Trace, Error> {
        let given = !self.settings.params.is_empty() || !self.settings.only.is_empty();
        match self.model.as_ref().filter(|_| self.is_artifact(path)) {
            Some(name) => {
                let setup = if given { self.settings.setup() } else { setup_from_environment()? };
                let input = read_limited(path).map_err(|error| error.within(path.display()))?;
                Ok(catalog.find(name)?.from_bytes(&setup, &input)?.trace)
            }
            None if given => Err(Error::new(
                "a trace has its own parameters and properties; -p and --only go with --model",
            )
            .within(path.display())),
            None => Trace::load(path),
        }
    }
}
