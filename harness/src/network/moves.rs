//! The moves of a network.

use super::{Cut, Downfall, Links};
use crate::model::{Kind, Pid, kind_names};
use serde::{Deserialize, Serialize};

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
    /// A process stops for good.
    Stop(Pid),
    /// A process crashes in the middle of this move. The step chooses how far it has come.
    CrashIn(Box<Self>),
    /// The same, for good.
    StopIn(Box<Self>),
    /// A process does nothing until it resumes, while time goes on.
    Pause(Pid),
    /// The pause ends.
    Resume(Pid),
    /// A timer of a paused process runs out. It fires once the pause ends.
    Expire(Pid, Msg),
    /// Like `CutOff`, for a partition that loses only the messages from the far side.
    Mute(Pid),
    /// Like `CutOff`, for one that loses only the messages to it.
    Deafen(Pid),
    /// Like `CutOff`, for one that holds messages until it heals.
    Hold(Pid),
    /// The network keeps a copy of a message for later.
    Keep {
        from: Pid,
        to: Pid,
        #[serde(default = "unnamed", skip_serializing_if = "Option::is_none")]
        msg: Option<Msg>,
    },
    /// That copy arrives.
    DeliverLate { from: Pid, to: Pid, msg: Msg },
}

impl<Msg> NetworkMove<Msg> {
    pub(super) fn cut_off(process: Pid, cut: Cut) -> (Mishap, Self) {
        match cut {
            Cut::LosesAll => (Mishap::CutOff, Self::CutOff(process)),
            Cut::LosesOutgoing => (Mishap::Mute, Self::Mute(process)),
            Cut::LosesIncoming => (Mishap::Deafen, Self::Deafen(process)),
            Cut::Holds => (Mishap::Hold, Self::Hold(process)),
        }
    }

    /// The move that this begins, and how its process goes down in the middle of it, if it does.
    #[inline(always)]
    pub(super) fn torn(&self) -> (&Self, Option<Downfall>) {
        match self {
            Self::CrashIn(inner) => (inner, Some(Downfall::Crash)),
            Self::StopIn(inner) => (inner, Some(Downfall::Stop)),
            whole => (whole, None),
        }
    }

    /// The sender, receiver and content of the message that this acts on, if it acts on one.
    pub(super) fn message(&mut self) -> Option<(Pid, Pid, &mut Option<Msg>)> {
        match self {
            Self::Deliver { from, to, msg }
            | Self::Lose { from, to, msg }
            | Self::Keep { from, to, msg }
            | Self::Duplicate { from, to, msg } => Some((*from, *to, msg)),
            Self::CrashIn(inner) | Self::StopIn(inner) => inner.message(),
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
    Stop,
    Pause,
    Resume,
    Expire,
    Mute,
    Deafen,
    Hold,
    Keep,
    DeliverLate,
}

impl Mishap {
    pub fn kind(self) -> Kind {
        let mark = match self {
            Self::Heal | Self::Restart | Self::Resume => Kind::REPAIR,
            Self::Expire => Kind::TIMER,
            _ => Kind::FAULT,
        };
        Kind((255 - self as u32) | mark)
    }

    pub fn of(how: Downfall) -> Self {
        match how {
            Downfall::Crash => Self::Crash,
            Downfall::Stop => Self::Stop,
        }
    }

    /// Those that `links` allow, with their names.
    pub fn possible(links: &Links) -> Vec<(Kind, String)> {
        let Links { partitions, crashes, pauses, one_way_partitions: one_way, late_duplicates: late, .. } =
            *links;
        let budgets = [
            links.losses,
            links.duplicates,
            partitions,
            links.any_partitions(),
            crashes,
            crashes,
            links.stops,
            pauses,
            pauses,
            pauses,
            one_way,
            one_way,
            links.holding_partitions,
            late,
            late,
        ];
        let possible = kind_names::<Self>().into_iter().zip(budgets).filter(|(_, budget)| *budget > 0);
        possible.map(|((Kind(index), name), _)| (Kind(255 - index), name)).collect()
    }
}
