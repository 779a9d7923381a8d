//! The paper's Figure 3, and what clients are promised.

use super::{Entry, Msg, Node, Role, Store, Term};
use schedfuzz_harness::linearizability::Object;
use schedfuzz_harness::prelude::*;

properties! {
    /// At most one server is ever elected in a term.
    ELECTION_SAFETY = invariant("election-safety");
    /// A leader never overwrites or deletes entries in its log.
    LEADER_APPEND_ONLY = invariant("leader-append-only");
    /// Two logs that have an entry with the same index and term are the same up to it.
    LOG_MATCHING = invariant("log-matching");
    /// An entry that is committed in a term is in the log of the leader of each later term.
    LEADER_COMPLETENESS = invariant("leader-completeness");
    /// No two servers ever apply different entries at one index.
    STATE_MACHINE_SAFETY = invariant("state-machine-safety");
    /// The clients' calls are linearizable.
    LINEARIZABLE = invariant("linearizable");
    /// Once faults stop, every call is answered, if a majority is left.
    ANSWERED = leads_to("answered");
    /// A leader learns of a later term and steps down.
    DEPOSED = sometimes("deposed");
    /// A follower deletes an entry that conflicts with its leader's.
    LOG_REPAIRED = sometimes("log-repaired");
    /// A server finds a log on its disk.
    RECOVERED = sometimes("recovered");
    /// A leader commits an entry of an earlier term.
    OLD_ENTRY_COMMITTED = sometimes("old-entry-committed");
    /// A session keeps a command from being applied twice.
    DUPLICATE_SKIPPED = sometimes("duplicate-skipped");
    /// A leader answers a read.
    READ_SERVED = sometimes("read-served");
}

pub(super) const STORE: Object<Store> = Object::new(LINEARIZABLE);

/// What has happened, which the servers that did it may since have forgotten.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Past {
    /// In order of term.
    elected: Vec<(Term, Pid)>,
    /// The entry that was first applied at each index, and the term in which that was.
    committed: Vec<(Entry, Term)>,
}

impl Past {
    pub(super) fn record(&mut self, moved: &Moved<Node>) {
        let Some(server) = moved.node.server() else { return };
        if server.role == Role::Leader
            && let Err(at) = self.elected.binary_search(&(server.term, moved.process))
        {
            self.elected.insert(at, (server.term, moved.process));
        }
        let new = server.log.iter().take(server.commit_index).skip(self.committed.len());
        self.committed.extend(new.map(|entry| (*entry, server.term)));
    }
}

pub(super) fn check(view: &View<Node, Msg, Past>, check: &mut Check) {
    let Past { elected, committed } = view.ghost;
    let rivals = elected.windows(2).find(|pair| pair[0].0 == pair[1].0).unwrap_or_default();
    check.holds(ELECTION_SAFETY, rivals.is_empty(), || {
        format!("{} and {} both won term {}", rivals[0].1, rivals[1].1, rivals[0].0.0)
    });
    check.sometimes(OLD_ENTRY_COMMITTED, committed.iter().any(|(entry, term)| entry.term < *term));

    let servers = view.processes().map_while(|(process, node)| Some((process, node.server()?)));
    for (me, server) in servers.clone() {
        for (other, theirs) in servers.clone().take(me.index()) {
            let last_shared =
                server.log.iter().zip(&theirs.log).rposition(|(one, other)| one.term == other.term);
            let length = last_shared.map_or(0, |at| at + 1);
            check.holds(LOG_MATCHING, server.log[..length] == theirs.log[..length], || {
                format!("{other} and {me} have the same term at index {length}, and differ up to it")
            });
        }
        for (at, (entry, term)) in committed.iter().enumerate() {
            let (has_it, index) = (server.log.get(at) == Some(entry), at + 1);
            check.holds(
                LEADER_COMPLETENESS,
                has_it || server.role != Role::Leader || server.term <= *term,
                || {
                    format!(
                        "{me} leads term {}, and lacks entry {index}, which was committed in term {}",
                        server.term.0, term.0
                    )
                },
            );
            check.holds(STATE_MACHINE_SAFETY, has_it || index > server.commit_index, || {
                format!(
                    "{me} has applied another entry at index {index} than the one of term {}",
                    entry.term.0
                )
            });
        }
    }
    let waiting = view.those(|node| matches!(node, Node::Client(client) if client.waiting.is_some()));
    check.each_leads_to(ANSWERED, waiting, view.those(|_| true) - waiting);
}
