//! A write-ahead log: a record, a barrier, and then the head that commits it.
//!
//! `cargo run --example wal -- check wal` passes. With `-p barrier=false` a crash can keep the head and lose the record.

use schedfuzz_harness::linearizability::{Log, LogCall, Object, Reply};
use schedfuzz_harness::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Wal {
    /// Whether a record is synced before the head is written.
    barrier: bool,
    /// How many calls each client makes.
    calls: u8,
}

impl Default for Wal {
    fn default() -> Self {
        Self { barrier: true, calls: 2 }
    }
}

const SERVER: Pid = Pid(0);
const RECORD: File<u16> = File::new("record");
const HEAD: File<usize> = File::new("head");

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Node {
    Server(Vec<u16>),
    Client { calls: u8 },
}

/// A request and its response have the number of the call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Msg {
    Invoke,
    Request(u8, LogCall<u16>),
    Response(u8, Reply<u16>),
}

properties! {
    /// Every record below the head is on the disk.
    COMPLETE = invariant("complete");
    /// The clients see one log, which loses nothing that it has acknowledged.
    LINEARIZABLE = invariant("linearizable");
    /// A restart finds a record.
    RECOVERED = sometimes("recovered");
}

const LOG: Object<Log<u16>> = Object::new(LINEARIZABLE);

impl Algorithm for Wal {
    const NAME: &str = "wal";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        3
    }

    fn role(&self, process: Pid) -> &'static str {
        if process == SERVER { "server" } else { "client" }
    }
}

impl Protocol for Wal {
    type Node = Node;
    type Msg = Msg;

    fn links() -> Links {
        Links { crashes: 2, ..Links::default() }
    }

    fn can_fail(&self, process: Pid) -> bool {
        process == SERVER
    }

    /// It also runs after a crash, and then has nothing but the disk.
    fn start(&self, io: &mut Io<Msg>, _: &mut Choose) -> Node {
        if io.me != SERVER {
            return Node::Client { calls: 0 };
        }
        let head = io.read(HEAD).unwrap_or(0);
        let records: Vec<_> = (0..head).map_while(|at| io.read(RECORD.at(at))).collect();
        io.check.holds(COMPLETE, records.len() == head, || {
            format!("the head is {head}, and record {} is missing", records.len())
        });
        io.check.sometimes(RECOVERED, head > 0);
        Node::Server(records)
    }

    /// A client may give up on a call at any time, by making the next.
    fn inputs(&self, node: &Node, inputs: &mut Inputs<Msg>) {
        if matches!(node, Node::Client { calls } if *calls < self.calls) {
            inputs.may(Msg::Invoke);
        }
    }

    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        match (node, msg) {
            (Node::Server(records), Msg::Request(number, LogCall::Append(record))) => {
                io.write(RECORD.at(records.len()), record);
                if self.barrier {
                    io.sync();
                }
                io.write(HEAD, records.len() + 1);
                io.sync();
                io.reply(Msg::Response(number, Reply::Appended(records.len())));
                records.push(record);
            }
            (Node::Server(records), Msg::Request(number, LogCall::Read(at))) => {
                io.reply(Msg::Response(number, Reply::Found(records.get(at).copied())));
            }
            (Node::Client { calls }, Msg::Invoke) => {
                *calls += 1;
                let call = io.pick("call", [LogCall::Append(io.me.0), LogCall::Read(0)]);
                io.call(LOG, call);
                io.send(SERVER, Msg::Request(*calls, call));
            }
            (Node::Client { calls }, Msg::Response(number, reply)) if number == *calls => {
                io.returns(LOG, reply)
            }
            _ => {}
        }
    }

    fn check(&self, _: &View<Node, Msg>, _: &mut Check) {}
}

/// The model, for the command line and the tests.
pub fn catalog() -> Catalog {
    models![Network<Wal>]
}

fn main() -> std::process::ExitCode {
    schedfuzz_harness::cli::main(&catalog())
}
