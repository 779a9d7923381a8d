//! The algorithms that come with schedfuzz.
//!
//! They use only the public API of [`schedfuzz_harness`], so any of them can be copied as a start.

#![forbid(unsafe_code)]

pub mod dijkstra;
pub mod paxos;
pub mod raft;
pub mod raft_kv;
pub mod ssmutex;
pub mod tqgmx;
pub mod two_phase_commit;

use schedfuzz_harness::{Catalog, Shared, models};

/// Every bundled model.
// Inline, this is compiled only where it is called. A fuzz target then instruments one model, not all.
#[cfg_attr(fuzzing, inline)]
pub fn catalog() -> Catalog {
    models![
        tqgmx::TqgmxModel,
        Shared<ssmutex::SsMutex>,
        Shared<ssmutex::EulerTour>,
        Shared<dijkstra::KState>,
        Shared<dijkstra::ThreeState>,
        Shared<dijkstra::FourState>,
        two_phase_commit::TwoPhaseCommit,
        paxos::PaxosModel,
        raft::RaftModel,
        raft_kv::RaftKvModel,
    ]
}
