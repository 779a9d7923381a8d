//! Calling the engines.

use schedfuzz_harness::check::{CheckOptions, CheckReport, CheckVerdict};
use schedfuzz_harness::fuzz::{FuzzOptions, FuzzReport, Strategy};
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::{Setup, Trace, Verified};
use schedfuzz_harness::{Error, Model};
use std::num::NonZeroUsize;

pub const STRATEGIES: fn() -> &'static [Strategy] = clap::ValueEnum::value_variants;

pub fn setup(text: &str) -> Setup {
    Setup::parse(text).unwrap()
}

pub fn check<M: Model>(setup: &Setup, threads: usize) -> Result<CheckReport, Error> {
    // A fixed limit spares each search from asking the system what is free.
    let options =
        CheckOptions { threads: NonZeroUsize::new(threads), memory: Some(1 << 33), ..Default::default() };
    schedfuzz_harness::check::check::<M>(setup, &options, &Control::default())
}

pub fn fuzz<M: Model>(setup: &Setup, threads: usize, options: FuzzOptions) -> Result<FuzzReport, Error> {
    let options = FuzzOptions { threads: NonZeroUsize::new(threads), ..options };
    schedfuzz_harness::fuzz::fuzz::<M>(setup, &options, &Control::default())
}

pub fn runs(runs: u64) -> FuzzOptions {
    FuzzOptions { runs: Some(runs), ..Default::default() }
}

pub fn shrink<M: Model>(trace: &Trace) -> Verified {
    schedfuzz_harness::shrink::shrink::<M>(trace, &Control::default(), &mut |_| ()).unwrap()
}

/// The counterexample, or `None` if every state was searched without one.
pub fn counterexample(report: &CheckReport) -> Option<&Trace> {
    match &report.verdict {
        CheckVerdict::Pass | CheckVerdict::Inconclusive(_) => None,
        CheckVerdict::Violation(verified) => Some(&verified.trace),
        other => panic!("the search ends with {other:?}"),
    }
}
