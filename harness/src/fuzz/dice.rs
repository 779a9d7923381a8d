//! The random strategies. Each scores the enabled moves, and the best move or the best subset runs.

use super::Strategy;
use crate::model::{Daemon, Menu, Offer};
use crate::run::{Scheduler, Tape, Turn};
use fastrand::Rng;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Scrambles `value`, so that neighbouring numbers give unrelated ones.
#[inline]
pub fn scramble(value: u64) -> u64 {
    let product = u128::from(value ^ 0xa076_1d64_78bd_642f) * 0xe703_7ed1_a0b4_28db;
    product as u64 ^ (product >> 64) as u64
}

/// A process that scores above this wants to be in the daemon's subset.
const JOINS: u32 = 512;

/// A process, or one channel into it, as an index into small tables.
#[inline]
fn lane(offer: &Offer) -> usize {
    usize::from(offer.process.0.wrapping_add((offer.source.0 ^ offer.process.0).wrapping_mul(37)) as u8)
}

/// Chooses one run by a strategy, after following a recorded beginning.
pub struct Dice<'a> {
    pub rng: Rng,
    strategy: Strategy,
    /// The recorded beginning, and how many of its steps to follow.
    recorded: Option<(&'a Tape, usize)>,
    answered: usize,
    steps: usize,
    last_step: usize,
    stop: &'a AtomicBool,
    /// A fault strikes when a random byte is below this.
    fault_rate: u8,
    /// By lane or by process.
    weights: [u8; 256],
    kind_weights: [u8; 32],
    salt: u64,
    /// When priorities next change, or the sleeper next falls asleep or wakes.
    next_change: usize,
    change_interval: usize,
    sleeper: Option<Sleeper>,
}

#[derive(Clone, Copy)]
struct Sleeper {
    offer: Offer,
    whole_process: bool,
}

impl<'a> Dice<'a> {
    /// A run of `strategy` that chooses at most `depth` steps.
    pub fn new(mut rng: Rng, strategy: Strategy, depth: usize, stop: &'a AtomicBool) -> Self {
        // Short runs go quiet early, which is when dead ends show; long ones reach deep states.
        let budget = if rng.bool() { depth } else { 1 + rng.usize(..depth.min(4 << rng.clone().u32(..5))) };
        let mut dice = Self {
            fault_rate: [0, 3, 12, 40][rng.usize(usize::from(strategy == Strategy::Uniform)..4)],
            salt: rng.u64(..),
            change_interval: 4 << rng.u32(..5),
            rng,
            strategy,
            recorded: None,
            answered: 0,
            steps: 0,
            last_step: budget,
            stop,
            weights: [0; 256],
            kind_weights: [0; 32],
            next_change: 0,
            sleeper: None,
        };
        if matches!(strategy, Strategy::Swarm | Strategy::Pct) {
            dice.rng.fill(&mut dice.weights);
            dice.rng.fill(&mut dice.kind_weights);
        }
        dice
    }

    /// Makes the run begin with the start and the first `steps` steps of `tape`.
    pub fn after(mut self, tape: &'a Tape, steps: usize) -> Self {
        self.recorded = Some((tape, steps));
        self.last_step += steps;
        self.next_change = steps;
        self
    }

    /// Fills `step` with the move that scores highest, or with the best move of each process that
    /// scores above [`JOINS`]. Scores are below 2^16; a random byte is there for `score` to use.
    #[inline]
    fn best(&mut self, menu: &Menu, step: &mut Vec<u32>, score: impl Fn(&Self, &Offer, u32) -> u32) {
        let mut noise = self.rng.u64(..) | 1;
        let mut rank = |at: usize, offer: &Offer| {
            noise = noise.wrapping_mul(0xd134_2543_de82_ef95);
            // Further random bits break ties.
            u64::from(score(self, offer, (noise >> 56) as u32)) << 48 | (noise & 0xffff_0000_0000) | at as u64
        };
        let mut top = 0;
        if menu.daemon == Daemon::Central {
            step.clear();
            top = menu.offers.iter().enumerate().fold(0, |top, (at, offer)| top.max(rank(at, offer)));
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
        if menu.daemon != Daemon::Central {
            menu.compose(step, |group| (self.rng.usize(group), self.rng.bool()));
        }
        if step.is_empty() {
            step.push(self.rng.u32(..menu.offers.len() as u32));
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

impl Scheduler for Dice<'_> {
    fn answer(&mut self, size: u64) -> u64 {
        self.answered += 1;
        let recorded = self.recorded.and_then(|(tape, _)| tape.start.get(self.answered - 1));
        recorded.filter(|index| **index < size).copied().unwrap_or_else(|| self.rng.u64(..size))
    }

    #[inline]
    fn turn(&mut self, quiet: bool) -> Turn {
        self.steps += 1;
        if self.recorded.is_some_and(|(_, steps)| self.steps <= steps) {
            Turn::Recorded
        } else if self.steps > self.last_step || self.stop.load(Relaxed) {
            Turn::Finish
        } else if self.rng.u8(..) < self.fault_rate || quiet && self.fault_rate > 0 {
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
            Strategy::Swarm => self.best(menu, step, |dice, offer, noise| {
                let speed = u32::from(dice.weights[usize::from(offer.process.0 as u8)]);
                let liking = u32::from(dice.kind_weights[usize::from(offer.kind.0 % 32)]);
                // A quarter of the kinds are off: they move only when nothing else can.
                if liking < 64 { noise } else { 216 + speed + noise + liking / 4 }
            }),
            Strategy::Pct => {
                self.best(menu, step, |dice, offer, _| 320 + u32::from(dice.weights[lane(offer)]));
                if self.change_due() {
                    self.weights[lane(&menu.offers[step[0] as usize])] = self.rng.u8(..16);
                }
            }
            Strategy::Pos => {
                self.best(menu, step, |dice, offer, _| {
                    let draws = u64::from(dice.weights[usize::from(offer.process.0 as u8)]);
                    let identity = u64::from(offer.process.0) << 32
                        | u64::from(offer.source.0) << 16
                        | u64::from(offer.kind.0) << 8;
                    (scramble(dice.salt ^ identity ^ draws) >> 54) as u32
                });
                for &at in &*step {
                    let draws = &mut self.weights[usize::from(menu.offers[at as usize].process.0 as u8)];
                    *draws = draws.wrapping_add(1);
                }
            }
            Strategy::Sleep => {
                if self.change_due() {
                    let offer = menu.offers[self.rng.usize(..menu.offers.len())];
                    self.sleeper = Some(Sleeper { offer, whole_process: self.rng.bool() });
                }
                self.best(menu, step, |dice, offer, noise| {
                    let asleep = dice.sleeper.is_some_and(|sleeper| {
                        (offer.process == sleeper.offer.process)
                            & (sleeper.whole_process | (offer.source == sleeper.offer.source))
                    });
                    noise + if asleep { 0 } else { 416 }
                });
            }
            Strategy::Uniform | Strategy::Mix | Strategy::Feedback => self.uniform(menu, step),
        }
    }

    fn habit(&mut self) -> u64 {
        self.rng.u64(..)
    }
}
