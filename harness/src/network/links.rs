//! The network's own parameters.

use crate::model::{Limit, Set};
use serde::{Deserialize, Serialize};

/// The order in which a channel delivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channels {
    /// In the order of sending.
    Fifo,
    /// In any order.
    Unordered,
}

/// The parameters that every protocol gets. Each count is a budget for one run, and is 0 by default.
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
    /// How many processes may stop for good.
    pub stops: u8,
    /// How many pauses there may be. Each ends; until then, the messages and timers of its process wait.
    pub pauses: u8,
    /// How many messages may have a copy that arrives at any later time, or never.
    pub late_duplicates: u8,
    /// How many partitions may form that lose the messages in one direction only.
    pub one_way_partitions: u8,
    /// How many partitions may form that hold the messages across them until they heal.
    pub holding_partitions: u8,
    /// Processes that no fault strikes, beside those that [cannot fail](super::Protocol::can_fail).
    pub spared: Set,
    /// The most ticks that a message takes, unless a fault holds it.
    pub max_delay: Limit,
    /// By how many percent a tick of a process's clock may be longer or shorter than a true one.
    pub max_drift: u8,
}

/// The compiler shares an instance of this between crates, as it is never inline. [`Links::check`] has the one for RON,
/// so that a user's crate need not.
#[inline(never)]
pub(super) fn read<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Links, D::Error> {
    Links::deserialize(deserializer)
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
            stops: 0,
            pauses: 0,
            late_duplicates: 0,
            one_way_partitions: 0,
            holding_partitions: 0,
            spared: Set::EMPTY,
            max_delay: Limit::Unbounded,
            max_drift: 0,
        }
    }
}

impl Links {
    /// Whether no fault can strike a message or a process.
    #[inline]
    pub fn is_reliable(&self) -> bool {
        self.losses | self.duplicates | self.late_duplicates | self.stops == 0 && !self.has_outages()
    }

    #[inline]
    pub(super) fn has_outages(&self) -> bool {
        self.any_partitions() | self.crashes | self.pauses != 0
    }

    #[inline]
    pub(super) fn any_partitions(&self) -> u8 {
        self.partitions | self.one_way_partitions | self.holding_partitions
    }

    pub(super) fn budgets(&mut self) -> [(&'static str, &mut u8); 11] {
        [
            ("losses", &mut self.losses),
            ("duplicates", &mut self.duplicates),
            ("partitions", &mut self.partitions),
            ("crashes", &mut self.crashes),
            ("timeouts", &mut self.timeouts),
            ("stops", &mut self.stops),
            ("pauses", &mut self.pauses),
            ("late_duplicates", &mut self.late_duplicates),
            ("one_way_partitions", &mut self.one_way_partitions),
            ("holding_partitions", &mut self.holding_partitions),
            ("max_drift", &mut self.max_drift),
        ]
    }

    /// The parameters that most protocols have no use for, and that are off.
    pub(super) fn unused(&self) -> Vec<&'static str> {
        let each = [
            ("stops", self.stops == 0),
            ("pauses", self.pauses == 0),
            ("late_duplicates", self.late_duplicates == 0),
            ("one_way_partitions", self.one_way_partitions == 0),
            ("holding_partitions", self.holding_partitions == 0),
            ("spared", self.spared.is_empty()),
            ("max_delay", self.max_delay == Limit::Unbounded),
            ("max_drift", self.max_drift == 0),
        ];
        each.into_iter().filter(|(_, is_off)| *is_off).map(|(name, _)| name).collect()
    }

    pub(super) fn check(&self, processes: usize) -> Result<(), String> {
        std::hint::black_box(read::<&mut ron::Deserializer> as fn(_) -> _);
        if processes > Set::CAPACITY {
            return Err(format!("{processes} processes; a network has at most 64"));
        }
        match (self.spared - Set::all(processes)).first() {
            Some(stray) => Err(format!("`spared` has {stray}, but there are {processes} processes")),
            None if self.max_drift > 99 => Err("`max-drift` is a percentage, and must be below 100".into()),
            // Messages that answer each other would keep every timer from firing.
            None if self.max_delay == Limit::AtMost(0) => Err("`max-delay` must be at least 1".into()),
            None => Ok(()),
        }
    }
}
