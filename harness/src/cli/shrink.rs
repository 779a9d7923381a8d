//! `shrink`

use super::source::SourceArgs;
use super::{Console, Status};
use crate::catalog::{Catalog, Finding};
use crate::model::Error;
use crate::trace::{Trace, read_text, write_atomically};
use std::path::PathBuf;

/// Write a minimal trace with the same failure
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  schedfuzz shrink long.ron\n  schedfuzz shrink long.ron --in-place")]
pub struct ShrinkArgs {
    /// The failing trace
    path: PathBuf,
    /// The folder for the result
    #[arg(long, value_name = "DIR", default_value = "traces")]
    out: PathBuf,
    /// Replace the file with the result
    #[arg(long, conflicts_with_all = ["out", "model"])]
    in_place: bool,
    #[command(flatten)]
    source: SourceArgs,
}

impl ShrinkArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let (trace, control) = (self.source.load(catalog, &self.path)?, console.control());
        let in_file = |error: Error| error.within(self.path.display());
        let model = catalog.model_of(&trace).map_err(in_file)?;
        let finding = if self.in_place {
            let older = read_text(&self.path)?;
            let replace = |trace: &Trace| write_atomically(&self.path, &trace.with_comments_of(&older));
            let verified =
                (model.shrink)(&trace, &control, &mut |better| _ = replace(better)).map_err(in_file)?;
            Finding { path: replace(&verified.trace).map(|()| self.path.clone()), verified, raw: None }
        } else {
            Finding::shrunk(model, &trace, &self.out, &control).map_err(in_file)?
        };
        if control.is_interrupted() {
            console.note("shrinking was interrupted; this is the best trace so far");
        } else if !finding.verified.trace.outcome.can_shrink() {
            console.note("a trace with such an outcome is not shrunk; it ends where that first shows");
        }
        console.line(format_args!(
            "shrunk from {} to {} steps",
            trace.steps.len(),
            finding.verified.trace.steps.len()
        ));
        console.text("\n");
        Ok(console
            .conclude(finding.verified.trace.outcome.verdict().into(), [console.finding(model, &finding)]))
    }
}
