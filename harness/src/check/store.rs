//! The set of visited states: exact keys, in shards that one thread at a time fills without locks.

use super::Interruption;
use super::batch::{Batch, Outbox};
use super::key::hash;
use super::shard::VisitedShard;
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

    /// Whether it was stored when the shards had these `lengths`.
    pub fn is_within(self, lengths: &[usize]) -> bool {
        self.index() / lengths.len() < lengths[self.index() % lengths.len()]
    }
}

/// All shards. A search alternates between reading them all and writing each.
pub struct Visited {
    shards: Vec<RwLock<VisitedShard>>,
}

impl Visited {
    pub fn new(threads: usize) -> Result<Self, Interruption> {
        let shards =
            (0..(threads * 2).next_power_of_two().max(4)).map(|_| VisitedShard::new().map(RwLock::new));
        Ok(Self { shards: shards.collect::<Result<_, _>>()? })
    }

    pub fn shard_count(&self) -> usize {
        self.shards.len()
    }

    pub fn outbox(&self) -> Outbox {
        Outbox(self.shards.iter().map(|_| Batch::default()).collect())
    }

    pub fn write(&self, shard: usize) -> RwLockWriteGuard<'_, VisitedShard> {
        self.shards[shard].write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self) -> Reader<'_> {
        let shards = self.shards.iter().map(|shard| shard.read().unwrap_or_else(PoisonError::into_inner));
        Reader { shards: shards.collect(), shift: self.shards.len().ilog2() }
    }
}

/// The store while nobody writes.
pub struct Reader<'a> {
    shards: Vec<RwLockReadGuard<'a, VisitedShard>>,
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

    /// The ids of the states that have come since the shards had these `lengths`.
    pub fn ids_after(&self, lengths: &[usize]) -> Vec<StateId> {
        let of_shard = |shard: usize| {
            (lengths[shard]..self.shards[shard].len).map(move |position| self.id(shard, position))
        };
        (0..self.shards.len()).flat_map(of_shard).collect()
    }

    pub fn find(&self, key: &[u64]) -> Option<StateId> {
        let hash = hash(key);
        let index = hash as usize & (self.shards.len() - 1);
        self.shards[index].find(hash, key).map(|position| self.id(index, position))
    }

    /// Empties `outbox`, and gives a function from each shard that `post` named, in turn, to that key's id.
    pub fn find_all(&self, outbox: &mut Outbox) -> impl FnMut(usize) -> Option<StateId> {
        let find = |(shard, batch): (&RwLockReadGuard<VisitedShard>, &mut Batch)| {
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
