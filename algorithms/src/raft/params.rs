//! Parameters and seeded faults.

use super::properties::PROPERTIES;
use schedfuzz_harness::prelude::*;

/// One rule of the algorithm, left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The algorithm as it should be.
    None,
    /// `voted_for` does not survive a crash.
    VolatileVote,
    /// A candidate sets no timer, so nobody tries again after a split vote.
    NoRetry,
}

/// The parameters of Raft's leader election.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Raft {
    /// How many servers there are.
    pub processes: usize,
    /// A seeded fault.
    pub fault: Fault,
}

impl Default for Raft {
    fn default() -> Self {
        Self { processes: 3, fault: Fault::None }
    }
}

impl Algorithm for Raft {
    const NAME: &str = "raft-election";
    const ABOUT: &str = "Raft's leader election, with timers and crashes (Ongaro, Ousterhout)";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }

    fn draw(&mut self, draw: &mut Draw) {
        draw.processes("processes", &mut self.processes, 2..=5);
    }

    fn outside_assumptions(&self) -> Option<String> {
        (self.fault != Fault::None).then(|| "a seeded fault has changed the algorithm".into())
    }
}
