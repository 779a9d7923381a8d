//! The breadth-first search.
//!
//! Threads alternate between two jobs: expanding states into batches, and emptying the batches of one
//! shard each into the store. Neither job writes memory that another thread reads.

use super::Interruption;
use super::batch::Batch;
use super::graph::{Hop, Route};
use super::limits::Progress;
use super::space::{Limits, Trouble};
use super::store::{StateId, Visited};
use super::worker::{Counts, Worker};
use crate::model::{Error, Overflow};
use crate::run::{Pool, catch, lock};
use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Why a search ends before every state is visited.
pub enum Stop {
    /// These states of the last level all have this trouble.
    Suspects(Trouble, Vec<StateId>),
    Interrupted(Interruption),
    /// It must start again in another space.
    Overflow(Overflow),
    /// The model's steps do not go as they did, or the harness is wrong. The error is for the second case.
    Lost(Error),
    Refused(Error),
}

impl From<Interruption> for Stop {
    fn from(reason: Interruption) -> Self {
        Self::Interrupted(reason)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl Stop {
    /// The stop that unwinding with `payload` asks for, unless that is a panic of the model.
    pub fn asked_by(payload: &(dyn Any + Send)) -> Option<Self> {
        let overflow = payload.downcast_ref().map(|overflow| match overflow {
            Overflow::Size => Self::Interrupted(Interruption::Growth),
            Overflow::Breadth => Self::Interrupted(Interruption::Breadth),
            Overflow::Ids | Overflow::Unfit | Overflow::Timed => Self::Overflow(*overflow),
        });
        overflow.or(payload.downcast_ref().cloned().map(Self::Lost))
    }
}

/// Consecutive states of one shard.
pub type Slice = (usize, Range<usize>);

/// The states found so far, level by level.
pub struct Search {
    pub store: Visited,
    pub status: Arc<Progress>,
    /// For each level, where it ends in each shard.
    levels: Mutex<Vec<Vec<usize>>>,
    pub counts: Mutex<Counts>,
    pub calm_counts: Mutex<Counts>,
    /// The last level that has a state within bounds.
    pub deepest: AtomicUsize,
    suspects: Mutex<Vec<(Trouble, StateId)>>,
    stop: Mutex<Option<Stop>>,
}

/// A thread stops expanding when its batches hold this many words, so that they stay in cache.
pub const BATCH_WORDS: usize = 1 << 17;
const SLICE_STATES: usize = 256;

impl Search {
    pub fn new(threads: usize, status: Arc<Progress>) -> Result<Self, Interruption> {
        let (levels, counts, calm_counts, deepest, suspects, stop) = Default::default();
        Ok(Self {
            store: Visited::new(threads)?,
            status,
            levels,
            counts,
            calm_counts,
            deepest,
            suspects,
            stop,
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
    pub fn absorb(&self, pool: &Pool<Worker>) -> Result<(), Interruption> {
        let held = self.store.read().bytes();
        let small = pool.each().map(|worker| worker.outbox.words()).sum::<usize>() < 2048;
        let mut batches: Vec<Vec<Batch>> =
            pool.each().map(|mut worker| std::mem::take(&mut worker.outbox.0)).collect();
        let (shards, reserved) = (self.store.shard_count(), AtomicU64::new(0));
        let taken: Vec<_> = (0..shards).map(|_| AtomicBool::new(false)).collect();
        let reserve = |bytes: usize| {
            let bytes = bytes as u64;
            self.status.reserve(held, reserved.fetch_add(bytes / 2, Relaxed) + bytes)
        };
        pool.all(small, &|_| {
            // Each thread begins with the same shards every time, as those are in its cache.
            let own = rayon_core::current_thread_index().unwrap_or(0) * shards / batches.len();
            for index in (own..shards).chain(0..own).filter(|index| !taken[*index].swap(true, Relaxed)) {
                let mut shard = self.store.write(index);
                if let Err(reason) =
                    batches.iter().try_for_each(|batch| shard.insert(&batch[index], &reserve))
                {
                    self.status.stop(reason);
                }
            }
        });
        self.status.settle();
        batches.iter_mut().flatten().for_each(Batch::clear);
        pool.each().zip(batches).for_each(|(mut worker, batches)| worker.outbox.0 = batches);
        if self.store.read().id_bound() >= StateId::LIMIT as usize {
            self.status.stop(Interruption::States);
        }
        self.status.reserve(held, 0)
    }

    /// Searches from the states in the store until no new one is found.
    pub fn explore(&self, pool: &Pool<Worker>, most_states: u64) -> Result<(), Stop> {
        let mut visited = 0;
        while self.states() > visited {
            let lengths = self.store.read().lengths();
            let states = lengths.iter().sum::<usize>() as u64;
            if states > most_states {
                return Err(Interruption::States.into());
            }
            lock(&self.levels).push(lengths);
            self.status.enter(format!("searching depth {}", self.depth()), visited);
            let (slices, next) = (self.level(self.depth()), AtomicUsize::new(0));
            let mut going = Ok(());
            let unfinished =
                || next.load(Relaxed) < slices.len() || pool.each().any(|it| !it.claimed.is_empty());
            while going.is_ok() && unfinished() {
                let full = AtomicBool::new(false);
                pool.all(states - visited < 64, &|worker| self.expand_some(worker, &slices, &next, &full));
                self.stopped()?;
                going = self.absorb(pool);
            }
            self.worst_suspects()?;
            going?;
            visited = states;
        }
        Ok(())
    }

    /// An error if a visit has asked to stop.
    pub fn stopped(&self) -> Result<(), Stop> {
        lock(&self.stop).take().map_or(Ok(()), Err)
    }

    /// An error if a visit has found trouble.
    pub fn worst_suspects(&self) -> Result<(), Stop> {
        let suspects = lock(&self.suspects);
        let Some(&(worst, _)) = suspects.iter().min() else { return Ok(()) };
        Err(Stop::Suspects(
            worst,
            suspects.iter().filter(|(trouble, _)| *trouble == worst).map(|(_, id)| *id).collect(),
        ))
    }

    /// Expands slices until any worker's batches are `full`.
    fn expand_some(&self, worker: &mut Worker, slices: &[Slice], next: &AtomicUsize, full: &AtomicBool) {
        let (reader, mut counts) = (self.store.read(), Counts::default());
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
            let mut ids = slice.1.clone().map(|position| reader.id(slice.0, position));
            let goes_on = self
                .visit_each(worker, &mut ids, &mut |worker, id| worker.visit(reader.key(id), &mut counts));
            self.status.advance(slice.1.len());
            if !goes_on || worker.outbox.words() >= BATCH_WORDS {
                full.store(true, Relaxed);
            }
        }
        if counts.within_bounds > 0 {
            self.deepest.store(self.depth(), Relaxed);
        }
        lock(&self.counts).add(counts);
    }

    /// Has `worker` `visit` each of `ids` under the watchdog, and notes those in trouble. False if the search must stop.
    #[inline]
    pub fn visit_each(
        &self,
        worker: &mut Worker,
        ids: &mut impl Iterator<Item = StateId>,
        visit: &mut impl FnMut(&mut Worker, StateId) -> Result<(), Trouble>,
    ) -> bool {
        let (mut present, pulse) = (StateId(0), Arc::clone(&worker.pulse));
        // Only here: the way to a violation is traced whatever the limits say.
        worker.successors.limits =
            Some(Limits { status: Arc::clone(&self.status), pulse: Arc::clone(&pulse) });
        let goes_on = loop {
            let visit_rest = || {
                for id in ids.take_while(|_| !self.status.stopping()) {
                    present = id;
                    worker.turn_to(id);
                    visit(worker, id)?;
                }
                Ok(())
            };
            let trouble =
                match pulse.clone().attend(|| catch(visit_rest)).map_err(|payload| Stop::asked_by(&*payload))
                {
                    Ok(Ok(())) => break true,
                    Ok(Err(trouble)) => trouble,
                    Err(None) => worker.trouble,
                    Err(stop) => {
                        *lock(&self.stop) = stop;
                        break false;
                    }
                };
            worker.check.reset();
            lock(&self.suspects).push((trouble, present));
        };
        worker.successors.limits = None;
        goes_on
    }

    /// The first shortest route to one of `goals`, which are at `depth`. It begins at the root that `first_of` picks.
    ///
    /// No parents are stored, so each level is expanded again to find the states that lead on.
    pub fn route_to(
        &self,
        pool: &Pool<Worker>,
        depth: usize,
        mut goals: Vec<StateId>,
        first_of: impl FnOnce(&[StateId]) -> StateId,
    ) -> Route {
        goals.sort_unstable();
        self.status.enter("finding a shortest trace".into(), 0);
        let mut corridor = vec![goals];
        for above in (0..depth).rev() {
            let (slices, below) = (self.level(above), corridor.last().expect("it begins with the goals"));
            let found = pool.map(slices.len(), |worker, index| {
                let (reader, (shard, positions)) = (self.store.read(), slices[index].clone());
                self.status.advance(positions.len());
                let mut steps = Vec::new();
                for id in positions.map(|position| reader.id(shard, position)) {
                    worker.expand(reader.key(id));
                    steps.extend(worker.successors.iter().map(|(next, _)| (id, worker.outbox.post(next))));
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
        let mut route = Route { root: first_of(&corridor[depth]), hops: Vec::new() };
        let (mut worker, reader) = (pool.first(), self.store.read());
        for level in corridor.iter().rev().skip(1) {
            worker.expand(reader.key(route.end()));
            let leads_on = |(edge, (key, _))| {
                reader
                    .find(key)
                    .filter(|id| level.binary_search(id).is_ok())
                    .map(|target| Hop { edge, target })
            };
            route.hops.push(
                worker.successors.iter().enumerate().find_map(leads_on).expect("a step leads where it did"),
            );
        }
        route
    }
}
