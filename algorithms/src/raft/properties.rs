//! What the election claims, under any loss, duplication, partition and crash.

use super::{Msg, Role, Server, Term};
use schedfuzz_harness::prelude::*;

properties! {
    /// At most one server is ever elected in a term.
    ELECTION_SAFETY = invariant("election-safety");
    /// Once faults stop and timers wait for the messages, some server that is up leads.
    HAS_LEADER = convergence("has-leader");
    /// A server is elected.
    ELECTED = sometimes("elected");
    /// A leader learns of a later term and steps down.
    DEPOSED = sometimes("deposed");
}

/// Every election that was won, in order of term. The winner may since have crashed or stepped down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reigns {
    leaders: Vec<(Term, Pid)>,
}

impl Reigns {
    pub(super) fn record(&mut self, sent: &Envelope<Msg>) {
        if let Msg::Heartbeat(term) = sent.msg
            && let Err(at) = self.leaders.binary_search(&(term, sent.from))
        {
            self.leaders.insert(at, (term, sent.from));
        }
    }
}

pub(super) fn check(view: &View<Server, Msg, Reigns>, check: &mut Check) {
    let reigns = &view.ghost.leaders;
    for (at, &(term, one)) in reigns.iter().enumerate() {
        let rival = reigns.get(at + 1).filter(|(next_term, _)| *next_term == term);
        check.holds(ELECTION_SAFETY, rival.is_none(), || {
            format!("{one} and {} both won {term}", reigns[at + 1].1)
        });
    }
    let leaders = view.those(|server| server.role == Role::Leader);
    check.converges(HAS_LEADER, !(leaders - view.down).is_empty());
    check.sometimes(ELECTED, !leaders.is_empty());
}
