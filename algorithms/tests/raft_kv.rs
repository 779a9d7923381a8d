//! The store is right under every fault, and each seeded fault breaks the property that it should.

use schedfuzz::raft_kv::properties::{LEADER_APPEND_ONLY, LOG_MATCHING};
use schedfuzz::raft_kv::{Entry, Msg, Node, RaftKvModel, Rpc, Term};
use schedfuzz_harness::Pid;
use schedfuzz_harness::fuzz::{FuzzOptions, FuzzReport, fuzz};
use schedfuzz_harness::network::{Envelope, NetworkMove};
use schedfuzz_harness::run::Control;
use schedfuzz_harness::testing::{judge_state, judge_step};
use schedfuzz_harness::trace::Setup;
use serde_json::json;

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

/// No seeded fault breaks these first, so they are shown states and a step that no run has.
#[test]
fn the_other_properties_of_the_paper_can_fail() {
    let server = |role, terms: &[u32], commit_index| -> Node {
        let log: Vec<_> = terms.iter().map(|term| json!({ "term": term })).collect();
        let server = json!({
            "term": 2, "log": log, "commit_index": commit_index, "role": role,
            "store": {}, "sessions": {}, "peers": [], "round": 0, "reads": [],
        });
        serde_json::from_value(json!({ "Server": server })).unwrap()
    };
    let (model, follower) = (RaftKvModel::default(), || json!({ "Follower": null }));
    let logs =
        |one, other| model.world(vec![server(follower(), one, 0), server(follower(), other, 0)], &[], &[]);
    assert!(judge_state(&model, &logs(&[1, 2], &[2, 2]), LOG_MATCHING).is_some());
    assert!(judge_state(&model, &logs(&[1, 1], &[1, 2]), LOG_MATCHING).is_none());

    let entry = Some(Entry { term: Term(2), command: None });
    let msg = Msg::Rpc(Rpc::AppendEntries {
        term: Term(2),
        prev_log_index: 0,
        prev_log_term: Term(0),
        entry,
        leader_commit: 0,
        round: 0,
    });
    let nodes = vec![server(json!("Leader"), &[1], 0), server(follower(), &[], 0)];
    let mut world = model.world(nodes, &[], &[Envelope { from: Pid(1), to: Pid(0), msg }]);
    let overwrite = NetworkMove::Deliver { from: Pid(1), to: Pid(0), msg: Some(msg) };
    assert!(judge_step(&model, &mut world, &[overwrite], LEADER_APPEND_ONLY).is_some());

    let report = fuzzed("fault=figure8 --only state-machine-safety", 200_000);
    assert_eq!(report.failures[0].trace.outcome.property(), Some("state-machine-safety"));
}
