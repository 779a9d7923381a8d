//! A deterministic test harness, fuzzer and model checker for distributed algorithms.

pub mod check;
pub mod fuzz;
pub mod model;
pub mod network;
pub mod render;
pub mod run;
pub mod shared_memory;
pub mod shrink;
pub mod trace;

pub use model::{
    Algorithm, Check, Choose, Daemon, Data, Draw, Error, Limit, Model, Moves, Pid, Property, PropertyId, Set,
    Subsets,
};
pub use network::{Io, Network, Protocol};
pub use shared_memory::{Shared, SharedMemory};
