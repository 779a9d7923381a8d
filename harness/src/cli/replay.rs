//! `replay`

use super::source::SourceArgs;
use super::{Console, Status};
use crate::catalog::Catalog;
use crate::model::Error;
use crate::render::{self, printable};
use crate::trace::find_traces;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Replay traces, and say whether each ends as it records
#[derive(clap::Args)]
#[command(after_help = "Examples:
  schedfuzz replay corpus
  schedfuzz replay fuzz/artifacts/TARGET/crash-0123 --model MODEL -p processes=5

Exit status: 0 as recorded, 1 not as recorded, 2 a trace does not load or replay.
An artifact records nothing, so it gives 1 for a violation.")]
pub struct ReplayArgs {
    /// Trace files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
}

impl ReplayArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let (mut worst, mut results) = (Status::Pass, Vec::new());
        for found in self.paths.iter().flat_map(|path| at_least_one_trace(path)) {
            let (status, result) =
                found.and_then(|path| self.replay(catalog, console, &path)).unwrap_or_else(|error| {
                    console.error(&error);
                    (
                        Status::of(&error),
                        json!({ "verdict": Status::of(&error).verdict(), "error": error.to_string() }),
                    )
                });
            worst = worst.max(status);
            results.push(result);
        }
        let only = (results.len() == 1).then(|| results[0].clone());
        console.conclude(worst, only.into_iter().chain([json!({ "results": results })]));
        Ok(worst)
    }

    fn replay(&self, catalog: &Catalog, console: &Console, path: &Path) -> Result<(Status, Value), Error> {
        let trace = self.source.load(catalog, path)?;
        console.replaying(&trace);
        let ending = catalog.replay(&trace).map_err(|error| error.within(path.display()))?;
        let verdict = Status::from(ending.outcome.verdict());
        let (status, remark) = match (self.source.is_artifact(path), ending.as_recorded) {
            (true, _) => (verdict, String::new()),
            (false, true) => (Status::Pass, " as recorded:".into()),
            (false, false) => (
                Status::Violation,
                format!(" NOT as recorded ({} after {} steps):", trace.outcome, trace.steps.len()),
            ),
        };
        let heading = format!("{}:{remark}", path.display());
        console.text(&format!("{} {}", printable(&heading), render::ending(&ending, console.styling())));
        let result = json!({
            "verdict": verdict.verdict(),
            "trace": path.to_string_lossy(),
            "as_recorded": ending.as_recorded,
            "property": ending.outcome.property(),
            "explanation": ending.explanation,
            "checked": ending.checked,
            "vacuous": ending.vacuous,
            "length": trace.steps.len(),
            "steps": ending.steps,
            "stabilization": ending.stabilization,
        });
        Ok((status, result))
    }
}

/// The traces at `path`. None at all is an error, so that a wrong folder does not pass.
pub fn at_least_one_trace(path: &Path) -> Vec<Result<PathBuf, Error>> {
    let found = find_traces(path);
    if found.is_empty() {
        vec![Err(Error::new("there is no .ron file in this folder").within(path.display()))]
    } else {
        found
    }
}
