//! A client, which makes one call at a time and tries one server after another until it is answered.

use super::params::RETRY;
use super::properties::STORE;
use super::{Command, Msg, RaftKv};
use schedfuzz_harness::linearizability::MapCall;
use schedfuzz_harness::prelude::*;

/// The variables of a client.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Client {
    /// How many calls it has made.
    pub serial: u8,
    /// The last of them, until it returns.
    pub waiting: Option<Command>,
    /// Whom it takes for the leader.
    pub server: Pid,
}

impl Client {
    pub(super) fn new(raft: &RaftKv, me: Pid) -> Self {
        Self { serial: 0, waiting: None, server: Pid::new(me.index() % raft.servers) }
    }

    pub(super) fn handle(&mut self, raft: &RaftKv, msg: Msg, io: &mut Io<Msg>) {
        let is_awaited = |serial| self.waiting.is_some() && serial == self.serial;
        match msg {
            Msg::Invoke => {
                self.serial += 1;
                // No two puts have one value, so a read tells which it has seen.
                let (key, value) = (io.pick("key", 0..raft.keys), u16::from(self.serial) * 100 + io.me.0);
                let call = if io.flag("put") { MapCall::Put(key, value) } else { MapCall::Get(key) };
                io.call(STORE, call);
                self.waiting = Some(Command { client: io.me, serial: self.serial, call });
            }
            Msg::Retry => self.server = Pid::new((self.server.index() + 1) % raft.servers),
            Msg::Redirect(serial, leader) if is_awaited(serial) => self.server = leader,
            Msg::Response(serial, reply) if is_awaited(serial) => {
                io.returns(STORE, reply);
                io.cancel_timer(Msg::Retry);
                self.waiting = None;
            }
            _ => return,
        }
        if let Some(command) = self.waiting {
            io.send(self.server, Msg::Request(command));
            io.set_timer(Msg::Retry, RETRY);
        }
    }
}
