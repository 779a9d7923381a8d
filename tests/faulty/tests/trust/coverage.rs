//! A pass says what it has checked, and one that could not have failed is incomplete.

use crate::sandbox::{Ran, Sandbox, signal};
use serde_json::json;
use std::io::{BufRead, BufReader};

const SEARCHES: [&str; 2] = ["check", "fuzz --runs 50"];

#[test]
fn a_pass_names_what_was_checked() {
    let sandbox = Sandbox::new();
    for search in SEARCHES {
        let ran = sandbox
            .run(&format!("{search} paxos -p processes=2 --only validity"))
            .exits(0)
            .says("checked: validity\n");
        assert!(!ran.out.contains("every property"), "{}", ran.out);
        let found = sandbox.json(&format!("{search} paxos -p processes=2 --only validity"), 0);
        assert_eq!((&found["checked"], &found["vacuous"]), (&json!(["validity"]), &json!([])));
    }
    sandbox.run("check paxos -p processes=2").exits(0).says("every property holds");
    // `progress` is off, and fails.
    assert!(!sandbox.run("check lock-order").exits(0).out.contains("every property"));
}

#[test]
fn a_replayed_pass_names_what_was_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("t.ron", r#"(format: 1, model: "paxos", params: (), properties: ["agreement"], start: {}, steps: [], outcome: Pass)"#);
    for command in ["replay t.ron", "show t.ron"] {
        sandbox
            .run(command)
            .exits(0)
            .says("checked: agreement\n")
            .says("never evaluated or never triggered: agreement");
        assert_eq!(sandbox.json(command, 0)["checked"], json!(["agreement"]));
    }
    sandbox.run("show t.ron --format html").exits(0).says(r#"["checked","agreement"]"#);
}

#[test]
fn what_could_not_have_failed_is_listed_or_incomplete() {
    let sandbox = Sandbox::new();
    for search in SEARCHES {
        let found = sandbox.json(&format!("{search} never-reported"), 3);
        assert_eq!(
            (&found["verdict"], &found["vacuous"]),
            (&json!("incomplete"), &json!(["safe", "served"]))
        );
        // A lone process is never sent a request.
        let instance = format!("{search} tqgmx -p processes=1 -p coterie=singleton");
        sandbox.run(&instance).exits(0).says("never evaluated or never triggered: liveness, inv6");
        sandbox.run(&format!("{instance} --only safety,inv6")).exits(3).says("inv6 was never evaluated");
    }
}

#[test]
fn runs_that_miss_what_they_are_asked_for_are_incomplete() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz odd-reports --runs 50 --only never").exits(3).says("no run reached never");
    sandbox.run("check odd-reports --only never").exits(1);
    sandbox.run("fuzz paxos --runs 50 --only decided").exits(0);
    sandbox.run("fuzz never-reported --runs 50 --shard 0/1 --out shards").exits(0);
    sandbox.run("merge shards").exits(3).says("no property was evaluated");
}

#[test]
fn runs_that_make_no_step_are_incomplete() {
    let (sandbox, mut statuses) = (Sandbox::new(), std::collections::BTreeSet::new());
    // One run in 45 is handed to the owed moves at once, and here none is owed.
    for seed in 0..200 {
        let found =
            sandbox.run(&format!("fuzz two-phase-commit --runs 1 --threads 1 --seed {seed} --json")).json();
        assert_eq!(found["verdict"] == "incomplete", found["steps"] == 0, "{found}");
        statuses.insert(found["verdict"].to_string());
        if statuses.len() == 2 {
            return;
        }
    }
    panic!("every seed gives {statuses:?}");
}

#[test]
fn interrupted_runs_are_incomplete() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn("", "fuzz paxos --time 10m --threads 1");
    // Progress comes once the signal is being listened for.
    BufReader::new(child.stderr.as_mut().unwrap()).lines().next();
    signal(&child, "INT");
    Ran::of(child, "fuzz").exits(3).says("incomplete: no violation found, but it was interrupted");
}
