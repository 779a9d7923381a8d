//! Running a command for its time, its memory and what it prints.

use serde_json::Value;
use std::io::{BufRead, BufReader, Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;
use wait4::Wait4;

/// A command is repeated this often for its median, unless that takes longer than `PATIENCE` seconds.
const REPEATS: usize = 5;
const PATIENCE: f64 = 6.0;

pub struct Measured {
    pub seconds: f64,
    pub mebibytes: f64,
    /// The first mebibyte of what it printed.
    pub output: String,
    pub output_bytes: u64,
}

impl Measured {
    /// Runs `command`, which must end with one of `statuses`.
    pub fn once(command: &mut Command, statuses: &[i32]) -> Self {
        let (mut errors, began) = (tempfile::tempfile().expect("a temporary file"), Instant::now());
        command.stdout(Stdio::piped()).stderr(errors.try_clone().expect("a second handle"));
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        // A child's peak memory is at least its parent's, so this process must stay small.
        let mut pipe = child.stdout.take().expect("a pipe");
        let output = read((&mut pipe).take(1 << 20));
        let output_bytes =
            output.len() as u64 + std::io::copy(&mut pipe, &mut std::io::sink()).expect("the output");
        let (used, seconds) = (child.wait4().expect("the child's end"), began.elapsed().as_secs_f64());
        if used.status.code().is_none_or(|code| !statuses.contains(&code)) {
            errors.rewind().expect("the start of the file");
            panic!("{command:?}: {}\n{output}{}", used.status, read(errors));
        }
        Self { seconds, mebibytes: used.rusage.maxrss as f64 / f64::from(1 << 20), output, output_bytes }
    }

    /// The run with the median wall time.
    pub fn typical(command: &mut Command, statuses: &[i32]) -> Self {
        let mut runs: Vec<Self> = Vec::new();
        while runs.len() < REPEATS && runs.iter().map(|run| run.seconds).sum::<f64>() < PATIENCE {
            runs.push(Self::once(command, statuses));
        }
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.swap_remove(runs.len() / 2)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.output).unwrap_or_else(|error| panic!("{error}: {}", self.output))
    }

    pub fn number(&self, key: &str) -> f64 {
        self.json()[key].as_f64().unwrap_or_else(|| panic!("no `{key}` in {}", self.output))
    }
}

fn read(mut source: impl Read) -> String {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).expect("the command's output");
    String::from_utf8_lossy(&bytes).into()
}

/// The steps and seconds of a search, and whether it ended in a failure.
#[derive(Clone, Copy)]
pub struct Effort {
    pub steps: f64,
    pub seconds: f64,
    pub failed: bool,
}

impl Effort {
    /// Of `schedfuzz fuzz` without its shrinking, or of Stateright's simulation.
    pub fn reported(run: &Measured) -> Self {
        let failed = run.json()["verdict"] == "violation";
        Self { steps: run.number("steps"), seconds: run.number("search_seconds"), failed }
    }

    /// Of a cargo-fuzz target, from when libFuzzer begins. On a failure it is killed before it has shrunk.
    pub fn of_libfuzzer(command: &mut Command) -> Self {
        let mut child =
            command.stderr(Stdio::piped()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (mut began, mut latest, mut done) = (Instant::now(), None, false);
        for line in BufReader::new(child.stderr.take().expect("a pipe")).lines().map_while(Result::ok) {
            if line.starts_with("INFO: A corpus is not provided") {
                began = Instant::now();
            }
            done |= line.starts_with("Done ");
            let Some((runs, rest)) = line.split_once(" runs, ") else { continue };
            let count = |text: &str| text.split(' ').next()?.replace(',', "").parse::<f64>().ok();
            let (Some(runs), Some(steps)) = (count(runs), count(rest)) else { continue };
            // The target also reports in passing, one run after each large power of two.
            if done || runs < 65_537.0 || !(runs as u64 - 1).is_power_of_two() {
                latest = Some(Self { steps, seconds: began.elapsed().as_secs_f64(), failed: !done });
                break;
            }
        }
        child.kill().and_then(|()| child.wait()).expect("the child's end");
        latest.unwrap_or_else(|| panic!("{command:?} reported no runs"))
    }

    pub fn rate(self) -> f64 {
        self.steps / self.seconds
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
