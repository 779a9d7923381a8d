//! Variables and messages.

use schedfuzz_harness::prelude::*;
use std::fmt;

/// A ballot number. No two proposers share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ballot {
    /// How many ballots its proposer has begun, this one included.
    pub round: u16,
    /// Its proposer.
    pub by: Pid,
}

/// What is agreed on. A value is known by the proposer that wants it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(Pid);

impl Value {
    /// The value that `proposer` wants.
    pub fn of(proposer: Pid) -> Self {
        Self(proposer)
    }

    /// The proposer that wants this value.
    pub fn origin(self) -> Pid {
        self.0
    }
}

/// A value in a ballot. Proposals are ordered by ballot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Proposal {
    /// The ballot.
    pub ballot: Ballot,
    /// The value.
    pub value: Value,
}

/// What an acceptor remembers, also across a crash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Acceptor {
    /// It takes part in no ballot below this one.
    pub promised: Option<Ballot>,
    /// Its last vote.
    pub accepted: Option<Proposal>,
}

/// How far a proposer is with its ballot. A crash loses this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Proposer {
    /// It has no ballot under way.
    #[default]
    Idle,
    /// Phase 1.
    Preparing {
        /// The acceptors that have answered.
        promised: Set,
        /// The highest vote among their answers.
        latest: Option<Proposal>,
    },
    /// Phase 2.
    Proposing {
        /// The acceptors that have answered.
        accepted: Set,
    },
    /// It knows that this value is chosen.
    Decided(Value),
}

/// The variables of one process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Process {
    /// Its part as an acceptor.
    pub acceptor: Acceptor,
    /// The round of its last ballot. It is durable, so that no ballot is used twice.
    pub round: u16,
    /// Its part as a proposer.
    pub proposer: Proposer,
}

/// What a process reacts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    /// Begins a ballot: first as an input, and then as a timer.
    Propose,
    /// Phase 1a.
    Prepare(Ballot),
    /// Phase 1b, with the acceptor's last vote.
    Promise(Ballot, Option<Proposal>),
    /// Phase 2a.
    Accept(Proposal),
    /// Phase 2b: a vote.
    Accepted(Proposal),
}

impl fmt::Display for Ballot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.round, self.by.index())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "v{}", self.0.index())
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}", self.value, self.ballot)
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.proposer, self.acceptor.accepted, self.acceptor.promised) {
            (Proposer::Decided(value), ..) => write!(f, "decided {value}"),
            (_, Some(proposal), _) => write!(f, "voted {proposal}"),
            (_, None, Some(ballot)) => write!(f, "promised {ballot}"),
            (_, None, None) => f.write_str("no promise"),
        }
    }
}

impl fmt::Display for Msg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Propose => f.write_str("propose"),
            Self::Prepare(ballot) => write!(f, "prepare({ballot})"),
            Self::Promise(ballot, None) => write!(f, "promise({ballot})"),
            Self::Promise(ballot, Some(vote)) => write!(f, "promise({ballot}, voted {vote})"),
            Self::Accept(proposal) => write!(f, "accept({proposal})"),
            Self::Accepted(proposal) => write!(f, "accepted({proposal})"),
        }
    }
}
