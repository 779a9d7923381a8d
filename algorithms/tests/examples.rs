//! What the header of each example says of it.

#[allow(dead_code, reason = "its `main`")]
#[path = "../examples/ben_or.rs"]
mod ben_or;
#[allow(dead_code, reason = "its `main`")]
#[path = "../examples/blocking_commit.rs"]
mod blocking_commit;
mod bundled;
#[allow(dead_code, reason = "its `main`")]
#[path = "../examples/lease.rs"]
mod lease;
#[allow(dead_code, reason = "its `main`")]
#[path = "../examples/wal.rs"]
mod wal;

use bundled::Bundled;
use schedfuzz_harness::trace::Outcome;

/// Both searches find `outcome`, `check` in so many `steps`.
#[track_caller]
fn assert_fails(example: &Bundled, settings: &str, outcome: Outcome, steps: usize) {
    let shortest = example.counterexample(settings).trace;
    assert_eq!((&shortest.outcome, shortest.steps.len()), (&outcome, steps), "{shortest}");
    assert_eq!(example.fuzz(settings, 200_000).map(|found| found.trace.outcome), Some(outcome));
}

#[track_caller]
fn assert_proved(example: &Bundled, settings: &str) {
    let report = example.proof(settings);
    assert_eq!((report.pruned, &report.vacuous[..], &report.unreached[..]), (0, &[][..], &[][..]));
    assert!(example.fuzz(settings, 2000).is_none());
}

#[test]
fn a_lease_needs_a_margin_for_drift_and_a_token_for_pauses() {
    let lease = Bundled("lease", lease::catalog);
    assert_proved(&lease, "");
    assert_proved(&lease, "margin=1 max-drift=0");
    assert_fails(&lease, "margin=1", Outcome::Violation("exclusive".into()), 8);
    assert_proved(&lease, "pauses=1 max-drift=0 --only fenced");
    assert_fails(
        &lease,
        "pauses=1 max-drift=0 fencing=false --only fenced",
        Outcome::Violation("fenced".into()),
        12,
    );
}

#[test]
fn a_log_needs_its_barrier() {
    let wal = Bundled("wal", wal::catalog);
    assert_proved(&wal, "");
    wal.proof("barrier=false crashes=0");
    assert_fails(&wal, "barrier=false", Outcome::Violation("complete".into()), 3);
}

#[test]
fn two_phase_commit_blocks_when_its_coordinator_stops_for_good() {
    let commit = Bundled("blocking-commit", blocking_commit::catalog);
    assert_proved(&commit, "");
    commit.counterexample("deadline=34");
    assert_fails(&commit, "spared=[] deadline=none", Outcome::DeadEnd("decides".into()), 4);
}

#[test]
fn ben_or_agrees_unless_it_is_hasty() {
    let ben_or = Bundled("ben-or", ben_or::catalog);
    assert_proved(&ben_or, "rounds=1 stops=0");
    assert!(ben_or.fuzz("", 5000).is_none());
    assert_eq!(
        ben_or.fuzz("hasty=true", 50_000).unwrap().trace.outcome,
        Outcome::Violation("agreement".into())
    );
}
