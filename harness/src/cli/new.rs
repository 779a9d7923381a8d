//! `new`

use super::{Console, Status};
use crate::model::Error;
use crate::trace::write_atomically;
use serde_json::json;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// `cargo package` leaves out a folder with a `Cargo.toml`, so the templates have other names.
const FILES: [(&str, &str); 11] = [
    ("Cargo.toml", include_str!("../../template/manifest.toml")),
    (".cargo/config.toml", include_str!("../../template/cargo-config.toml")),
    (".gitignore", include_str!("../../template/gitignore")),
    ("src/lib.rs", include_str!("../../template/lib.rs")),
    ("src/main.rs", include_str!("../../template/main.rs")),
    ("tests/schedules.rs", include_str!("../../template/schedules.rs")),
    ("fuzz/Cargo.toml", include_str!("../../template/fuzz-manifest.toml")),
    ("fuzz/build.rs", include_str!("../../template/fuzz-build.rs")),
    ("fuzz/fuzz_targets/sched.rs", include_str!("../../template/sched.rs")),
    ("corpus/election/one-candidate.ron", include_str!("../../template/one-candidate.ron")),
    // The test of the tutorial sees that this is what the trace gives.
    ("snapshots/election/one-candidate.snap", include_str!("../../template/one-candidate.snap")),
];

/// Cargo's own folders, the crates that come with Rust, and what the new crate builds or depends on.
const TAKEN: &[&str] = &[
    "build",
    "deps",
    "examples",
    "incremental",
    "alloc",
    "core",
    "std",
    "test",
    "sched",
    "schedfuzz-harness",
];

/// Write a crate with a small protocol, this command line, tests and a cargo-fuzz target
#[derive(clap::Args)]
#[command(after_help = "Example:\n  schedfuzz new my-protocol")]
pub struct NewArgs {
    /// The name of the crate and of its new folder
    name: String,
    /// The source folder of schedfuzz-harness [default: the one this program was built from]
    #[arg(long, value_name = "DIR")]
    harness: Option<PathBuf>,
}

impl NewArgs {
    pub fn run(self, console: &Console) -> Result<Status, Error> {
        let (name, root) = (crate_name(&self.name)?, Path::new(&self.name));
        let harness = match &self.harness {
            Some(folder) => path_dependency(folder)?,
            None => lasting(Path::new(env!("CARGO_MANIFEST_DIR"))).and_then(|it| path_dependency(it).ok()).unwrap_or_else(|| {
                console.note(
                    "the source of schedfuzz-harness is gone or in cargo's cache, so Cargo.toml asks a registry \
                     for it; --harness DIR names a copy instead",
                );
                json!(env!("CARGO_PKG_VERSION")).to_string()
            }),
        };
        // Making the folder is the test that it is new, so nothing can be overwritten.
        std::fs::create_dir(root).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Error::new("this exists already; choose another name").within(name),
            _ => Error::new(error).within(name),
        })?;
        fill(root, name, &harness).inspect_err(|_| _ = std::fs::remove_dir_all(root))?;
        console.text(&format!(
            "created {name}, with its protocol in src/lib.rs\n\nnext:\n  cd {name}\n  cargo test\n  \
             cargo run -- fuzz election -p duplicates=1\n  cargo fuzz run sched\n"
        ));
        console.json(&json!({ "crate": name }));
        Ok(Status::Pass)
    }
}

fn crate_name(name: &str) -> Result<&str, Error> {
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !plain || name.len() > 64 {
        let rule = "begin with a letter, and use at most 64 ASCII letters, digits, `-` and `_`";
        Err(Error::new(format!("`{name}` cannot name a crate: {rule}")))
    } else if TAKEN.contains(&name) {
        Err(Error::new(format!("`{name}` cannot name a crate: the build uses that name")))
    } else {
        Ok(name)
    }
}

/// `folder`, unless it is among the sources that cargo deletes when they have not been used for a while.
fn lasting(folder: &Path) -> Option<&Path> {
    let is_cached =
        folder.ancestors().any(|it| it.ends_with("git/checkouts") || it.ends_with("registry/src"));
    (!is_cached).then_some(folder)
}

/// The dependency on the harness in `folder`, as TOML.
fn path_dependency(folder: &Path) -> Result<String, Error> {
    let refuse = |cause: &str| Error::new(cause).within(folder.display());
    let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
    if !manifest.lines().any(|line| line == concat!("name = \"", env!("CARGO_PKG_NAME"), "\"")) {
        return Err(refuse("this folder does not hold the Cargo.toml of schedfuzz-harness"));
    }
    let whole = std::path::absolute(folder).map_err(|error| refuse(&error.to_string()))?;
    let text = whole.to_str().ok_or_else(|| refuse("Cargo.toml can only hold a path in UTF-8"))?;
    // TOML reads JSON's escapes.
    Ok(format!("{{ path = {} }}", json!(text)))
}

fn fill(root: &Path, name: &str, harness: &str) -> Result<(), Error> {
    for (path, text) in FILES {
        // In Rust, the same braces are a format string's.
        let filled =
            path.ends_with("Cargo.toml").then(|| text.replace("{name}", name).replace("{harness}", harness));
        write_atomically(&root.join(path), filled.as_deref().unwrap_or(text))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_crate_has_the_build_script_of_this_one() {
        let root = tempfile::tempdir().unwrap();
        fill(root.path(), "mine", "\"1\"").unwrap();
        let read = |path| std::fs::read_to_string(root.path().join(path)).unwrap();
        assert_eq!(read("fuzz/build.rs"), include_str!("../../template/fuzz-build.rs"));
        assert!(read("fuzz/Cargo.toml").contains("mine-fuzz"));
    }

    #[test]
    fn no_crate_depends_on_a_folder_in_cargos_cache() {
        assert!(lasting(Path::new("cargo/git/checkouts/schedfuzz-1/2/harness")).is_none());
        assert!(lasting(Path::new("cargo/registry/src/index/schedfuzz-harness-0.1.0")).is_none());
        assert!(lasting(Path::new("git/schedfuzz/harness")).is_some());
    }
}
