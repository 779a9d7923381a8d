//! Standard output for results, and standard error for progress and errors.

use super::Status;
use crate::catalog::{AnyModel, Finding};
use crate::model::Error;
use crate::render::{Styling, printable};
use crate::run::Control;
use indicatif::ProgressBar;
use serde_json::{Map, Value, json};
use std::cell::Cell;
use std::io::{self, ErrorKind, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// How often progress goes into a log, where a line cannot be redrawn.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

pub struct Console {
    json: bool,
    bar: ProgressBar,
    began: Instant,
    /// Whether a result could not be written.
    broken: Cell<bool>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, bar: ProgressBar::new_spinner(), began: Instant::now(), broken: Cell::new(false) }
    }

    /// Shows a search's progress, and lets Ctrl-C end it in good order. A second Ctrl-C ends the process.
    pub fn control(&self) -> Control {
        let (bar, logged) = (self.bar.clone(), Mutex::new(Instant::now()));
        let control = Control::reporting(move |status| {
            bar.set_message(status.to_string());
            let mut logged = crate::run::lock(&logged);
            if bar.is_hidden() && logged.elapsed() >= LOG_INTERVAL {
                *logged = Instant::now();
                let _ = writeln!(io::stderr(), "{status}");
            }
        });
        let signalled = control.clone();
        // Without a handler the signal ends the process, and files are whole either way.
        let _ = ctrlc::set_handler(move || {
            if signalled.is_interrupted() { std::process::exit(130) } else { signalled.interrupt() }
        });
        control
    }

    pub fn seconds(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    pub fn wants_json(&self) -> bool {
        self.json
    }

    /// Colour only on a terminal, and not under `NO_COLOR`.
    pub fn styling(&self) -> Styling {
        let plain = self.json || anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never;
        if plain { Styling::Plain } else { Styling::Coloured }
    }

    /// Lets `write` fill standard output. A reader that has gone away is no error.
    pub fn output(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        self.bar.finish_and_clear();
        let mut out = anstream::AutoStream::always(io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe && !self.broken.replace(true) => {
                self.error(&Error::new(error).within("standard output"));
            }
            _ => {}
        }
    }

    /// Prints text that is already safe for a terminal, unless JSON is wanted.
    pub fn text(&self, text: &str) {
        if !self.json {
            self.output(|out| out.write_all(text.as_bytes()));
        }
    }

    /// Prints one line that may hold names from a trace or a model, unless JSON is wanted.
    pub fn line(&self, line: impl std::fmt::Display) {
        self.text(&format!("{}\n", printable(&line.to_string())));
    }

    /// Prints `value`, if JSON is wanted.
    pub fn json(&self, value: &Value) {
        if self.json {
            self.output(|out| writeln!(out, "{value}"));
        }
    }

    /// Prints the object that ends a command: its verdict, its time and the keys of all `parts`.
    pub fn conclude(&self, status: Status, parts: impl IntoIterator<Item = Value>) -> Status {
        let own = json!({ "verdict": status.verdict(), "seconds": self.seconds() });
        let objects = [own].into_iter().chain(parts).filter_map(|part| part.as_object().cloned());
        self.json(&objects.flatten().filter(|(_, value)| !value.is_null()).collect::<Map<_, _>>().into());
        status
    }

    /// Tells `finding`, and gives its keys in JSON.
    pub fn finding(&self, model: &AnyModel, finding: &Finding) -> Value {
        if !self.json {
            self.text(&finding.report(model, &program(), self.styling()));
        }
        keys(finding)
    }

    /// Says where a trace that is no failure was written, and gives its keys in JSON.
    pub fn witness(&self, finding: &Finding) -> Value {
        self.text(&finding.location());
        keys(finding)
    }

    pub fn note(&self, note: impl std::fmt::Display) {
        self.bar.suspend(|| _ = writeln!(io::stderr(), "note: {}", printable(&note.to_string())));
    }

    pub fn error(&self, error: &Error) {
        self.bar.finish_and_clear();
        let _ = writeln!(io::stderr(), "error: {}", printable(&error.to_string()));
    }

    /// The exit status. A pass whose output was lost is an error.
    pub fn close(self, status: Status) -> Status {
        self.bar.finish_and_clear();
        if self.broken.get() && status == Status::Pass { Status::BadInput } else { status }
    }
}

fn keys(finding: &Finding) -> Value {
    let (trace, ending) = (&finding.verified.trace, &finding.verified.ending);
    json!({
        "property": ending.outcome.property(),
        "outcome": ending.outcome.to_string(),
        "explanation": ending.explanation,
        "stabilization": ending.stabilization,
        "length": trace.steps.len(),
        "loop_start": trace.loop_start,
        "trace": finding.path.as_ref().ok().map(|path| path.to_string_lossy()),
        "raw_trace": finding.raw.as_ref().map(|(path, _)| path.to_string_lossy()),
        "write_error": finding.path.as_ref().err().map(ToString::to_string),
        "trace_text": finding.path.is_err().then(|| trace.to_string()),
    })
}

/// How the user starts this program. `cargo run` leaves its mark in the environment.
fn program() -> String {
    if std::env::var_os("CARGO_MANIFEST_DIR").is_some() {
        return "cargo run --release --".into();
    }
    let name = std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned();
    shlex::try_quote(&name).map_or_else(|_| name.clone(), Into::into)
}
