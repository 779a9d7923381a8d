//! The sizes of the examples: their lines of code after rustfmt, and their states.

use std::fs::File;
use std::path::Path;
use std::process::Command;

/// The lines of code in `file`, under our rustfmt settings or the default ones, whichever gives more.
fn code_lines(file: &str) -> usize {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let defaults = tempfile::NamedTempFile::new().unwrap();
    let counts = [&root.join("../rustfmt.toml"), defaults.path()].map(|settings| {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.args(["--edition", "2024", "--config-path"]).arg(settings);
        let output =
            rustfmt.stdin(File::open(root.join(file)).unwrap()).output().expect("rustfmt is installed");
        assert!(output.status.success() && !output.stdout.is_empty(), "{output:?}");
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")).count()
    });
    counts[0].max(counts[1])
}

#[test]
fn the_examples_are_short() {
    for (file, most) in [("examples/ping_pong.rs", 60), ("src/two_phase_commit.rs", 100)] {
        let lines = code_lines(file);
        assert!(lines <= most, "{file} has {lines} lines of code");
    }
}

#[test]
fn two_phase_commit_has_the_states_of_its_specification() {
    for (managers, states) in [("managers=3", 288), ("managers=5", 8832)] {
        let arguments = ["check", "two-phase-commit", "--json", "-p", managers];
        let output = Command::new(env!("CARGO_BIN_EXE_schedfuzz")).args(arguments).output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((&report["verdict"], &report["states"]), (&"pass".into(), &states.into()));
    }
}
