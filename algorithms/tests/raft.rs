//! Raft's election is safe and live under every fault of the network, and each seeded fault breaks that.

mod bundled;

use bundled::Bundled;
use schedfuzz_harness::trace::Outcome;

const RAFT: Bundled = Bundled("raft-election", schedfuzz::catalog);
const EVERY_FAULT: &str = "losses=2 duplicates=2 partitions=1 crashes=3 timeouts=5";

schedfuzz_harness::bolero_test!(random_bytes, schedfuzz::raft::RaftModel, EVERY_FAULT);

#[test]
fn the_default_instance_is_safe_and_reaches_every_case() {
    assert_eq!(RAFT.proof("").unreached, [""; 0]);
}

#[test]
fn it_is_safe_under_the_faults_of_the_network() {
    assert_eq!(RAFT.fuzz(EVERY_FAULT, 5000).map(|failure| failure.trace), None);
}

#[test]
fn a_volatile_vote_needs_a_crash() {
    RAFT.proof("fault=volatile-vote crashes=0");
    let shortest = RAFT.counterexample("fault=volatile-vote");
    let shrunk = RAFT.fuzz(&format!("fault=volatile-vote {EVERY_FAULT}"), 500_000).unwrap();
    for trace in [shortest.trace, shrunk.trace] {
        assert_eq!(trace.outcome.property(), Some("election-safety"));
        let count = |name| trace.steps.iter().filter(|step| step.text.starts_with(name)).count();
        assert_eq!(["Crash", "Restart", "Lose", "CutOff"].map(count), [1, 1, 0, 0], "{trace}");
    }
}

#[test]
fn a_leader_is_elected_with_any_budget_for_timers() {
    for settings in ["timeouts=0", "timeouts=3 crashes=0", "timeouts=1 losses=1 partitions=1", "processes=2"]
    {
        assert_ne!(RAFT.proof(&format!("{settings} --only has-leader")).calm_states, 0, "{settings}");
    }
}

#[test]
fn without_a_retry_a_split_vote_is_for_ever() {
    RAFT.proof("fault=no-retry timeouts=0");
    for found in [RAFT.counterexample("fault=no-retry"), RAFT.fuzz("fault=no-retry", 5000).unwrap()] {
        assert_eq!(found.trace.outcome, Outcome::DeadEnd("has-leader".into()));
    }
}
