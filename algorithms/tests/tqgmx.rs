//! TQGMX and two-phase commit from end to end, against the figures of SPIN, Stateright and TLC.

use schedfuzz::tqgmx::TqgmxModel;
use schedfuzz_harness::bolero_test;
use schedfuzz_harness::catalog::AnyModel;
use schedfuzz_harness::check::{CheckOptions, CheckReport, CheckVerdict};
use schedfuzz_harness::fuzz::FuzzOptions;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::{Outcome, Setup, Trace, Verified};

/// The parameters of each seeded fault, its property, and the fewest steps that break it at the default size.
const FAULTS: [(&str, &str, usize); 7] = [
    ("fault=no-group-check priority=fcfs", "safety", 4),
    ("fault=no-stale-check priority=fcfs", "inv8", 4),
    ("fault=no-initial-announce priority=fcfs", "liveness", 2),
    ("fault=no-forward priority=fcfs", "liveness", 3),
    ("fault=no-self-park priority=fcfs", "liveness", 3),
    ("fault=no-token-drain priority=fcfs", "liveness", 10),
    ("fault=no-reannounce priority=low-id", "liveness", 12),
];

fn model(name: &str) -> AnyModel {
    *schedfuzz::catalog().find(name).unwrap()
}

fn setup(params: &str) -> Setup {
    Setup::parse(params).unwrap()
}

fn check(name: &str, params: &str) -> CheckReport {
    (model(name).check)(&setup(params), &CheckOptions::default(), &Control::default()).unwrap()
}

fn proof(name: &str, params: &str) -> CheckReport {
    let report = check(name, params);
    assert!(matches!(report.verdict, CheckVerdict::Pass), "{params}: {report:?}");
    report
}

fn counterexample(params: &str) -> Trace {
    match check("tqgmx", params).verdict {
        CheckVerdict::Violation(verified) => verified.trace,
        other => panic!("{params}: {other:?}"),
    }
}

/// The first failure that fuzzing finds, and the steps up to there.
fn fuzz(name: &str, params: &str, seed: u64, runs: u64) -> (Option<Verified>, u64) {
    let options = FuzzOptions { seed, runs: Some(runs), ..FuzzOptions::default() };
    let mut report = (model(name).fuzz)(&setup(params), &options, &Control::default()).unwrap();
    (report.failures.pop(), report.statistics.steps)
}

#[test]
fn every_property_holds_with_the_counts_of_the_peers() {
    for (params, counts) in [
        ("processes=2 groups=2 requests=1", (208, 383, 13)),
        ("processes=2 groups=2 requests=2", (942, 1_971, 20)),
        ("processes=3 groups=1 requests=1", (200_583, 571_129, 30)),
        ("groups=2 requests=2 quorums=[[0,1],[1,2],[0,2]]", (388_316, 1_143_821, 41)),
    ] {
        let report = proof("tqgmx", params);
        assert_eq!(
            ((report.states, report.transitions, report.depth), report.pruned),
            (counts, 0),
            "{params}"
        );
    }
}

#[test]
fn two_phase_commit_has_its_published_counts() {
    for (managers, states) in [(3, 288), (5, 8_832), (6, 50_816)] {
        assert_eq!(proof("two-phase-commit", &format!("managers={managers}")).states, states);
    }
}

#[test]
fn each_seeded_fault_has_its_shortest_counterexample() {
    for (fault, property, steps) in FAULTS {
        let trace = counterexample(&format!("{fault} --only {property}"));
        assert_eq!((trace.outcome.property(), trace.steps.len()), (Some(property), steps), "{fault}");
    }
}

/// The length of the failure that fuzzing finds with five processes, once it is shrunk.
fn shrunk_length(fault: &str, property: &str, seed: u64) -> usize {
    let params = format!("processes=5 groups=3 requests=3 coterie=majority {fault} --only {property}");
    let raw = fuzz("tqgmx", &params, seed, 200_000).0.unwrap_or_else(|| panic!("{fault} is missed"));
    let shrunk = (model("tqgmx").shrink)(&raw.trace, &Control::default(), &mut |_| ()).unwrap().trace;
    assert_eq!(shrunk.outcome.property(), raw.trace.outcome.property(), "{fault}");
    shrunk.steps.len()
}

#[test]
fn fuzzing_finds_each_seeded_fault() {
    for (fault, property, shortest) in FAULTS {
        assert!(shrunk_length(fault, property, 2) >= shortest, "{fault} has a shorter counterexample");
    }
}

#[test]
fn each_seeded_fault_shrinks_to_within_a_quarter_of_its_shortest() {
    for (fault, property, shortest) in FAULTS {
        let mut lengths: Vec<_> = (1..=9).map(|seed| shrunk_length(fault, property, seed)).collect();
        lengths.sort_unstable();
        assert!(lengths[4] <= (5 * shortest).div_ceil(4), "{fault} shrinks to {lengths:?}");
    }
}

#[test]
fn a_failure_among_64_processes_shrinks_as_far_as_one_among_few() {
    let params = "processes=64 groups=3 requests=3 coterie=majority fault=no-group-check --only safety";
    let raw = fuzz("tqgmx", params, 1, 1000).0.unwrap();
    assert!(raw.trace.steps.len() > 50);
    let shrunk = (model("tqgmx").shrink)(&raw.trace, &Control::default(), &mut |_| ()).unwrap().trace;
    assert_eq!((shrunk.steps.len(), shrunk.outcome), (4, raw.trace.outcome));
}

#[test]
fn formula_23_is_false_as_printed_from_three_processes_on() {
    let trace = counterexample("--only inv23-printed");
    assert_eq!((trace.outcome, trace.steps.len()), (Outcome::Violation("inv23-printed".into()), 4));
    proof("tqgmx", "processes=2 requests=2 --only inv23-printed");
}

#[test]
fn channels_that_reorder_break_the_precondition_of_leave() {
    let trace = counterexample("channels=unordered");
    assert_eq!((trace.outcome, trace.steps.len()), (Outcome::Violation("pre-leave".into()), 3));
}

#[test]
fn with_unbounded_requests_only_low_id_starves() {
    let params = "processes=2 requests=unbounded channel-bound=3";
    proof("tqgmx", params);
    assert_eq!(
        counterexample(&format!("{params} priority=low-id")).outcome,
        Outcome::Loop("liveness".into())
    );
}

#[test]
fn the_smallest_and_the_largest_size_run_clean() {
    // Idle, or inside with either group, and after one request or two.
    assert_eq!(proof("tqgmx", "processes=1 groups=2 requests=2").states, 7);
    for (params, runs) in [("processes=1", 100), ("processes=64", 24)] {
        let (failure, steps) = fuzz("tqgmx", params, 0, runs);
        assert!(failure.is_none() && steps > runs, "{params}: {failure:?} after {steps} steps");
    }
}

#[test]
fn a_trace_turns_into_bytes_and_back() {
    for (name, params) in [
        ("tqgmx", "fault=no-group-check --only safety"),
        ("tqgmx", "fault=no-token-drain --only liveness"),
        ("tqgmx", "channels=unordered"),
        ("tqgmx", "losses=1"),
        ("ssmutex", "daemon=distributed start=clean --only mutex"),
        ("ssmutex", "--only closure-def5"),
    ] {
        for seed in 0..2 {
            let (model, trace) = (model(name), fuzz(name, params, seed, 200_000).0.expect(params).trace);
            let bytes = (model.to_bytes)(&trace).unwrap();
            assert_eq!(
                model.from_bytes(&setup(params), &bytes).unwrap().trace,
                trace,
                "{params}, seed {seed}"
            );
        }
    }
}

bolero_test!(bolero_with_any_parameters, TqgmxModel);
bolero_test!(bolero_with_3_processes, TqgmxModel, "processes=3");
bolero_test!(bolero_with_64_processes, TqgmxModel, "processes=64 coterie=singleton");

#[test]
fn inputs_that_hand_over_to_a_strategy_find_a_deep_fault() {
    let (model, setup) = (model("tqgmx"), setup("processes=5 fault=no-token-drain"));
    let mut traces = (0..=u8::MAX).map(|seed| {
        let input = [255, seed, 0, 0, 0, 0, 0, 0, 0, 231, 0, 0, 0];
        model.from_bytes(&setup, &input).unwrap().trace
    });
    assert!(traces.any(|trace| trace.outcome != Outcome::Pass));
}
