//! Timers, clocks and deadlines.

use crate::script::{Case, model, shown, steps};
use schedfuzz_harness::check::CheckVerdict;
use schedfuzz_harness::render::Format;
use schedfuzz_harness::trace::Outcome;

#[test]
fn an_hour_costs_what_a_tick_does() {
    let rules = |hour: u32| {
        format!("0: [Set(2, {hour}, {hour})], 1: [Set(3, {hour}, {})], 2: [Send(1, 4)]", 2 * hour)
    };
    let states = |hour| Case(&rules(hour), "max-delay=1 crashes=1 pauses=1").holds();
    assert_eq!(states(3_600_000), states(36));
    let trace = Case(&rules(3_600_000), "never=[2]").fails().trace;
    assert_eq!(steps(&trace), ["Timeout(0, 2)"]);
    for format in [Format::Text, Format::Html, Format::Mermaid, Format::Itf, Format::Shiviz] {
        let text = shown(&trace, format);
        assert!(text.contains("t=3600000: p0 times out") && text.contains("sets 2 to 3600000"), "{format:?}");
    }
}

#[test]
fn a_clock_that_drifts_reorders_timers_of_two_processes_but_not_of_one() {
    let two = "0: [Set(2, 100, 100)], 1: [Set(3, 123, 123)]";
    Case(two, "never=[3,2] max-drift=10").holds();
    let trace = Case(two, "never=[3,2] max-drift=11").fails().trace;
    assert!(shown(&trace, Format::Text).contains("p0 has a clock whose tick lasts 1.11"));
    Case("0: [Set(2, 100, 100), Set(3, 101, 101)]", "never=[3,2] max-drift=99").holds();
}

#[test]
fn a_clock_agrees_with_the_timers_of_its_process() {
    let rules = "0: [Now(1, 100), Set(2, 10, 12)], 2: [Now(1, 100)]";
    for (reading, is_possible) in [(9, false), (10, true), (12, true), (13, false)] {
        let settings = format!("max-delay=1 max-drift=20 never=[{}]", 100 + reading);
        _ = if is_possible {
            Case(rules, &settings).fails().ending.steps as u64
        } else {
            Case(rules, &settings).holds()
        };
    }
    // Nothing bounds what a clock reads after a pause, so no search can end.
    let paused = Case(rules, "max-delay=1 pauses=1 never=[199]");
    assert!(paused.fuzz(20_000).is_some() && !matches!(paused.check().verdict, CheckVerdict::Pass));
}

#[test]
fn without_a_bound_on_delay_a_timer_that_overtakes_a_message_is_early() {
    let rules = "0: [Send(1, 2), Set(3, 50, 50)]";
    Case(rules, "never=[3,2]").holds();
    assert_ne!(Case(rules, "never=[3,2]").check().pruned, 0);
    Case(rules, "never=[3,2] timeouts=1").fails();
    // It fires all the same if the messages never end.
    Case("0: [Send(1, 2), Set(3, 50, 50)], 2: [Send(1, 2)]", "goal=3").holds();
}

#[test]
fn a_deadline_is_exact_and_counts_from_the_end_of_the_last_fault() {
    let round_trip = "0: [Send(1, 2)], 2: [Send(0, 3)]";
    Case(round_trip, "goal=3 max-delay=5 deadline=10").holds();
    let late = Case(round_trip, "goal=3 max-delay=5 deadline=9").fails();
    assert_eq!(late.trace.outcome, Outcome::Violation("goal".into()));
    assert!(late.ending.explanation.contains("for 10 ticks from step 0 on"), "{}", late.ending.explanation);
    assert!(shown(&late.trace, Format::Text).contains("1 t=5: p1 receives 2"));
    Case(round_trip, "goal=3 max-delay=5 deadline=10 pauses=2 holding-partitions=1").holds();

    let resending = "0: [Send(1, 2), Set(0, 30, 30)], 2: [Send(0, 3)], 3: [Cancel(0)]";
    Case(resending, "goal=3 max-delay=5 deadline=40 losses=2").holds();
    Case(resending, "goal=3 max-delay=5 deadline=39 losses=2").fails();
    assert!(Case(round_trip, "goal=3 deadline=1000").fails().ending.explanation.contains("`max-delay`"));
}

#[test]
fn a_timer_fires_in_the_end_unless_it_is_set_again() {
    Case("0: [Set(2, 0, 1), Set(3, 9, 9)], 2: [Set(2, 0, 1)]", "goal=3").holds();
    for rules in [
        "0: [Set(2, 1, 1), Set(3, 9, 9)], 2: [Set(2, 1, 1), Set(3, 9, 9)]",
        "0: [Send(0, 2), Set(3, 1, 1)], 2: [Send(0, 2), Set(3, 1, 1)]",
    ] {
        assert_eq!(Case(rules, "goal=3 max-delay=2").fails().trace.outcome, Outcome::Loop("goal".into()));
    }
}

#[test]
fn times_that_make_no_sense_are_refused() {
    for (settings, cause) in
        [("max-delay=0", "at least 1"), ("max-drift=100", "below 100"), ("spared=[2]", "has p2")]
    {
        let error = (model().describe)(&Case("", settings).setup()).unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
    }
    let outcome = Case("0: [Set(2, 5, 4)]", "").fuzz(1).unwrap().trace.outcome;
    assert_eq!(outcome, Outcome::Panic("2 is set to 5..=4, which is empty".into()));
}
