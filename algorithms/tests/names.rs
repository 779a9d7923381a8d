//! Names on the command line: mistyped ones, those of new crates, and those in the help's examples.

use std::path::Path;
use std::process::{Command, Output};

fn run(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_schedfuzz")).current_dir(folder).args(arguments).output().unwrap()
}

#[track_caller]
fn refusal(folder: &Path, arguments: &[&str]) -> String {
    let output = run(folder, arguments);
    assert_eq!(output.status.code(), Some(2), "{arguments:?}: {output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_mistyped_name_gets_the_nearest() {
    let folder = tempfile::tempdir().unwrap();
    for (line, nearest) in [
        ("list tqmgx", "tqgmx"),
        ("check paxso", "paxos"),
        ("fuzz raft-elect", "raft-election"),
        ("check paxos -p proposer=1", "proposers"),
        ("fuzz paxos -p crash=1", "crashes"),
        ("check paxos -p fault=broken-promis", "broken-promise"),
        ("check paxos -p fault=BrokenPromis", "BrokenPromise"),
        ("check paxos --only agrement", "agreement"),
        ("fuzz raft-election --only elected,election-safty", "election-safety"),
    ] {
        let error = refusal(folder.path(), &line.split(' ').collect::<Vec<_>>());
        assert!(error.contains(&format!("did you mean `{nearest}`?")), "{line}: {error}");
    }
}

/// The examples that name a model are run, for a moment each. The others need a file of the reader's.
#[test]
fn the_examples_in_the_help_are_understood() {
    let folder = tempfile::tempdir().unwrap();
    for command in ["help", "list", "fuzz", "check", "replay", "shrink", "show", "save", "accept", "new"] {
        let arguments = if command == "help" { vec!["--help"] } else { vec![command, "--help"] };
        let help = String::from_utf8(run(folder.path(), &arguments).stdout).unwrap();
        let examples: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  schedfuzz ")).collect();
        assert!(!examples.is_empty(), "{command} has no example");
        for example in examples {
            let example = example.replace("MODEL", "dijkstra-k").replace("PROPERTY", "convergence");
            let words = shlex::split(example.split(" > ").next().unwrap()).unwrap();
            let mut words: Vec<_> = words.iter().map(String::as_str).collect();
            if matches!(words[0], "fuzz" | "check") {
                words.iter().position(|word| *word == "--time").map(|at| words.drain(at..at + 2).count());
                words.extend(["--time", "20ms"]);
            }
            let output = run(tempfile::tempdir().unwrap().path(), &words);
            let error = String::from_utf8(output.stderr).unwrap();
            // A panic has another status, and so have an internal error and an abort.
            let lacks_a_file = output.status.code() == Some(2) && error.contains("(os error 2)");
            assert!(matches!(output.status.code(), Some(0 | 1 | 3)) || lacks_a_file, "{example}: {error}");
            assert!(
                !error.contains("panic") && !String::from_utf8_lossy(&output.stdout).contains("panic"),
                "{example}"
            );
        }
    }
}

#[test]
fn new_refuses_what_cannot_name_a_crate() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["", "2pc", "a b", "a/b", "..", "a\"b", "café", "std", "build", &"a".repeat(65)] {
        assert!(refusal(folder.path(), &["new", name]).contains("cannot name a crate"), "{name}");
    }
    assert!(refusal(folder.path(), &["new", "mine", "--harness", "."]).contains("schedfuzz-harness"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn new_never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    assert!(run(folder.path(), &["new", "mine"]).status.success());
    let source = folder.path().join("mine/src/lib.rs");
    assert!(source.is_file());
    std::fs::write(&source, "edited").unwrap();
    assert!(refusal(folder.path(), &["new", "mine"]).contains("exists already"));
    assert_eq!(std::fs::read_to_string(source).unwrap(), "edited");
}
