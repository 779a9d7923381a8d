//! Variables and messages.

use schedfuzz_harness::{Pid, Set};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::fmt;

/// A group, numbered from 0. Processes of one group may be in their critical sections together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Group(pub u8);

/// How many requests a process has made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Timestamp(pub u32);

/// One process's request for a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Request {
    /// Who asks.
    pub process: Pid,
    /// Which of its requests this is.
    pub ts: Timestamp,
    /// For what.
    pub group: Group,
}

/// The main token.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Token {
    /// `gSize`: how many tokens, main and sub, are in use.
    pub g_size: u32,
    /// `gName`: the group that is using them.
    pub g_name: Option<Group>,
    /// `tsReq`: for each process, its latest request that has been queued.
    pub ts_req: SmallVec<[Timestamp; 8]>,
    /// `reqQ`: the requests that wait.
    pub req_q: SmallVec<[Request; 6]>,
}

/// Where a process stands with its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mode {
    /// No request.
    Idle,
    /// It waits to enter.
    Trying,
    /// It is in its critical section.
    InCs,
}

/// The paper's `type`: by which token a process is in its critical section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Holding {
    /// The main token.
    Main,
    /// A sub-token.
    Sub,
}

/// The variables of one process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Process {
    /// Chosen at start-up and kept. It need not contain the process.
    pub quorum: Set,
    /// Idle, trying or inside.
    pub mode: Mode,
    /// Its latest request.
    pub ts: Timestamp,
    /// The group that it has asked for.
    pub grp: Option<Group>,
    /// The paper's `type`.
    pub holding: Option<Holding>,
    /// `tok`.
    pub token: Option<Box<Token>>,
    /// Who lent it the sub-token.
    pub home: Option<Pid>,
    /// Who has told it that they hold the main token.
    pub holder: Option<Pid>,
    /// `tmpQ`: requests that wait here until a holder is known.
    pub tmp_q: SmallVec<[Request; 4]>,
    /// Whom it has told that it holds the main token.
    pub acqs: Set,
    /// Who has yet to confirm that it leaves.
    pub acks: Set,
    /// Whether it is about to pass the main token on.
    pub leaving: bool,
}

impl Process {
    pub(super) fn new(quorum: Set, ts: Timestamp) -> Self {
        Self {
            quorum,
            mode: Mode::Idle,
            ts,
            grp: None,
            holding: None,
            token: None,
            home: None,
            holder: None,
            tmp_q: SmallVec::new(),
            acqs: Set::EMPTY,
            acks: Set::EMPTY,
            leaving: false,
        }
    }
}

/// The two events from a process's user, and the seven messages.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    /// The user wants to enter with this group.
    RequestEvent(Group),
    /// The user leaves the critical section.
    ReleaseEvent,
    /// A request, from its maker or forwarded.
    Request(Request),
    /// The main token.
    Token(Box<Token>),
    /// Leave to enter beside the holder's group.
    Subtoken,
    /// Gives a sub-token back.
    Release,
    /// The sender now holds the main token.
    Acquired,
    /// The sender is about to pass the main token on.
    Leave,
    /// Answers `Leave`.
    Ack,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "g{}", self.0)
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "request({}, t{}, {})", self.process, self.ts.0, self.group)
    }
}

impl fmt::Display for Msg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::RequestEvent(group) => return write!(f, "asks for {group}"),
            Self::Request(request) => return request.fmt(f),
            Self::ReleaseEvent => "leaves its critical section",
            Self::Token(_) => "token",
            Self::Subtoken => "subtoken",
            Self::Release => "release",
            Self::Acquired => "acquired",
            Self::Leave => "leave",
            Self::Ack => "ack",
        })
    }
}
