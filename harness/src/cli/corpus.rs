//! `save` and `accept`: the commands that change the corpus.

use super::replay::at_least_one_trace;
use super::source::SourceArgs;
use super::{Console, Status};
use crate::catalog::{Accepted, Catalog, accept};
use crate::model::Error;
use crate::run::Control;
use crate::testing::Corpus;
use crate::trace::{Trace, read_text, save_as, write_atomically};
use serde_json::json;
use std::path::{Path, PathBuf};

/// Add a trace to corpus/, and its snapshot to snapshots/
#[derive(clap::Args)]
#[command(after_help = "Example:\n  schedfuzz save TRACE.ron lost-request")]
pub struct SaveArgs {
    /// The trace
    path: PathBuf,
    /// Its name in the corpus: letters, digits, `-` and `_`
    name: String,
    #[command(flatten)]
    source: SourceArgs,
}

/// `name`, if it can only name a file directly inside a folder.
fn plain_name(name: &str) -> Result<&str, Error> {
    let plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let error = || Error::new(format!("`{name}` is not a plain name: use letters, digits, `-` and `_`"));
    (plain && name.len() <= 200).then_some(name).ok_or_else(error)
}

impl SaveArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let name = plain_name(self.name.strip_suffix(".ron").unwrap_or(&self.name))?;
        let (trace, corpus) = (self.source.load(catalog, &self.path)?, Corpus::at(""));
        let in_file = |error: Error| error.within(self.path.display());
        let folder = plain_name(catalog.model_of(&trace).map_err(in_file)?.name)?;
        let target = corpus.traces().join(folder).join(format!("{name}.ron"));
        console.replaying(&trace);
        let snapshot = corpus.snapshot(catalog, &trace, &target).map_err(in_file)?;
        if !snapshot.as_recorded {
            return Err(in_file(Error::new(
                "this trace does not end as it records; `accept` brings it up to date",
            )));
        }
        // A person's comments are part of the trace.
        let text =
            if self.source.is_artifact(&self.path) { trace.to_string() } else { read_text(&self.path)? };
        if !save_as(&target, &text)? {
            return Err(
                Error::new("a different trace has this name; choose another").within(target.display())
            );
        }
        snapshot.write()?;
        console.line(format_args!("saved {} and {}", target.display(), snapshot.path.display()));
        console.json(&json!({ "trace": target, "snapshot": snapshot.path, "length": trace.steps.len() }));
        Ok(Status::Pass)
    }
}

/// Record what traces do now, after a fix or another intended change
///
/// Each trace keeps its schedule, less the steps that are no longer possible, and gets its present
/// outcome. One in corpus/ also gets a new snapshot. A failure is first searched for, and if it is
/// still there, the trace is replaced with one that has it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  schedfuzz accept corpus/MODEL/lost-request.ron")]
pub struct AcceptArgs {
    /// Trace files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

impl AcceptArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let (mut status, mut accepted, mut still_failing, control) =
            (Status::Pass, Vec::new(), Vec::new(), console.control());
        for found in self.paths.iter().flat_map(|path| at_least_one_trace(path)) {
            console.status.set("replaying a trace");
            let renewed = found.and_then(|path| {
                Ok((renew(catalog, &path, &control).map_err(|error| error.within(path.display()))?, path))
            });
            match renewed {
                Ok(((summary, still_fails), path)) => {
                    console.line(&summary);
                    accepted.push(summary);
                    still_failing.extend(still_fails.then(|| path.to_string_lossy().into_owned()));
                }
                Err(error) => {
                    console.error(&error);
                    status = status.max(Status::of(&error));
                }
            }
        }
        Ok(console.conclude(status, [json!({ "accepted": accepted, "still_failing": still_failing })]))
    }
}

/// Rewrites one trace and its snapshot. Gives a line about that, and whether its failure had only moved.
fn renew(catalog: &Catalog, path: &Path, control: &Control) -> Result<(String, bool), Error> {
    let old = Trace::load(path)?;
    let was = format!("was: {} steps, {}", old.steps.len(), old.outcome);
    let (new, remark, still_fails) = match accept(catalog.model_of(&old)?, &old, control)? {
        Accepted::Unchanged => (old.clone(), String::new(), false),
        Accepted::Adapted(new) => (new.trace, format!(" ({was})"), false),
        Accepted::StillFails(new) => (
            new.trace,
            format!(" ({was}). The bug is still there: the old schedule misses it, so this is a new one"),
            true,
        ),
    };
    if new != old {
        write_atomically(path, &new.with_comments_of(&read_text(path)?))?;
    }
    let path_in_full = std::path::absolute(path).map_err(Error::new)?;
    if let Some(corpus) = Corpus::around(&path_in_full) {
        corpus.snapshot(catalog, &new, &path_in_full)?.write()?;
    }
    Ok((format!("{}: {} steps, {}{remark}", path.display(), new.steps.len(), new.outcome), still_fails))
}
