//! Message passing: you write handlers, and the harness owns the channels and their faults.

mod adapter;
mod bag;
mod by_hand;
mod components;
mod io;
mod links;
mod listing;
mod moves;
mod narrate;
mod protocol;
mod queues;
mod renumber;
mod restart;
mod routing;
mod step;
mod system;
#[cfg(test)]
mod tests;
mod timers;
mod transit;
mod view;
mod world;

pub use crate::model::Envelope;
pub(crate) use components::{Arrival, Components, Input, Lanes, Reaction};
pub use io::{Inputs, Io};
pub(crate) use links::Damage;
pub use links::{Channels, Links};
pub use moves::NetworkMove;
pub use protocol::Protocol;
pub(crate) use routing::{Action, Store, each_fault, route};
pub use system::Network;
pub use view::{Renumbering, View};
pub use world::World;
