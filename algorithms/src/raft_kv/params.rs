//! Parameters, timeouts and seeded faults.

use super::properties::PROPERTIES;
use schedfuzz_harness::Limit;
use schedfuzz_harness::prelude::*;
use std::ops::RangeInclusive;

// A tick is a millisecond.
pub(super) const DELAY: u32 = 20;
pub(super) const HEARTBEAT: u32 = 100;
pub(super) const ELECTION: RangeInclusive<u32> = 150..=300;
pub(super) const RETRY: u32 = 200;

/// One rule of the algorithm, left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The algorithm as it should be.
    None,
    /// A leader commits an entry of an earlier term by counting its replicas, as in the paper's Figure 8.
    Figure8,
    /// A leader answers a read without asking a majority whether it still leads.
    StaleRead,
    /// A command that a client has sent again is applied again.
    SilentRetry,
    /// A server sends its vote before that is on its disk.
    VoteBeforeSync,
}

/// The parameters of the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RaftKv {
    /// How many servers there are. They are the first processes.
    pub servers: usize,
    /// How many clients there are.
    pub clients: usize,
    /// How many calls each client makes at most.
    pub requests: u8,
    /// How many keys there are.
    pub keys: u8,
    /// States with a later term are out of bounds. Without a bound, `check` does not end.
    pub terms: Limit,
    /// A seeded fault.
    pub fault: Fault,
}

impl Default for RaftKv {
    fn default() -> Self {
        Self { servers: 3, clients: 2, requests: 10, keys: 1, terms: Limit::Unbounded, fault: Fault::None }
    }
}

impl RaftKv {
    pub(super) fn cluster(&self) -> Set {
        Set::all(self.servers)
    }

    pub(super) fn is_majority(&self, servers: usize) -> bool {
        2 * servers > self.servers
    }
}

impl Algorithm for RaftKv {
    const NAME: &str = "raft-kv";
    const ABOUT: &str = "A key-value store on Raft, with disks, timers and clients (Ongaro, Ousterhout)";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.servers.saturating_add(self.clients)
    }

    fn role(&self, process: Pid) -> &'static str {
        if process.index() < self.servers { "server" } else { "client" }
    }

    fn prepare(&mut self) -> Result<(), String> {
        (self.servers > 0 && self.keys > 0)
            .then_some(())
            .ok_or("`servers` and `keys` must be at least 1".into())
    }

    fn draw(&mut self, draw: &mut Draw) {
        draw.pick("clients", &mut self.clients, [1, 2, 3]);
        draw.size("keys", &mut self.keys, 1..=2);
        draw.budget("requests", &mut self.requests);
    }

    fn without(&self, gone: Pid) -> Option<Self> {
        match gone.index() < self.servers {
            true => (self.servers > 3).then(|| Self { servers: self.servers - 1, ..*self }),
            false => Some(Self { clients: self.clients - 1, ..*self }),
        }
    }

    fn outside_assumptions(&self) -> Option<String> {
        (self.fault != Fault::None).then(|| "a seeded fault has changed the algorithm".into())
    }
}
