//! Each model of `src/cases` gets its right answer, from `check` and from `fuzz`.

use crate::sandbox::Sandbox;
use serde_json::Value;

const SEARCHES: [&str; 2] = ["check", "fuzz --runs 300"];

/// The JSON of one search, whose trace must replay as it is recorded.
#[track_caller]
fn answer(search: &str, instance: &str, verdict: &str) -> Value {
    let (sandbox, statuses) =
        (Sandbox::new(), [("pass", 0), ("violation", 1), ("defect", 1), ("error", 2), ("incomplete", 3)]);
    let found =
        sandbox.json(&format!("{search} {instance}"), statuses.iter().find(|it| it.0 == verdict).unwrap().1);
    assert_eq!(found["verdict"], verdict, "{search} {instance}");
    if let Some(trace) = found["trace"].as_str() {
        sandbox.run(&format!("replay {trace}")).exits(0).says("as recorded");
        sandbox.run(&format!("show {trace}")).exits(0);
    }
    found
}

#[track_caller]
fn passes(instance: &str) -> [Value; 2] {
    SEARCHES.map(|search| answer(search, instance, "pass"))
}

/// Both searches give `verdict`, and say `words` in their outcome or their error.
#[track_caller]
fn ends(instance: &str, verdict: &str, words: &str) -> [Value; 2] {
    SEARCHES.map(|search| {
        let found = answer(search, instance, verdict);
        let said = found["outcome"].as_str().or(found["error"].as_str()).unwrap_or_default();
        assert!(said.contains(words), "{search} {instance}: {found}");
        found
    })
}

#[track_caller]
fn fails(instance: &str, words: &str) -> [Value; 2] {
    ends(instance, "violation", words)
}

#[test]
fn a_timer_hides_no_violation() {
    for timeouts in [0, 1, 3] {
        fails(
            &format!("idle-timer -p losses=1 -p timeouts={timeouts}"),
            "finishes is violated by a fair loop",
        );
        fails(&format!("retry-livelock -p timeouts={timeouts}"), "served is violated by a fair loop");
        fails(
            &format!("lone-timer -p broken=true -p timeouts={timeouts}"),
            "finishes is violated by a dead end",
        );
        fails(
            &format!("retransmission -p silent=true -p losses=1 -p timeouts={timeouts}"),
            "answered is violated by a fair loop",
        );
    }
}

#[test]
fn a_timer_that_ends_a_wait_is_given_its_turn() {
    for instance in ["idle-timer", "lone-timer", "mute-leader", "mute-leader -p timeouts=2 -p losses=1"] {
        passes(instance);
    }
    for timeouts in [0, 2] {
        passes(&format!("retransmission -p counts=true -p losses=3 -p duplicates=1 -p timeouts={timeouts}"));
        // The network never drains here.
        passes(&format!("task-collision -p channels=unordered -p timeouts={timeouts}"));
    }
}

#[test]
fn a_wait_that_never_ends_and_never_repeats_is_undecided() {
    let counting = "retransmission -p silent=true -p counts=true -p losses=1";
    for instance in
        [counting, "mute-leader -p mute=true", "mute-leader -p mute=true -p timeouts=2 -p terms=4"]
    {
        for found in ends(instance, "incomplete", "answered is undecided") {
            assert!(found["trace"].is_string() && found["worst_case"].is_null(), "{found}");
        }
    }
    ends("odd-reports --only runs-on -p bound=1", "incomplete", "runs-on is undecided");
}

#[test]
fn a_search_for_safety_keeps_its_states() {
    let [with, without] =
        ["", "--only agreement"].map(|only| answer("check", &format!("paxos {only}"), "pass"));
    assert_eq!(
        (&with["states"], &without["states"], &without["calm_states"]),
        (&103_676.into(), &103_676.into(), &0.into())
    );
    assert_ne!(with["calm_states"], 0);
}

#[test]
fn there_is_no_worst_case_where_a_recovery_is_cut() {
    assert_eq!(answer("check", "odd-reports --only runs-on", "pass")["worst_case"], 3);
    assert!(answer("check", "odd-reports --only runs-on -p bound=2", "pass")["worst_case"].is_null());
    Sandbox::new().run("check raft-election").exits(0).says("no worst case is known");
}

#[test]
fn no_claim_is_dropped() {
    fails("converges-each", "done is violated by a dead end");
    fails("two-requests", "served is violated by a dead end");
    fails("trigger-in-step", "served is violated by a dead end");
    fails("odd-reports --only in-step", "in-step is violated by a dead end");
    fails("odd-reports --only second-set", "second-set is violated");
    ends("odd-reports --only vanishes", "defect", "is reported fewer times than before");
    ends("wrong-kind --only size", "error", "a measure cannot fail");
}

#[test]
fn each_task_is_owed_by_itself() {
    passes("two-musts");
    fails("may-and-must", "done is violated by a fair loop");
    fails("named-tasks", "by a fair loop");
    passes("named-tasks -p owed=weakly");
    for search in ["check", "fuzz --runs 5000"] {
        answer(search, "named-tasks -p owed=weakly -p only-lit=true", "violation");
    }
    passes("named-tasks -p owed=strongly -p only-lit=true");
    fails("named-tasks -p owed=strongly -p only-lit=true -p dark=true", "by a fair loop");
}

#[test]
fn a_deadlock_is_counted_and_can_be_forbidden() {
    Sandbox::new().run("check lock-order").exits(0).says("1 state has no move");
    assert_eq!(passes("lock-order")[0]["terminal_states"], 1);
    assert_eq!(
        fails("lock-order --only ends", "ends is violated by a deadlock").map(|it| it["length"].clone()),
        [2, 2]
    );
}

#[test]
fn drawn_and_shrunk_parameters_keep_to_what_is_claimed() {
    for only in ["", "--only few"] {
        assert_eq!(
            answer(SEARCHES[1], &format!("applies-drawn-missed {only}"), "violation")["property"],
            "few"
        );
    }
    answer(SEARCHES[1], "applies-drawn-missed --only few -p processes=2", "error");
    for given in ["-p processes=4", "", "-p faulty=2"] {
        let found =
            answer(SEARCHES[1], &format!("shrink-leaves-assumptions -p faulty=1 {given}"), "violation");
        assert_eq!(found["length"], 5, "{given}");
    }
}

#[test]
fn no_violation_is_false() {
    for instance in [
        "renumber-fairness -p channels=unordered",
        "renumber-swaps",
        "renumber-at-start",
        "witness-at-start --only started",
        "witness-at-start --only started -p fail=true",
        "replicated-log -p entries=2 -p losses=1",
    ] {
        passes(instance);
    }
    answer("fuzz --runs 4", "replicated-log -p entries=20 -p bytes=32768", "pass");
    assert_eq!(passes("guarded-start")[0]["states"], 10);
    assert_eq!(fails("witness-at-start --only strict -p fail=true", "strict is violated")[0]["length"], 0);
}

#[test]
fn the_engines_agree() {
    fails("first-out-of-bounds -p channel-bound=1", "good is violated");
    fails("equal-but-for-history", "short is violated");
    fails("equal-but-for-history -p losses=1", "short is violated");
    fails("skipped-field -p at=50", "good is violated");
    assert_eq!(answer("check", "skipped-field -p at=5000", "violation")["length"], 5000);
    for property in ["never-0-then-1", "never-1-then-0"] {
        fails(&format!("restart-choice -p crashes=1 --only {property}"), property);
    }
}

#[test]
fn fuzzer_bytes_can_choose_any_of_many_moves() {
    use schedfuzz_harness::trace::Trace;
    for width in [255, 256, 257, 70_000] {
        let sandbox = Sandbox::new();
        let trace = Trace::parse(
            &sandbox.read(sandbox.run(&format!("check wide-subset -p width={width}")).exits(1).trace()),
        )
        .unwrap();
        assert_eq!(trace.steps[0].text, format!("[{}]", width - 1));
        // One byte of habit, and the step's frame; a process with too many moves for its slot has the next.
        let index = &u32::to_be_bytes(width)[if width < 65_536 { 2 } else { 1 }..];
        sandbox.write("input", if width < 256 { vec![0, 0, 255] } else { [&[0; 5], index].concat() });
        sandbox
            .run(&format!("replay input --model wide-subset -p width={width}"))
            .exits(1)
            .says("not-last is violated");
    }
}

#[test]
fn hash_order_is_caught_only_where_it_matters() {
    for faults in ["", "-p losses=1"] {
        assert_eq!(passes(&format!("hash-set {faults}"))[0]["states"], 64);
    }
    for _ in 0..12 {
        ends("hash-set -p iterate=true -p strict=true", "defect", "not deterministic");
    }
}

#[test]
fn ordinary_serde_loses_no_bug() {
    for (key, channels) in (0..3).flat_map(|key| ["fifo", "unordered"].map(|channels| (key, channels))) {
        fails(&format!("map-in-message -p key={key} -p channels={channels}"), "good is violated");
    }
    fails("address-param -p spare=1", "small is violated");
    fails("tagged-message -p losses=1", "good is violated");
    fails("flatten-params -p limit=3", "small is violated");
    fails("skipped-in-move", "small is violated");
    assert_eq!(answer(SEARCHES[1], "flatten-params", "violation")["property"], "small");
    ends("parameter-clash", "error", "two parameters are named `crashes`");
    ends("skipped-in-move -p twins=true", "error", "skipped_in_move::Add");
    let moves = &answer("fuzz --runs 100 --strategy uniform", "alias-moves", "pass")["moves"];
    let count = |name: &str| moves[name].as_u64().unwrap();
    assert!(
        moves.as_object().unwrap().len() == 3
            && count("first") < count("second")
            && count("second") < count("third"),
        "{moves}"
    );
}

#[test]
fn a_defect_has_its_own_verdict() {
    for (kind, words) in [
        ("start", "in start"),
        ("guard", "in guard"),
        ("step", "in step"),
        ("invariant", "in invariant"),
        ("double", "first panic"),
        ("hash", "not deterministic"),
        ("global", "not deterministic"),
    ] {
        ends(&format!("defects -p kind={kind}"), "defect", words);
    }
    fails("defects -p kind=why", "fine is violated");
    let grown = answer("check --memory 100M", "defects -p kind=grow", "incomplete");
    assert!(grown["growth"].as_str().unwrap().starts_with("`state[1]` has grown"), "{grown}");
}

#[test]
fn a_stop_is_final_and_a_crash_is_not() {
    passes("no-final-crash -p crashes=1");
    fails("no-final-crash -p stops=1", "informed is violated by a dead end");
}
