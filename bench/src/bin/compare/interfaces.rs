//! Every way to use schedfuzz, on small and large inputs.

use crate::measure::{Effort, Measured};
use crate::table::{self, count, memory, time};
use crate::tools::Tools;
use std::fs;
use std::path::Path;
use std::process::Command;

pub fn run(tools: &Tools) {
    table::begin("interfaces: TQGMX", &["command", "input", "wall time", "peak memory", "result"]);
    for processes in [3, 64] {
        let input = format!("{processes} processes");
        if tools.wants(&input) {
            searches(tools, &input, &format!("processes={processes}"));
        }
        for steps in [10, 100_000] {
            let input = format!("{input}, {} steps", count(steps as f64));
            if tools.wants(&input) {
                readers(tools, &input, &random_trace(tools, processes, "none", steps));
            }
        }
        for steps in [10, 1_000, 100_000] {
            let input = format!("{input}, failure after {} steps", count(steps as f64));
            if tools.wants(&input) {
                shrink(tools, &input, &random_trace(tools, processes, "no-group-check", steps));
            }
        }
    }
    if tools.wants("cargo test") {
        tests();
    }
}

fn print(command: &str, input: &str, run: &Measured, result: &str) {
    table::row(&[&*format!("`{command}`"), input, &time(run.seconds), &memory(run.mebibytes), result]);
}

fn searches(tools: &Tools, input: &str, params: &str) {
    let run = Measured::once(&mut tools.schedfuzz("fuzz tqgmx --json --time 2s", params), &[0]);
    print("fuzz --time 2s", input, &run, &format!("{} steps/s", count(Effort::reported(&run).rate())));

    // With a choice of quorums, 64 processes would have too many initial states to begin.
    let mut check = tools.schedfuzz("check tqgmx --json --time 2s -p coterie=singleton", params);
    let run = Measured::once(&mut check, &[0, 3]);
    let result = format!(
        "{} states, {}",
        count(run.number("states")),
        run.json()["verdict"].as_str().unwrap_or_default()
    );
    print("check --time 2s -p coterie=singleton", input, &run, &result);

    let effort = Effort::of_libfuzzer(&mut tools.libfuzzer("tqgmx", "-seed=1 -max_total_time=2", params));
    assert!(!effort.failed, "cargo fuzz finds a failure with {params}");
    table::row(&[
        "`cargo fuzz run`",
        input,
        &time(effort.seconds),
        "-",
        &format!("{} steps/s", count(effort.rate())),
    ]);
}

fn readers(tools: &Tools, input: &str, trace: &str) {
    for command in ["replay", "show", "show --format html"] {
        let run = Measured::typical(&mut tools.schedfuzz(&format!("{command} {trace}"), ""), &[0]);
        print(command, input, &run, &format!("{} bytes of output", count(run.output_bytes as f64)));
    }
}

/// Shrinks a failure that begins with all the steps of `trace`.
fn shrink(tools: &Tools, input: &str, trace: &str) {
    let words = format!("fuzz tqgmx --json --only safety --time 10s --from {trace}");
    let found = Measured::once(&mut tools.schedfuzz(&words, ""), &[1]).json();
    let mut command = tools.schedfuzz("shrink --json", "");
    let run = Measured::typical(command.arg(found["raw_trace"].as_str().expect("the raw trace")), &[1]);
    print("shrink", input, &run, &format!("{} steps", count(run.number("length"))));
}

/// Writes a passing trace of `steps` random steps, and gives its path in the scratch folder.
fn random_trace(tools: &Tools, processes: usize, fault: &str, steps: usize) -> String {
    let (folder, name) = (tools.scratch.path(), format!("{fault}-{processes}-{steps}"));
    // A step takes four bytes, and the start fewer than a thousand.
    let mut bytes = vec![0; 4 * steps + 1000];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    fs::write(folder.join("bytes"), bytes).expect("a scratch file");
    fs::create_dir_all(folder.join("corpus")).expect("a scratch folder");
    let params = format!(
        "processes={processes} groups=1 requests={steps} coterie=majority priority=fcfs fault={fault}"
    );
    let words = format!("save bytes {name} --model tqgmx --only safety");
    Measured::once(&mut tools.schedfuzz(&words, &params), &[0]);

    let path = format!("corpus/tqgmx/{name}.ron");
    let text = fs::read_to_string(folder.join(&path)).expect("the saved trace");
    // With one group the run was safe whatever the fault. With a second, a run can go on to fail.
    let text = text.replacen("groups: 1,", "groups: 2,", 1);
    let (head, rest) = text.split_once("    steps: [\n").expect("a list of steps");
    let (all, tail) = rest.split_once("\n    ],").expect("the end of the steps");
    let kept: Vec<_> = all.lines().take(steps).collect();
    assert_eq!(kept.len(), steps, "the run is too short");
    let cut = format!("{name}.ron");
    fs::write(folder.join(&cut), format!("{head}    steps: [\n{}\n    ],{tail}", kept.join("\n")))
        .expect("a scratch file");
    cut
}

fn tests() {
    let cargo = |words: &str| {
        let mut command = Command::new("cargo");
        command.args(words.split(' ')).current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
        Measured::once(&mut command, &[0])
    };
    cargo("test --no-run");
    for (words, input) in [
        ("test --test tqgmx bolero_with_3_processes", "3 processes"),
        ("test --test tqgmx bolero_with_64_processes", "64 processes"),
        ("test --test corpus", "the corpus"),
        ("test", "the workspace"),
    ] {
        let run = cargo(words);
        let passed =
            run.output.lines().filter(|line| line.starts_with("test ") && line.ends_with(" ok")).count();
        assert!(passed > 0, "`cargo {words}` runs no test");
        print(&format!("cargo {words}"), input, &run, &format!("tests passed: {passed}"));
    }
}
