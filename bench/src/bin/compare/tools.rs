//! The commands that are measured.

use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// The size at which fuzzers are compared. Stateright's model always has the majority coterie.
pub const FUZZED_SIZE: &str = "processes=5 groups=3 requests=3";

pub struct Tools {
    /// Where every command runs and writes.
    pub scratch: TempDir,
    pub cores: usize,
    row: String,
}

impl Tools {
    pub fn new(row: String) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { scratch: TempDir::new().expect("a temporary folder"), cores, row }
    }

    /// Whether the command line keeps the row called `name`.
    pub fn wants(&self, name: &str) -> bool {
        name.contains(&self.row)
    }

    /// `program` with the `words` between spaces as its arguments.
    pub fn command(&self, program: impl Into<PathBuf>, words: &str) -> Command {
        let mut command = Command::new(program.into());
        command.args(words.split_whitespace()).current_dir(self.scratch.path());
        command
    }

    /// schedfuzz, with a `-p` before each of `params`.
    pub fn schedfuzz(&self, words: &str, params: &str) -> Command {
        self.with_params("SCHEDFUZZ", words, params)
    }

    /// The same over the plain algorithms.
    pub fn plain(&self, words: &str, params: &str) -> Command {
        self.with_params("SCHEDFUZZ_PLAIN", words, params)
    }

    fn with_params(&self, variable: &str, words: &str, params: &str) -> Command {
        let mut command = self.command(path_in(variable), words);
        command.args(params.split_whitespace().flat_map(|param| ["-p", param]));
        command
    }

    pub fn stateright(&self, words: &str) -> Command {
        self.command(std::env::current_exe().expect("this program's path").with_file_name("peer"), words)
    }

    /// What `cargo fuzz run` starts for `model`. It is given no corpus, so it has no seeds.
    pub fn libfuzzer(&self, model: &str, words: &str, params: &str) -> Command {
        let mut command = self.command(path_in("FUZZ_TARGETS").join(format!("{model}_sched")), words);
        command.env("SCHEDFUZZ_PARAMS", params).env("ASAN_OPTIONS", "detect_odr_violation=0");
        command
    }
}

fn path_in(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set; use bench/run"));
    std::path::absolute(path).expect("a path")
}
