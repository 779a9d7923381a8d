//! A table of results, by pairs of ids.

use crate::model::space::prefetch;

/// Remembers a function of two ids. Each result stands beside its key, so a hit reads one cache line,
/// where a general hash map reads two.
pub(super) struct Memo<T> {
    slots: Vec<(u64, T)>,
    shift: u32,
    used: usize,
}

/// No two ids make this key, as ids stay below `u32::MAX`.
const VACANT: u64 = u64::MAX;

#[inline(always)]
fn key(first: u32, second: u32) -> u64 {
    u64::from(first) << 32 | u64::from(second)
}

/// [`Memo::get`], with its closure built only if the result is not at hand.
macro_rules! recall {
    ($memo:expr, $first:expr, $second:expr, $compute:expr) => {
        match $memo.at_hand($first, $second) {
            Some(result) => result,
            None => $memo.get($first, $second, $compute),
        }
    };
}

pub(super) use recall;

impl<T: Copy + Default> Default for Memo<T> {
    fn default() -> Self {
        Self::with_slots(256)
    }
}

impl<T: Copy + Default> Memo<T> {
    fn with_slots(count: usize) -> Self {
        Self { slots: vec![(VACANT, T::default()); count], shift: 64 - count.ilog2(), used: 0 }
    }

    #[inline(always)]
    fn home(&self, key: u64) -> usize {
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as usize
    }

    /// Has the slot of this pair fetched.
    #[inline(always)]
    pub fn expect(&self, first: u32, second: u32) {
        prefetch(self.slots.as_ptr().wrapping_add(self.home(key(first, second))));
    }

    /// The result for this pair, if it is one look away.
    #[inline(always)]
    pub fn at_hand(&self, first: u32, second: u32) -> Option<T> {
        let (found, result) = self.slots[self.home(key(first, second))];
        (found == key(first, second)).then_some(result)
    }

    /// The result for this pair, from `compute` if it is new. It is at hand afterwards, as a search uses
    /// the same few pairs for a while.
    #[inline(never)]
    pub fn get(&mut self, first: u32, second: u32, compute: impl FnOnce() -> T) -> T {
        let key = key(first, second);
        if self.used * 2 > self.slots.len() {
            let old = std::mem::replace(self, Self::with_slots(self.slots.len() * 2));
            for entry in old.slots.into_iter().filter(|(key, _)| *key != VACANT) {
                let at = self.probe(entry.0);
                self.slots[at] = entry;
            }
            self.used = old.used;
        }
        let (home, at) = (self.home(key), self.probe(key));
        if self.slots[at].0 == VACANT {
            self.slots[at] = (key, compute());
            self.used += 1;
        }
        // Every slot between the two is taken, so the entry that moves on can still be found.
        self.slots.swap(home, at);
        self.slots[home].1
    }

    /// The slot of `key`, or the vacant one where it belongs.
    fn probe(&self, key: u64) -> usize {
        let mut at = self.home(key);
        while self.slots[at].0 != key && self.slots[at].0 != VACANT {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }
}
