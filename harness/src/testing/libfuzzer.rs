//! What [`fuzz_target!`](crate::fuzz_target) calls.

use super::target::Fuzzer;
use super::{Corpus, PARAMS_VARIABLE, Target, setup_from_environment};
use crate::catalog::AnyModel;
use crate::fuzz::{crossover, fresh_input, mutate};
use crate::model::Error;
use crate::render::printable;
use crate::trace::{Trace, find_traces};
use fastrand::Rng;
use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// libFuzzer clears and scans these for every input, so more would cost more than they tell.
const COUNTER_COUNT: usize = 1 << 13;

#[repr(align(64))]
struct Counters([AtomicU8; COUNTER_COUNT]);

/// One counter for each abstract state, which libFuzzer takes for coverage.
#[allow(unsafe_code, reason = "libFuzzer finds extra counters by this section, and only writes bytes in it")]
#[cfg_attr(all(fuzzing, target_os = "linux"), used, unsafe(link_section = "__libfuzzer_extra_counters"))]
static COUNTERS: Counters = Counters([const { AtomicU8::new(0) }; COUNTER_COUNT]);

thread_local! {
    /// libFuzzer has no hook for its end, but the main thread's locals are dropped when it exits.
    static SESSION: OnceCell<LibFuzzer> = const { OnceCell::new() };
}

/// The state of a cargo-fuzz target.
pub struct LibFuzzer {
    target: Target,
    runs: Cell<u64>,
    /// How many of the runs were made from inputs of the corpus.
    mutants: Cell<u64>,
}

impl Drop for LibFuzzer {
    fn drop(&mut self) {
        eprintln!("{}", self.target.statistics());
    }
}

fn refuse(error: &Error) -> ! {
    eprintln!("error: {}", printable(&error.to_string()));
    std::process::exit(2)
}

impl LibFuzzer {
    /// Reads the parameters, and gives libFuzzer the traces in the `corpus/` beside `fuzz_crate` as seeds.
    pub fn init(model: AnyModel, fuzz_crate: &str) {
        let arguments: Vec<String> =
            std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
        // The prefix need not be a folder, and cargo-fuzz's ends in a slash.
        let prefix = arguments.iter().rev().find_map(|word| word.strip_prefix("-artifact_prefix="));
        // cargo-fuzz takes each new file there for a failing input, but does not look into folders.
        let traces = PathBuf::from(format!("{}_", prefix.unwrap_or_default())).with_file_name("traces");
        let setup = setup_from_environment().unwrap_or_else(|error| refuse(&error));
        let described = (model.describe)(&setup)
            .unwrap_or_else(|error| refuse(&error.without_place().within(PARAMS_VARIABLE)));
        if let Some(how) = described.outside_assumptions.filter(|_| !described.drawn_within_assumptions) {
            eprintln!("note: {how}; the properties are checked all the same");
        }

        let target =
            Target::new(model, &setup, traces, Fuzzer::LibFuzzer).unwrap_or_else(|error| refuse(&error));
        SESSION.with(|session| _ = session.set(Self { target, runs: Cell::new(0), mutants: Cell::new(0) }));

        let working =
            arguments.iter().find(|word| !word.starts_with('-')).map(Path::new).filter(|path| path.is_dir());
        if let Some(working) = working.filter(|_| !arguments.iter().any(|word| word.starts_with("-merge"))) {
            plant_seeds(&model, &Corpus::at(Path::new(fuzz_crate).join("..")).traces(), working)
                .unwrap_or_else(|error| refuse(&error));
        }
    }

    fn with<T>(work: impl FnOnce(&Self) -> T) -> T {
        SESSION.with(|session| work(session.get().expect("init has run")))
    }

    /// Runs one input. On a failure it reports and aborts, so that libFuzzer keeps the input.
    pub fn run(input: &[u8]) {
        Self::with(|this| {
            let result = this
                .target
                .run(input, &mut |feature| COUNTERS.0[feature as usize % COUNTER_COUNT].store(1, Relaxed));
            if let Err(report) = result {
                eprintln!("\n{}\n\n{report}", this.target.statistics());
                Fuzzer::LibFuzzer.give_up();
            }
            // libFuzzer suspects a leak in an input that leaves more allocated than it found, and runs it again.
            this.target.release();
            // Ctrl-C ends libFuzzer without a chance to report, so report now and then.
            let runs = this.runs.replace(this.runs.get() + 1);
            if runs >= 1 << 16 && runs.is_power_of_two() {
                match this.target.statistics() {
                    statistics if statistics.steps == 0 => refuse(&this.target.standstill()),
                    statistics => eprintln!("{statistics}"),
                }
            }
        });
    }

    /// Changes `buffer[..size]`, and gives the new size. `None` leaves it to libFuzzer.
    pub fn mutate(buffer: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
        let (mut input, mut rng) = (buffer[..size].to_vec(), Rng::with_seed(seed.into()));
        let is_changed = Self::with(|this| {
            // libFuzzer mutates an input of its corpus up to five times in a row, and only the first builds on what
            // coverage has found. Such runs are long, so they are kept to one in eight. The rest are the mix's.
            if this.target.has_just_run(&input) || 8 * this.mutants.get() >= this.runs.get() {
                input = fresh_input(&mut rng);
                return true;
            }
            this.mutants.set(this.mutants.get() + 1);
            let framing = this.target.framing(&input);
            mutate(&mut input, framing, &mut rng)
        });
        is_changed.then(|| fill(&mut buffer[..most], &input))
    }

    /// Joins the beginning of `first` with the end of `second` in `out`, and gives the size.
    pub fn crossover(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
        let mut rng = Rng::with_seed(seed.into());
        // libFuzzer asks for this as often as for a mutation, and draws again if it gets nothing.
        if rng.u8(..32) > 0 {
            return 0;
        }
        let framed = Self::with(|this| [first, second].map(|input| (input, this.target.framing(input))));
        fill(out, &crossover(framed, &mut rng))
    }
}

fn fill(buffer: &mut [u8], input: &[u8]) -> usize {
    let size = input.len().min(buffer.len());
    buffer[..size].copy_from_slice(&input[..size]);
    size
}

/// Writes the bytes of each of the model's traces into libFuzzer's `working` folder.
fn plant_seeds(model: &AnyModel, corpus: &Path, working: &Path) -> Result<(), Error> {
    if corpus
        .canonicalize()
        .is_ok_and(|corpus| working.canonicalize().is_ok_and(|working| working.starts_with(corpus)))
    {
        return Err(Error::new(
            "libFuzzer would fill this folder with inputs; leave it out, as its traces are seeds already",
        )
        .within(working.display()));
    }
    // A trace that does not load is for `cargo test` to report.
    let traces = find_traces(corpus).into_iter().flatten().flat_map(|path| Trace::load(&path));
    let seeds =
        traces.filter(|trace| trace.model.text == model.name).flat_map(|trace| (model.to_bytes)(&trace));
    seeds.enumerate().try_for_each(|(number, bytes)| {
        let path = working.join(format!("seed-{number}"));
        std::fs::write(&path, bytes).map_err(|error| Error::new(error).within(path.display()))
    })
}

/// What a fuzz crate's `build.rs` may call in place of libFuzzer's tracing of comparisons.
#[cfg(all(fuzzing, target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[allow(unsafe_code, reason = "only a naked function escapes instrumentation, and this one just returns")]
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn schedfuzz_ignore() {
    std::arch::naked_asm!("ret")
}

/// Spares AddressSanitizer all but the two frames of each allocation that finding leaks needs, and 256 MB of
/// freed memory in quarantine.
/// `ASAN_OPTIONS` overrides this.
#[cfg(all(fuzzing, target_os = "linux"))]
#[allow(unsafe_code, reason = "AddressSanitizer finds its defaults by this name")]
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const std::ffi::c_char {
    c"malloc_context_size=2:quarantine_size_mb=4".as_ptr()
}
