//! The set of visited states: exact keys, in shards that one thread at a time fills without locks.

use super::Interruption;
use super::pages::Pages;
use crate::model::space::{append_key, prefetch};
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

/// Evaluates `$body` with `$key` known to the compiler to have its length, if that is small.
/// Loops over a key then become straight code.
macro_rules! unrolled {
    ($key:ident => $body:expr) => {
        match $key.len() {
            1 => $body,
            2 => $body,
            3 => $body,
            _ => $body,
        }
    };
}

/// Zero words add nothing, so padding a key does not change its hash.
#[inline(always)]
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
#[inline(always)]
pub fn same_key(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

/// Keys on their way to one shard, each after its hash. All are padded to the width of the widest.
#[derive(Default)]
pub struct Batch {
    words: Vec<u64>,
    width: usize,
}

impl Batch {
    fn len(&self) -> usize {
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
fn widen(narrow: &[u64], narrow_row: usize, wide: &mut [u64], wide_row: usize) {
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
const WAVE: usize = 16;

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
            let position = (table[self.home(entry[0])] ^ self.tag(entry[0])) as usize;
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
            (1, 1) => sweep!(@rows 1, Probe { stride: 1, ..$probe }, $probe, $table, $keys, $batch, $hash, $key, $body),
            (2, 2) => sweep!(@rows 2, Probe { stride: 2, ..$probe }, $probe, $table, $keys, $batch, $hash, $key, $body),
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
    fn find_all(&self, batch: &Batch, positions: &mut Vec<Option<u32>>) {
        let (probe, table, keys) = (self.probe(), &self.table[..], &self.keys[..]);
        sweep!(probe, table, keys, batch, |hash, key| {
            positions.push(probe.find(table, keys, hash, key).ok().map(|position| position as u32));
        });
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
        let shards = (0..(threads * 2).next_power_of_two().max(4)).map(|_| Shard::new().map(RwLock::new));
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

    /// Consecutive keys of one shard, and the words in each.
    #[inline]
    pub fn keys(&self, shard: usize, positions: std::ops::Range<usize>) -> (&[u64], usize) {
        let Shard { keys, stride, .. } = &*self.shards[shard];
        (&keys[positions.start * stride..positions.end * stride], *stride)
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
            let mut positions = Vec::with_capacity(batch.len());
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
