//! Single-decree Paxos (Lamport).
//!
//! Every process is an acceptor, and the first few also propose. Messages arrive in any order, and the
//! properties are claimed under every fault of the network.

mod params;
pub mod properties;
mod state;

pub use params::{Fault, Paxos};
pub use properties::Votes;
pub use state::{Acceptor, Ballot, Msg, Process, Proposal, Proposer, Value};

use properties::{ADOPTED, LATE_ACCEPT};
use schedfuzz_harness::prelude::*;

/// Paxos on its network.
pub type PaxosModel = Network<Paxos, Votes>;

impl Protocol<Votes> for Paxos {
    type Node = Process;
    type Msg = Msg;

    fn links() -> Links {
        Links { channels: Channels::Unordered, ..Links::default() }
    }

    fn links_outside_assumptions(&self, links: &Links) -> Option<String> {
        (2 * usize::from(links.stops) >= self.processes).then(|| "no majority may be left".into())
    }

    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> Process {
        Process::default()
    }

    fn inputs(&self, me: &Process, inputs: &mut Inputs<Msg>) {
        match me.proposer {
            Proposer::Idle if self.proposes(inputs.me) => inputs.may(Msg::Propose),
            Proposer::Preparing { .. } | Proposer::Proposing { .. } => inputs.timer(Msg::Propose),
            Proposer::Idle | Proposer::Decided(_) => {}
        }
    }

    fn handle(&self, me: &mut Process, msg: Msg, io: &mut Io<Msg>) {
        let (acceptor, own) = (&mut me.acceptor, Ballot { round: me.round, by: io.me });
        match (msg, &mut me.proposer) {
            // Phase 1a.
            (Msg::Propose, proposer) => {
                if *proposer == Proposer::Idle || self.fault != Fault::SameBallot {
                    me.round += 1;
                }
                *proposer = Proposer::Preparing { promised: Set::EMPTY, latest: None };
                io.multicast(io.everyone(), Msg::Prepare(Ballot { round: me.round, ..own }));
            }
            // Phase 1b.
            (Msg::Prepare(ballot), _) if acceptor.promised < Some(ballot) => {
                acceptor.promised = Some(ballot);
                io.reply(Msg::Promise(ballot, acceptor.accepted));
            }
            // Phase 2a.
            (Msg::Promise(ballot, accepted), Proposer::Preparing { promised, latest }) if ballot == own => {
                promised.insert(io.sender);
                *latest = accepted.max(*latest);
                if self.is_majority(*promised) {
                    let value = latest.map_or(Value::of(io.me), |proposal| proposal.value);
                    io.check.sometimes(ADOPTED, value != Value::of(io.me));
                    me.proposer = Proposer::Proposing { accepted: Set::EMPTY };
                    io.multicast(io.everyone(), Msg::Accept(Proposal { ballot, value }));
                }
            }
            // Phase 2b.
            (Msg::Accept(proposal), _) => {
                let late = Some(proposal.ballot) < acceptor.promised;
                io.check.sometimes(LATE_ACCEPT, late);
                if !late || self.fault == Fault::BrokenPromise {
                    acceptor.promised = acceptor.promised.max(Some(proposal.ballot));
                    acceptor.accepted = Some(proposal);
                    io.reply(Msg::Accepted(proposal));
                }
            }
            (Msg::Accepted(proposal), Proposer::Proposing { accepted }) if proposal.ballot == own => {
                accepted.insert(io.sender);
                if self.is_majority(*accepted) {
                    me.proposer = Proposer::Decided(proposal.value);
                }
            }
            // A message of a ballot that is over.
            (Msg::Prepare(_) | Msg::Promise(..) | Msg::Accepted(_), _) => {}
        }
    }

    fn restart(&self, crashed: &Process, _: &mut Io<Msg>) -> Process {
        Process { proposer: Proposer::Idle, ..*crashed }
    }

    fn watch(&self, votes: &mut Votes, sent: &Envelope<Msg>) {
        votes.record(sent);
    }

    fn check(&self, view: &View<Process, Msg, Votes>, check: &mut Check) {
        properties::check(self, view, check);
    }

    fn node_label(&self, _: Pid, me: &Process) -> Option<String> {
        Some(me.to_string())
    }

    fn msg_label(&self, msg: &Msg) -> Option<String> {
        Some(msg.to_string())
    }
}
