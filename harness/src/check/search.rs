//! The breadth-first search, with the model's types erased.
//!
//! Threads alternate between two jobs: expanding states into batches, and emptying the batches of one
//! shard each into the store. Neither job writes memory that another thread reads.

use super::Interruption;
use super::batch::Batch;
use super::key::KEY_LIMIT;
use super::limits::Status;
use super::store::{Reader, StateId, Store};
use super::worker::{Declined, Tally, Trouble, Worker};
use crate::model::Error;
use crate::model::space::{GROUP, KeysTooNarrow, Landing, Unstorable};
use crate::run::{Crew, catch, lock};
use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Why a search ends before every state is visited.
pub enum Halt {
    /// These states of the last level all have this trouble.
    Suspects(Trouble, Vec<StateId>),
    Interrupted(Interruption),
    KeysTooNarrow,
    Refused(Error),
}

impl From<Interruption> for Halt {
    fn from(reason: Interruption) -> Self {
        Self::Interrupted(reason)
    }
}

impl Halt {
    /// The halt that a space asks for by unwinding with `payload`, if that is no ordinary panic.
    pub fn asked_by(payload: &(dyn Any + Send)) -> Option<Self> {
        let refusal = payload.downcast_ref().map(|Unstorable(cause)| Self::Refused(Error::new(cause)));
        let interruption = payload.downcast_ref().copied().map(Self::Interrupted);
        refusal.or(interruption).or(payload.is::<KeysTooNarrow>().then_some(Self::KeysTooNarrow))
    }
}

/// Consecutive states of one shard.
pub type Slice = (usize, Range<usize>);

/// The states found so far, level by level.
pub struct Search {
    pub store: Store,
    pub status: Arc<Status>,
    /// For each level, where it ends in each shard.
    levels: Mutex<Vec<Vec<usize>>>,
    pub transitions: AtomicU64,
    pub pruned: AtomicU64,
    /// The words in the widest initial state.
    pub start_width: AtomicUsize,
    suspects: Mutex<Vec<(Trouble, StateId)>>,
    halt: Mutex<Option<Halt>>,
}

/// A thread stops expanding when its batches hold this many words, so that they stay in cache.
pub const BATCH_WORDS: usize = 1 << 17;
const SLICE_STATES: usize = 256;

impl Search {
    pub fn new(threads: usize, status: Arc<Status>) -> Result<Self, Interruption> {
        let (levels, transitions, pruned, start_width, suspects, halt) = Default::default();
        Ok(Self {
            store: Store::new(threads)?,
            status,
            levels,
            transitions,
            pruned,
            start_width,
            suspects,
            halt,
        })
    }

    /// The deepest level, which is the one being expanded.
    pub fn depth(&self) -> usize {
        lock(&self.levels).len().saturating_sub(1)
    }

    pub fn states(&self) -> u64 {
        self.store.read().lengths().iter().sum::<usize>() as u64
    }

    /// The states that need exactly `depth` steps.
    pub fn level(&self, depth: usize) -> Vec<Slice> {
        let levels = lock(&self.levels);
        let range =
            |shard: usize| depth.checked_sub(1).map_or(0, |above| levels[above][shard])..levels[depth][shard];
        let sliced = |shard| {
            let Range { start, end } = range(shard);
            (start..end).step_by(SLICE_STATES).map(move |first| (shard, first..end.min(first + SLICE_STATES)))
        };
        let mut slices: Vec<Slice> = (0..self.store.shard_count()).flat_map(sliced).collect();
        // States that were found together have successors in common, so expand them together.
        slices.sort_by_key(|(shard, positions)| positions.start - range(*shard).start);
        slices
    }

    /// Moves every batch into the store.
    pub fn absorb(&self, crew: &Crew<Worker>) -> Result<(), Interruption> {
        let held = self.store.read().bytes();
        let small = crew.each().map(|worker| worker.outbox.words()).sum::<usize>() < 2048;
        let mut batches: Vec<Vec<Batch>> =
            crew.each().map(|mut worker| std::mem::take(&mut worker.outbox.0)).collect();
        let (shards, reserved) = (self.store.shard_count(), AtomicU64::new(0));
        let taken: Vec<_> = (0..shards).map(|_| AtomicBool::new(false)).collect();
        let reserve = |bytes: usize| {
            let bytes = bytes as u64;
            self.status.reserve(held, reserved.fetch_add(bytes / 2, Relaxed) + bytes)
        };
        crew.all(small, |_| {
            // Each thread begins with the same shards every time, as those are in its cache.
            let own = rayon::current_thread_index().unwrap_or(0) * shards / batches.len();
            for index in (own..shards).chain(0..own).filter(|index| !taken[*index].swap(true, Relaxed)) {
                let mut shard = self.store.write(index);
                if let Err(reason) =
                    batches.iter().try_for_each(|batch| shard.insert(&batch[index], &reserve))
                {
                    self.status.stop(reason);
                }
            }
        });
        batches.iter_mut().flatten().for_each(Batch::clear);
        crew.each().zip(batches).for_each(|(mut worker, batches)| worker.outbox.0 = batches);
        if self.store.read().id_bound() >= StateId::LIMIT as usize {
            self.status.stop(Interruption::States);
        }
        self.status.reserve(held, 0)
    }

    /// Searches from the states in the store until no new one is found.
    pub fn explore(&self, crew: &Crew<Worker>) -> Result<(), Halt> {
        let mut visited = 0;
        while self.states() > visited {
            let lengths = self.store.read().lengths();
            let states = lengths.iter().sum::<usize>() as u64;
            lock(&self.levels).push(lengths);
            self.status.enter(format!("searching depth {}", self.depth()), visited);
            let (slices, next) = (self.level(self.depth()), AtomicUsize::new(0));
            let mut going = Ok(());
            let unfinished =
                || next.load(Relaxed) < slices.len() || crew.each().any(|it| !it.claimed.is_empty());
            while going.is_ok() && unfinished() {
                let full = AtomicBool::new(false);
                crew.all(states - visited < 64, |worker| self.expand_some(worker, &slices, &next, &full));
                lock(&self.halt).take().map_or(Ok(()), Err)?;
                going = self.absorb(crew);
            }
            let suspects = lock(&self.suspects);
            if let Some(&(worst, _)) = suspects.iter().min() {
                let ids = suspects.iter().filter(|(trouble, _)| *trouble == worst).map(|(_, id)| *id);
                return Err(Halt::Suspects(worst, ids.collect()));
            }
            going?;
            visited = states;
        }
        Ok(())
    }

    /// Expands slices until any worker's batches are `full`.
    fn expand_some(&self, worker: &mut Worker, slices: &[Slice], next: &AtomicUsize, full: &AtomicBool) {
        let (reader, mut tally) = (self.store.read(), Tally::default());
        while !full.load(Relaxed) && !self.status.stopping() {
            if worker.claimed.is_empty() {
                // Neighbouring states share their parts, so long stretches suit a thread's cache.
                // Towards the end of the level they get shorter, so that all finish together.
                let length =
                    (slices.len().saturating_sub(next.load(Relaxed)) / self.store.shard_count()).max(1);
                let first = next.fetch_add(length, Relaxed);
                worker.claimed = first..slices.len().min(first + length);
            }
            let Some(slice) = worker.claimed.next().map(|index| &slices[index]) else { break };
            if let Some(halt) = self.expand_slice(worker, &reader, slice.clone(), &mut tally) {
                *lock(&self.halt) = Some(halt);
                break;
            }
            self.status.advance(slice.1.len());
            if worker.outbox.words() >= BATCH_WORDS {
                full.store(true, Relaxed);
            }
        }
        worker.heart.pulse.rest();
        self.transitions.fetch_add(tally.transitions, Relaxed);
        self.pruned.fetch_add(tally.pruned, Relaxed);
    }

    fn expand_slice(
        &self,
        worker: &mut Worker,
        reader: &Reader,
        slice: Slice,
        tally: &mut Tally,
    ) -> Option<Halt> {
        // One wide state widens every key of its shard, so growth must be stopped early.
        let key_limit = (512 + 8 * self.start_width.load(Relaxed)).min(KEY_LIMIT);
        let (shard, positions) = slice;
        let (keys, stride) = reader.keys(shard, positions.clone());
        for (group, first) in keys.chunks(GROUP * stride).zip(positions.step_by(GROUP)) {
            let id = |at: usize| reader.id(shard, first + at);
            worker.space.expect(group);
            let together = catch(|| worker.visit_all(group, stride, id));
            // A failure that does not come back must still be looked into.
            let mut unexplained = match together.map_err(|payload| Halt::asked_by(payload.as_ref())) {
                Ok(Ok(Tally { transitions, pruned })) => {
                    tally.transitions += transitions;
                    tally.pruned += pruned;
                    continue;
                }
                Err(Some(halt)) => return Some(halt),
                Ok(Err(Declined::Unfit)) => None,
                Ok(Err(Declined::Failure)) | Err(None) => Some((Trouble::Step, worker.heart.state)),
            };
            for (at, key) in group.chunks_exact(stride).enumerate() {
                let mut trouble = Trouble::State;
                worker.check.failed = None;
                worker.heart.turn_to(id(at));
                let sound = catch(|| worker.visit(key, key_limit, tally, &mut trouble));
                match sound.map_err(|payload| Halt::asked_by(payload.as_ref())) {
                    Ok(true) => {}
                    Err(Some(halt)) => return Some(halt),
                    Ok(false) | Err(None) => {
                        unexplained = None;
                        lock(&self.suspects).push((trouble, id(at)));
                    }
                }
            }
            worker.check.failed = None;
            if let Some(suspect) = unexplained {
                lock(&self.suspects).push(suspect);
            }
        }
        None
    }

    /// For each level up to `depth`, the states on a shortest path to one of `goals`, which are at `depth`.
    pub fn corridor(&self, crew: &Crew<Worker>, depth: usize, mut goals: Vec<StateId>) -> Vec<Vec<StateId>> {
        goals.sort_unstable();
        self.status.enter("finding a shortest trace".into(), 0);
        let mut corridor = vec![goals];
        for above in (0..depth).rev() {
            let (slices, below) = (self.level(above), corridor.last().expect("it begins with the goals"));
            let found = crew.map(slices.len(), |worker, index| {
                let (reader, (shard, positions)) = (self.store.read(), slices[index].clone());
                self.status.advance(positions.len());
                let mut steps = Vec::new();
                for id in positions.map(|position| reader.id(shard, position)) {
                    worker.inspect(reader.key(id));
                    worker.expand(reader.key(id));
                    let kept = worker.successors.iter().filter(|(_, landing)| *landing != Landing::Pruned);
                    steps.extend(kept.map(|(next, _)| (id, worker.outbox.post(next))));
                }
                let mut target = reader.find_all(&mut worker.outbox);
                steps.retain(|(_, shard)| {
                    target(*shard).is_some_and(|next| below.binary_search(&next).is_ok())
                });
                steps
            });
            let mut level: Vec<StateId> = found.into_iter().flatten().map(|(id, _)| id).collect();
            level.sort_unstable();
            level.dedup();
            corridor.push(level);
        }
        corridor.reverse();
        corridor
    }
}
