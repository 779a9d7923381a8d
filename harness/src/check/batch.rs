//! Keys on their way from the thread that found them to the shard that owns them.

use super::key::{hash, unrolled};
use super::space::append_key;

/// Keys on their way to one shard, each after its hash. All are padded to the width of the widest.
#[derive(Default)]
pub struct Batch {
    pub words: Vec<u64>,
    pub width: usize,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.words.len() / (1 + self.width)
    }

    #[inline(always)]
    fn push(&mut self, hash: u64, key: &[u64]) {
        match *key {
            [a] if self.width == 1 => self.words.extend_from_slice(&[hash, a]),
            [a, b] if self.width == 2 => self.words.extend_from_slice(&[hash, a, b]),
            [a] if self.width == 2 => self.words.extend_from_slice(&[hash, a, 0]),
            _ => self.push_any(hash, key),
        }
    }

    fn push_any(&mut self, hash: u64, key: &[u64]) {
        if key.len() > self.width {
            let mut wider = vec![0; self.len() * (1 + key.len())];
            widen(&self.words, 1 + self.width, &mut wider, 1 + key.len());
            (self.words, self.width) = (wider, key.len());
        }
        self.words.push(hash);
        append_key(&mut self.words, key);
        self.words.extend(std::iter::repeat_n(0, self.width - key.len()));
    }

    pub fn clear(&mut self) {
        self.words.clear();
    }
}

/// Copies rows into `wide`, which is zeroed and has longer ones.
pub fn widen(narrow: &[u64], narrow_row: usize, wide: &mut [u64], wide_row: usize) {
    if narrow_row == wide_row {
        return wide[..narrow.len()].copy_from_slice(narrow);
    }
    let rows = wide.chunks_exact_mut(wide_row).zip(narrow.chunks_exact(narrow_row));
    rows.for_each(|(wide, narrow)| wide[..narrow_row].copy_from_slice(narrow));
}

/// One batch for each shard.
pub struct Outbox(pub Vec<Batch>);

impl Outbox {
    /// Queues `key`, and says for which shard.
    #[inline(always)]
    pub fn post(&mut self, key: &[u64]) -> usize {
        unrolled!(key => {
            let hash = hash(key);
            let shard = hash as usize & (self.0.len() - 1);
            self.0[shard].push(hash, key);
            shard
        })
    }

    pub fn words(&self) -> usize {
        self.0.iter().map(|batch| batch.words.len()).sum()
    }
}
