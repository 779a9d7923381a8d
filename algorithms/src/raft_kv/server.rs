//! A server: the paper's Figure 2, box by box.

use super::params::{ELECTION, HEARTBEAT};
use super::properties::{
    DEPOSED, DUPLICATE_SKIPPED, LEADER_APPEND_ONLY, LOG_REPAIRED, READ_SERVED, RECOVERED,
};
use super::{Command, Entry, Fault, Msg, RaftKv, Role, Rpc, Store, Term};
use schedfuzz_harness::linearizability::{Reply, Specification};
use schedfuzz_harness::prelude::*;
use std::collections::BTreeMap;

const VOTE: File<(Term, Option<Pid>)> = File::new("vote");
const LOG: File<Entry> = File::new("log");

/// The box "State".
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Server {
    // On the disk before any reply that depends on them.
    pub(super) term: Term,
    voted_for: Option<Pid>,
    pub(super) log: Vec<Entry>,
    // Volatile. An entry is applied as soon as it is committed, so this is `lastApplied` too.
    pub(super) commit_index: usize,
    pub(super) role: Role,
    store: Store,
    /// For each client, its last command that was applied, and the reply.
    sessions: BTreeMap<Pid, (u8, Reply<u16>)>,
    // On leaders.
    peers: Vec<Peer>,
    /// Each read begins a round, and waits until a majority has answered in it.
    round: u32,
    reads: Vec<(u32, Command)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Peer {
    next_index: usize,
    match_index: usize,
    round: u32,
}

impl Server {
    pub(super) fn recover(io: &mut Io<Msg>) -> Self {
        let (term, voted_for) = io.read(VOTE).unwrap_or_default();
        let log: Vec<_> = (1..).map_while(|index| io.read(LOG.at(index))).collect();
        io.check.sometimes(RECOVERED, !log.is_empty());
        io.set_timer(Msg::Election, ELECTION);
        let (store, sessions, peers, reads) = Default::default();
        Self {
            term,
            voted_for,
            log,
            commit_index: 0,
            role: Role::Follower(None),
            store,
            sessions,
            peers,
            round: 0,
            reads,
        }
    }

    fn term_at(&self, index: usize) -> Option<Term> {
        if index == 0 { Some(Term(0)) } else { self.log.get(index - 1).map(|entry| entry.term) }
    }

    /// Of two logs, the more up-to-date has the greater (section 5.4.1).
    fn last_log(&self) -> (Term, usize) {
        (self.log.last().map_or(Term(0), |entry| entry.term), self.log.len())
    }

    fn write_vote(&mut self, term: Term, voted_for: Option<Pid>, io: &mut Io<Msg>) {
        (self.term, self.voted_for) = (term, voted_for);
        io.write(VOTE, (term, voted_for));
    }

    fn append(&mut self, entry: Entry, io: &mut Io<Msg>) {
        self.log.push(entry);
        io.write(LOG.at(self.log.len()), entry);
        io.sync();
    }

    /// From the end, and one at a time: a crash must leave no hole with old entries behind it.
    fn truncate(&mut self, length: usize, io: &mut Io<Msg>) {
        io.check.holds(LEADER_APPEND_ONLY, self.role != Role::Leader, || {
            format!("{} deletes entries as leader", io.me)
        });
        while self.log.len() > length {
            io.erase(LOG.at(self.log.len()));
            io.sync();
            self.log.pop();
            io.reach(LOG_REPAIRED);
        }
    }

    /// The box "Rules for Servers".
    pub(super) fn handle(&mut self, raft: &RaftKv, msg: Msg, io: &mut Io<Msg>) {
        match (msg, &self.role) {
            (Msg::Rpc(rpc), _) => self.receive(raft, rpc, io),
            (Msg::Election, _) => self.stand(raft, io),
            (Msg::Heartbeat, _) => self.broadcast(raft, io),
            (Msg::Request(command), Role::Leader) => {
                if Store::only_reads(&command.call) {
                    self.round += 1;
                    self.reads.push((self.round, command));
                } else {
                    self.append(Entry { term: self.term, command: Some(command) }, io);
                }
                self.broadcast(raft, io);
            }
            (Msg::Request(command), &Role::Follower(Some(leader))) => {
                io.reply(Msg::Redirect(command.serial, leader))
            }
            _ => {}
        }
        if self.role == Role::Leader {
            self.advance_commit(raft, io);
            self.serve_reads(raft, io);
        }
    }

    fn receive(&mut self, raft: &RaftKv, rpc: Rpc, io: &mut Io<Msg>) {
        if rpc.term() > self.term {
            self.write_vote(rpc.term(), None, io);
            io.sync();
            if std::mem::replace(&mut self.role, Role::Follower(None)) == Role::Leader {
                (self.peers, self.round, self.reads) = Default::default();
                io.cancel_timer(Msg::Heartbeat);
                io.set_timer(Msg::Election, ELECTION);
                io.reach(DEPOSED);
            }
        }
        let (term, is_current) = (self.term, rpc.term() == self.term);
        match rpc {
            // The box "RequestVote RPC".
            Rpc::RequestVote { last_log_index, last_log_term, .. } => {
                let is_free = self.voted_for.is_none_or(|other| other == io.sender);
                if !is_current || !is_free || (last_log_term, last_log_index) < self.last_log() {
                    return io.reply(Msg::Rpc(Rpc::Vote { term, granted: false }));
                }
                self.write_vote(term, Some(io.sender), io);
                if raft.fault != Fault::VoteBeforeSync {
                    io.sync();
                }
                io.reply(Msg::Rpc(Rpc::Vote { term, granted: true }));
                if raft.fault == Fault::VoteBeforeSync {
                    io.sync();
                }
                io.set_timer(Msg::Election, ELECTION);
            }
            // The box "AppendEntries RPC".
            Rpc::AppendEntries { prev_log_index, prev_log_term, entry, leader_commit, round, .. } => {
                // An old leader learns of the term. Its round is of another term, and must count for nothing in this one.
                if !is_current {
                    return io.reply(Msg::Rpc(Rpc::Appended {
                        term,
                        success: false,
                        index: self.log.len(),
                        round: 0,
                    }));
                }
                if self.role != Role::Leader {
                    self.role = Role::Follower(Some(io.sender));
                    io.set_timer(Msg::Election, ELECTION);
                }
                if self.term_at(prev_log_index) != Some(prev_log_term) {
                    let index = self.log.len().min(prev_log_index - 1);
                    return io.reply(Msg::Rpc(Rpc::Appended { term, success: false, index, round }));
                }
                let index = prev_log_index + usize::from(entry.is_some());
                if let Some(entry) = entry.filter(|entry| self.term_at(index) != Some(entry.term)) {
                    self.truncate(prev_log_index, io);
                    self.append(entry, io);
                }
                self.commit(raft, leader_commit.min(index), io);
                io.reply(Msg::Rpc(Rpc::Appended { term, success: true, index, round }));
            }
            Rpc::Vote { granted: true, .. } if is_current => self.count_vote(raft, io),
            Rpc::Appended { success, index, round, .. } if is_current && self.role == Role::Leader => {
                let peer = &mut self.peers[io.sender];
                let tried = peer.next_index;
                peer.round = peer.round.max(round);
                peer.match_index = peer.match_index.max(if success { index } else { 0 });
                peer.next_index =
                    (peer.match_index + 1).max(if success { tried } else { tried.min(index + 1) });
                if peer.next_index != tried && peer.next_index <= self.log.len() {
                    self.replicate(io.sender, io);
                }
            }
            _ => {}
        }
    }

    /// "Candidates".
    fn stand(&mut self, raft: &RaftKv, io: &mut Io<Msg>) {
        self.write_vote(Term(self.term.0 + 1), Some(io.me), io);
        io.sync();
        self.role = Role::Candidate(Set::EMPTY);
        io.set_timer(Msg::Election, ELECTION);
        let (last_log_term, last_log_index) = self.last_log();
        let request = Rpc::RequestVote { term: self.term, last_log_index, last_log_term };
        io.multicast(raft.cluster() & io.others(), Msg::Rpc(request));
        self.count_vote(raft, io);
    }

    fn count_vote(&mut self, raft: &RaftKv, io: &mut Io<Msg>) {
        let Role::Candidate(voters) = &mut self.role else { return };
        voters.insert(io.sender);
        if raft.is_majority(voters.len()) {
            self.role = Role::Leader;
            self.peers =
                vec![Peer { next_index: self.log.len() + 1, match_index: 0, round: 0 }; raft.servers];
            io.cancel_timer(Msg::Election);
            // Until it has committed an entry of its own term, a leader does not know what is committed (section 8).
            self.append(Entry { term: self.term, command: None }, io);
            self.broadcast(raft, io);
        }
    }

    /// "Leaders".
    fn broadcast(&mut self, raft: &RaftKv, io: &mut Io<Msg>) {
        (raft.cluster() & io.others()).iter().for_each(|peer| self.replicate(peer, io));
        let own = &mut self.peers[io.me];
        (own.match_index, own.round) = (self.log.len(), self.round);
        io.set_timer(Msg::Heartbeat, HEARTBEAT);
    }

    fn replicate(&self, peer: Pid, io: &mut Io<Msg>) {
        let (term, leader_commit, round) = (self.term, self.commit_index, self.round);
        let prev_log_index = self.peers[peer].next_index - 1;
        let (prev_log_term, entry) =
            (self.term_at(prev_log_index).unwrap_or_default(), self.log.get(prev_log_index).copied());
        io.send(
            peer,
            Msg::Rpc(Rpc::AppendEntries { term, prev_log_index, prev_log_term, entry, leader_commit, round }),
        );
    }

    fn advance_commit(&mut self, raft: &RaftKv, io: &mut Io<Msg>) {
        let is_committed = |&index: &usize| {
            raft.is_majority(self.peers.iter().filter(|peer| peer.match_index >= index).count())
                && (self.term_at(index) == Some(self.term) || raft.fault == Fault::Figure8)
        };
        if let Some(index) = (self.commit_index + 1..=self.log.len()).rfind(is_committed) {
            self.commit(raft, index, io);
        }
    }

    /// Applies the entries up to `index`. A command that its client has sent twice counts once (section 8).
    fn commit(&mut self, raft: &RaftKv, index: usize, io: &mut Io<Msg>) {
        for Command { client, serial, call } in
            self.log.iter().take(index).skip(self.commit_index).flat_map(|entry| entry.command)
        {
            let known = self
                .sessions
                .get(&client)
                .copied()
                .filter(|(last, _)| serial <= *last && raft.fault != Fault::SilentRetry);
            io.check.sometimes(DUPLICATE_SKIPPED, known.is_some());
            let (serial, reply) = known.unwrap_or_else(|| (serial, self.store.apply(&call)));
            self.sessions.insert(client, (serial, reply));
            if self.role == Role::Leader {
                io.send(client, Msg::Response(serial, reply));
            }
        }
        self.commit_index = self.commit_index.max(index);
    }

    /// A read needs no entry, only a leader that knows what is committed and that a majority still follows (section 8).
    fn serve_reads(&mut self, raft: &RaftKv, io: &mut Io<Msg>) {
        if self.term_at(self.commit_index) != Some(self.term) {
            return;
        }
        let is_confirmed = |(round, _): &mut (u32, Command)| {
            raft.is_majority(self.peers.iter().filter(|peer| peer.round >= *round).count())
                || raft.fault == Fault::StaleRead
        };
        for (_, Command { client, serial, call }) in self.reads.extract_if(.., is_confirmed) {
            io.send(client, Msg::Response(serial, self.store.apply(&call)));
            io.reach(READ_SERVED);
        }
    }
}
