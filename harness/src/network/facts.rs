//! Facts about single processes, kept as sets.

use crate::model::{Pid, Set};

/// For each fact, the processes of which it is true.
pub type FactSets = [Set; Facts::LIMIT];

/// Receives what is true of one process: see [`Protocol::facts`](super::Protocol::facts).
pub struct Facts<'a> {
    me: Set,
    sets: &'a mut FactSets,
}

impl<'a> Facts<'a> {
    /// Facts are numbered below this.
    pub const LIMIT: usize = 16;

    #[inline(always)]
    pub(super) fn new(me: Pid, sets: &'a mut FactSets) -> Self {
        Self { me: Set::of(me), sets }
    }

    /// Says whether the fact with this number `holds`. Set the same facts every time.
    #[inline(always)]
    pub fn set(&mut self, fact: usize, holds: bool) {
        let set = &mut self.sets[fact];
        *set = std::hint::select_unpredictable(holds, *set | self.me, *set - self.me);
    }
}

/// Leaves out the empty sets at the end, so that a protocol without facts stores nothing for them.
pub(super) mod trimmed {
    use super::{FactSets, Set};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(sets: &FactSets, serializer: S) -> Result<S::Ok, S::Error> {
        sets[..sets.iter().rposition(|set| !set.is_empty()).map_or(0, |last| last + 1)].serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<FactSets, D::Error> {
        let sets = Vec::<Set>::deserialize(deserializer)?;
        Ok(std::array::from_fn(|fact| sets.get(fact).copied().unwrap_or_default()))
    }
}
