//! What a user implements.

use super::{Envelope, Inputs, Io, Links, Moved, Renumbering, View};
use crate::model::{Algorithm, Check, Choose, Data, Pid, PropertyId};

/// An algorithm as handlers of messages. [`Network`](super::Network) turns it into a [`Model`](crate::Model).
///
/// `Ghost` is history that only properties read. It is kept by [`watch`](Self::watch) and
/// [`observe`](Self::observe), apart from the handlers, and is part of the state.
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

    /// The process after a crash: copy from `crashed` what is durable. By default nothing is, and it starts
    /// afresh, with each choice of [`start`](Self::start) open again. A process that has a [disk](Io::read)
    /// always starts afresh.
    fn restart(&self, _crashed: &Self::Node, io: &mut Io<Self::Msg>) -> Self::Node {
        match io.start {
            Some(mut answer) => self.start(io, &mut Choose::new(&mut answer)),
            None => Choose::simplest(|choose| self.start(io, choose)),
        }
    }

    /// Whether to search on from a state: see [`Model::within_bounds`](crate::Model::within_bounds).
    fn within_bounds(&self, view: &View<Self::Node, Self::Msg, Ghost>) -> bool {
        view.bounds_nothing.set(true);
        true
    }

    /// Sees every message that is sent.
    fn watch(&self, _ghost: &mut Ghost, _sent: &Envelope<Self::Msg>) {}

    /// Sees the variables of a process after its start and after each of its steps.
    fn observe(&self, _ghost: &mut Ghost, moved: &Moved<Self::Node>) {
        moved.is_ignored.set(true);
    }

    /// Whether faults can strike `process`, and the messages from and to it.
    fn can_fail(&self, _process: Pid) -> bool {
        true
    }

    /// The most ticks that a wait for a liveness `property` may take, counted from its beginning or from the end of
    /// the last fault, whichever is later.
    fn deadline(&self, _property: PropertyId) -> Option<u32> {
        None
    }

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
    ///
    /// Each process must keep its place, and list its inputs in the same order afterwards. If the protocol has
    /// a liveness property, a renumbering that swaps processes is left out.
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
