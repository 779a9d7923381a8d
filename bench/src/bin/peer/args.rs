//! The command line.

use std::ops::RangeInclusive;

const USAGE: &str = "usage: peer [NAME=VALUE ...]   (the first value is the default)
  model=tqgmx|two-phase-commit|paxos|raft|replication|locks|snapshots
  checker=bfs|dfs|simulation  threads=1
  the plain models:  size=2, and on a network losses=0  duplicates=0  crashes=0  timeouts=0
  simulation:        seed=0  steps=10000000
  two-phase-commit:  managers=3|1..12
  tqgmx:             processes=3|2..5  groups=2|1..4  requests=1|1..3  priority=fcfs|low-id
                     properties=all|safety|inv8|liveness   (all: safety and 27 formulas)
                     fault=none|no-group-check|no-stale-check|no-initial-announce|no-forward
                          |no-self-park|no-token-drain|no-reannounce";

/// The `NAME=VALUE` arguments not yet consumed.
pub struct Args(Vec<String>);

impl Args {
    pub fn from_command_line() -> Self {
        Self(std::env::args().skip(1).collect())
    }

    fn take(&mut self, name: &str) -> Option<String> {
        let at = self.0.iter().position(|word| word.split_once('=').is_some_and(|(key, _)| key == name))?;
        Some(self.0.remove(at).split_off(name.len() + 1))
    }

    pub fn number(&mut self, name: &str, default: usize, range: RangeInclusive<usize>) -> usize {
        let parse =
            |text: String| text.parse().ok().filter(|n| range.contains(n)).unwrap_or_else(|| usage(name));
        self.take(name).map_or(default, parse)
    }

    pub fn choice<T: Copy>(&mut self, name: &str, options: &[(&str, T)]) -> T {
        let find =
            |text: String| options.iter().find(|option| option.0 == text).unwrap_or_else(|| usage(name)).1;
        self.take(name).map_or(options[0].1, find)
    }

    /// Refuses any argument that is left.
    pub fn finish(self) {
        if let Some(unknown) = self.0.first() {
            usage(unknown);
        }
    }
}

fn usage(bad: &str) -> ! {
    eprintln!("bad argument: {bad}\n{USAGE}");
    std::process::exit(2)
}
