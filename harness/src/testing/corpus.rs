//! A folder of traces, and the snapshot of each one's replay.

use crate::catalog::Catalog;
use crate::model::Error;
use crate::render::{self, Styling, printable};
use crate::trace::{Trace, find_traces, write_atomically};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// The folders `corpus/` and `snapshots/`, side by side.
#[derive(Clone, Debug)]
pub struct Corpus {
    root: PathBuf,
}

/// A trace's replay as a person reads it, and where that is kept.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The `.snap` file.
    pub path: PathBuf,
    /// Each step, what it changed, and the verdict.
    pub text: String,
    /// Whether the trace ends as it records.
    pub as_recorded: bool,
}

impl Snapshot {
    /// Writes the file, in insta's format.
    pub fn write(&self) -> Result<(), Error> {
        write_atomically(&self.path, &format!("---\nsource: corpus\n---\n{}\n", self.text.trim_end()))
    }
}

impl Corpus {
    /// The corpus whose two folders are in `root`.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The corpus that the file or folder `path` is in, if it is in one.
    pub(crate) fn around(path: &Path) -> Option<Self> {
        let folder =
            path.ancestors().find(|folder| folder.file_name().is_some_and(|name| name == "corpus"))?;
        folder.parent().map(Self::at)
    }

    /// The folder of traces.
    pub fn traces(&self) -> PathBuf {
        self.root.join("corpus")
    }

    fn snapshots(&self) -> PathBuf {
        self.root.join("snapshots")
    }

    fn snapshot_path(&self, trace: &Path) -> PathBuf {
        self.snapshots().join(trace.strip_prefix(self.traces()).unwrap_or(trace)).with_extension("snap")
    }

    /// The snapshot that `trace`, which is kept at `path` in this corpus, gives now.
    pub fn snapshot(&self, catalog: &Catalog, trace: &Trace, path: &Path) -> Result<Snapshot, Error> {
        let story = catalog.story(trace)?;
        let text = render::text(&story, Styling::Plain);
        Ok(Snapshot { path: self.snapshot_path(path), text, as_recorded: story.ending.as_recorded })
    }

    /// Replays every trace, and gives each snapshot's name and text to `compare`, which calls insta.
    ///
    /// # Panics
    ///
    /// At the end, with every problem: one bad file does not hide the others.
    pub fn assert(&self, catalog: &Catalog, compare: impl Fn(&str, &str)) {
        let (found, mut expected) = (find_traces(&self.traces()), BTreeSet::new());
        let mut problems = Vec::new();
        problems.extend(
            found.is_empty().then(|| Error::new("there is no trace").within(self.traces().display())),
        );
        for path in found {
            expected.extend(path.iter().map(|path| self.snapshot_path(path)));
            problems.extend(path.and_then(|path| self.assert_one(catalog, &path, &compare)).err());
        }
        let kept = walkdir::WalkDir::new(self.snapshots()).sort_by_file_name().into_iter().flatten();
        let orphans = kept.filter(|file| {
            file.path().extension().is_some_and(|it| it == "snap") && !expected.contains(file.path())
        });
        problems.extend(
            orphans.map(|file| {
                Error::new("this snapshot has no trace; delete it").within(file.path().display())
            }),
        );
        let lines: Vec<_> =
            problems.iter().map(|problem| printable(&problem.to_string()).into_owned()).collect();
        assert!(lines.is_empty(), "the corpus has problems:\n{}", lines.join("\n"));
    }

    fn assert_one(&self, catalog: &Catalog, path: &Path, compare: &impl Fn(&str, &str)) -> Result<(), Error> {
        const ADVICE: &str = "if that is as it should be, run the `accept` command on this trace";
        let problem = |cause: &str| Error::new(format!("{cause}; {ADVICE}")).within(path.display());
        let snapshot = self.snapshot(catalog, &Trace::load(path)?, path);
        let snapshot = snapshot.map_err(|error| problem(error.cause()).on_line(error.line()))?;
        if !snapshot.as_recorded {
            let verdict = snapshot.text.rsplit("\n\n").next().unwrap_or_default();
            return Err(problem(&verdict.split_whitespace().collect::<Vec<_>>().join(" ")));
        }
        let mut settings = insta::Settings::clone_current();
        settings
            .set_snapshot_path(std::path::absolute(snapshot.path.with_file_name("")).map_err(Error::new)?);
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        let name = snapshot.path.file_stem().unwrap_or_default().to_string_lossy();
        let compared = catch_unwind(AssertUnwindSafe(|| settings.bind(|| compare(&name, &snapshot.text))));
        match (snapshot.path.exists(), compared) {
            (false, _) => Err(problem("this trace has no snapshot")),
            (true, Err(_)) => Err(problem("the replay differs from its snapshot")),
            (true, Ok(())) => Ok(()),
        }
    }
}
