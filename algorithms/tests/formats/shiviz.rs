//! ShiViz logs, held to the rules by which ShiViz builds its graph.

use crate::stories;
use schedfuzz_harness::render::Format;
use schedfuzz_harness::trace::Story;
use std::collections::BTreeMap;

type Clock = BTreeMap<String, usize>;

#[derive(Clone)]
struct Event {
    step: usize,
    host: String,
    clock: Clock,
}

fn read(story: &Story) -> Vec<Event> {
    let log = crate::shown(story, Format::Shiviz);
    let lines: Vec<_> = log.lines().collect();
    assert_eq!(lines[..2], [r"(?<event>.*)\n(?<host>\S*) (?<clock>{.*})", ""]);
    let events = lines[2..].chunks(2).map(|pair| {
        let step = pair[0].split([' ', ':']).nth(1).unwrap().parse().unwrap();
        let (host, clock) = pair[1].split_once(' ').unwrap();
        Event { step, host: host.into(), clock: serde_json::from_str(clock).unwrap() }
    });
    events.collect()
}

/// The first rule that `events` break.
fn broken_rule(events: &[Event]) -> Option<&'static str> {
    let mut earlier = BTreeMap::<&str, Vec<&Clock>>::new();
    for Event { host, clock, .. } in events {
        if clock.get(host) != Some(&(earlier.entry(host).or_default().len() + 1)) {
            return Some("a host counts its own events from 1");
        }
        for (other, time) in clock {
            let before = if other == host { time - 1 } else { *time };
            let cause = before.checked_sub(1).and_then(|at| earlier.get(&**other)?.get(at));
            if other != host && cause.is_none() {
                return Some("a clock names only earlier events");
            }
            if cause.is_some_and(|cause| cause.iter().any(|(host, time)| clock.get(host) < Some(time))) {
                return Some("a clock includes the clocks of the events that it names");
            }
        }
        earlier.entry(host).or_default().push(clock);
    }
    events.is_empty().then_some("there is an event")
}

/// The events of `step`, as `host: entry entry`.
fn clocks(events: &[Event], step: usize) -> Vec<String> {
    let each = events.iter().filter(|event| event.step == step).map(|Event { host, clock, .. }| {
        clock.iter().fold(format!("{host}:"), |text, (host, time)| format!("{text} {host}={time}"))
    });
    each.collect()
}

#[test]
fn every_log_keeps_the_rules() {
    for story in stories::all() {
        assert_eq!(broken_rule(&read(&story)), None, "{}", story.trace);
    }
}

#[test]
fn the_rules_catch_wrong_clocks() {
    let with = |host: &str, time| {
        let mut events = read(&stories::relay());
        events.last_mut().unwrap().clock.insert(host.into(), time);
        broken_rule(&events)
    };
    assert_eq!(with("p1", 9), Some("a host counts its own events from 1"));
    assert_eq!(with("p0", 9), Some("a clock names only earlier events"));
    assert_eq!(with("p9", 1), Some("a clock names only earlier events"));
    assert_eq!(with("p2", 1), Some("a clock includes the clocks of the events that it names"));
}

#[test]
fn a_message_carries_the_clock_of_its_sending() {
    let events = read(&stories::relay());
    // p0 has since heard from p2, but this message is older.
    assert_eq!(clocks(&events, 5), ["p1: p0=2 p1=2"]);
    // So is its duplicate.
    assert_eq!(clocks(&events, 10), ["p1: p0=2 p1=3"]);
    assert_eq!(clocks(&events, 11), ["p1: p0=3 p1=4 p2=2"]);
}

#[test]
fn no_process_learns_from_a_loss_or_a_partition() {
    let events = read(&stories::relay());
    assert_eq!(clocks(&events, 6), ["network: network=2 p0=2 p1=2"]);
    assert_eq!(clocks(&events, 8), ["network: network=4 p0=2 p1=2"]);
    assert_eq!(clocks(&events, 9), ["p0: p0=4 p2=2"]);
}

#[test]
fn the_members_of_a_subset_read_their_neighbours_before_the_step() {
    let expected = ["p0: p0=2 p1=1 p3=1", "p1: p0=1 p1=2 p2=1", "p2: p1=1 p2=2 p3=1", "p3: p0=1 p2=1 p3=2"];
    assert_eq!(clocks(&read(&stories::ring()), 1), expected);
}

#[test]
fn steps_on_a_global_state_are_in_one_order() {
    let events = read(&stories::ledger(2, 2));
    assert_eq!(clocks(&events, 3), ["p0: p0=2 p1=1 system=1"]);
}
