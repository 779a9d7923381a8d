//! The specifications that most stores claim.

use super::Specification;
use crate::model::{Data, stable_hash};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What a call of a [`Register`], a [`Map`] or a [`Log`] returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reply<V> {
    /// A write has been made.
    Done,
    /// A read has found this, or nothing.
    Found(Option<V>),
    /// Whether a compare-and-swap has found what it expected, and so has written.
    Swapped(bool),
    /// Where an entry has been appended, counted from 0.
    Appended(usize),
}

/// One value, or at first none.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Register<V>(pub Option<V>);

/// A call of a [`Register`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RegisterCall<V> {
    /// It returns [`Reply::Found`].
    Read,
    /// It returns [`Reply::Done`].
    Write(V),
    /// Writes the second value if the first is there. It returns [`Reply::Swapped`].
    Swap(Option<V>, V),
}

impl<V> Default for Register<V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<V: Data> Specification for Register<V> {
    type Call = RegisterCall<V>;
    type Return = Reply<V>;

    fn apply(&mut self, call: &Self::Call) -> Reply<V> {
        let (new, reply) = match call {
            RegisterCall::Read => return Reply::Found(self.0.clone()),
            RegisterCall::Swap(expected, _) if *expected != self.0 => return Reply::Swapped(false),
            RegisterCall::Swap(_, new) => (new, Reply::Swapped(true)),
            RegisterCall::Write(new) => (new, Reply::Done),
        };
        self.0 = Some(new.clone());
        reply
    }

    fn only_reads(call: &Self::Call) -> bool {
        *call == RegisterCall::Read
    }
}

/// A key-value store, at first empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Map<K: Ord, V>(pub BTreeMap<K, V>);

/// A call of a [`Map`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum MapCall<K, V> {
    /// It returns [`Reply::Found`].
    Get(K),
    /// It returns [`Reply::Done`].
    Put(K, V),
    /// It returns [`Reply::Done`], whether or not the key was there.
    Delete(K),
    /// Puts the second value if the first is there. It returns [`Reply::Swapped`].
    Swap(K, Option<V>, V),
}

impl<K: Ord, V> Default for Map<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Data + Ord, V: Data> Specification for Map<K, V> {
    type Call = MapCall<K, V>;
    type Return = Reply<V>;

    fn apply(&mut self, call: &Self::Call) -> Reply<V> {
        let (key, new, reply) = match call {
            MapCall::Get(key) => return Reply::Found(self.0.get(key).cloned()),
            MapCall::Swap(key, expected, _) if expected.as_ref() != self.0.get(key) => {
                return Reply::Swapped(false);
            }
            MapCall::Swap(key, _, new) => (key, Some(new), Reply::Swapped(true)),
            MapCall::Put(key, new) => (key, Some(new), Reply::Done),
            MapCall::Delete(key) => (key, None, Reply::Done),
        };
        match new {
            Some(new) => self.0.insert(key.clone(), new.clone()),
            None => self.0.remove(key),
        };
        reply
    }

    fn only_reads(call: &Self::Call) -> bool {
        matches!(call, MapCall::Get(_))
    }

    fn part(call: &Self::Call) -> u64 {
        let (MapCall::Get(key) | MapCall::Put(key, _) | MapCall::Delete(key) | MapCall::Swap(key, ..)) = call;
        stable_hash(key)
    }
}

/// A list that only grows.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Log<V>(pub Vec<V>);

/// A call of a [`Log`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum LogCall<V> {
    /// It returns [`Reply::Appended`].
    Append(V),
    /// Reads the entry at a position. It returns [`Reply::Found`].
    Read(usize),
}

impl<V> Default for Log<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V: Data> Specification for Log<V> {
    type Call = LogCall<V>;
    type Return = Reply<V>;

    fn apply(&mut self, call: &Self::Call) -> Reply<V> {
        match call {
            LogCall::Append(entry) => {
                self.0.push(entry.clone());
                Reply::Appended(self.0.len() - 1)
            }
            LogCall::Read(position) => Reply::Found(self.0.get(*position).cloned()),
        }
    }

    fn only_reads(call: &Self::Call) -> bool {
        matches!(call, LogCall::Read(_))
    }
}
