//! Message passing: you write handlers, and the harness owns the channels, the disks, the time and their faults.

mod adapter;
mod bag;
mod by_hand;
mod components;
mod damage;
mod disk;
mod environment;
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
mod sealed;
mod step;
mod system;
#[cfg(test)]
mod tests;
mod time;
mod timed_step;
mod timers;
mod transit;
mod view;
mod world;

pub use crate::model::Envelope;
pub(crate) use components::{Arrival, Components, Input, Lanes, Reaction, Status};
pub(crate) use damage::{Cut, Damage, Downfall};
pub use disk::File;
pub use io::{Inputs, Io};
pub use links::{Channels, Links};
pub use moves::NetworkMove;
pub use protocol::Protocol;
pub(crate) use routing::{Action, Store, Targets, each_fault, route};
pub use system::Network;
pub use time::Window;
pub use view::{Moved, Renumbering, View};
pub use world::World;
