//! The store is right under every fault, and each seeded fault breaks the property that it should.

use schedfuzz::raft_kv::RaftKvModel;
use schedfuzz_harness::fuzz::{FuzzOptions, FuzzReport, fuzz};
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::Setup;

fn fuzzed(settings: &str, runs: u64) -> FuzzReport {
    let options = FuzzOptions { runs: Some(runs), ..FuzzOptions::default() };
    fuzz::<RaftKvModel>(&Setup::parse(settings).unwrap(), &options, &Control::default()).unwrap()
}

schedfuzz_harness::bolero_test!(random_bytes, RaftKvModel);

#[test]
fn the_right_one_passes_and_reaches_every_case() {
    for (settings, runs) in
        [("", 2000), ("servers=5 max-drift=10", 500), ("max-delay=unbounded timeouts=50", 1000)]
    {
        let report = fuzzed(settings, runs);
        assert_eq!(
            (report.failures.first().map(|it| it.trace.to_string()), report.gap),
            (None, None),
            "{settings}"
        );
        assert_eq!((report.statistics.vacuous, report.statistics.unreached), (vec![], vec![]), "{settings}");
    }
}

#[test]
fn each_seeded_fault_is_found() {
    for (fault, property) in [
        ("figure8", "leader-completeness"),
        ("stale-read", "linearizable"),
        ("silent-retry", "linearizable"),
        ("vote-before-sync", "election-safety"),
    ] {
        let report = fuzzed(&format!("fault={fault}"), 200_000);
        assert_eq!(report.failures[0].trace.outcome.property(), Some(property), "{fault}");
    }
}

#[test]
fn without_a_majority_nobody_is_answered() {
    let report = fuzzed("stops=2 --only answered", 300);
    assert_eq!(
        report.failures.first().or(report.undecided.as_ref()).unwrap().trace.outcome.property(),
        Some("answered")
    );
}
