//! Running fuzzer inputs on the caller's thread, as libFuzzer and bolero need.

use crate::catalog::{AnyModel, keep};
use crate::fuzz::{ByteRunner, Framing, Statistics};
use crate::model::Error;
use crate::render::{Styling, printable};
use crate::run::{Control, Pulse, Watchdog, lock};
use crate::trace::{Setup, Verified};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};

/// The environment variable that gives parameters where there is no command line.
pub const PARAMS_VARIABLE: &str = "SCHEDFUZZ_PARAMS";

/// The settings in [`PARAMS_VARIABLE`]: see [`Setup::parse`].
pub fn setup_from_environment() -> Result<Setup, Error> {
    Setup::parse(&std::env::var(PARAMS_VARIABLE).unwrap_or_default())
        .map_err(|error| error.within(PARAMS_VARIABLE))
}

/// One model, ready to take inputs.
pub struct Target {
    model: AnyModel,
    only: Vec<String>,
    folder: PathBuf,
    runner: Mutex<ByteRunner>,
    /// The input being run, for the watchdog. Its thread ends when this is dropped.
    input: Arc<Mutex<Vec<u8>>>,
    failure: OnceLock<String>,
}

impl Target {
    /// Failures are saved in `folder`. A step that hangs cannot be unwound, so after reporting it the
    /// watchdog calls `give_up`.
    pub fn new(model: AnyModel, setup: &Setup, folder: PathBuf, give_up: fn() -> !) -> Result<Self, Error> {
        let (pulses, input) = ([Arc::<Pulse>::default()], Arc::<Mutex<Vec<u8>>>::default());
        let runner = model.byte_runner(setup, Arc::clone(&pulses[0]))?;
        let (mut watchdog, mut spare) = (Watchdog::new(&pulses)?, runner.fork(Arc::default()));
        let (current, traces): (Weak<_>, _) = (Arc::downgrade(&input), folder.clone());
        std::thread::spawn(move || {
            while let Some(input) = current.upgrade() {
                std::thread::sleep(Watchdog::PERIOD);
                if let Some(stall) = watchdog.look().transpose() {
                    let raw = stall.and_then(|stall| spare.trace(&lock(&input), Some(stall.halt)));
                    let report = report(&model, raw, &traces);
                    // Not eprintln!, whose output a test harness would capture and never show.
                    let _ = std::io::stderr().write_all(report.as_bytes());
                    give_up();
                }
            }
        });
        Ok(Self {
            model,
            only: setup.only.clone(),
            folder,
            runner: Mutex::new(runner),
            input,
            failure: OnceLock::new(),
        })
    }

    /// A target for `cargo test`, with `params` as [`Setup::parse`] reads them.
    ///
    /// # Panics
    ///
    /// If the model refuses them.
    pub fn for_tests(model: AnyModel, params: &str) -> Self {
        let target = Setup::parse(params)
            .and_then(|setup| Self::new(model, &setup, "traces".into(), || std::process::exit(101)));
        target.unwrap_or_else(|error| panic!("{error}"))
    }

    /// Runs `input`. On a failure, saves and shrinks it, and gives the report.
    ///
    /// `features` gets a hash of each abstract state on the way.
    pub fn run(&self, input: &[u8], features: &mut dyn FnMut(u64)) -> Result<(), String> {
        input.clone_into(&mut lock(&self.input));
        let mut runner = lock(&self.runner);
        if runner.run(input, features) {
            Ok(())
        } else {
            Err(report(&self.model, runner.last_trace(), &self.folder))
        }
    }

    /// Runs `input`.
    ///
    /// # Panics
    ///
    /// With the report of the first failure, from then on.
    pub fn assert(&self, input: &[u8]) {
        if let Some(Err(report)) = self.failure.get().is_none().then(|| self.run(input, &mut |_| ())) {
            let _ = self.failure.set(report);
        }
        assert!(self.failure.get().is_none(), "\n{}", self.failure.get().map_or("", String::as_str));
    }

    /// Prints what the inputs have reached.
    ///
    /// # Panics
    ///
    /// If they have not made a single step, or could not have failed.
    pub fn finish(&self) {
        let statistics = self.statistics();
        assert!(statistics.steps > 0, "{}", self.standstill());
        println!("{statistics}");
        if let Some(gap) = statistics.gap(&self.only) {
            panic!("incomplete: {gap}");
        }
    }

    /// What the inputs have reached so far.
    pub fn statistics(&self) -> Statistics {
        lock(&self.runner).statistics()
    }

    pub(super) fn standstill(&self) -> Error {
        lock(&self.runner).standstill()
    }

    pub(super) fn framing(&self, input: &[u8]) -> Framing {
        input.clone_into(&mut lock(&self.input));
        lock(&self.runner).framing(input)
    }
}

fn report(model: &AnyModel, raw: Result<Verified, Error>, folder: &Path) -> String {
    match raw {
        Ok(raw) => keep(model, raw, folder, &Control::default()).report(
            model,
            "cargo run --release --",
            Styling::Plain,
        ),
        Err(error) => format!("error: {}\n", printable(&error.to_string())),
    }
}
