//! TQGMX: token-based group mutual exclusion with quorums, by Kakugawa, Kamei and Masuzawa.
//!
//! The paper's supplement gives the invariants and a line-by-line proof, but not the pseudocode.
//! The handlers are reconstructed from that proof, and the numbers in comments are the lines it cites.

mod balances;
mod coterie;
mod explain;
mod faults;
mod formulas;
mod handlers;
mod params;
pub mod properties;
mod renumber;
mod state;
mod symbols;
#[cfg(test)]
mod tests;

pub use balances::Balances;
pub use coterie::Coterie;
pub use faults::Fault;
pub use params::{Priority, Tqgmx};
pub use state::{Group, Holding, Mode, Msg, Process, Request, Timestamp, Token};

use handlers::Handler;
use schedfuzz_harness::network::{Channels, Envelope, Inputs, Links, Renumbering, View};
use schedfuzz_harness::{Check, Choose, Io, Limit, Network, Pid, Protocol};

/// TQGMX on its network.
pub type TqgmxModel = Network<Tqgmx, Balances>;

type Global<'a> = View<'a, Process, Msg, Balances>;

impl Protocol<Balances> for Tqgmx {
    type Node = Process;
    type Msg = Msg;

    fn start(&self, io: &mut Io<Msg>, choose: &mut Choose) -> Process {
        let mut me = Process::new(self.choose_quorum(io.me, choose), self.first_timestamp());
        Handler { params: self, procedures: self.fault.procedures(None, me.ts), me: &mut me, io }.start_up();
        me
    }

    fn inputs(&self, me: &Process, inputs: &mut Inputs<Msg>) {
        match me.mode {
            Mode::Idle if self.requests.allows(me.ts.0 + 1) => {
                (0..self.groups).for_each(|group| inputs.may(Msg::RequestEvent(Group(group))));
            }
            Mode::InCs => inputs.must(Msg::ReleaseEvent),
            Mode::Idle | Mode::Trying => {}
        }
    }

    fn handle(&self, me: &mut Process, msg: Msg, io: &mut Io<Msg>) {
        if self.requests == Limit::Unbounded && matches!(msg, Msg::RequestEvent(_)) {
            io.renumber();
        }
        Handler { params: self, procedures: self.fault.procedures(Some(&msg), me.ts), me, io }.dispatch(msg);
    }

    fn check(&self, view: &Global, check: &mut Check) {
        formulas::check(view, check);
    }

    fn watch(&self, balances: &mut Balances, sent: &Envelope<Msg>) {
        balances.record(sent);
    }

    fn renumber(&self, state: &mut Renumbering<Process, Msg>) {
        renumber::age_timestamps(state);
    }

    fn links_outside_assumptions(&self, links: &Links) -> Option<String> {
        let assumed = links.channels == Channels::Fifo && links.is_reliable();
        (!assumed).then(|| "the paper assumes reliable FIFO channels and no crashes".into())
    }

    fn node_label(&self, _: Pid, me: &Process) -> Option<String> {
        let token = if me.token.is_some() { ", token" } else { "" };
        Some(match (me.mode, me.grp) {
            (Mode::Trying, Some(group)) => format!("wants {group}{token}"),
            (Mode::InCs, Some(group)) => format!("in {group}{token}"),
            _ => format!("idle{token}"),
        })
    }

    fn msg_label(&self, msg: &Msg) -> Option<String> {
        Some(msg.to_string())
    }
}
