//! A strategy for faults that last: a run goes through phases, each with its own pace of timers, repairs and faults.
//!
//! The other strategies treat a restart as one move among many, so a process is back before anybody has missed it.
//! A replicated service breaks when its leader is away for a whole election, and goes or returns at the wrong moment.

use crate::model::{Kind, Offer, Pid, scramble};
use fastrand::Rng;

/// Of more moves than this a step looks at a stretch, so that it costs no more in a flooded network.
const MOST_RANKED: usize = 96;

/// Some kinds of move. A few share a bit.
#[derive(Clone, Copy, Default)]
pub struct Kinds(u64);

impl Kinds {
    fn has(self, kind: Kind) -> bool {
        self.0 >> (kind.lane() % 64) & 1 == 1
    }

    /// Three kinds in sixteen.
    fn few(rng: &mut Rng) -> Self {
        Self(rng.u64(..) & rng.u64(..) & (rng.u64(..) | rng.u64(..)))
    }
}

impl FromIterator<Kind> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        Self(kinds.into_iter().fold(0, |bits, kind| bits | 1 << (kind.lane() % 64)))
    }
}

/// Chooses the steps of one run. Rates are chances out of 256.
pub struct Phases {
    rng: Rng,
    faults: Kinds,
    /// The moves after which an outage ends and the mover has one, and how often.
    triggers: Kinds,
    trigger_rate: u8,
    has_requests: bool,
    pace: Pace,
    /// The steps that are left of this phase, and the most that one has.
    left: u32,
    longest: u32,
    next: Next,
    /// What has been drawn for this step.
    lots: [u8; 8],
}

/// One phase.
#[derive(Default)]
struct Pace {
    fault_rate: u8,
    /// How often each goes before the messages.
    timer_rate: u8,
    request_rate: u8,
    repair_rate: u8,
    /// Decides which channels wait for the timers, and how many.
    slowness: u64,
    slow_rate: u8,
}

#[derive(Clone, Copy)]
enum Next {
    Any,
    RepairThenStrike(Pid),
    Strike(Pid),
}

impl Phases {
    /// Most runs have few kinds of fault, as one kind tends to undo what another has done.
    pub fn new(rng: &mut Rng) -> Self {
        let (Kinds(few), triggers) = (Kinds::few(rng), Kinds::few(rng));
        Self::with(Kinds(if rng.u8(..8) == 0 { !few } else { few }), triggers, rng)
    }

    /// A run with just these `faults`, which mostly follow these `triggers`.
    pub fn with(faults: Kinds, triggers: Kinds, rng: &mut Rng) -> Self {
        Self {
            faults,
            triggers,
            trigger_rate: if rng.u8(..4) == 0 { 64 } else { u8::MAX },
            has_requests: rng.u8(..4) > 0,
            pace: Pace::default(),
            left: 0,
            longest: 8 << rng.u32(..5),
            next: Next::Any,
            lots: [0; 8],
            rng: rng.fork(),
        }
    }

    fn begin_phase(&mut self) {
        let rng = &mut self.rng;
        let mut up_to = |most: u8| most >> rng.u32(..5);
        self.pace = Pace {
            fault_rate: up_to(8),
            timer_rate: up_to(32),
            request_rate: up_to(128) * u8::from(self.has_requests),
            repair_rate: up_to(16),
            slowness: rng.u64(..),
            slow_rate: if rng.u8(..4) == 0 { 96 } else { 0 },
        };
        self.left = rng.u32(1..=self.longest);
    }

    /// Begins a step, and says whether it should be a fault.
    pub fn is_fault_next(&mut self) -> bool {
        if self.left == 0 {
            self.begin_phase();
        }
        (self.left, self.lots) = (self.left - 1, self.rng.u64(..).to_le_bytes());
        match self.next {
            Next::Any => self.lots[3] < self.pace.fault_rate,
            Next::RepairThenStrike(_) => false,
            Next::Strike(_) => true,
        }
    }

    /// The position of the greatest of `offers` by `rank`, unless that gives `None` for all. Chance breaks ties.
    fn greatest(&mut self, offers: &[Offer], rank: impl Fn(&Self, &Offer) -> Option<u32>) -> Option<u32> {
        let (first, salt) = (self.rng.usize(..=offers.len()), self.rng.u64(..));
        let stretch = (first..offers.len()).chain(0..first).take(MOST_RANKED);
        let ranked =
            stretch.filter_map(|at| Some((rank(self, &offers[at])?, scramble(salt ^ at as u64), at)));
        ranked.max().map(|(.., at)| at as u32)
    }

    /// One of `faults`, if any is of this run's kinds and strikes the right process.
    pub fn pick_fault(&mut self, faults: &[Offer]) -> Option<u32> {
        let victim = if let Next::Strike(victim) = std::mem::replace(&mut self.next, Next::Any) {
            Some(victim)
        } else {
            None
        };
        // First a kind and then one of that kind, or the many messages would crowd out the few processes.
        self.greatest(faults, |this, fault| {
            let is_wanted =
                this.faults.has(fault.kind) && victim.is_none_or(|victim| victim == fault.process);
            is_wanted.then(|| scramble(u64::from_le_bytes(this.lots) ^ u64::from(fault.kind.0)) as u32)
        })
    }

    /// One of `moves`, which is not empty.
    pub fn pick(&mut self, moves: &[Offer]) -> u32 {
        let at = self.greatest(moves, |this, offer| Some(this.rank(offer))).expect("there is a move");
        let chosen = &moves[at as usize];
        let is_repair = |offer: &Offer| offer.kind.has(Kind::REPAIR) && offer != chosen;
        self.next = match self.next {
            Next::RepairThenStrike(victim) => Next::Strike(victim),
            _ if !self.triggers.has(chosen.kind) || self.lots[4] > self.trigger_rate => Next::Any,
            _ if moves.iter().take(MOST_RANKED).any(is_repair) => Next::RepairThenStrike(chosen.process),
            _ => Next::Strike(chosen.process),
        };
        at
    }

    #[inline]
    fn rank(&self, offer: &Offer) -> u32 {
        let ([timer, request, repair, ..], pace) = (self.lots, &self.pace);
        if offer.kind.has(Kind::REPAIR) {
            if repair < pace.repair_rate || matches!(self.next, Next::RepairThenStrike(_)) { 6 } else { 0 }
        } else if offer.kind.has(Kind::TIMER) {
            if timer < pace.timer_rate { 4 } else { 2 }
        } else if offer.task.is_none() {
            if request < pace.request_rate { 5 } else { 0 }
        } else {
            let channel = u64::from(offer.source.0) << 16 | u64::from(offer.process.0);
            if (scramble(pace.slowness ^ channel) as u8) < pace.slow_rate { 1 } else { 3 }
        }
    }
}
