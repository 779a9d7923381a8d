//! Numbers for values, shared between threads.

use super::{Identity, STATE_LIMIT};
use hashbrown::HashTable;
use std::sync::{Mutex, PoisonError};

/// The payload with which a search unwinds when it cannot store a state as it has stored the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overflow {
    /// An interner has no id left.
    Ids,
    /// The state has no key of this form.
    Unfit,
    /// It holds timers or other parts that no memo follows.
    Timed,
    /// It is larger than [`STATE_LIMIT`].
    Size,
    /// It has too many steps to list.
    Breadth,
}

/// Threads seldom want the same one of this many locks.
const LOCKS: usize = 16;

/// Gives values that are the same one id. Reading a value takes no lock.
pub(crate) struct Interner<T> {
    values: boxcar::Vec<T>,
    ids: [Mutex<HashTable<(u64, u32)>>; LOCKS],
    /// Every id is below this.
    bound: u32,
}

impl<T> Interner<T> {
    pub fn new(bound: u32) -> Self {
        Self { values: boxcar::Vec::new(), ids: Default::default(), bound }
    }

    #[inline]
    pub fn get(&self, id: u32) -> &T {
        &self.values[id as usize]
    }

    /// The id of the value with this `hash` and `size` that `is_it` knows, or else of a new one from `make`.
    pub fn id_by(
        &self,
        hash: u64,
        size: usize,
        is_it: &dyn Fn(&T) -> bool,
        make: &mut dyn FnMut() -> T,
    ) -> u32 {
        if size > STATE_LIMIT {
            std::panic::resume_unwind(Box::new(Overflow::Size));
        }
        let mut ids = self.ids[(hash >> 32) as usize % LOCKS].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, id)) = ids.find(hash, |&(other, id)| other == hash && is_it(self.get(id))) {
            return *id;
        }
        let id = self.values.push(make());
        if id >= self.bound as usize {
            std::panic::resume_unwind(Box::new(Overflow::Ids));
        }
        ids.insert_unique(hash, (hash, id as u32), |(hash, _)| *hash);
        id as u32
    }
}

impl<T: Identity + Clone> Interner<T> {
    pub fn id(&self, value: &T) -> u32 {
        let digest = value.digest();
        self.id_by(digest.hash, digest.size, &|other| other.is_same(value), &mut || value.clone())
    }
}
