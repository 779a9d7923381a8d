//! Variables and messages.

use schedfuzz_harness::prelude::*;
use std::fmt;

/// The number of an election.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term(pub u16);

impl Term {
    pub(super) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// What a server is in its term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// It only answers.
    #[default]
    Follower,
    /// It stands for election, and has the votes of these servers.
    Candidate(Set),
    /// It has won.
    Leader,
}

/// The variables of one server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Server {
    /// The latest term that it has seen. Durable.
    pub term: Term,
    /// Who has its vote in that term. Durable.
    pub voted_for: Option<Pid>,
    /// Lost in a crash.
    pub role: Role,
}

/// What a server reacts to. Refusals are left out: a server goes on as if they were lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    /// The election timer.
    ElectionTimeout,
    /// A candidate asks for a vote.
    RequestVote(Term),
    /// The vote is granted.
    Vote(Term),
    /// The first `AppendEntries` of a new leader.
    Heartbeat(Term),
}

impl Msg {
    pub(super) fn term(self) -> Option<Term> {
        match self {
            Self::ElectionTimeout => None,
            Self::RequestVote(term) | Self::Vote(term) | Self::Heartbeat(term) => Some(term),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "term {}", self.0)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let role = match self.role {
            Role::Follower => "follower",
            Role::Candidate(_) => "candidate",
            Role::Leader => "leader",
        };
        write!(f, "{role}, {}", self.term)
    }
}

impl fmt::Display for Msg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ElectionTimeout => f.write_str("election timeout"),
            Self::RequestVote(term) => write!(f, "request-vote({term})"),
            Self::Vote(term) => write!(f, "vote({term})"),
            Self::Heartbeat(term) => write!(f, "heartbeat({term})"),
        }
    }
}
