//! `show`

use super::source::SourceArgs;
use super::{Console, Status};
use crate::catalog::Catalog;
use crate::model::Error;
use crate::render::Format;
use serde_json::json;
use std::path::PathBuf;

/// Tell a trace step by step, as text or in a form to share
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  schedfuzz show trace.ron\n  schedfuzz show trace.ron --format html > trace.html"
)]
pub struct ShowArgs {
    /// The trace
    path: PathBuf,
    /// What to write on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    source: SourceArgs,
}

impl ShowArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let trace = self.source.load(catalog, &self.path)?;
        console.replaying(&trace);
        let story = catalog.story(&trace).map_err(|error| error.within(self.path.display()))?;
        if console.wants_json() {
            let mut text = Vec::new();
            self.format.write(&story, console.styling(), &mut text).map_err(Error::new)?;
            let property = story.ending.outcome.property();
            let keys = json!({ "property": property, "length": trace.steps.len(), "checked": story.ending.checked, "vacuous": story.ending.vacuous, "text": String::from_utf8_lossy(&text) });
            console.conclude(story.ending.outcome.verdict().into(), [keys]);
        } else {
            console.output(|out| self.format.write(&story, console.styling(), out));
        }
        Ok(Status::Pass)
    }
}
