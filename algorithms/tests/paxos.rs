//! Paxos is safe and live under every fault of the network, and each seeded fault breaks that.

mod bundled;

use bundled::Bundled;
use schedfuzz_harness::trace::Outcome;

const PAXOS: Bundled = Bundled("paxos", schedfuzz::catalog);
const EVERY_FAULT: &str = "losses=2 duplicates=2 partitions=1 crashes=2 timeouts=3";

schedfuzz_harness::bolero_test!(random_bytes, schedfuzz::paxos::PaxosModel, EVERY_FAULT);

#[test]
fn the_default_instance_is_safe_and_reaches_every_case() {
    assert_eq!(PAXOS.proof("").unreached, [""; 0]);
}

#[test]
fn it_is_safe_under_the_faults_of_the_network() {
    for fault in ["losses", "duplicates", "partitions", "crashes"] {
        PAXOS.proof(&format!("processes=2 {fault}=1"));
    }
    assert_eq!(PAXOS.fuzz(EVERY_FAULT, 5000).map(|failure| failure.trace), None);
}

#[test]
fn a_broken_promise_needs_a_late_message() {
    let fault = "fault=broken-promise";
    for found in [PAXOS.counterexample(fault), PAXOS.fuzz(fault, 100_000).unwrap()] {
        assert_eq!(found.trace.outcome.property(), Some("agreement"));
        assert!(found.ending.reached.contains(&"late-accept"), "{}", found.trace);
    }
    // With one ballot, no message is late.
    assert!(PAXOS.proof("fault=broken-promise proposers=1").unreached.contains(&"late-accept"));
}

#[test]
fn a_proposer_that_keeps_its_ballot_never_decides() {
    for found in [PAXOS.counterexample("fault=same-ballot"), PAXOS.fuzz("fault=same-ballot", 5000).unwrap()] {
        assert_eq!(found.trace.outcome, Outcome::Loop("termination".into()));
    }
}
