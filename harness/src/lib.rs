//! A deterministic test harness, fuzzer and model checker for distributed algorithms.

pub mod model;
pub mod network;
pub mod shared_memory;

pub use model::{
    Algorithm, Check, Choose, Daemon, Data, Draw, Error, Limit, Model, Moves, Pid, Property, PropertyId, Set,
    Subsets,
};
pub use network::{Io, Network, Protocol};
pub use shared_memory::{Shared, SharedMemory};
