//! Each version of the format. The files in `version-1/` and `version-2/` are never rewritten: if one fails, fix the code.

use crate::sandbox::Sandbox;
use schedfuzz_harness::trace::{Trace, find_traces};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

fn files() -> impl Iterator<Item = PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/trust");
    find_traces(&folder).into_iter().map(Result::unwrap)
}

#[test]
fn every_file_ends_as_it_records() {
    let mut outcomes = HashSet::new();
    for path in files() {
        let sandbox = if path.ends_with("hang.ron") { Sandbox::impatient() } else { Sandbox::new() };
        std::fs::copy(&path, sandbox.path("t.ron")).unwrap();
        sandbox.run("replay t.ron").exits(0).says("t.ron: as recorded");
        outcomes.insert(std::mem::discriminant(&Trace::load(&path).unwrap().outcome));
    }
    assert_eq!(outcomes.len(), 10, "there is a file for each kind of outcome");
}

#[test]
fn this_release_writes_the_same_bytes_but_for_the_version() {
    for path in files() {
        assert_eq!(
            Trace::load(&path).unwrap().to_string(),
            std::fs::read_to_string(&path).unwrap().replace("format: 1", "format: 2")
        );
    }
}

#[test]
fn the_example_in_the_manual_replays() {
    let manual = include_str!("../../../../docs/traces.md");
    let sandbox = Sandbox::new();
    sandbox.write("t.ron", manual.split("```").find_map(|block| block.strip_prefix("ron")).unwrap());
    sandbox.run("replay t.ron").exits(0).says("liveness is violated by a dead end");
}
