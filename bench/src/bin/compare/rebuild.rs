//! The time from nothing, and from an edit, to a verdict.

use crate::measure::{Measured, median};
use crate::table::{self, ratio, time};
use crate::tools::Tools;
use std::fs;
use std::path::Path;

const PEER_MANIFEST: &str = r#"
[package]
name = "peer"
edition = "2024"

[dependencies]
stateright = "0.31"

[profile.dev]
opt-level = 1
debug = false

[profile.dev.package."*"]
opt-level = 0

[profile.release]
overflow-checks = true
"#;

/// The seconds that cargo takes to end with `status` in `folder`, building into the scratch folder `target`.
fn cargo(tools: &Tools, folder: &Path, target: &str, words: &str, status: i32) -> f64 {
    let mut command = tools.command("cargo", words);
    command.current_dir(folder).env("CARGO_TARGET_DIR", tools.scratch.path().join(target));
    Measured::once(&mut command, &[status]).seconds
}

pub fn run(tools: &Tools) {
    table::begin("rebuild", &["job", "schedfuzz", "Stateright", "schedfuzz / Stateright"]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    if tools.wants("new crate") {
        new_crate(tools);
    }
    if tools.wants("README") {
        let traces = tools.scratch.path().display();
        let words = format!("run --release -- fuzz tqgmx -p fault=no-token-drain --out {traces}");
        table::row(&["the README's first command", &time(cargo(tools, &root, "readme", &words, 1)), "", ""]);
    }
}

fn new_crate(tools: &Tools) {
    let [ours, theirs] = ["ours", "theirs"].map(|name| tools.scratch.path().join(name));
    Measured::once(&mut tools.schedfuzz("new ours", ""), &[0]);
    fs::create_dir_all(theirs.join("src")).expect("a scratch folder");
    fs::write(theirs.join("Cargo.toml"), PEER_MANIFEST).expect("a scratch file");
    fs::write(theirs.join("src/main.rs"), include_str!("../../../rebuild/election.rs"))
        .expect("a scratch file");
    let crates = [(ours, "ours-target", "src/lib.rs"), (theirs, "theirs-target", "src/main.rs")];
    let both =
        |words: &str| crates.each_ref().map(|(folder, target, _)| cargo(tools, folder, target, words, 0));
    let print = |job: &str, [ours, theirs]: [f64; 2]| {
        table::row(&[job, &time(ours), &time(theirs), &ratio(ours / theirs)]);
    };
    both("fetch");
    print("the first `cargo build`", both("build"));
    print("then the first `cargo test`", both("test"));
    print("the first `cargo build --release`", both("build --release"));
    for (profile, flag) in [("dev", ""), ("release", "--release")] {
        let edit = |number| {
            for (folder, _, source) in &crates {
                let code = fs::read_to_string(folder.join(source)).expect("the source");
                let field = format!("pub struct Node {{\n    {profile}_{number}: u8,");
                assert!(code.contains("pub struct Node {"), "there is no node in {source}");
                fs::write(folder.join(source), code.replace("pub struct Node {", &field))
                    .expect("the source");
            }
            both(&format!("run {flag} -- check election"))
        };
        let (ours, theirs): (Vec<_>, Vec<_>) = (0..3).map(edit).map(<(f64, f64)>::from).unzip();
        print(&format!("from a new field to a verdict, {profile}"), [median(ours), median(theirs)]);
    }
}
