//! The number of threads changes nothing that is reported.

use crate::maze::Maze;
use crate::protocols::TableModel;
use crate::search::{STRATEGIES, check, counterexample, fuzz, runs, setup};
use schedfuzz_harness::Model;
use schedfuzz_harness::check::CheckReport;
use schedfuzz_harness::fuzz::{FuzzOptions, FuzzReport};
use std::fmt::Debug;
use std::time::Duration;

/// The report on one thread, once those on two and eight have been found to be the same.
fn same_on_any<T: Debug>(context: &str, report: impl Fn(usize) -> T) -> T {
    let alone = report(1);
    for threads in [2, 8] {
        assert_eq!(format!("{:#?}", report(threads)), format!("{alone:#?}"), "{context}, {threads} threads");
    }
    alone
}

fn checked<M: Model>(params: &str) -> CheckReport {
    same_on_any(params, |threads| check::<M>(&setup(params), threads).unwrap())
}

#[test]
fn check_gives_the_same_counterexample() {
    assert!(
        counterexample(&checked::<Maze>("size=30000 --only rare")).is_some_and(|trace| trace.steps.len() > 4)
    );
    assert!(
        counterexample(&checked::<Maze>("size=30000 --only starves"))
            .is_some_and(|trace| trace.loop_start.is_some())
    );
}

#[test]
fn check_gives_the_same_counts_and_worst_case() {
    let report = checked::<Maze>("size=30000");
    assert!(counterexample(&report).is_none() && report.states > 10_000 && report.worst_case.is_some());
}

#[test]
fn the_memoized_search_gives_the_same_report() {
    let report = |seed| {
        let params = format!("seed={seed} processes=3 channel-bound=2 flips=true --only response");
        same_on_any(&params, |threads| check::<TableModel>(&setup(&params), threads)).ok()
    };
    let reports: Vec<_> = (1..7).filter_map(report).collect();
    assert!(reports.iter().any(|report| report.states > 2_000));
    assert!(reports.iter().any(|report| report.states > 500 && counterexample(report).is_some()));
}

#[test]
fn fuzz_gives_the_same_report() {
    for &strategy in STRATEGIES() {
        for (params, keep_going, failures) in [
            ("size=30000", false, 0),
            ("size=30000 --only rare", false, 1),
            ("size=30000 --only rare", true, 1),
        ] {
            let options = FuzzOptions { seed: 7, strategy, keep_going, ..runs(400) };
            let context = format!("{strategy:?} with {params}");
            let report = same_on_any(&context, |threads| {
                let report = fuzz::<Maze>(&setup(params), threads, options.clone()).unwrap();
                FuzzReport { searched: Duration::ZERO, ..report }
            });
            assert_eq!(report.failures.len(), failures, "{context}");
        }
    }
}
