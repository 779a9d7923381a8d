//! The random strategies. Each scores the enabled moves, and the best move or the best subset runs.

use super::Strategy;
use crate::model::{Daemon, Menu, Offer, scramble};
use crate::run::{Phases, Scheduler, Tape, Turn};
use fastrand::Rng;
use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most steps that a strategy chooses, unless the user says.
pub fn usual_depth(processes: usize) -> usize {
    (128 + 24 * processes).min(4096)
}

/// A process that scores above this wants to be in the daemon's subset.
const JOINS: u32 = 512;

/// Of more moves than this, a strategy scores a sample, so that a step costs no more in a flooded network.
const MOST_SCORED: usize = 96;

/// A process, or one channel into it, as an index into small tables.
#[inline]
fn lane(offer: &Offer) -> usize {
    usize::from(offer.process.0.wrapping_add((offer.source.0 ^ offer.process.0).wrapping_mul(37)) as u8)
}

/// Who moves, above whose message it is.
#[inline(always)]
fn route(offer: &Offer) -> u32 {
    u32::from(offer.process.0) << 16 | u32::from(offer.source.0)
}

/// Chooses one run by a strategy, after following a recorded beginning.
pub struct Random<'a> {
    rng: Rng,
    strategy: Strategy,
    /// The recorded beginning, and how many of its steps to follow.
    recorded: Option<(&'a Tape, usize)>,
    answered: usize,
    /// The starts that have come to nothing.
    starts: usize,
    steps: usize,
    last_step: usize,
    stop: &'a AtomicBool,
    /// A fault strikes when a random byte is below this.
    fault_rate: u8,
    /// A step keeps to the owed moves when a random byte is below this. Requests that come at every
    /// chance never let a system go quiet, and each of them repairs what a lost one has left undone.
    restraint: u8,
    restrained: bool,
    /// By lane or by process.
    weights: [u8; 256],
    /// A bit for each kind that moves only when nothing else can.
    kinds_off: u64,
    salt: u64,
    /// When priorities next change, or the sleeper next falls asleep or wakes.
    next_change: usize,
    change_interval: usize,
    sleeper: Sleeper,
    phases: Option<Phases>,
}

#[derive(Clone, Copy)]
struct Sleeper {
    route: u32,
    /// The bits of a route that must match: those of the process, or all.
    mask: u32,
}

impl Sleeper {
    const NOBODY: Self = Self { route: 1, mask: 0 };
}

impl<'a> Random<'a> {
    /// A run of `strategy` that chooses at most `depth` steps.
    pub fn new(
        mut rng: Rng,
        strategy: Strategy,
        processes: usize,
        depth: usize,
        stop: &'a AtomicBool,
    ) -> Self {
        let biased = strategy != Strategy::Uniform;
        let restrains = biased && rng.u8(..8) > 0;
        let mut random = Self {
            last_step: depth,
            fault_rate: [0, 3, 12, 40][rng.usize(usize::from(!biased)..4)],
            restraint: if restrains { u8::MAX - (u8::MAX >> rng.u32(2..=4)) } else { 0 },
            restrained: false,
            salt: rng.u64(..),
            change_interval: if strategy == Strategy::Sleep { 12 } else { 4 } << rng.u32(..5),
            rng,
            strategy,
            recorded: None,
            answered: 0,
            starts: 0,
            steps: 0,
            stop,
            weights: [0; 256],
            kinds_off: 0,
            next_change: 0,
            sleeper: Sleeper::NOBODY,
            phases: None,
        };
        let Self { rng, weights, .. } = &mut random;
        match strategy {
            Strategy::Pct => rng.fill(weights),
            Strategy::Phases => random.phases = Some(Phases::new(rng)),
            Strategy::Swarm => {
                let mostly_slow = rng.bool();
                for speed in weights.iter_mut().take(processes) {
                    *speed = rng.u8(..).min(if mostly_slow { rng.u8(..) } else { u8::MAX });
                }
                random.kinds_off = if rng.u8(..4) == 0 { rng.u64(..) & rng.u64(..) } else { 0 };
            }
            _ => {}
        }
        random
    }

    /// Makes the run begin with the start and the first `steps` steps of `tape`.
    pub fn after(mut self, tape: &'a Tape, steps: usize) -> Self {
        self.recorded = Some((tape, steps));
        self.last_step += steps;
        self.next_change = steps;
        self
    }

    /// Fills `step` with the move that scores highest, or with the best move of each process that
    /// scores above [`JOINS`]. Scores are below 2^15; a random byte is there for `score` to use.
    #[inline]
    fn best(&mut self, menu: &Menu, step: &mut Vec<u32>, score: impl Fn(&Self, &Offer, u32) -> u32) {
        let seed = self.rng.u64(..);
        let mut noise = seed | 1;
        let mut rank = |at: usize, offer: &Offer| {
            noise = noise.wrapping_mul(0xd134_2543_de82_ef95);
            // Further random bits break ties.
            u64::from(score(self, offer, (noise >> 56) as u32)) << 48 | (noise & 0xffff_0000_0000) | at as u64
        };
        let mut top = 0;
        step.clear();
        if menu.daemon == Daemon::Central {
            // A restrained step takes an owed move if there is one.
            let precedence = u64::from(self.restrained) << 63;
            let first = select_unpredictable(self.restrained, menu.owed_from, 0);
            let mut score = |at: usize| {
                let offer = &menu.offers[at];
                top = top.max(rank(at, offer) | select_unpredictable(offer.task.is_some(), precedence, 0));
            };
            if menu.offers.len() - first <= MOST_SCORED {
                (first..menu.offers.len()).for_each(score);
            } else {
                let mut sample = Rng::with_seed(!seed);
                (0..MOST_SCORED).for_each(|_| score(sample.usize(first..menu.offers.len())));
            }
        } else {
            menu.compose(step, |group| {
                let best = group.fold(0, |best, at| best.max(rank(at, &menu.offers[at])));
                top = top.max(best);
                (best as u32 as usize, (best >> 48) as u32 >= JOINS)
            });
        }
        if step.is_empty() {
            step.push(top as u32);
        }
    }

    fn uniform(&mut self, menu: &Menu, step: &mut Vec<u32>) {
        step.clear();
        if menu.daemon == Daemon::Central {
            return step.push(self.rng.u32(..menu.offers.len() as u32));
        }
        while step.is_empty() {
            menu.compose(step, |group| (self.rng.usize(group), self.rng.bool()));
        }
    }

    /// Whether a change is due. If so, sets the time of the next.
    #[inline]
    fn change_due(&mut self) -> bool {
        let due = self.steps > self.next_change;
        if due {
            self.next_change = self.steps + self.rng.usize(..2 * self.change_interval);
        }
        due
    }
}

impl Scheduler for Random<'_> {
    fn answer(&mut self, size: u64) -> u64 {
        self.answered += 1;
        let recorded = self.recorded.and_then(|(tape, _)| tape.start.get(self.answered - 1));
        recorded.filter(|index| **index < size).copied().unwrap_or_else(|| self.rng.u64(..size))
    }

    #[inline]
    fn turn(&mut self, quiet: bool) -> Turn {
        self.steps += 1;
        let [for_fault, for_restraint, ..] = self.rng.u64(..).to_le_bytes();
        self.restrained = for_restraint < self.restraint;
        if self.recorded.is_some_and(|(_, steps)| self.steps <= steps) {
            Turn::Recorded
        } else if self.steps > self.last_step || self.stop.load(Relaxed) {
            Turn::Finish
        } else if let Some(phases) = &mut self.phases {
            if phases.is_fault_next() || quiet { Turn::Fault } else { Turn::Move }
        } else if for_fault < self.fault_rate || quiet && self.fault_rate > 0 {
            Turn::Fault
        } else {
            Turn::Move
        }
    }

    #[inline]
    fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>) {
        if let Some((tape, _)) = self.recorded.filter(|(_, steps)| self.steps <= *steps) {
            step.clear();
            return step.extend(tape.step(self.steps - 1));
        }
        match self.strategy {
            Strategy::Swarm => self.best(menu, step, |random, offer, noise| {
                let speed = u32::from(random.weights[usize::from(offer.process.0 as u8)]);
                let is_off = random.kinds_off >> (offer.kind.lane() % 64) & 1 == 1;
                noise + select_unpredictable(is_off, 0, JOINS - 255 + speed)
            }),
            Strategy::Pct => {
                self.best(menu, step, |random, offer, _| 320 + u32::from(random.weights[lane(offer)]));
                if self.change_due() {
                    self.weights[lane(&menu.offers[step[0] as usize])] = self.rng.u8(..16);
                }
            }
            Strategy::Pos => {
                self.best(menu, step, |random, offer, _| {
                    let draws = u64::from(random.weights[usize::from(offer.process.0 as u8)]);
                    let identity = u64::from(route(offer)) << 16 | u64::from(offer.kind.lane()) << 8;
                    (scramble(random.salt ^ identity ^ draws) >> 54) as u32
                });
                for &at in &*step {
                    let draws = &mut self.weights[usize::from(menu.offers[at as usize].process.0 as u8)];
                    *draws = draws.wrapping_add(1);
                }
            }
            Strategy::Sleep => {
                if self.change_due() {
                    let offer = menu.offers[self.rng.usize(..menu.offers.len())];
                    let mask = if self.rng.bool() { 0xffff_0000 } else { u32::MAX };
                    self.sleeper = Sleeper { route: route(&offer) & mask, mask };
                }
                let Sleeper { route: asleep, mask } = self.sleeper;
                self.best(menu, step, |_, offer, noise| {
                    noise + select_unpredictable(route(offer) & mask == asleep, 0, 416)
                });
            }
            Strategy::Phases if menu.daemon == Daemon::Central => {
                step.clear();
                step.extend(self.phases.as_mut().map(|phases| phases.pick(menu.offers)));
            }
            Strategy::Uniform | Strategy::Phases | Strategy::Mix | Strategy::Feedback => {
                self.uniform(menu, step)
            }
        }
    }

    #[inline]
    fn pick_fault(&mut self, faults: &Menu, step: &mut Vec<u32>) -> bool {
        match &mut self.phases {
            Some(phases) => {
                step.clear();
                step.extend(phases.pick_fault(faults.offers));
            }
            None => self.pick(faults, step),
        }
        !step.is_empty()
    }

    fn start_again(&mut self) -> bool {
        self.starts += 1;
        (self.answered, self.recorded) = (0, None);
        self.starts < 256
    }

    fn luck(&self) -> u64 {
        self.recorded.map(|(tape, _)| tape.luck).filter(|luck| *luck != 0).unwrap_or(self.salt)
    }

    fn habit(&mut self) -> u64 {
        self.rng.u64(..)
    }
}
