//! What the election claims, under any loss, duplication, partition and crash.

use super::{Msg, Role, Server, Term};
use schedfuzz_harness::prelude::*;

properties! {
    /// At most one server is ever elected in a term.
    ELECTION_SAFETY = invariant("election-safety");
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
    for pair in view.ghost.leaders.windows(2) {
        let ((term, one), (next_term, other)) = (pair[0], pair[1]);
        check.holds(ELECTION_SAFETY, term != next_term, || format!("{one} and {other} both won {term}"));
    }
    check.sometimes(ELECTED, view.nodes.iter().any(|server| server.role == Role::Leader));
}
