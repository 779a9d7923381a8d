//! Entries and messages.

use super::{Client, Server};
use schedfuzz_harness::linearizability::{Map, MapCall, Reply};
use schedfuzz_harness::model::Value;
use schedfuzz_harness::prelude::*;

/// The state machine, and also the specification that clients hold it to.
pub type Store = Map<u8, u16>;

/// The number of an election.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term(pub u32);

/// A call, and which of its client's it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Command {
    pub client: Pid,
    pub serial: u8,
    pub call: MapCall<u8, u16>,
}

/// An entry of the log. The first has the index 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// When a leader made it.
    pub term: Term,
    /// The entry with which a leader begins its term has none.
    pub command: Option<Command>,
}

/// What servers send each other, beside their term. The names are those of Figure 2.
///
/// `AppendEntries` has at most one entry. Its reply has the index up to which the logs match, or after a failure may
/// match, and gives its `round` back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Rpc {
    RequestVote {
        term: Term,
        last_log_index: usize,
        last_log_term: Term,
    },
    Vote {
        term: Term,
        granted: bool,
    },
    AppendEntries {
        term: Term,
        prev_log_index: usize,
        prev_log_term: Term,
        entry: Option<Entry>,
        leader_commit: usize,
        round: u32,
    },
    Appended {
        term: Term,
        success: bool,
        index: usize,
        round: u32,
    },
}

/// What a process reacts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    /// From one server to another.
    Rpc(Rpc),
    /// The timer of a follower or a candidate.
    Election,
    /// The timer of a leader.
    Heartbeat,
    /// A client's user makes a call.
    Invoke,
    /// The timer of a client.
    Retry,
    /// From a client to a server.
    Request(Command),
    /// The answer to the call with this serial number.
    Response(u8, Reply<u16>),
    /// That call should go to this leader.
    Redirect(u8, Pid),
}

/// What a server is in its term.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// It only answers, and may know the leader.
    Follower(Option<Pid>),
    /// It has the votes of these servers.
    Candidate(Set),
    /// It has won.
    Leader,
}

/// The variables of a process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Node {
    Server(Server),
    Client(Client),
}

impl Node {
    pub(super) fn server(&self) -> Option<&Server> {
        if let Self::Server(server) = self { Some(server) } else { None }
    }
}

impl Role {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Follower(_) => "follower",
            Self::Candidate(_) => "candidate",
            Self::Leader => "leader",
        }
    }
}

impl Rpc {
    pub(super) fn term(self) -> Term {
        let (Self::RequestVote { term, .. }
        | Self::Vote { term, .. }
        | Self::AppendEntries { term, .. }
        | Self::Appended { term, .. }) = self;
        term
    }
}

impl Msg {
    pub(super) fn label(self) -> Option<String> {
        let rpc = match self {
            Self::Rpc(rpc) => rpc,
            Self::Request(command) => {
                return Some(format!("Request({}, {})", command.serial, Value::of(&command.call)));
            }
            _ => return None,
        };
        let term = rpc.term().0;
        Some(match rpc {
            Rpc::RequestVote { .. } => format!("RequestVote(term {term})"),
            Rpc::Vote { granted: true, .. } => format!("Vote(term {term})"),
            Rpc::Vote { .. } => format!("NoVote(term {term})"),
            Rpc::AppendEntries { prev_log_index: at, entry: Some(_), .. } => {
                format!("Append(term {term}, entry {})", at + 1)
            }
            Rpc::AppendEntries { .. } => format!("Append(term {term})"),
            Rpc::Appended { success: true, index, .. } => format!("Appended(term {term}, up to {index})"),
            Rpc::Appended { .. } => format!("Refused(term {term})"),
        })
    }
}
