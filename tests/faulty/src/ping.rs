//! A faulty protocol: process 0 pings process 1, and the defect waits for the ping to arrive.

use crate::defect::{Defect, Place};
use schedfuzz_harness::prelude::*;

/// The model `faulty-network`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ping {
    defect: Defect,
    place: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    sent: bool,
    pinged: bool,
    noise: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    Go,
    Ping,
    Idle(u64),
}

properties! {
    /// Nothing bad happens.
    SAFE = invariant("safe");
}

impl Ping {
    fn strike(&self, place: Place, node: &Node) -> u64 {
        self.defect.strike(self.place == place && node.pinged)
    }
}

impl Algorithm for Ping {
    const NAME: &str = "faulty-network";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        2
    }
}

impl Protocol for Ping {
    type Node = Node;
    type Msg = Msg;

    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> Node {
        Node { noise: self.defect.strike(self.place == Place::Start), ..Node::default() }
    }

    fn inputs(&self, node: &Node, inputs: &mut Inputs<Msg>) {
        if node.pinged {
            inputs.may(Msg::Idle(self.strike(Place::Guard, node)));
        }
        if inputs.me == Pid(0) && !node.sent {
            inputs.must(Msg::Go);
        }
    }

    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        match msg {
            Msg::Idle(_) => {}
            Msg::Go => {
                node.sent = true;
                io.send(Pid(1), Msg::Ping);
            }
            Msg::Ping if self.defect == Defect::Stray => io.send(Pid(7), Msg::Ping),
            Msg::Ping => {
                node.pinged = true;
                node.noise = self.strike(Place::Step, node);
            }
        }
    }

    fn check(&self, view: &View<Node, Msg>, check: &mut Check) {
        let safe = view.nodes.iter().all(|node| self.strike(Place::Invariant, node).is_multiple_of(2));
        check.holds(SAFE, safe, || "the noise is odd".into());
    }
}
