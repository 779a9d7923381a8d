//! A lease with a fencing token, on clocks that drift.
//!
//! `cargo run --example lease -- check lease` passes. With `-p margin=1` the granter does not allow for the drift.
//! With `-p pauses=1` two clients hold the lease at once, and only the token keeps the store safe.

use schedfuzz_harness::Limit;
use schedfuzz_harness::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Lease {
    /// How many ticks a client may hold it, and how many more the granter waits.
    length: u32,
    margin: u32,
    /// Whether the store refuses a write with an old token.
    fencing: bool,
}

impl Default for Lease {
    fn default() -> Self {
        Self { length: 10, margin: 3, fencing: true }
    }
}

const GRANTER: Pid = Pid(0);
const STORE: Pid = Pid(1);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Node {
    Granter {
        token: u8,
        is_taken: bool,
    },
    /// The token of the last write.
    Store(u8),
    Idle,
    Asking,
    Holding(u8),
    Done,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Msg {
    Acquire,
    Ask,
    Grant(u8),
    Write(u8),
    Expiry,
}

properties! {
    /// No two clients hold the lease at once, if none pauses.
    EXCLUSIVE = invariant("exclusive");
    /// The store never takes a write of an earlier holder after one of a later holder.
    FENCED = invariant("fenced");
    /// The second holder writes.
    HANDED_OVER = sometimes("handed-over");
}

impl Algorithm for Lease {
    const NAME: &str = "lease";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        4
    }

    fn role(&self, process: Pid) -> &'static str {
        ["granter", "store", "client", "client"][process.index()]
    }
}

impl Protocol for Lease {
    type Node = Node;
    type Msg = Msg;

    fn links() -> Links {
        Links { max_delay: Limit::AtMost(2), max_drift: 10, ..Links::default() }
    }

    fn can_fail(&self, process: Pid) -> bool {
        process > STORE
    }

    fn start(&self, io: &mut Io<Msg>, _: &mut Choose) -> Node {
        match io.me {
            GRANTER => Node::Granter { token: 0, is_taken: false },
            STORE => Node::Store(0),
            _ => Node::Idle,
        }
    }

    fn inputs(&self, node: &Node, inputs: &mut Inputs<Msg>) {
        if *node == Node::Idle {
            inputs.may(Msg::Acquire);
        }
    }

    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        match (&mut *node, msg) {
            (Node::Granter { token, is_taken: is_taken @ false }, Msg::Ask) => {
                (*token, *is_taken) = (*token + 1, true);
                io.reply(Msg::Grant(*token));
                io.set_timer(Msg::Expiry, self.length + self.margin);
            }
            (Node::Granter { is_taken, .. }, Msg::Expiry) => *is_taken = false,
            (Node::Store(last), Msg::Write(token)) if token >= *last || !self.fencing => {
                io.check.holds(FENCED, token >= *last, || format!("token {token} writes after token {last}"));
                io.check.sometimes(HANDED_OVER, token == 2);
                *last = token;
            }
            // The client counts from its request, which is before the granter does.
            (Node::Idle, Msg::Acquire) => {
                *node = Node::Asking;
                io.send(GRANTER, Msg::Ask);
                io.set_timer(Msg::Expiry, self.length);
            }
            (Node::Asking, Msg::Grant(token)) => {
                *node = Node::Holding(token);
                io.send(STORE, Msg::Write(token));
            }
            (_, Msg::Expiry) => *node = Node::Done,
            _ => {}
        }
    }

    fn check(&self, view: &View<Node, Msg>, check: &mut Check) {
        let holders = view.those(|node| matches!(node, Node::Holding(_))) - view.down - view.paused;
        check.holds(EXCLUSIVE, holders.len() < 2, || format!("{holders} hold the lease"));
    }
}

/// The model, for the command line and the tests.
pub fn catalog() -> Catalog {
    models![Network<Lease>]
}

fn main() -> std::process::ExitCode {
    schedfuzz_harness::cli::main(&catalog())
}
