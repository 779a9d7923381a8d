//! A whole run in a few numbers, so that a small change to them gives a similar run.
//!
//! A recorded schedule will not do: after a change to its start, its steps mean something else.

use super::runner::Drawn;
use crate::model::{Daemon, Menu, Pid, scramble};
use crate::run::{Scheduler, Turn};
use fastrand::Rng;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How the processes take turns.
#[derive(Clone, Copy)]
enum Order {
    /// The enabled process of the lowest rank.
    Priority,
    /// The next enabled process by rank after the one that moved last.
    Rotation,
    Random,
}

/// A step that ignores the policy.
#[derive(Clone, Copy)]
struct Detour {
    step: usize,
    salt: u64,
    fault: bool,
}

/// The parameters, the start, a policy that chooses the steps, and the exceptions to it.
#[derive(Clone)]
pub struct Plan {
    pub drawn: Drawn,
    pub start: Vec<u64>,
    order: Order,
    /// By process. Those beyond its end go by their number.
    ranks: Vec<u16>,
    descending: bool,
    /// The process after which a rotation begins.
    opening: u16,
    /// Moves of a kind with a lower rank go first, whatever the order.
    kind_ranks: [u8; 16],
    /// The chance in 255 that another process joins a step, where the daemon allows it.
    crowd: u8,
    salt: u64,
    /// In order of step.
    detours: Vec<Detour>,
}

impl Plan {
    /// Any policy, with the parameters and the start left to chance.
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            drawn: Drawn::new(),
            start: Vec::new(),
            order: [Order::Priority, Order::Rotation, Order::Random][rng.u32(..3) as usize],
            ranks: Vec::new(),
            descending: rng.bool(),
            opening: 0,
            kind_ranks: [0; 16],
            crowd: [0, 0, rng.u8(..), u8::MAX][rng.u32(..4) as usize],
            salt: rng.u64(..),
            detours: Vec::new(),
        }
    }

    /// Changes the parameters, the start or the policy as a whole.
    pub fn reshape(&mut self, processes: usize, rng: &mut Rng) {
        match rng.u8(..16) {
            0 if !self.drawn.is_empty() => mutate_picks(&mut self.drawn, rng),
            1 => self.opening = below(processes.max(1), rng) as u16,
            2 => self.kind_ranks[below(16, rng)] = rng.u8(..3),
            4.. if !self.start.is_empty() => mutate_picks(&mut self.start, rng),
            _ => {
                let (drawn, start) = (std::mem::take(&mut self.drawn), std::mem::take(&mut self.start));
                *self = Self { drawn, start, ..Self::random(rng) };
            }
        }
    }

    /// Changes a detail of the schedule. The run that it planned had this many `processes` and `steps`.
    pub fn refine(&mut self, processes: usize, steps: usize, rng: &mut Rng) {
        match rng.u8(..8) {
            0 | 1 if processes > 0 => {
                self.ranks.extend(self.ranks.len() as u16..processes as u16);
                let rank = self.ranks.remove(below(processes, rng));
                self.ranks.insert(below(processes, rng), rank);
            }
            2 => self.salt = rng.u64(..),
            3 | 4 if !self.detours.is_empty() => drop(self.detours.remove(below(self.detours.len(), rng))),
            _ => {
                let detour =
                    Detour { step: below(steps + 1, rng), salt: rng.u64(..), fault: rng.u8(..4) == 0 };
                self.detours.retain(|other| other.step != detour.step && other.step <= steps);
                self.detours.insert(self.detours.partition_point(|other| other.step < detour.step), detour);
            }
        }
    }

    fn rank(&self, process: Pid) -> u16 {
        let rank = self.ranks.get(process.index()).copied().unwrap_or(process.0);
        if self.descending { !rank } else { rank }
    }
}

/// `index` modulo `size`, where an index that has gone below 0 counts from the end.
fn wrap(index: u64, size: u64) -> u64 {
    i128::from(index.cast_signed()).rem_euclid(size.into()) as u64
}

fn below(size: usize, rng: &mut Rng) -> usize {
    rng.u32(..size as u32) as usize
}

/// Changes one of `picks`, which is not empty, or moves it. Picks are read modulo their number of options.
fn mutate_picks(picks: &mut Vec<u64>, rng: &mut Rng) {
    let (from, to) = (below(picks.len(), rng), below(picks.len(), rng));
    let neighbour = if rng.bool() { to.saturating_sub(1) } else { (to + 1).min(picks.len() - 1) };
    // Algorithms compare values, so one that is equal or next to another is likelier to matter.
    let near = |value: u64, rng: &mut Rng| value.wrapping_add(rng.u64(..3)).wrapping_sub(1);
    match rng.u8(..6) {
        0 => picks[to] = rng.u64(..),
        1 => picks[to] = near(picks[from], rng),
        2 => {
            // A stretch of equal, rising or falling values.
            let (stride, length) = (near(0, rng), 1 << rng.u32(..=3));
            let mut value = picks[neighbour];
            let mut follow = |pick: &mut u64| {
                value = value.wrapping_add(stride);
                *pick = value;
            };
            if neighbour < to {
                picks[to..].iter_mut().take(length).for_each(&mut follow);
            } else {
                picks[..=to].iter_mut().rev().take(length).for_each(&mut follow);
            }
        }
        3 => picks.swap(from, to),
        shift => {
            let value = if shift == 4 { picks[from] } else { near(picks[neighbour], rng) };
            picks.remove(from);
            picks.insert(to, value);
        }
    }
}

/// Makes the run that a plan describes.
pub struct Follower<'a> {
    plan: &'a Plan,
    /// For the choices of the start that the plan lacks.
    rng: Rng,
    depth: usize,
    /// Says that only a fault could make more steps worthwhile.
    settled: &'a Cell<bool>,
    stop: &'a AtomicBool,
    answered: usize,
    steps: usize,
    ahead: &'a [Detour],
    detour: Option<&'a Detour>,
    last_rank: u16,
}

impl<'a> Follower<'a> {
    pub fn new(
        plan: &'a Plan,
        rng: Rng,
        depth: usize,
        settled: &'a Cell<bool>,
        stop: &'a AtomicBool,
    ) -> Self {
        let ahead = &plan.detours[..];
        Self {
            plan,
            rng,
            depth,
            settled,
            stop,
            answered: 0,
            steps: 0,
            ahead,
            detour: None,
            last_rank: plan.rank(Pid(plan.opening)),
        }
    }
}

impl Scheduler for Follower<'_> {
    fn answer(&mut self, size: u64) -> u64 {
        self.answered += 1;
        self.plan
            .start
            .get(self.answered - 1)
            .map_or_else(|| self.rng.u64(..size), |index| wrap(*index, size))
    }

    fn turn(&mut self, quiet: bool) -> Turn {
        let due = self.ahead.first().is_some_and(|next| quiet || next.step <= self.steps);
        self.detour = if due { self.ahead.split_off_first() } else { None };
        self.steps += 1;
        if self.steps > self.depth || self.stop.load(Relaxed) {
            Turn::Finish
        } else if self.detour.is_some_and(|detour| detour.fault) {
            Turn::Fault
        } else if self.settled.get() && !self.ahead.iter().any(|detour| detour.fault) {
            Turn::Finish
        } else {
            Turn::Move
        }
    }

    fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>) {
        let plan = self.plan;
        let salt = self.detour.map_or(scramble(plan.salt ^ self.steps as u64), |detour| detour.salt);
        let noise = |at: usize| scramble(salt ^ at as u64);
        let place = |at: &usize| {
            let offer = &menu.offers[*at];
            let turn = match plan.order {
                Order::Priority => plan.rank(offer.process),
                Order::Rotation => plan.rank(offer.process).wrapping_sub(self.last_rank).wrapping_sub(1),
                Order::Random => 0,
            };
            let policy =
                u64::from(plan.kind_ranks[usize::from(offer.kind.lane() % 16)]) << 16 | u64::from(turn);
            noise(*at) >> 24 | if self.detour.is_some() { 0 } else { policy << 40 }
        };
        let first = (0..menu.offers.len()).min_by_key(place).unwrap_or(0);
        if menu.daemon == Daemon::Central || menu.daemon != Daemon::Synchronous && plan.crowd == 0 {
            step.clear();
            step.push(first as u32);
        } else {
            menu.compose(step, |group| {
                let at = group.min_by_key(place).unwrap_or(first);
                (at, at == first || noise(at) % 255 < plan.crowd.into())
            });
        }
        if self.detour.is_none() {
            self.last_rank = plan.rank(menu.offers[first].process);
        }
    }

    fn luck(&self) -> u64 {
        self.plan.salt
    }

    fn habit(&mut self) -> u64 {
        self.plan.salt
    }
}
