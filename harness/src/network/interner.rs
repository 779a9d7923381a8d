//! Numbers for values, shared between threads.

use crate::model::space::KeysTooNarrow;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

/// Gives equal values one id. Reading a value takes no lock.
pub(super) struct Interner<T> {
    values: boxcar::Vec<T>,
    ids: Mutex<HashTable<(u64, u32)>>,
    /// The largest id that a key has room for.
    last_id: u32,
}

impl<T: Clone + Hash + Eq> Interner<T> {
    pub fn new(last_id: u32) -> Self {
        Self { values: boxcar::Vec::new(), ids: Mutex::default(), last_id }
    }

    #[inline]
    pub fn get(&self, id: u32) -> &T {
        &self.values[id as usize]
    }

    /// The id of `value`, which is cloned if it is new.
    pub fn id(&self, value: &T) -> u32 {
        let hash = FxBuildHasher.hash_one(value);
        let mut ids = self.ids.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, id)) = ids.find(hash, |&(other, id)| other == hash && self.get(id) == value) {
            return *id;
        }
        if ids.len() > self.last_id as usize {
            std::panic::resume_unwind(Box::new(KeysTooNarrow));
        }
        let id = self.values.push(value.clone()) as u32;
        ids.insert_unique(hash, (hash, id), |(hash, _)| *hash);
        id
    }
}
