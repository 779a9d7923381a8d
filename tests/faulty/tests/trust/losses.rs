//! Nothing is lost to a signal, a full disk or another run.

use crate::sandbox::{Ran, Sandbox, signal, together, trace};
use schedfuzz_harness::trace::Trace;
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::time::Duration;

/// The steps of [`padded`].
const LENGTH: usize = 200;

/// A violation that takes 40 steps, among others that it does not need. Each start takes `pause` ms.
fn padded(pause: u32) -> String {
    let round =
        "Count(process: 0), Count(process: 2), Count(process: 3), Count(process: 4), Count(process: 1),";
    let params = format!("defect: Violation, processes: 5, at: 40, pause: {pause}");
    format!("// mine\n{}", trace("faulty", &params, &round.repeat(LENGTH / 5), "Violation(\"safe\")"))
}

fn length(text: &str) -> usize {
    Trace::parse(text).unwrap().steps.len()
}

/// Starts shrinking slowly, and returns when a file whose name contains `part` has become shorter.
fn shrinking(sandbox: &Sandbox, options: &str, part: &str) -> Child {
    sandbox.write("work/long.ron", padded(30));
    let mut child = sandbox.spawn("", &format!("shrink work/long.ron {options}"));
    // A partial file may be replaced by a better one between listing and reading.
    let is_shorter =
        |name: &String| std::fs::read_to_string(sandbox.path(name)).is_ok_and(|it| length(&it) < LENGTH);
    while !sandbox.files("work", part).iter().any(is_shorter) {
        assert!(child.try_wait().unwrap().is_none(), "shrinking has ended without a partial result");
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

#[test]
fn a_kill_leaves_the_best_trace_so_far() {
    together([("--out work", "-partial-"), ("--in-place", "long")], |(options, part)| {
        let sandbox = Sandbox::new();
        let mut child = shrinking(&sandbox, options, part);
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().code(), None, "it ended before the kill");
        let best = &sandbox.files("work", part)[0];
        assert!(length(&sandbox.read(best)) < LENGTH);
        sandbox.run(&format!("replay {best}")).exits(0).says("safe is violated");
    });
}

#[test]
fn ctrl_c_ends_shrinking_with_the_best_trace_so_far() {
    let sandbox = Sandbox::new();
    let child = shrinking(&sandbox, "--out work", "-partial-");
    signal(&child, "INT");
    let ran = Ran::of(child, "shrink").exits(1).says("interrupted");
    assert!(length(&sandbox.read(ran.trace())) < LENGTH);
    assert_eq!(sandbox.files("work", ""), [ran.trace(), "work/long.ron"]);
}

#[test]
fn shrink_replaces_its_input_only_when_told_to() {
    let sandbox = Sandbox::new();
    sandbox.write("long.ron", padded(0));
    assert_eq!(sandbox.json("shrink long.ron --out .", 1)["length"], 40);
    assert_eq!(sandbox.read("long.ron"), padded(0));
    sandbox.run("shrink long.ron --in-place").exits(1);
    assert_eq!(length(&sandbox.read("long.ron")), 40);
    assert!(sandbox.read("long.ron").starts_with("// mine\n"));
}

#[test]
fn a_trace_that_cannot_be_written_is_printed() {
    let sandbox = Sandbox::new();
    sandbox.write("long.ron", padded(0));
    // Permissions do not bind root, so a file stands where the folder should be, and a quota for a full disk.
    let full = "trap '' XFSZ; ulimit -f 0";
    for command in ["fuzz faulty -p defect=violation", "check faulty -p defect=violation", "shrink long.ron"]
    {
        for (setup, folder) in [("", "long.ron/traces"), (full, "traces")] {
            let command = format!("{command} --out {folder}");
            let ran = sandbox.run_after(setup, &command).exits(1).says("cannot write");
            let printed = ran.out.split_once("so here is the trace:\n").unwrap().1;
            assert_eq!(sandbox.run_after(setup, &format!("{command} --json")).json()["trace_text"], printed);
            sandbox.write("printed.ron", printed);
            sandbox.run("replay printed.ron").exits(0).says("safe is violated");
        }
    }
    assert_eq!(sandbox.files("traces", ""), [""; 0]);
    sandbox.run_after(full, "shrink long.ron --in-place").exits(1).says("so here is the trace");
    assert_eq!(sandbox.read("long.ron"), padded(0));
}

#[test]
fn runs_into_one_folder_keep_each_others_traces() {
    let sandbox = Sandbox::new();
    together([1, 2, 3, 4, 1, 2, 3, 4], |at| {
        let found = sandbox.json(&format!("fuzz faulty -p defect=violation -p at={at}"), 1);
        assert_eq!(length(&sandbox.read(found["trace"].as_str().unwrap())), at);
    });
    assert_eq!((sandbox.files("traces", "").len(), sandbox.files("traces", "-raw-").len()), (8, 4));
    sandbox.run("replay traces").exits(0);
}

#[test]
fn a_trace_that_somebody_has_edited_is_not_written_over() {
    let (sandbox, check) = (Sandbox::new(), "check faulty -p defect=violation");
    let first = sandbox.run(check).exits(1);
    sandbox.write(first.trace(), "// my notes");
    assert_ne!(sandbox.run(check).exits(1).trace(), first.trace());
    assert_eq!(sandbox.read(first.trace()), "// my notes");
}

/// Starts a campaign that would go on for an hour, and returns when it has announced its failure.
fn campaign(sandbox: &Sandbox, setup: &str) -> Child {
    let mut child =
        sandbox.spawn(setup, "fuzz faulty -p defect=violation --keep-going --time 1h --threads 1");
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(
        line.contains("safe is violated") && line.contains(&sandbox.files("traces", "-found-")[0]),
        "{line}"
    );
    child
}

#[test]
fn a_kill_leaves_each_failure_that_has_been_found() {
    let sandbox = Sandbox::new();
    let mut child = campaign(&sandbox, "");
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None, "it ended before the kill");
    sandbox.run("replay traces").exits(0).says("safe is violated");
}

#[test]
fn a_run_outlives_a_hangup_under_nohup_and_reports_after_two_signals_at_once() {
    let sandbox = Sandbox::new();
    let mut child = campaign(&sandbox, "trap '' HUP");
    signal(&child, "HUP");
    let mut progress = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(progress.next().unwrap().unwrap().starts_with("fuzzing: "));
    let twice = format!("kill -s TERM {0}; kill -s TERM {0}", child.id());
    sandbox.command("sh").args(["-c", &twice]).status().unwrap();
    Ran::of(child, "fuzz").exits(1).says("safe is violated");
    assert_eq!(sandbox.files("traces", "-found-"), [""; 0]);
}

#[test]
fn verifying_shows_progress() {
    // A failure's start is made 25 times.
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn("", "fuzz faulty -p defect=violation -p pause=200 --threads 1");
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(lines.any(|line| line.starts_with("verifying a run of")));
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[test]
fn a_shard_that_could_not_leave_its_summary_does_not_start() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    // The script for Slurm passes `--keep-going`, and so may its user.
    let ran = sandbox.run("fuzz faulty --time 1h --shard 0/2 --keep-going --keep-going --out file/shards");
    ran.exits(2).says("file/shards: cannot write");
}
