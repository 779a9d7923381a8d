//! Raft's leader election (Ongaro and Ousterhout), without the log.
//!
//! By default two election timers may fire early and one server may crash, and messages arrive in any order.

mod params;
pub mod properties;
mod state;

pub use params::{Fault, Raft};
pub use properties::Reigns;
pub use state::{Msg, Role, Server, Term};

use properties::DEPOSED;
use schedfuzz_harness::prelude::*;

/// Raft's leader election on its network.
pub type RaftModel = Network<Raft, Reigns>;

impl Raft {
    fn count_vote(&self, me: &mut Server, io: &mut Io<Msg>) {
        let Role::Candidate(voters) = &mut me.role else { return };
        voters.insert(io.sender);
        if voters.len() > self.processes / 2 {
            me.role = Role::Leader;
            io.multicast(io.others(), Msg::Heartbeat(me.term));
        }
    }
}

impl Protocol<Reigns> for Raft {
    type Node = Server;
    type Msg = Msg;

    fn links() -> Links {
        Links { channels: Channels::Unordered, timeouts: 2, crashes: 1, ..Links::default() }
    }

    fn links_outside_assumptions(&self, links: &Links) -> Option<String> {
        (2 * usize::from(links.stops) >= self.processes).then(|| "no majority may be left".into())
    }

    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> Server {
        Server::default()
    }

    fn inputs(&self, me: &Server, inputs: &mut Inputs<Msg>) {
        let gives_up = self.fault == Fault::NoRetry && matches!(me.role, Role::Candidate(_));
        if me.role != Role::Leader && !gives_up {
            inputs.timer(Msg::ElectionTimeout);
        }
    }

    fn handle(&self, me: &mut Server, msg: Msg, io: &mut Io<Msg>) {
        match msg.term() {
            Some(term) if term < me.term => return,
            Some(term) if term > me.term => {
                io.check.sometimes(DEPOSED, me.role == Role::Leader);
                *me = Server { term, voted_for: None, role: Role::Follower };
            }
            _ => {}
        }
        match msg {
            Msg::ElectionTimeout => {
                let role = Role::Candidate(Set::EMPTY);
                *me = Server { term: me.term.next(), voted_for: Some(io.me), role };
                io.multicast(io.others(), Msg::RequestVote(me.term));
                self.count_vote(me, io);
            }
            Msg::RequestVote(term) => {
                if *me.voted_for.get_or_insert(io.sender) == io.sender {
                    io.reply(Msg::Vote(term));
                }
            }
            Msg::Vote(_) => self.count_vote(me, io),
            Msg::Heartbeat(_) => me.role = Role::Follower,
        }
    }

    fn restart(&self, crashed: &Server, _: &mut Io<Msg>) -> Server {
        let voted_for = crashed.voted_for.filter(|_| self.fault != Fault::VolatileVote);
        Server { term: crashed.term, voted_for, role: Role::Follower }
    }

    fn watch(&self, reigns: &mut Reigns, sent: &Envelope<Msg>) {
        reigns.record(sent);
    }

    fn check(&self, view: &View<Server, Msg, Reigns>, check: &mut Check) {
        properties::check(view, check);
    }

    fn node_label(&self, _: Pid, me: &Server) -> Option<String> {
        Some(me.to_string())
    }

    fn msg_label(&self, msg: &Msg) -> Option<String> {
        Some(msg.to_string())
    }
}
