//! Disks, and the faults beside losing and duplicating.

use crate::script::{Case, shown, steps};
use schedfuzz_harness::render::Format;
use schedfuzz_harness::trace::Outcome;

/// After each start, p0 tells p1 what its two files hold.
const RECOVERS: &str = "0: [Read(0, 1, 10), Read(1, 1, 20)], 1: [Send(0, 2)]";

#[test]
fn a_crash_keeps_any_subset_of_what_is_not_synced() {
    let (unordered, ordered) = (
        format!("{RECOVERS}, 2: [Write(0, 1), Write(1, 1)]"),
        format!("{RECOVERS}, 2: [Write(0, 1), Sync, Write(1, 1)]"),
    );
    let only_the_second = "crashes=1 spared=[1] never=[10,10,21]";
    let trace = Case(&unordered, only_the_second).fails().trace;
    assert!(steps(&trace).contains(&r#"With(Restart(0), {"file[0]": Lost})"#), "{trace}");
    assert!(
        shown(&trace, Format::Itf).contains(r#""disks":"#)
            && shown(&trace, Format::Html).contains("disk of p0")
    );
    Case(&ordered, only_the_second).holds();
    let twice = format!("{RECOVERS}, 2: [Write(0, 1), Write(0, 2), Send(1, 3)]");
    assert!(
        Case(&twice, "crashes=1 spared=[1] never=[3,11]").fails().trace.to_string().contains("Earlier(1)")
    );
}

#[test]
fn a_crash_can_fall_between_a_send_and_its_sync() {
    let settings = "crashes=1 spared=[1] never=[3,10]";
    let trace = Case(&format!("{RECOVERS}, 2: [Write(0, 1), Send(1, 3), Sync]"), settings).fails().trace;
    assert!(
        steps(&trace).contains(&r#"With(CrashIn(Deliver(from: 1, to: 0, msg: 2)), {"effects done": 2})"#),
        "{trace}"
    );
    Case(&format!("{RECOVERS}, 2: [Write(0, 1), Sync, Send(1, 3)]"), settings).holds();
}

#[test]
fn a_disk_that_no_start_reads_is_a_mistake() {
    let outcome = Case("1: [Send(0, 2)], 2: [Write(0, 1)]", "").fails().trace.outcome;
    assert!(matches!(outcome, Outcome::Panic(message) if message.contains("its `start` has not read")));
}

#[test]
fn a_process_that_stops_never_comes_back() {
    let rules = "0: [Set(2, 1, 1)], 2: [Send(1, 3)]";
    Case(rules, "goal=3 crashes=1 spared=[1]").holds();
    assert_eq!(
        Case(rules, "goal=3 stops=1 spared=[1]").fails().trace.outcome,
        Outcome::DeadEnd("goal".into())
    );
    Case(rules, "goal=3 stops=2 losses=1 spared=[0,1]").holds();
}

#[test]
fn a_partition_that_holds_loses_nothing_and_breaks_the_bound_on_delay() {
    let rules = "0: [Send(1, 2), Set(3, 9, 9)]";
    Case(rules, "max-delay=1 never=[3,2] goal=2").holds();
    Case(rules, "max-delay=1 goal=2 holding-partitions=1").holds();
    Case(rules, "max-delay=1 never=[3,2] holding-partitions=1").fails();
    Case(rules, "max-delay=1 never=[3,2] pauses=1").fails();
}

#[test]
fn a_late_copy_arrives_after_later_messages() {
    let rules = "0: [Send(1, 2), Set(3, 9, 9)], 3: [Send(1, 4)]";
    Case(rules, "max-delay=1 never=[4,2] duplicates=2").holds();
    let trace = Case(rules, "max-delay=1 never=[4,2] late-duplicates=1").fails().trace;
    assert!(shown(&trace, Format::Mermaid).contains("2 (copied at 1)"), "{}", shown(&trace, Format::Mermaid));
}
