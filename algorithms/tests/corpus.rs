//! The corpus replays as its snapshots say, and covers what it should.

use schedfuzz::catalog;
use schedfuzz_harness::model::{PropertyKind, kind_names};
use schedfuzz_harness::testing::Corpus;
use schedfuzz_harness::trace::{Outcome, Trace, find_traces};
use schedfuzz_harness::{assert_corpus, corpus_test};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

corpus_test!(catalog(), "..");

fn tqgmx_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/tqgmx")
}

fn tqgmx_traces() -> impl Iterator<Item = Trace> {
    find_traces(&tqgmx_folder()).into_iter().map(|path| Trace::load(&path.unwrap()).unwrap())
}

#[test]
fn the_passing_traces_of_tqgmx_reach_every_branch() {
    let passing = tqgmx_traces().filter(|trace| trace.outcome == Outcome::Pass);
    let reached: Vec<_> = passing.flat_map(|trace| catalog().replay(&trace).unwrap().reached).collect();
    let witnesses =
        schedfuzz::tqgmx::properties::PROPERTIES.iter().filter(|it| it.kind == PropertyKind::Sometimes);
    let missed: Vec<_> = witnesses.map(|it| it.name).filter(|name| !reached.contains(name)).collect();
    assert!(missed.is_empty(), "no passing trace reaches {missed:?}");
}

#[test]
fn each_seeded_fault_of_tqgmx_has_a_failing_trace() {
    for (_, fault) in kind_names::<schedfuzz::tqgmx::Fault>().into_iter().filter(|(_, name)| name != "none") {
        let trace = Trace::load(&tqgmx_folder().join(format!("{fault}.ron"))).unwrap();
        assert_ne!(trace.outcome, Outcome::Pass, "{fault}");
    }
}

#[test]
fn each_seeded_fault_of_raft_kv_has_a_failing_trace() {
    for (_, fault) in kind_names::<schedfuzz::raft_kv::Fault>().into_iter().filter(|(_, name)| name != "none")
    {
        let trace = Trace::load(&tqgmx_folder().join(format!("../raft-kv/{fault}.ron"))).unwrap();
        assert_ne!(trace.outcome, Outcome::Pass, "{fault}");
    }
}

/// What the corpus test says of a sound corpus of one trace after `damage`.
fn complaint(damage: impl FnOnce(&Path, &Path)) -> Option<String> {
    let root = TempDir::new().unwrap();
    let (corpus, original) = (Corpus::at(root.path()), tqgmx_folder().join("no-forward.ron"));
    let trace = corpus.traces().join("only.ron");
    fs::create_dir(corpus.traces()).unwrap();
    fs::copy(original, &trace).unwrap();
    let snapshot = corpus.snapshot(&catalog(), &Trace::load(&trace).unwrap(), &trace).unwrap();
    snapshot.write().unwrap();
    damage(&trace, &snapshot.path);
    let panic = std::panic::catch_unwind(|| assert_corpus!(catalog(), root.path())).err()?;
    Some(*panic.downcast().unwrap())
}

fn replace_in(path: &Path, old: &str, new: &str) {
    fs::write(path, fs::read_to_string(path).unwrap().replace(old, new)).unwrap();
}

#[test]
fn a_damaged_corpus_fails() {
    let says = |words: &str, damage: fn(&Path, &Path)| {
        let complaint = complaint(damage).unwrap_or_else(|| panic!("nothing says `{words}`"));
        assert!(complaint.contains(words), "{complaint}");
    };
    assert_eq!(complaint(|_, _| ()), None);
    says("there is no trace", |trace, snapshot| {
        fs::remove_file(trace).and(fs::remove_file(snapshot)).unwrap()
    });

    says("has no trace", |_, snapshot| {
        _ = fs::copy(snapshot, snapshot.with_file_name("orphan.snap")).unwrap()
    });
    // With these, insta is asked to mend a snapshot and not to complain.
    if ["INSTA_UPDATE", "INSTA_FORCE_PASS"]
        .iter()
        .all(|name| std::env::var(name).ok().is_none_or(|it| it == "no"))
    {
        says("has no snapshot", |_, snapshot| fs::remove_file(snapshot).unwrap());
        says("differs from its snapshot", |_, snapshot| replace_in(snapshot, "liveness", "safety"));
    }
    says("`accept`", |trace, _| replace_in(trace, "NoForward", "None"));
}
