//! A deterministic test harness, fuzzer and model checker for distributed algorithms.
//!
//! Write an algorithm once, as pure steps with the invariants of its proof:
//!
//! - [`Protocol`], for handlers that exchange messages;
//! - [`SharedMemory`], for guarded commands over a graph;
//! - [`Model`], for any other steps over one global state.
//!
//! Each builds on [`Algorithm`], which names the model and its [`properties!`]. Then [`cli::main`] gives
//! it the whole command line, [`fuzz_target!`] a cargo-fuzz target, and [`bolero_test!`] and
//! [`corpus_test!`] its tests. From code, call [`fuzz::fuzz`], [`check::check`] and [`shrink::shrink`].

pub mod catalog;
pub mod check;
pub mod cli;
pub mod fuzz;
pub mod linearizability;
pub mod model;
pub mod network;
pub mod render;
pub mod run;
pub mod shared_memory;
pub mod shrink;
pub mod testing;
pub mod trace;

pub use catalog::Catalog;
pub use model::{
    Algorithm, Check, Choose, Daemon, Data, Draw, Error, Limit, Model, Moves, Pid, Property, PropertyId, Set,
    Subsets,
};
pub use network::{Io, Network, Protocol};
pub use shared_memory::{Shared, SharedMemory};

/// What writing an algorithm takes.
pub mod prelude {
    pub use crate::network::{Channels, Envelope, File, Inputs, Links, Moved, View};
    pub use crate::{
        Algorithm, Catalog, Check, Choose, Daemon, Draw, Io, Model, Moves, Network, Pid, Property,
        PropertyId, Protocol, Set, Shared, SharedMemory, models, properties,
    };
    pub use serde::{Deserialize, Serialize};
}
