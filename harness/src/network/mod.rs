//! Message passing: you write handlers, and the harness owns the channels and their faults.

mod adapter;
mod by_hand;
mod expand;
mod facts;
mod interned;
mod interner;
mod io;
mod known;
mod links;
mod listing;
mod memo;
mod moves;
mod narrate;
mod parts;
mod step;
#[cfg(test)]
mod tests;
mod transit;
mod view;
mod world;

pub use adapter::Network;
pub use facts::{Count, FactSets, Facts, MessageFacts};
pub use io::{Inputs, Io};
pub use links::{Channels, Links};
pub use moves::NetworkMove;
pub use transit::Envelope;
pub use view::{Renumbering, View};
pub use world::World;

use crate::model::{Algorithm, Check, Choose, Data, Pid};

/// An algorithm as handlers of messages. [`Network`] turns it into a [`Model`](crate::Model).
///
/// `Ghost` is history that only properties read. It is kept by [`watch`](Self::watch), apart from the
/// handlers, and is part of the state.
pub trait Protocol<Ghost: Data + Default = ()>: Algorithm {
    /// The variables of one process.
    type Node: Data;
    /// Everything that a process reacts to: messages, and its own inputs and timers.
    type Msg: Data + Ord;

    /// Starts one process. It may send.
    fn start(&self, io: &mut Io<Self::Msg>, choose: &mut Choose) -> Self::Node;

    /// Handles one message, input or timer, as one atomic step.
    fn handle(&self, node: &mut Self::Node, msg: Self::Msg, io: &mut Io<Self::Msg>);

    /// Reports the properties of one global state.
    fn check(&self, view: &View<Self::Node, Self::Msg, Ghost>, check: &mut Check);

    /// Lists what a process can do by itself: requests of its user, and timers that are set.
    fn inputs(&self, _node: &Self::Node, _inputs: &mut Inputs<Self::Msg>) {}

    /// The process after a crash: copy from `crashed` what is durable. By default nothing is.
    fn restart(&self, _crashed: &Self::Node, io: &mut Io<Self::Msg>) -> Self::Node {
        Choose::simplest(|choose| self.start(io, choose))
    }

    /// Reports up to 16 facts about one process, whenever its variables change.
    ///
    /// [`View::facts`] then has the processes of which each is true, so that `check` need not look at
    /// every process after every step.
    fn facts(&self, _me: Pid, _node: &Self::Node, _facts: &mut Facts) {}

    /// Reports facts about one message, as it enters a channel and as it leaves.
    ///
    /// [`View::count`] then sums them up, so that `check` need not look at every message after every step.
    fn message_facts(&self, _letter: &Envelope<Self::Msg>, _facts: &mut MessageFacts) {}

    /// Sees every message that is sent.
    fn watch(&self, _ghost: &mut Ghost, _sent: &Envelope<Self::Msg>) {}

    /// The defaults of the network's own parameters.
    fn links() -> Links {
        Links::default()
    }

    /// Says how `links` leave the assumptions under which the properties are claimed.
    fn links_outside_assumptions(&self, _links: &Links) -> Option<String> {
        None
    }

    /// Rewrites the whole state into an equivalent one, after a handler has called [`Io::renumber`].
    /// Use it to keep counters that only grow within a finite range.
    fn renumber(&self, _state: &mut Renumbering<Self::Node, Self::Msg>) {}

    /// A hash of what matters in a state: see [`Model::abstraction`](crate::Model::abstraction).
    fn abstraction(&self, _view: &View<Self::Node, Self::Msg, Ghost>) -> Option<u64> {
        None
    }

    /// A word or two for diagrams to write on a process.
    fn node_label(&self, _process: Pid, _node: &Self::Node) -> Option<String> {
        None
    }

    /// A message or input in the algorithm's words.
    fn msg_label(&self, _msg: &Self::Msg) -> Option<String> {
        None
    }
}
