//! Algorithms as a user would first write them, with `Vec`s and maps and no packing. They know neither tool.

mod locks;
mod paxos;
mod raft;
mod replication;
mod snapshots;

pub use locks::Locks;
pub use paxos::Paxos;
pub use raft::Raft;
pub use replication::Replication;
pub use snapshots::Snapshots;

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use std::hash::Hash;

/// What both tools ask of a state or a move.
pub trait Plain: Clone + Debug + Eq + Hash + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + Eq + Hash + Serialize + DeserializeOwned + Send + Sync + 'static> Plain for T {}

/// The position of a process.
pub type Id = u8;

/// The processes of every protocol.
pub const PROCESSES: Id = 3;

/// Handlers of messages over FIFO channels. `size` scales the instance, in a way of the protocol's own.
pub trait Handlers: 'static {
    const NAME: &str;
    type Node: Plain + Default;
    type Msg: Plain + Ord;

    /// What the process may do by itself.
    fn input(size: u8, me: Id, node: &Self::Node) -> Option<Self::Msg>;

    /// The timer that the process has set.
    fn timer(_me: Id, _node: &Self::Node) -> Option<Self::Msg> {
        None
    }

    fn handle(me: Id, from: Id, node: &mut Self::Node, msg: Self::Msg, send: impl FnMut(Id, Self::Msg));

    /// What survives a crash.
    fn restart(_crashed: &Self::Node) -> Self::Node {
        Self::Node::default()
    }

    fn is_safe(nodes: &[&Self::Node]) -> bool;
}

/// Steps over one global state.
pub trait Steps: 'static {
    const NAME: &str;
    type State: Plain;
    type Move: Plain;

    fn start(size: u8) -> Self::State;

    /// Offers each enabled move, with the process that makes it.
    fn moves(state: &Self::State, offer: impl FnMut(Id, Self::Move));

    fn step(state: &mut Self::State, chosen: &Self::Move);

    fn is_safe(state: &Self::State) -> bool;
}

fn others(me: Id) -> impl Iterator<Item = Id> {
    (0..PROCESSES).filter(move |other| *other != me)
}

fn is_majority(count: usize) -> bool {
    2 * count > PROCESSES.into()
}
