//! One thread's share of the visited states at a time.

use super::Interruption;
use super::batch::{Batch, widen};
use super::key::{hash, same_key, unrolled};
use super::pages::Pages;
use super::space::prefetch;

/// Keys in the order of arrival, and an open-addressed table of their positions.
pub struct VisitedShard {
    keys: Pages<u64>,
    stride: usize,
    pub len: usize,
    /// A slot is 0, or a position plus one in its low `bits` bits under more bits of the hash.
    table: Pages<u32>,
    bits: u32,
}

/// How many look-ups wait for memory together.
const WAVE: usize = 16;

#[derive(Clone, Copy)]
struct Lookup {
    bits: u32,
    stride: usize,
}

impl Lookup {
    #[inline]
    fn home(self, hash: u64) -> usize {
        (hash >> (64 - self.bits)) as usize
    }

    #[inline]
    fn tag(self, hash: u64) -> u32 {
        ((hash >> 16) as u32) << self.bits
    }

    /// The position of `key`, or the empty slot where it belongs.
    #[inline(always)]
    fn find(self, table: &[u32], keys: &[u64], hash: u64, key: &[u64]) -> Result<usize, usize> {
        let (mask, tag, mut at) = (table.len() - 1, self.tag(hash), self.home(hash));
        loop {
            let slot = table[at];
            if slot == 0 {
                return Err(at);
            }
            let position = (slot ^ tag) as usize;
            if position <= mask && same_key(key, &keys[(position - 1) * self.stride..][..self.stride]) {
                return Ok(position - 1);
            }
            at = (at + 1) & mask;
        }
    }

    /// Has the slots of the `far` rows fetched, and the keys that the slots of the `near` ones point at.
    #[inline(always)]
    fn warm(self, table: &[u32], keys: &[u64], [near, far]: [&[u64]; 2], row: usize) {
        far.chunks_exact(row).for_each(|entry| prefetch(table.as_ptr().wrapping_add(self.home(entry[0]))));
        for entry in near.chunks_exact(row) {
            // A slot with this tag gives a position, and any other a larger number.
            let (home, tag) = (self.home(entry[0]).min(table.len() - 2), self.tag(entry[0]));
            let position = (table[home] ^ tag).min(table[home + 1] ^ tag) as usize;
            let position = std::hint::select_unpredictable(position < table.len(), position, 1);
            prefetch(keys.as_ptr().wrapping_add(position.wrapping_sub(1).wrapping_mul(self.stride)));
        }
    }
}

/// Runs `$body` for each hash and key of a batch, while what later ones need is on its way from memory.
/// The common widths get code of their own, in which keys are a word or two and not slices.
macro_rules! sweep {
    ($probe:ident, $table:ident, $keys:ident, $batch:ident, |$hash:ident, $key:ident| $body:block) => {
        match ($batch.width, $probe.stride) {
            (1, 1) => sweep!(@rows 1, Lookup { stride: 1, ..$probe }, $probe, $table, $keys, $batch, $hash, $key, $body),
            (2, 2) => sweep!(@rows 2, Lookup { stride: 2, ..$probe }, $probe, $table, $keys, $batch, $hash, $key, $body),
            (width, _) => sweep!(@rows width, $probe, $probe, $table, $keys, $batch, $hash, $key, $body),
        }
    };
    (@rows $width:expr, $known:expr, $probe:ident, $table:ident, $keys:ident, $batch:ident, $hash:ident, $key:ident, $body:block) => {{
        let ($probe, row) = ($known, 1 + $width);
        let mut waves = $batch.words.chunks(WAVE * row);
        let mut coming = [waves.next(), waves.next()].map(Option::unwrap_or_default);
        while !coming[0].is_empty() {
            let wave = coming[0];
            coming = [coming[1], waves.next().unwrap_or_default()];
            $probe.warm($table, $keys, coming, row);
            for entry in wave.chunks_exact(row) {
                let ($hash, $key) = (entry[0], &entry[1..]);
                $body
            }
        }
    }};
}

impl VisitedShard {
    pub fn new() -> Result<Self, Interruption> {
        Ok(Self { keys: Pages::zeroed(512)?, stride: 1, len: 0, table: Pages::zeroed(1 << 10)?, bits: 10 })
    }

    #[inline]
    pub fn key(&self, position: usize) -> &[u64] {
        &self.keys[position * self.stride..][..self.stride]
    }

    pub fn find(&self, hash: u64, key: &[u64]) -> Option<usize> {
        self.probe().find(&self.table, &self.keys, hash, key).ok()
    }

    fn probe(&self) -> Lookup {
        Lookup { bits: self.bits, stride: self.stride }
    }

    /// Makes room for every key of `batch` to be new.
    fn make_room(
        &mut self,
        batch: &Batch,
        reserve: &dyn Fn(usize) -> Result<(), Interruption>,
    ) -> Result<(), Interruption> {
        let (most, stride) = (self.len + batch.len(), self.stride.max(batch.width));
        if stride > self.stride || most * stride > self.keys.len() {
            // Pages cost nothing until they are written, so a small shard may as well leap.
            reserve(self.len * stride * 8)?;
            let mut keys = Pages::zeroed(most * stride * if most < 1 << 20 { 16 } else { 3 })?;
            widen(&self.keys[..self.len * self.stride], self.stride, &mut keys, stride);
            (self.keys, self.stride) = (keys, stride);
        }
        if most * 8 > self.table.len() * 5 {
            // Small tables grow fourfold, as filling them again costs more than their memory does.
            let slots = (most * if most < 1 << 20 { 4 } else { 2 }).next_power_of_two();
            reserve(slots * 4)?;
            (self.table, self.bits) = (Pages::zeroed(slots)?, slots.ilog2());
            self.fill_table();
        }
        Ok(())
    }

    fn fill_table(&mut self) {
        let (probe, table) = (self.probe(), &mut self.table[..]);
        let mut position = 0;
        for wave in self.keys[..self.len * self.stride].chunks(WAVE * self.stride) {
            let mut hashes = [0; WAVE];
            for (out, key) in hashes.iter_mut().zip(wave.chunks_exact(probe.stride)) {
                *out = unrolled!(key => hash(key));
                prefetch(&table[probe.home(*out)]);
            }
            for hash in &hashes[..wave.len() / probe.stride] {
                let mut at = probe.home(*hash);
                while table[at] != 0 {
                    at = (at + 1) & (table.len() - 1);
                }
                position += 1;
                table[at] = probe.tag(*hash) | position;
            }
        }
    }

    /// Adds the keys of `batch` that are new. `reserve` may refuse the bytes that growing needs.
    pub fn insert(
        &mut self,
        batch: &Batch,
        reserve: &dyn Fn(usize) -> Result<(), Interruption>,
    ) -> Result<(), Interruption> {
        self.make_room(batch, reserve)?;
        let (probe, table, keys) = (self.probe(), &mut self.table[..], &mut self.keys[..]);
        let mut len = self.len;
        sweep!(probe, table, keys, batch, |hash, key| {
            if let Err(empty) = probe.find(table, keys, hash, key) {
                keys[len * probe.stride..][..key.len()].copy_from_slice(key);
                len += 1;
                table[empty] = probe.tag(hash) | len as u32;
            }
        });
        self.len = len;
        Ok(())
    }

    /// The position of each key of `batch`.
    pub fn find_all(&self, batch: &Batch, positions: &mut Vec<Option<u32>>) {
        let (probe, table, keys) = (self.probe(), &self.table[..], &self.keys[..]);
        sweep!(probe, table, keys, batch, |hash, key| {
            positions.push(probe.find(table, keys, hash, key).ok().map(|position| position as u32));
        });
    }

    pub fn bytes(&self) -> usize {
        self.len * self.stride * 8 + self.table.len() * 4
    }
}
