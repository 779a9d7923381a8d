//! What Paxos claims, under any loss, duplication, partition and crash.

use super::{Msg, Paxos, Process, Proposal, Proposer};
use schedfuzz_harness::prelude::*;

properties! {
    /// At most one value is chosen, which is to be voted for by a majority in one ballot.
    AGREEMENT = invariant("agreement");
    /// A chosen value is that of a proposer that has begun a ballot.
    VALIDITY = invariant("validity");
    /// A proposer decides only a value that is chosen.
    DECIDES_CHOSEN = invariant("decides-chosen");
    /// Once faults stop and timers wait for the messages, a proposer that has begun decides, unless it crashes.
    TERMINATION = leads_to("termination");
    /// A proposer decides.
    DECIDED = sometimes("decided");
    /// A proposer gives up its own value for another's.
    ADOPTED = sometimes("adopted");
    /// An `Accept` arrives after a higher ballot was promised.
    LATE_ACCEPT = sometimes("late-accept");
}

/// Who has ever voted for each proposal, in order of ballot. Acceptors remember only their last vote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Votes {
    votes: Vec<(Proposal, Set)>,
}

impl Votes {
    pub(super) fn record(&mut self, sent: &Envelope<Msg>) {
        let Msg::Accepted(proposal) = sent.msg else { return };
        match self.votes.binary_search_by_key(&proposal, |(proposal, _)| *proposal) {
            Ok(at) => self.votes[at].1.insert(sent.from),
            Err(at) => self.votes.insert(at, (proposal, Set::of(sent.from))),
        }
    }
}

pub(super) fn check(paxos: &Paxos, view: &View<Process, Msg, Votes>, check: &mut Check) {
    let chosen = view.ghost.votes.iter().filter(|(_, voters)| paxos.is_majority(*voters));
    if let Some((first, its_voters)) = chosen.clone().next() {
        for (proposal, voters) in chosen.clone() {
            check.holds(AGREEMENT, proposal.value == first.value, || {
                format!("{its_voters} chose {first}, and {voters} chose {proposal}")
            });
            let origin = proposal.value.origin();
            check.holds(VALIDITY, view.nodes[origin].round > 0, || {
                format!("{proposal} is chosen, but {origin} has proposed nothing")
            });
        }
    }
    let trying =
        view.those(|node| matches!(node.proposer, Proposer::Preparing { .. } | Proposer::Proposing { .. }));
    check.each_leads_to(
        TERMINATION,
        trying,
        view.those(|node| matches!(node.proposer, Proposer::Decided(_))) | view.down,
    );
    for (process, node) in view.processes() {
        if let Proposer::Decided(value) = node.proposer {
            let is_chosen = chosen.clone().any(|(proposal, _)| proposal.value == value);
            check.holds(DECIDES_CHOSEN, is_chosen, || {
                format!("{process} decided {value}, which is not chosen")
            });
            check.sometimes(DECIDED, true);
        }
    }
}
