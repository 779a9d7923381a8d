//! A key-value store on Raft (Ongaro and Ousterhout, "In Search of an Understandable Consensus Algorithm").
//!
//! `server.rs` is the paper's Figure 2, with the sessions and the reads of its section 8. The log is never compacted,
//! and the servers never change.

mod client;
mod params;
pub mod properties;
mod server;
mod state;

pub use client::Client;
pub use params::{Fault, RaftKv};
pub use properties::Past;
pub use server::Server;
pub use state::{Command, Entry, Msg, Node, Role, Rpc, Store, Term};

use schedfuzz_harness::Limit;
use schedfuzz_harness::prelude::*;

/// The store on its network.
pub type RaftKvModel = Network<RaftKv, Past>;

impl Protocol<Past> for RaftKv {
    type Node = Node;
    type Msg = Msg;

    fn links() -> Links {
        let links = Links {
            channels: Channels::Unordered,
            max_delay: Limit::AtMost(params::DELAY),
            ..Links::default()
        };
        let links = Links {
            losses: 20,
            duplicates: 5,
            late_duplicates: 5,
            crashes: 20,
            stops: 1,
            pauses: 20,
            ..links
        };
        Links { partitions: 20, one_way_partitions: 20, holding_partitions: 20, ..links }
    }

    fn links_outside_assumptions(&self, links: &Links) -> Option<String> {
        (2 * usize::from(links.stops) >= self.servers).then(|| "no majority may be left to answer".into())
    }

    fn can_fail(&self, process: Pid) -> bool {
        self.cluster().contains(process)
    }

    fn start(&self, io: &mut Io<Msg>, _: &mut Choose) -> Node {
        match self.cluster().contains(io.me) {
            true => Node::Server(Server::recover(io)),
            false => Node::Client(Client::new(self, io.me)),
        }
    }

    fn inputs(&self, node: &Node, inputs: &mut Inputs<Msg>) {
        if matches!(node, Node::Client(client) if client.waiting.is_none() && client.serial < self.requests) {
            inputs.may(Msg::Invoke);
        }
    }

    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        match node {
            Node::Server(server) => server.handle(self, msg, io),
            Node::Client(client) => client.handle(self, msg, io),
        }
    }

    fn observe(&self, past: &mut Past, moved: &Moved<Node>) {
        past.record(moved);
    }

    fn check(&self, view: &View<Node, Msg, Past>, check: &mut Check) {
        properties::check(view, check);
    }

    fn within_bounds(&self, view: &View<Node, Msg, Past>) -> bool {
        view.nodes.iter().flat_map(|node| node.server()).all(|server| self.terms.allows(server.term.0))
    }

    fn node_label(&self, _: Pid, node: &Node) -> Option<String> {
        node.server().map(|server| format!("{}, term {}", server.role.name(), server.term.0))
    }

    fn msg_label(&self, msg: &Msg) -> Option<String> {
        msg.label()
    }
}
