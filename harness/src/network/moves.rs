//! The moves of a network.

use crate::model::{Kind, Pid};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A step of a [`Network`](super::Network), as it stands in a trace. Over a FIFO channel `msg` may be left
/// out, and the first message is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields name a message by its sender, receiver and content")]
pub enum NetworkMove<Msg> {
    /// A process handles an input of its own.
    Input(Pid, Msg),
    /// A message arrives.
    Deliver {
        from: Pid,
        to: Pid,
        #[serde(default = "unnamed", skip_serializing_if = "Option::is_none")]
        msg: Option<Msg>,
    },
    /// A timer fires.
    Timeout(Pid, Msg),
    /// A message is lost.
    Lose {
        from: Pid,
        to: Pid,
        #[serde(default = "unnamed", skip_serializing_if = "Option::is_none")]
        msg: Option<Msg>,
    },
    /// A message is duplicated.
    Duplicate {
        from: Pid,
        to: Pid,
        #[serde(default = "unnamed", skip_serializing_if = "Option::is_none")]
        msg: Option<Msg>,
    },
    /// A process moves to the far side of the partition, which forms if there is none.
    CutOff(Pid),
    /// The partition ends.
    Heal,
    /// A process stops.
    Crash(Pid),
    /// A crashed process comes back with what was durable.
    Restart(Pid),
    /// It starts afresh, and these choices do not take their first option. Their values are in RON.
    RestartWith(Pid, BTreeMap<String, String>),
}

impl<Msg> NetworkMove<Msg> {
    /// The sender, receiver and content of the message that this acts on, if it acts on one.
    pub(super) fn message(&mut self) -> Option<(Pid, Pid, &mut Option<Msg>)> {
        match self {
            Self::Deliver { from, to, msg }
            | Self::Lose { from, to, msg }
            | Self::Duplicate { from, to, msg } => Some((*from, *to, msg)),
            _ => None,
        }
    }
}

/// Plain `#[serde(default)]` would demand `Msg: Default`.
fn unnamed<Msg>() -> Option<Msg> {
    None
}

/// The network's own kinds of move. They count down from the last index, and the protocol's count up.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Mishap {
    Lose,
    Duplicate,
    CutOff,
    Heal,
    Crash,
    Restart,
}

impl Mishap {
    pub fn kind(self) -> Kind {
        Kind(u8::MAX - self as u8)
    }
}
