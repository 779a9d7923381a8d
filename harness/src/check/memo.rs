//! A table of results, by pairs of ids.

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

    /// The result for this pair, from `compute` if it is new.
    #[inline(always)]
    pub fn get(&mut self, first: u32, second: u32, mut compute: impl FnMut() -> T) -> T {
        match self.slots[self.home(key(first, second))] {
            (found, result) if found == key(first, second) => result,
            _ => self.fetch(key(first, second), &mut compute),
        }
    }

    /// The result is one look away afterwards, as a search uses the same few pairs for a while.
    #[inline(never)]
    fn fetch(&mut self, key: u64, compute: &mut dyn FnMut() -> T) -> T {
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
