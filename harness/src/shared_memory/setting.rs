//! The parameters that every shared-memory model has.

use crate::model::Daemon;
use serde::{Deserialize, Serialize};

/// What the daemon owes to a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fairness {
    /// Nothing: it only has to move some process while any is enabled.
    Unfair,
    /// A process that stays enabled moves in the end.
    Weak,
}

/// Where runs begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Start {
    /// In the one state that [`SharedMemory::clean`](super::SharedMemory::clean) gives.
    Clean,
    /// In any state.
    Any,
}

/// The daemon, the start and the faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    /// Which processes move together.
    pub daemon: Daemon,
    /// What the daemon owes to a process.
    pub fairness: Fairness,
    /// Where runs begin.
    pub start: Start,
    /// How often in a run a fault may overwrite the variables of one process.
    pub corruptions: u8,
}

impl Setting {
    /// All four daemons.
    pub const EVERY_DAEMON: &[Daemon] =
        &[Daemon::Central, Daemon::Synchronous, Daemon::LocallyCentral, Daemon::Distributed];
}

/// The hardest setting without faults: what holds in it holds in the others.
impl Default for Setting {
    fn default() -> Self {
        Self { daemon: Daemon::Distributed, fairness: Fairness::Unfair, start: Start::Any, corruptions: 0 }
    }
}
