//! Parameters and seeded faults.

use super::properties::PROPERTIES;
use schedfuzz_harness::prelude::*;

/// One rule of the algorithm, left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The algorithm as it should be.
    None,
    /// An acceptor takes an `Accept` that arrives after it has promised a higher ballot.
    BrokenPromise,
    /// A proposer that times out tries the same ballot again.
    SameBallot,
}

/// The parameters of Paxos.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Paxos {
    /// How many acceptors there are.
    pub processes: usize,
    /// The processes below this number also propose, each its own value.
    pub proposers: usize,
    /// A seeded fault.
    pub fault: Fault,
}

impl Default for Paxos {
    fn default() -> Self {
        Self { processes: 3, proposers: 2, fault: Fault::None }
    }
}

impl Paxos {
    pub(super) fn proposes(&self, process: Pid) -> bool {
        process.index() < self.proposers
    }

    pub(super) fn is_majority(&self, acceptors: Set) -> bool {
        acceptors.len() > self.processes / 2
    }
}

impl Algorithm for Paxos {
    const NAME: &str = "paxos";
    const ABOUT: &str = "Single-decree Paxos (Lamport)";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }

    fn prepare(&mut self) -> Result<(), String> {
        (self.proposers > 0).then_some(()).ok_or("proposers must be at least 1".into())
    }

    fn draw(&mut self, draw: &mut Draw) {
        draw.processes("processes", &mut self.processes, 1..=5);
        draw.size("proposers", &mut self.proposers, 1..=3);
    }

    fn outside_assumptions(&self) -> Option<String> {
        (self.fault != Fault::None).then(|| "a seeded fault has changed the algorithm".into())
    }
}
