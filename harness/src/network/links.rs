//! The network's own parameters, and the faults that have struck so far.

use crate::model::{Limit, Pid, Set};
use serde::{Deserialize, Serialize};

/// The order in which a channel delivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channels {
    /// In the order of sending.
    Fifo,
    /// In any order.
    Unordered,
}

/// The parameters that every protocol gets. Each number is a budget for one run, and is 0 by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Links {
    /// The order of delivery.
    pub channels: Channels,
    /// States with more messages in one channel are out of bounds.
    pub channel_bound: Limit,
    /// How many messages may be lost.
    pub losses: u8,
    /// How many messages may be duplicated.
    pub duplicates: u8,
    /// How many partitions may form. Each heals in the end; until then, messages across it are lost.
    pub partitions: u8,
    /// How many crashes there may be. Each process restarts in the end; until then, its messages are lost.
    pub crashes: u8,
    /// How many timers may fire early. Once nothing else is owed, they fire for free while somebody waits.
    pub timeouts: u8,
}

impl Default for Links {
    fn default() -> Self {
        Self {
            channels: Channels::Fifo,
            channel_bound: Limit::Unbounded,
            losses: 0,
            duplicates: 0,
            partitions: 0,
            crashes: 0,
            timeouts: 0,
        }
    }
}

impl Links {
    /// Whether no message is lost or duplicated and no process crashes.
    pub fn is_reliable(&self) -> bool {
        self.losses | self.duplicates | self.partitions | self.crashes == 0
    }

    pub(super) fn budgets(&mut self) -> [(&'static str, &mut u8); 5] {
        [
            ("losses", &mut self.losses),
            ("duplicates", &mut self.duplicates),
            ("partitions", &mut self.partitions),
            ("crashes", &mut self.crashes),
            ("timeouts", &mut self.timeouts),
        ]
    }
}

/// How much of each budget is spent, and which faults last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub down: Set,
    /// One side of the partition.
    pub cut_off: Set,
    pub losses: u8,
    pub duplicates: u8,
    pub partitions: u8,
    pub crashes: u8,
    pub timeouts: u8,
}

impl Damage {
    /// Whether a message that arrives now is lost.
    #[inline]
    pub fn drops(&self, from: Pid, to: Pid) -> bool {
        !(self.down | self.cut_off).is_empty()
            && (self.down.contains(to) || self.cut_off.contains(from) != self.cut_off.contains(to))
    }
}
