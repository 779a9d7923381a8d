//! The faults that have struck so far.

use super::Links;
use crate::model::{Pid, Set, Value};
use serde::{Deserialize, Serialize};

/// What a partition does to the messages across it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Cut {
    #[default]
    LosesAll,
    /// Those from the side that is cut off, or those to it.
    LosesOutgoing,
    LosesIncoming,
    Holds,
}

/// How a process goes down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Downfall {
    Crash,
    /// For good.
    Stop,
}

/// How much of each budget is spent, and which faults last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub down: Set,
    /// Those of them that never restart.
    pub stopped: Set,
    pub paused: Set,
    /// One side of the partition.
    pub cut_off: Set,
    pub cut: Cut,
    pub losses: u8,
    pub duplicates: u8,
    pub partitions: u8,
    pub crashes: u8,
    pub timeouts: u8,
    pub stops: u8,
    pub pauses: u8,
    pub late_duplicates: u8,
    pub one_way_partitions: u8,
    pub holding_partitions: u8,
}

/// A search hashes it for every fault, so it goes in as three words and not field by field.
impl std::hash::Hash for Damage {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let partitions =
            self.partitions ^ self.one_way_partitions.rotate_left(3) ^ self.holding_partitions.rotate_left(6);
        let spent = [
            self.losses,
            self.duplicates,
            partitions,
            self.crashes,
            self.timeouts,
            self.pauses,
            self.late_duplicates,
            self.cut as u8,
        ];
        let sets = [
            self.down.bits() ^ self.stopped.bits().rotate_left(32),
            self.cut_off.bits() ^ self.paused.bits().rotate_left(32),
        ];
        (u64::from_le_bytes(spent), sets[0], sets[1]).hash(state);
    }
}

impl Damage {
    #[inline]
    fn separates(&self, from: Pid, to: Pid) -> bool {
        self.cut_off.contains(from) != self.cut_off.contains(to)
    }

    /// Whether a message that arrives now is lost.
    #[inline]
    pub fn drops(&self, from: Pid, to: Pid) -> bool {
        let is_cut = || match self.cut {
            Cut::LosesAll => true,
            Cut::LosesOutgoing => self.cut_off.contains(from),
            Cut::LosesIncoming => self.cut_off.contains(to),
            Cut::Holds => false,
        };
        !(self.down | self.cut_off).is_empty()
            && (self.down.contains(to) || self.separates(from, to) && is_cut())
    }

    #[inline]
    pub fn holds_any(&self) -> bool {
        !self.paused.is_empty() | (self.cut == Cut::Holds)
    }

    /// Whether a message cannot arrive now.
    #[inline]
    pub fn holds(&self, from: Pid, to: Pid) -> bool {
        self.holds_any() && (self.paused.contains(to) || self.cut == Cut::Holds && self.separates(from, to))
    }

    /// The processes that have no inputs.
    #[inline]
    pub fn idle(&self) -> Set {
        self.down | self.paused
    }

    /// The processes that are yet to restart.
    #[inline]
    pub fn crashed(&self) -> Set {
        self.down - self.stopped
    }

    /// Whether a fault lasts that some move is going to end.
    #[inline]
    pub fn awaits_repair(&self) -> bool {
        !(self.crashed() | self.paused | self.cut_off).is_empty()
    }

    #[inline]
    pub fn bring_down(&mut self, process: Pid, how: Downfall) {
        self.down.insert(process);
        self.paused.remove(process);
        match how {
            Downfall::Crash => self.crashes += 1,
            Downfall::Stop => (self.stops, self.stopped) = (self.stops + 1, self.stopped | Set::of(process)),
        }
    }

    /// Whether the budget for going down in this way has any left.
    #[inline]
    pub fn allows(&self, links: &Links, how: Downfall) -> bool {
        match how {
            Downfall::Crash => self.crashes < links.crashes,
            Downfall::Stop => self.stops < links.stops,
        }
    }

    /// Whether a partition of this sort can form or grow.
    #[inline]
    pub fn allows_cut(&self, links: &Links, cut: Cut) -> bool {
        match cut {
            _ if !self.cut_off.is_empty() => cut == self.cut,
            Cut::LosesAll => self.partitions < links.partitions,
            Cut::LosesOutgoing | Cut::LosesIncoming => self.one_way_partitions < links.one_way_partitions,
            Cut::Holds => self.holding_partitions < links.holding_partitions,
        }
    }

    #[inline]
    pub fn cut_off(&mut self, process: Pid, cut: Cut) {
        let spent = match cut {
            Cut::LosesAll => &mut self.partitions,
            Cut::LosesOutgoing | Cut::LosesIncoming => &mut self.one_way_partitions,
            Cut::Holds => &mut self.holding_partitions,
        };
        *spent += u8::from(self.cut_off.is_empty());
        (self.cut_off, self.cut) = (self.cut_off | Set::of(process), cut);
    }

    /// The fields that can change under `links`, or that most protocols have.
    pub fn shown(&self, links: &Links) -> Value {
        let (mut value, unused) = (Value::of(self), links.unused());
        if let Value::Struct(_, fields) = &mut value {
            fields.retain(|(name, _)| match *name {
                "stopped" => links.stops > 0,
                "paused" => links.pauses > 0,
                "cut" => links.one_way_partitions | links.holding_partitions > 0,
                budget => !unused.contains(&budget),
            });
        }
        value
    }
}
