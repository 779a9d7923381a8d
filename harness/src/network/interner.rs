//! Numbers for values, shared between threads.

use crate::model::space::KeysTooNarrow;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, PoisonError};

/// Gives equal values one id. Reading a value takes no lock.
pub(super) struct Interner<T> {
    values: boxcar::Vec<Arc<T>>,
    ids: Mutex<HashTable<(u64, u32)>>,
    /// The largest id that a key has room for.
    last_id: u32,
}

impl<T: Clone + Hash + Eq> Interner<T> {
    pub fn new(last_id: u32) -> Self {
        Self { values: boxcar::Vec::new(), ids: Mutex::default(), last_id }
    }

    pub fn get(&self, id: u32) -> &Arc<T> {
        &self.values[id as usize]
    }

    /// A copy of a value, to change.
    pub fn copy(&self, id: u32) -> T {
        T::clone(self.get(id))
    }

    pub fn id(&self, value: T) -> u32 {
        let hash = FxBuildHasher.hash_one(&value);
        let mut ids = self.ids.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, id)) = ids.find(hash, |&(other, id)| other == hash && **self.get(id) == value) {
            return *id;
        }
        if ids.len() > self.last_id as usize {
            std::panic::resume_unwind(Box::new(KeysTooNarrow));
        }
        let id = self.values.push(Arc::new(value)) as u32;
        ids.insert_unique(hash, (hash, id), |(hash, _)| *hash);
        id
    }
}
