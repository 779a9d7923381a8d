//! Running fuzzer inputs on the caller's thread, as libFuzzer and bolero need.

use crate::catalog::{AnyModel, Unverified, keep, shell_word};
use crate::fuzz::{ByteRunner, Framing, Statistics};
use crate::model::Error;
use crate::render::{StatusLine, Styling, printable};
use crate::run::{Control, Pulse, Watchdog, lock};
use crate::trace::Setup;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

/// The environment variable that gives parameters where there is no command line.
pub const PARAMS_VARIABLE: &str = "SCHEDFUZZ_PARAMS";

/// The settings in [`PARAMS_VARIABLE`]: see [`Setup::parse`].
pub fn setup_from_environment() -> Result<Setup, Error> {
    Setup::parse(&std::env::var(PARAMS_VARIABLE).unwrap_or_default())
        .map_err(|error| error.within(PARAMS_VARIABLE))
}

/// Who gives a target its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fuzzer {
    Bolero,
    LibFuzzer,
}

impl Fuzzer {
    /// Ends the process after a failure. libFuzzer keeps the input that it is aborted in.
    pub fn give_up(self) -> ! {
        match self {
            Self::Bolero => std::process::exit(101),
            Self::LibFuzzer => std::process::abort(),
        }
    }
}

/// Instrumented code is tens of times slower, so under libFuzzer the rest is left to the `shrink` command.
const INSTRUMENTED_SHRINKING: Duration = Duration::from_secs(1);

const PROGRAM: &str = "cargo run --release --";

/// One model, ready to take inputs.
pub struct Target {
    model: AnyModel,
    fuzzer: Fuzzer,
    only: Vec<String>,
    folder: PathBuf,
    runner: Mutex<ByteRunner>,
    /// The input being run, for the watchdog. Its thread ends when this is dropped.
    input: Arc<Mutex<Vec<u8>>>,
    failure: OnceLock<String>,
}

impl Target {
    /// Failures are saved in `folder`. A step that hangs cannot be unwound, so after reporting it the
    /// watchdog ends the process.
    pub(super) fn new(
        model: AnyModel,
        setup: &Setup,
        folder: PathBuf,
        fuzzer: Fuzzer,
    ) -> Result<Self, Error> {
        let (pulses, input) = ([Arc::<Pulse>::default()], Arc::<Mutex<Vec<u8>>>::default());
        let runner = model.byte_runner(setup, Arc::clone(&pulses[0]))?;
        let (mut watchdog, mut spare) = (Watchdog::new(&pulses)?, runner.fork(Arc::default()));
        let (current, traces): (Weak<_>, _) = (Arc::downgrade(&input), folder.clone());
        std::thread::spawn(move || {
            while let Some(input) = current.upgrade() {
                std::thread::sleep(Watchdog::PERIOD);
                if let Some(stall) = watchdog.look().transpose() {
                    let report = stall.map_or_else(
                        |error| refusal(&error),
                        |stall| {
                            spare.rerun(&lock(&input), Some(stall.halt));
                            report(&model, &spare, &traces, fuzzer)
                        },
                    );
                    // Not eprintln!, whose output a test harness would capture and never show.
                    let _ = std::io::stderr().write_all(report.as_bytes());
                    fuzzer.give_up();
                }
            }
        });
        Ok(Self {
            model,
            fuzzer,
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
        let target =
            Setup::parse(params).and_then(|setup| Self::new(model, &setup, "traces".into(), Fuzzer::Bolero));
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
            Err(report(&self.model, &runner, &self.folder, self.fuzzer))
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

    /// Whether `input` is the one that was run last.
    pub(super) fn has_just_run(&self, input: &[u8]) -> bool {
        *lock(&self.input) == input
    }

    pub(super) fn release(&self) {
        lock(&self.runner).release();
    }

    pub(super) fn standstill(&self) -> Error {
        lock(&self.runner).standstill()
    }

    pub(super) fn framing(&self, input: &[u8]) -> Framing {
        input.clone_into(&mut lock(&self.input));
        lock(&self.runner).framing(input)
    }
}

fn refusal(error: &Error) -> String {
    format!("error: {}\n", printable(&error.to_string()))
}

/// Saves, verifies, shrinks and tells the failure of the last run of `runner`.
fn report(model: &AnyModel, runner: &ByteRunner, folder: &Path, fuzzer: Fuzzer) -> String {
    #[cfg(unix)]
    #[allow(
        unsafe_code,
        reason = "libFuzzer has no other switch for its `-timeout`, which would cut the report off"
    )]
    if fuzzer == Fuzzer::LibFuzzer {
        // SAFETY: it only cancels the timer of the process.
        unsafe { libc::alarm(0) };
    }
    let status = StatusLine::start();
    let unverified = Unverified::new(folder, &status);
    status.set("verifying a failure");
    let report = runner.last_trace(Some(&|trace| unverified.save(trace))).map(|raw| {
        let shown = status.clone();
        let control = Control::reporting(move |line| shown.set(line));
        if fuzzer == Fuzzer::LibFuzzer {
            let control = control.clone();
            std::thread::spawn(move || {
                std::thread::sleep(INSTRUMENTED_SHRINKING);
                control.interrupt();
            });
        }
        let finding = keep(model, raw, folder, &control);
        let unfinished =
            finding.path.as_deref().ok().filter(|_| control.is_interrupted() && finding.raw.is_some());
        let advice = unfinished
            .map(|path| format!("  {PROGRAM} shrink {}   # it may get shorter\n", shell_word(path)));
        unverified.replace_with(std::slice::from_ref(&finding));
        finding.report(model, PROGRAM, Styling::Plain) + &advice.unwrap_or_default()
    });
    status.clear();
    report.unwrap_or_else(|error| refusal(&error))
}
