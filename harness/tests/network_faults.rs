//! Each fault of the network, on a protocol that counts the harm done to it.

use schedfuzz_harness::catalog::AnyModel;
use schedfuzz_harness::check::{CheckOptions, CheckReport, CheckVerdict};
use schedfuzz_harness::fuzz::FuzzOptions;
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::{Outcome, Setup, Trace};

/// p0 sends `MESSAGES` messages to p1, and p1 has a timer.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Probe {
    /// How much of each harm the invariants allow.
    tolerated: u8,
    no_timer: bool,
}

const MESSAGES: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Counts {
    sent: u8,
    received: u8,
    ticks: u8,
    restarts: u8,
    /// The one variable that is not durable.
    received_since_start: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Msg {
    Send,
    Data(u8),
    Tick,
}

properties! {
    /// Few messages are missing.
    MISSING = invariant("missing");
    /// Few messages are extra.
    EXTRA = invariant("extra");
    /// There are few restarts.
    RESTARTS = invariant("restarts");
    /// Few timers fire.
    TICKS = invariant("ticks");
    /// No count is forgotten.
    REMEMBERS = invariant("remembers").off_by_default();
    /// Every message arrives.
    ALL_ARRIVE = convergence("all-arrive").off_by_default();
    /// The timer fires twice.
    TICKS_TWICE = convergence("ticks-twice").off_by_default();
}

impl Algorithm for Probe {
    const NAME: &str = "probe";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        2
    }
}

impl Protocol for Probe {
    type Node = Counts;
    type Msg = Msg;

    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> Counts {
        Counts::default()
    }

    fn inputs(&self, me: &Counts, inputs: &mut Inputs<Msg>) {
        match inputs.me {
            Pid(0) if me.sent < MESSAGES => inputs.must(Msg::Send),
            Pid(1) if !self.no_timer && me.ticks < MESSAGES => inputs.timer(Msg::Tick),
            _ => {}
        }
    }

    fn handle(&self, me: &mut Counts, msg: Msg, io: &mut Io<Msg>) {
        match msg {
            Msg::Send => {
                me.sent += 1;
                io.send(Pid(1), Msg::Data(me.sent));
            }
            Msg::Data(_) => {
                me.received += 1;
                me.received_since_start += 1;
            }
            Msg::Tick => me.ticks += 1,
        }
    }

    fn restart(&self, crashed: &Counts, _: &mut Io<Msg>) -> Counts {
        Counts { restarts: crashed.restarts + 1, received_since_start: 0, ..*crashed }
    }

    fn check(&self, view: &View<Counts, Msg>, check: &mut Check) {
        let (sender, receiver) = (view.nodes[0], view.nodes[1]);
        let present = receiver.received + view.messages().count() as u8;
        for (property, harm) in [
            (MISSING, sender.sent.saturating_sub(present)),
            (EXTRA, present.saturating_sub(sender.sent)),
            (RESTARTS, sender.restarts + receiver.restarts),
            (TICKS, receiver.ticks),
        ] {
            check.holds(property, harm <= self.tolerated, || harm.to_string());
        }
        check.holds(REMEMBERS, receiver.received == receiver.received_since_start, || {
            format!("{} of {}", receiver.received_since_start, receiver.received)
        });
        check.converges(ALL_ARRIVE, receiver.received == MESSAGES);
        check.converges(TICKS_TWICE, receiver.ticks >= 2);
    }
}

/// Each budget, the move that spends it, and an invariant that it breaks.
const FAULTS: [(&str, &str, &str); 5] = [
    ("losses", "Lose", "missing"),
    ("duplicates", "Duplicate", "extra"),
    ("crashes", "Crash", "restarts"),
    ("timeouts", "Timeout", "ticks"),
    ("partitions", "CutOff", "missing"),
];
const CHANNELS: [&str; 2] = ["fifo", "unordered"];

fn probe() -> AnyModel {
    AnyModel::of::<Network<Probe>>()
}

fn check(settings: &str) -> CheckReport {
    (probe().check)(&Setup::parse(settings).unwrap(), &CheckOptions::default(), &Control::default()).unwrap()
}

fn fuzz(settings: &str, seed: u64) -> Option<Trace> {
    let options = FuzzOptions { seed, runs: Some(2000), ..FuzzOptions::default() };
    let report = (probe().fuzz)(&Setup::parse(settings).unwrap(), &options, &Control::default()).unwrap();
    report.failures.into_iter().next().map(|failure| failure.trace)
}

#[track_caller]
fn assert_passes(settings: &str) {
    let verdict = check(settings).verdict;
    assert!(matches!(verdict, CheckVerdict::Pass), "{settings}: {verdict:?}");
    assert_eq!(fuzz(settings, 0), None, "{settings}");
}

#[track_caller]
fn counterexample(settings: &str) -> Trace {
    match check(settings).verdict {
        CheckVerdict::Violation(found) => found.trace,
        other => panic!("{settings}: {other:?}"),
    }
}

fn count(trace: &Trace, name: &str) -> usize {
    trace.steps.iter().filter(|step| step.text.starts_with(name)).count()
}

fn budget(trace: &Trace, name: &str) -> usize {
    trace.params.iter().find(|entry| entry.name == name).unwrap().value.text.parse().unwrap()
}

fn written(params: &str, property: &str, steps: &str) -> Trace {
    let text = format!(
        r#"(format: 1, model: "probe", params: ({params}), properties: ["{property}"], start: {{}},
            steps: [{steps}], outcome: Pass)"#
    );
    Trace::parse(&text).unwrap()
}

/// The explanation of the failure, or "" for a pass, or the error of a step that is not possible.
fn replay(params: &str, property: &str, steps: &str) -> Result<String, String> {
    let ending = (probe().replay)(&written(params, property, steps));
    ending.map(|ending| ending.explanation).map_err(|error| error.to_string())
}

#[test]
fn every_fault_is_off_by_default() {
    assert_passes("");
    // Each pair of received <= sent <= 3.
    assert_eq!(check("").states, 10);
}

#[test]
fn a_budget_can_be_spent_but_not_exceeded() {
    // One partition can drop any number of messages, so it has a test of its own.
    for (budget, name, property) in &FAULTS[..4] {
        for channels in CHANNELS {
            let settings = format!("channels={channels} {budget}=2 --only {property}");
            assert_passes(&format!("{settings} tolerated=2"));
            let too_strict = format!("{settings} tolerated=1");
            assert_eq!(count(&counterexample(&too_strict), name), 2, "{too_strict}");
            assert_eq!(count(&fuzz(&too_strict, 0).expect(&too_strict), name), 2, "{too_strict}");
        }
    }
}

#[test]
fn partitions_keep_their_budget() {
    let twice = "CutOff(0), Heal, CutOff(1)";
    assert_eq!(replay("partitions: 2", "missing", twice), Ok(String::new()));
    assert!(replay("partitions: 1", "missing", twice).unwrap_err().contains("CutOff(1)"));
}

#[test]
fn a_fault_is_recorded_and_replays_only_within_its_budget() {
    for (budget, name, property) in FAULTS {
        for channels in CHANNELS {
            let text =
                counterexample(&format!("channels={channels} {budget}=1 --only {property}")).to_string();
            let trace = Trace::parse(&text).unwrap();
            assert_eq!((count(&trace, name), &trace.outcome), (1, &Outcome::Violation(property.into())));
            assert!((probe().replay)(&trace).unwrap().as_recorded, "{text}");
            let unfunded = Trace::parse(&text.replace(&format!("{budget}: 1"), &format!("{budget}: 0")));
            assert!((probe().replay)(&unfunded.unwrap()).unwrap_err().cause().contains(name), "{text}");
        }
    }
}

#[test]
fn shrinking_leaves_only_the_fault_that_is_needed() {
    let assert_needs_two = |needed: &str, raw: Trace| {
        let small = (probe().shrink)(&raw, &Control::default(), &mut |_| ()).unwrap().trace;
        for (fault, name, _) in FAULTS {
            let wanted = if fault == needed { 2 } else { 0 };
            assert_eq!((count(&small, name), budget(&small, fault)), (wanted, wanted), "{small}");
        }
    };
    let budgets = |assign: &str| FAULTS.map(|(budget, ..)| format!("{budget}{assign}3"));
    for (needed, _, property) in &FAULTS[1..4] {
        let settings = format!("{} tolerated=1 --only {property}", budgets("=").join(" "));
        (0..4).for_each(|seed| assert_needs_two(needed, fuzz(&settings, seed).unwrap()));
    }
    let one_of_each = "Input(0, Send), Duplicate(from: 0, to: 1), Lose(from: 0, to: 1), CutOff(0), Heal,
        Crash(0), Restart(0), Timeout(1, Tick)";
    let params = format!("{}, tolerated: 1", budgets(":").join(","));
    assert_needs_two("timeouts", written(&params, "ticks", &format!("{one_of_each}, Timeout(1, Tick)")));
    assert_needs_two(
        "crashes",
        written(&params, "restarts", &format!("{one_of_each}, Crash(1), Restart(1)")),
    );
}

#[test]
fn messages_are_lost_only_while_a_partition_or_a_crash_lasts() {
    const TRIP: &str = "Input(0, Send), Deliver(from: 0, to: 1)";
    for (budget, begin, end) in [("partitions", "CutOff(1)", "Heal"), ("crashes", "Crash(1)", "Restart(1)")] {
        let missing = |steps: String| replay(&format!("{budget}: 1, tolerated: 1"), "missing", &steps);
        assert_eq!(missing(format!("{begin}, {TRIP}, {TRIP}")), Ok("2".into()));
        assert_eq!(missing(format!("{begin}, {TRIP}, {end}, {TRIP}")), Ok(String::new()));
    }
}

#[test]
fn no_run_ends_before_it_has_healed_and_restarted() {
    assert_passes("--only all-arrive no-timer=true");
    for (budget, repair) in [("partitions", "Heal"), ("crashes", "Restart")] {
        let settings = format!("{budget}=1 no-timer=true --only all-arrive");
        for trace in [counterexample(&settings), fuzz(&settings, 0).unwrap()] {
            assert_eq!((count(&trace, repair), &trace.outcome), (1, &Outcome::DeadEnd("all-arrive".into())));
        }
    }
}

#[test]
fn a_crashed_process_does_nothing() {
    for step in ["Crash(0), Input(0, Send)", "Crash(1), Timeout(1, Tick)"] {
        assert!(replay("crashes: 1, timeouts: 1, tolerated: 1", "ticks", step).is_err(), "{step}");
    }
}

#[test]
fn a_restart_keeps_only_durable_state() {
    let steps = "Input(0, Send), Deliver(from: 0, to: 1), Crash(1), Restart(1)";
    assert_eq!(replay("crashes: 1", "remembers", steps), Ok("0 of 1".into()));
}

#[test]
fn a_spent_timer_budget_is_no_dead_end() {
    for timeouts in 0..2 {
        let settings = format!("timeouts={timeouts} --only ticks-twice");
        assert_passes(&settings);
        assert!(check(&settings).pruned > 0, "the verdict must say that it is within bounds");
    }
    assert_passes("timeouts=3 --only ticks-twice");
    assert_eq!(check("timeouts=3 --only ticks-twice").pruned, 0);
    let unset = counterexample("timeouts=1 no-timer=true --only ticks-twice");
    assert_eq!(unset.outcome, Outcome::DeadEnd("ticks-twice".into()));
}
