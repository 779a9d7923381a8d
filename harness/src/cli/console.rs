//! Standard output for results, and standard error for progress and errors.

use super::Status;
use crate::catalog::{AnyModel, Finding};
use crate::model::Error;
use crate::render::{StatusLine, Styling, printable};
use crate::run::Control;
use crate::trace::Trace;
use serde_json::{Map, Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::cell::Cell;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A second signal within this time is an echo of the first: GNU `timeout` sends two.
const ECHO: Duration = Duration::from_secs(1);

pub struct Console {
    json: bool,
    pub status: StatusLine,
    began: Instant,
    /// Whether a result could not be written.
    broken: Cell<bool>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, status: StatusLine::start(), began: Instant::now(), broken: Cell::new(false) }
    }

    /// Shows a search's progress, and lets Ctrl-C or SIGTERM end it in good order. A later one ends the process.
    /// SIGHUP is left alone, so that `nohup` works.
    pub fn control(&self) -> Control {
        let (status, insists) = (self.status.clone(), Arc::<AtomicBool>::default());
        let control = Control::reporting(move |line| status.set(line));
        // Without a handler the signal ends the process, and files are whole either way.
        for signal in [SIGINT, SIGTERM] {
            let _ = flag::register_conditional_shutdown(signal, 130, Arc::clone(&insists));
            let _ = flag::register(signal, control.flag());
        }
        let signalled = control.clone();
        std::thread::spawn(move || {
            while !signalled.is_interrupted() {
                std::thread::sleep(ECHO / 10);
            }
            std::thread::sleep(ECHO);
            insists.store(true, Relaxed);
        });
        control
    }

    /// Shows that `trace` is being replayed, until the next output.
    pub fn replaying(&self, trace: &Trace) {
        self.status.set(format_args!("replaying {} steps", trace.steps.len()));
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
        self.status.clear();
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
            self.status.set("replaying the trace, to tell it");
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
        self.status.say(&format!("note: {}", printable(&note.to_string())));
    }

    pub fn error(&self, error: &Error) {
        self.status.clear();
        let _ = writeln!(io::stderr(), "error: {}", printable(&error.to_string()));
    }

    /// The exit status. A pass whose output was lost is an error.
    pub fn close(self, status: Status) -> Status {
        self.status.clear();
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
