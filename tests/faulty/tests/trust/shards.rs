//! `fuzz --shard` and `merge`.

use crate::sandbox::{Ran, Sandbox, signal};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};

const SOUND: &str = "fuzz two-phase-commit --runs 1000 --strategy uniform";

/// The one summary of this shard in the folder `shards`.
fn summary(sandbox: &Sandbox, shard: u32) -> String {
    sandbox.files("shards", &format!("-{shard}-of-")).remove(0)
}

#[test]
fn the_shards_add_up_to_the_campaign() {
    let sandbox = Sandbox::new();
    let steps =
        [0, 1, 2].map(|it| sandbox.json(&format!("{SOUND} --shard {it}/3 --out shards"), 0)["steps"].clone());
    assert!(steps[0] != steps[1] && steps[1] != steps[2]);
    let (whole, merged) = (sandbox.json(SOUND, 0), sandbox.json("merge shards", 0));
    assert_eq!((&merged["runs"], &merged["missing"]), (&json!(1000), &json!([])));
    for key in ["steps", "moves", "unreached"] {
        assert_eq!(merged[key], whole[key], "{key}");
    }
}

#[test]
fn a_shard_that_runs_again_changes_nothing() {
    let (sandbox, shard) =
        (Sandbox::new(), "fuzz faulty -p defect=violation --runs 300 --keep-going --shard 1/2");
    sandbox.run(&format!("{shard} --threads 1 --out shards")).exits(1);
    let (files, text) = (sandbox.files("shards", ""), sandbox.read(&summary(&sandbox, 1)));
    sandbox.run(&format!("{shard} --threads 3 --out shards")).exits(1);
    assert_eq!((sandbox.files("shards", ""), sandbox.read(&summary(&sandbox, 1))), (files, text));
    sandbox.run(&format!("{shard} --out copy")).exits(1);
    assert_eq!(sandbox.json("merge shards copy", 1)["runs"], 150);
}

#[test]
fn merge_keeps_the_shortest_trace_of_each_failure() {
    let sandbox = Sandbox::new();
    let campaign = "fuzz tqgmx -p fault=no-group-check -p processes=3 --runs 400 --keep-going --out shards";
    let shards = [0, 1].map(|shard| sandbox.json(&format!("{campaign} --shard {shard}/2"), 1));
    let lengths = |of: &Value| {
        let failures = of["failures"].as_array().unwrap().iter();
        failures.map(|it| (it["property"].to_string(), it["length"].as_u64().unwrap())).collect::<Vec<_>>()
    };
    let mut expected: Vec<_> = shards.iter().flat_map(lengths).collect();
    expected.sort();
    expected.dedup_by(|a, b| a.0 == b.0);
    assert_eq!(lengths(&sandbox.json("merge shards", 1)), expected);
    assert_eq!(sandbox.json("replay traces", 0)["results"].as_array().unwrap().len(), expected.len());
}

#[test]
fn a_longer_trace_loses_whichever_shard_has_it() {
    for longer in [0, 1] {
        let sandbox = Sandbox::new();
        for shard in [0, 1] {
            sandbox
                .run(&format!("fuzz faulty -p defect=violation --runs 9 --shard {shard}/2 --out shards"))
                .exits(1);
        }
        let mut changed: Value = serde_json::from_str(&sandbox.read(&summary(&sandbox, longer))).unwrap();
        let trace = changed["failures"][0]["trace"]
            .as_str()
            .unwrap()
            .replace("steps: [", "steps: [Count(process: 0),");
        (changed["failures"][0]["trace"], changed["failures"][0]["length"]) = (trace.into(), 3.into());
        sandbox.write(&summary(&sandbox, longer), changed.to_string());
        assert_eq!(sandbox.json(&format!("merge {}", summary(&sandbox, longer)), 1)["length"], 3);
        let merged = sandbox.json("merge shards", 1);
        assert_eq!((&merged["length"], &merged["stopped"]), (&json!(2), &json!([0, 1])));
    }
}

#[test]
fn missing_and_damaged_shards_are_listed() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("shards")).unwrap();
    sandbox.run("merge shards").exits(2).says("no shard has left a summary");
    for shard in [1, 5] {
        sandbox.run(&format!("{SOUND} --shard {shard}/7 --out shards")).exits(0);
    }
    sandbox.run("merge shards").exits(3).says("2 of 7 shards").says("shards missing: 0,2-4,6\n");
    sandbox.write(&summary(&sandbox, 5), "{");
    sandbox.run("merge shards").exits(2).says("this is no summary").says("shards missing: 0,2-6\n");
}

#[test]
fn shards_of_different_campaigns_are_refused() {
    for (other, key) in [("--seed 1", "seed"), ("-p managers=3", "params"), ("--depth 9", "depth")] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("{SOUND} --shard 0/2 --out shards")).exits(0);
        sandbox.run(&format!("{SOUND} --shard 0/2 --out shards {other}")).exits(0);
        sandbox.run("merge shards").exits(2).says("of another campaign").says(&format!("`{key}` is "));
    }
}

#[test]
fn an_interrupted_shard_is_missing() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn("", "fuzz faulty --time 1h --threads 1 --shard 0/2 --out shards");
    // The first line of progress shows that it handles signals by now.
    let mut progress = BufReader::new(child.stderr.as_mut().unwrap());
    progress.read_line(&mut String::new()).unwrap();
    signal(&child, "TERM");
    Ran::of(child, "fuzz").exits(3).says("leaves no summary");
    assert_eq!(sandbox.files("shards", ""), [""; 0]);
}

#[test]
fn a_hang_ends_a_shard_early_and_merge_says_so() {
    let sandbox = Sandbox::impatient();
    let shard = "fuzz faulty -p defect=hang --runs 100 --keep-going --shard 0/1 --out shards";
    sandbox.run(shard).exits(1).says("has ended the search early");
    sandbox.run("merge shards").exits(1).says("does not return").says("shards ended early by a hang: 0\n");
}
