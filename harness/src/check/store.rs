//! The set of visited states: exact keys, in shards that one thread at a time fills without locks.

use super::Interruption;
use super::pages::Pages;
use std::hint::black_box;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// A stored state. Shards are interleaved, so ids grow roughly with depth and leave few holes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub u32);

impl StateId {
    /// Ids stay below this, which leaves the top bit to the graph.
    pub const LIMIT: u32 = (1 << 31) - 1;

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The most words in a key.
pub const KEY_LIMIT: usize = 0xffff;

/// Zero words add nothing, so padding a key does not change its hash.
#[inline]
fn hash(key: &[u64]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let (mut sum, mut factor) = (0x2545_f491_4f6c_dd1d_u64, 0x9e37_79b9_7f4a_7c15_u64);
    for word in key {
        sum = sum.wrapping_add(fold(*word, factor));
        factor = factor.wrapping_mul(0xd134_2543_de82_ef95);
    }
    fold(sum, 0xda94_2042_e4dd_58b5)
}

/// Whether two keys are equal but for padding. Keys are prefix-free, so the common part decides.
#[inline]
pub fn same_key(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
}

/// Keys on their way to one shard. Each follows a header: its hash, with its length in the low bits.
#[derive(Default)]
pub struct Batch {
    words: Vec<u64>,
    keys: usize,
    widest: usize,
}

impl Batch {
    #[inline]
    fn entries(&self) -> impl Iterator<Item = (u64, &[u64])> + Clone {
        let mut rest = &self.words[..];
        std::iter::from_fn(move || {
            let (header, after) = rest.split_first()?;
            let key;
            (key, rest) = after.split_at(*header as usize & KEY_LIMIT);
            Some((*header, key))
        })
    }

    pub fn clear(&mut self) {
        self.words.clear();
        (self.keys, self.widest) = (0, 0);
    }
}

/// One batch for each shard.
pub struct Outbox(pub Vec<Batch>);

impl Outbox {
    /// Queues `key`, and says for which shard.
    #[inline]
    pub fn post(&mut self, key: &[u64]) -> usize {
        let hash = hash(key);
        let shard = hash as usize & (self.0.len() - 1);
        let batch = &mut self.0[shard];
        batch.words.push(hash & !(KEY_LIMIT as u64) | key.len() as u64);
        key.iter().for_each(|word| batch.words.push(*word));
        batch.keys += 1;
        batch.widest = batch.widest.max(key.len());
        shard
    }

    pub fn words(&self) -> usize {
        self.0.iter().map(|batch| batch.words.len()).sum()
    }
}

/// Keys in the order of arrival, and an open-addressed table of their positions.
pub struct Shard {
    keys: Pages<u64>,
    stride: usize,
    pub len: usize,
    /// A slot is 0, or a position plus one in its low `bits` bits under more bits of the hash.
    table: Pages<u32>,
    bits: u32,
}

/// How many look-ups wait for memory together.
const WAVE: usize = 32;

#[derive(Clone, Copy)]
struct Probe {
    bits: u32,
    stride: usize,
}

impl Probe {
    #[inline]
    fn home(self, hash: u64) -> usize {
        (hash >> (64 - self.bits)) as usize
    }

    #[inline]
    fn tag(self, hash: u64) -> u32 {
        ((hash >> 16) as u32) << self.bits
    }

    /// The position of `key`, or the empty slot where it belongs.
    #[inline]
    fn find(self, table: &[u32], keys: &[u64], hash: u64, key: &[u64]) -> Result<usize, usize> {
        let (mask, tag, mut at) = (table.len() - 1, self.tag(hash), self.home(hash));
        loop {
            let slot = table[at];
            if slot == 0 {
                return Err(at);
            }
            let position = (slot ^ tag) as usize;
            if position <= mask && same_key(&keys[(position - 1) * self.stride..][..self.stride], key) {
                return Ok(position - 1);
            }
            at = (at + 1) & mask;
        }
    }

    /// Loads the slots and keys that `hashes` will need. The loads do not depend on each other, so
    /// their cache misses overlap.
    #[inline]
    fn warm(self, table: &[u32], keys: &[u64], hashes: impl Iterator<Item = u64>) {
        let (mut positions, mut count) = ([0; WAVE], 0);
        for (position, hash) in positions.iter_mut().zip(hashes) {
            *position = (table[self.home(hash)] ^ self.tag(hash)) as usize;
            count += 1;
        }
        let first_word = |position: &usize| {
            let index = std::hint::select_unpredictable(*position < table.len(), position.wrapping_sub(1), 0);
            keys[index.wrapping_mul(self.stride).min(keys.len() - 1)]
        };
        black_box(positions[..count].iter().map(first_word).fold(0, |a, b| a ^ b));
    }
}

impl Shard {
    fn new() -> Result<Self, Interruption> {
        Ok(Self { keys: Pages::zeroed(512)?, stride: 1, len: 0, table: Pages::zeroed(1 << 10)?, bits: 10 })
    }

    #[inline]
    pub fn key(&self, position: usize) -> &[u64] {
        &self.keys[position * self.stride..][..self.stride]
    }

    fn probe(&self) -> Probe {
        Probe { bits: self.bits, stride: self.stride }
    }

    /// Makes room for every key of `batch` to be new.
    fn make_room(
        &mut self,
        batch: &Batch,
        reserve: &dyn Fn(usize) -> Result<(), Interruption>,
    ) -> Result<(), Interruption> {
        let (most, stride) = (self.len + batch.keys, self.stride.max(batch.widest));
        if stride > self.stride || most * stride > self.keys.len() {
            reserve(self.len * stride * 8)?;
            let mut keys = Pages::zeroed(most * stride * 3)?;
            let old = &self.keys[..self.len * self.stride];
            if stride == self.stride {
                keys[..old.len()].copy_from_slice(old);
            } else {
                let pairs = keys.chunks_exact_mut(stride).zip(old.chunks_exact(self.stride));
                pairs.for_each(|(wide, narrow)| wide[..narrow.len()].copy_from_slice(narrow));
            }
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
            hashes.iter_mut().zip(wave.chunks_exact(probe.stride)).for_each(|(out, key)| *out = hash(key));
            black_box(hashes.iter().fold(0, |all, hash| all ^ table[probe.home(*hash)]));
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
        let mut entries = batch.entries();
        for _ in 0..batch.keys.div_ceil(WAVE) {
            probe.warm(table, keys, entries.clone().map(|(hash, _)| hash));
            for (hash, key) in entries.by_ref().take(WAVE) {
                if let Err(empty) = probe.find(table, keys, hash, key) {
                    keys[self.len * probe.stride..].iter_mut().zip(key).for_each(|(word, new)| *word = *new);
                    self.len += 1;
                    table[empty] = probe.tag(hash) | self.len as u32;
                }
            }
        }
        Ok(())
    }

    /// The position of each key of `batch`.
    fn find_all(&self, batch: &Batch, positions: &mut Vec<Option<u32>>) {
        let (probe, table, keys) = (self.probe(), &self.table[..], &self.keys[..]);
        let mut entries = batch.entries();
        for _ in 0..batch.keys.div_ceil(WAVE) {
            probe.warm(table, keys, entries.clone().map(|(hash, _)| hash));
            let found =
                entries.by_ref().take(WAVE).map(|(hash, key)| probe.find(table, keys, hash, key).ok());
            positions.extend(found.map(|position| position.map(|position| position as u32)));
        }
    }

    fn bytes(&self) -> usize {
        self.len * self.stride * 8 + self.table.len() * 4
    }
}

/// All shards. A search alternates between reading them all and writing each.
pub struct Store {
    shards: Vec<RwLock<Shard>>,
}

impl Store {
    pub fn new(threads: usize) -> Result<Self, Interruption> {
        let shards = (0..(threads * 4).next_power_of_two().max(8)).map(|_| Shard::new().map(RwLock::new));
        Ok(Self { shards: shards.collect::<Result<_, _>>()? })
    }

    pub fn shard_count(&self) -> usize {
        self.shards.len()
    }

    pub fn outbox(&self) -> Outbox {
        Outbox(self.shards.iter().map(|_| Batch::default()).collect())
    }

    pub fn write(&self, shard: usize) -> RwLockWriteGuard<'_, Shard> {
        self.shards[shard].write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self) -> Reader<'_> {
        let shards = self.shards.iter().map(|shard| shard.read().unwrap_or_else(PoisonError::into_inner));
        Reader { shards: shards.collect(), shift: self.shards.len().ilog2() }
    }
}

/// The store while nobody writes.
pub struct Reader<'a> {
    shards: Vec<RwLockReadGuard<'a, Shard>>,
    shift: u32,
}

impl Reader<'_> {
    #[inline]
    pub fn id(&self, shard: usize, position: usize) -> StateId {
        StateId((position << self.shift | shard) as u32)
    }

    /// The key of `id`, unless that is a hole.
    #[inline]
    pub fn get(&self, id: StateId) -> Option<&[u64]> {
        let (shard, position) =
            (&self.shards[id.index() & (self.shards.len() - 1)], id.index() >> self.shift);
        (position < shard.len).then(|| shard.key(position))
    }

    #[inline]
    pub fn key(&self, id: StateId) -> &[u64] {
        self.get(id).expect("the id is of a stored state")
    }

    pub fn find(&self, key: &[u64]) -> Option<StateId> {
        let hash = hash(key);
        let index = hash as usize & (self.shards.len() - 1);
        let shard = &self.shards[index];
        shard.probe().find(&shard.table, &shard.keys, hash, key).ok().map(|position| self.id(index, position))
    }

    /// Empties `outbox`, and gives a function from each shard that `post` named, in turn, to that key's id.
    pub fn find_all(&self, outbox: &mut Outbox) -> impl FnMut(usize) -> Option<StateId> {
        let find = |(shard, batch): (&RwLockReadGuard<Shard>, &mut Batch)| {
            let mut positions = Vec::with_capacity(batch.keys);
            shard.find_all(batch, &mut positions);
            batch.clear();
            positions.into_iter()
        };
        let mut positions: Vec<_> = self.shards.iter().zip(&mut outbox.0).map(find).collect();
        move |shard| positions[shard].next()?.map(|position| self.id(shard, position as usize))
    }

    /// How many states each shard holds.
    pub fn lengths(&self) -> Vec<usize> {
        self.shards.iter().map(|shard| shard.len).collect()
    }

    /// Every id is below this.
    pub fn id_bound(&self) -> usize {
        self.shards.iter().map(|shard| shard.len).max().unwrap_or(0) << self.shift
    }

    pub fn bytes(&self) -> u64 {
        self.shards.iter().map(|shard| shard.bytes() as u64).sum()
    }
}
