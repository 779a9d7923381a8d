//! Raft's election is safe under every fault of the network, and its seeded fault needs a crash.

mod bundled;

use bundled::Bundled;

const RAFT: Bundled = Bundled("raft-election");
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
