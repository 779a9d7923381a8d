//! A search that is cut short never passes as a proof.

use crate::maze::Maze;
use crate::search::setup;
use schedfuzz_harness::check::{CheckOptions, CheckReport, CheckVerdict, Interruption, check};
use schedfuzz_harness::run::Control;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

fn search(params: &str, options: CheckOptions, control: &Control) -> CheckReport {
    check::<Maze>(&setup(params), &options, control).unwrap()
}

fn stops_for(reason: Interruption, options: CheckOptions, control: &Control) {
    let report = search("size=1000000000000", options, control);
    assert!(matches!(report.verdict, CheckVerdict::Incomplete(it) if it == reason), "{report:?}");
    assert!(report.worst_case.is_none());
}

#[test]
fn at_the_limit_of_memory() {
    let options = CheckOptions { memory: Some(8 << 20), ..Default::default() };
    stops_for(Interruption::Memory, options, &Control::default());
}

#[test]
fn at_the_limit_of_time() {
    let options = CheckOptions { time: Some(Duration::from_millis(20)), ..Default::default() };
    stops_for(Interruption::Time, options, &Control::default());
}

#[test]
fn on_an_interruption() {
    let shared = Arc::new(OnceLock::<Control>::new());
    let lent = Arc::clone(&shared);
    let control = shared.get_or_init(|| Control::reporting(move |_| lent.wait().interrupt()));
    stops_for(Interruption::Signal, CheckOptions::default(), control);
}

#[test]
fn a_violation_is_never_lost_whenever_the_time_runs_out() {
    // The limit grows until the search ends, so on the way it strikes in every phase that is long enough.
    let mut time = Duration::from_millis(1);
    loop {
        let options = CheckOptions { time: Some(time), ..Default::default() };
        match search("size=200000 --only starves", options, &Control::default()).verdict {
            CheckVerdict::Incomplete(Interruption::Time) => time = time * 3 / 2,
            CheckVerdict::Violation(_) => break,
            other => panic!("{other:?} with a limit of {time:?}"),
        }
    }
}
