//! What happens to a failure: it is saved, shrunk, saved again and told.

use super::AnyModel;
use crate::model::Error;
use crate::render::{self, StatusLine, Styling, printable};
use crate::run::{Control, lock};
use crate::trace::{Outcome, Trace, Verified, save_in};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// A longer trace is not told step by step, but left to `show`.
const STEPS_TOLD: usize = 40;

/// A trace, and where it was written.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The trace and how it ends.
    pub verified: Verified,
    /// Its file, or why there is none.
    pub path: Result<PathBuf, Error>,
    /// The file and the length of the trace that it was shrunk from.
    pub raw: Option<(PathBuf, usize)>,
}

/// Failures as they are found. Their files stay until the verified traces are on disk, so a kill loses none.
pub struct Unverified {
    folder: PathBuf,
    status: StatusLine,
    paths: Mutex<Vec<PathBuf>>,
}

impl Unverified {
    pub fn new(folder: &Path, status: &StatusLine) -> Self {
        Self { folder: folder.into(), status: status.clone(), paths: Mutex::default() }
    }

    /// Writes `trace`, and says so.
    pub fn save(&self, trace: &Trace) {
        let saved = save_in(&self.folder, &format!("-found-{}", std::process::id()), trace);
        let place = match &saved {
            Ok(path) => format!("until it is verified, it is in {}", shell_word(path)),
            Err(error) => format!("{}\n{trace}", printable(&error.to_string())),
        };
        let what = printable(&trace.outcome.to_string()).into_owned();
        self.status.say(&format!("found after {} steps: {what}; {place}", trace.steps.len()));
        lock(&self.paths).extend(saved);
    }

    /// Deletes the files, if all of the `findings` that they have become are written.
    pub fn replace_with(&self, findings: &[Finding]) {
        if findings.iter().all(|finding| finding.path.is_ok()) {
            lock(&self.paths).drain(..).for_each(|path| _ = std::fs::remove_file(path));
        }
    }
}

/// Saves the failure `raw` in `folder`, and only then shrinks it and saves the result.
pub fn keep(model: &AnyModel, raw: Verified, folder: &Path, control: &Control) -> Finding {
    if !raw.trace.outcome.can_shrink() {
        return Finding::saved(raw, folder);
    }
    let raw_path = save_in(folder, "-raw", &raw.trace);
    match Finding::shrunk(model, &raw.trace, folder, control) {
        Ok(finding) => Finding { raw: raw_path.ok().map(|path| (path, raw.trace.steps.len())), ..finding },
        // The raw trace has been verified, so it stands whatever shrinking has run into.
        Err(_) => Finding { verified: raw, path: raw_path, raw: None },
    }
}

impl Finding {
    /// Saves `verified` in `folder` as it is.
    pub fn saved(verified: Verified, folder: &Path) -> Self {
        Self { path: save_in(folder, "", &verified.trace), verified, raw: None }
    }

    /// Shrinks `trace` and saves the result. Until then, the best so far is in a `-partial` file.
    pub fn shrunk(model: &AnyModel, trace: &Trace, folder: &Path, control: &Control) -> Result<Self, Error> {
        // The process id keeps two runs that shrink one trace from deleting each other's file.
        let (tag, mut partial) = (format!("-partial-{}", std::process::id()), None);
        let verified = (model.shrink)(trace, control, &mut |better| {
            let Ok(path) = save_in(folder, &tag, better) else { return };
            partial.replace(path.clone()).filter(|older| *older != path).map(std::fs::remove_file);
        })?;
        let finding = Self::saved(verified, folder);
        partial.filter(|_| finding.path.is_ok()).map(std::fs::remove_file);
        Ok(finding)
    }

    /// Whether the trace ends in a step that does not return.
    pub fn hangs(&self) -> bool {
        self.verified.trace.outcome == Outcome::Hang
    }

    /// The failure, its file and the commands to run next, which begin with `program`.
    /// A trace that could not be written is given whole.
    pub fn report(&self, model: &AnyModel, program: &str, styling: Styling) -> String {
        let Verified { trace, ending } = &self.verified;
        let mut text = String::new();
        if self.hangs() {
            // Telling it would mean waiting for it again, so the last steps are given as they are written.
            for (done, step) in
                trace.steps.iter().enumerate().skip(trace.steps.len().saturating_sub(STEPS_TOLD))
            {
                let _ = writeln!(text, "{:>5} {}", done + 1, printable(&step.text));
            }
        } else if trace.steps.len() <= STEPS_TOLD
            && let Ok(story) = (model.story)(trace)
            && story.ending.as_recorded
        {
            text = render::steps(&story, styling);
        }
        text += &render::ending(ending, styling);
        if let Some((path, steps)) = &self.raw {
            let _ = writeln!(text, "shrunk from {steps} steps: {}", printable(&path.display().to_string()));
        }
        text += &self.location();
        if let Ok(path) = self.path.as_deref().map(shell_word) {
            let _ = writeln!(text, "\nnext:\n  {program} show {path}\n  {program} save {path} NAME");
        }
        text
    }

    /// A line with the trace's file, or else why there is none and the whole trace.
    pub fn location(&self) -> String {
        match &self.path {
            Ok(path) => format!("trace: {}\n", shell_word(path)),
            Err(error) => {
                format!("{}\nso here is the trace:\n{}", printable(&error.to_string()), self.verified.trace)
            }
        }
    }
}

/// `path` as one word of a shell command.
pub fn shell_word(path: &Path) -> String {
    let path =
        if path.to_string_lossy().starts_with('-') { Path::new(".").join(path) } else { path.to_owned() };
    let text = printable(&path.to_string_lossy()).into_owned();
    shlex::try_quote(&text).map_or_else(|_| text.clone(), Into::into)
}
