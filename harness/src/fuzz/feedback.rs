//! Keeping the schedules that reach new abstract states.

use super::runner::Drawn;
use crate::model::scramble;
use crate::run::{Executor, Tape};
use fastrand::Rng;

/// Of more moves than this, only their rough number counts.
const MOST_COUNTED: usize = 256;

/// A hash of the abstract state that `executor` is in, and of what `step` is about to do there.
///
/// Without the model's help, the abstract state is how many moves of each kind are enabled.
#[inline]
pub fn feature(executor: &Executor, step: &[u32]) -> u64 {
    let state = executor.machine.abstraction().unwrap_or_else(|| match executor.menu().offers {
        many if many.len() > MOST_COUNTED => many.len().ilog2().into(),
        offers => offers.iter().fold(0u64, |sum, offer| sum.wrapping_add(scramble(offer.kind.0.into()))),
    });
    scramble(state ^ u64::from(executor.offers()[step[0] as usize].kind.0))
}

/// A run's parameters and its steps up to something of interest.
#[derive(Clone)]
pub struct Kept {
    pub drawn: Drawn,
    pub tape: Tape,
}

/// A run that reached features which were new when its epoch began.
pub struct Discovery {
    pub kept: Kept,
    pub features: Vec<u64>,
}

const MAP_BITS: usize = 1 << 20;
const POOL_RUNS: usize = 2048;
const POOL_MOVES: usize = 1 << 22;

/// The features seen so far, and the latest runs that added some. Its size is fixed.
pub struct Feedback {
    seen: Vec<u64>,
    population: usize,
    pool: std::collections::VecDeque<Kept>,
    pool_moves: usize,
}

impl Default for Feedback {
    fn default() -> Self {
        Self { seen: vec![0; MAP_BITS / 64], population: 0, pool: Default::default(), pool_moves: 0 }
    }
}

impl Feedback {
    #[inline]
    pub fn is_new(&self, feature: u64) -> bool {
        self.seen[feature as usize % MAP_BITS / 64] >> (feature % 64) & 1 == 0
    }

    /// A run to mutate. Recent ones are likelier: they are the frontier.
    pub fn choose(&self, rng: &mut Rng) -> Option<&Kept> {
        let last = self.pool.len().checked_sub(1)?;
        self.pool.get(rng.usize(..=last).max(rng.usize(..=last)))
    }

    pub fn merge(&mut self, Discovery { kept, features }: Discovery) {
        let before = self.population;
        for feature in features {
            self.population += usize::from(self.is_new(feature));
            self.seen[feature as usize % MAP_BITS / 64] |= 1 << (feature % 64);
        }
        if self.population == before {
            return;
        }
        self.pool_moves += kept.tape.moves();
        self.pool.push_back(kept);
        while self.pool.len() > POOL_RUNS || self.pool_moves > POOL_MOVES {
            self.pool_moves -= self.pool.pop_front().map_or(0, |oldest| oldest.tape.moves());
        }
        // A full map would call nothing new ever again.
        if self.population > MAP_BITS / 2 {
            self.seen.fill(0);
            self.population = 0;
        }
    }
}
