//! A strategy for faults that last: a run goes through phases, each with its own pace of timers, repairs and faults.
//!
//! The other strategies treat a restart as one move among many, so a process is back before anybody has missed it.
//! A replicated service breaks when its leader is away for a whole election, and goes or returns at the wrong moment.

use crate::model::{Kind, Offer, Pid, scramble};
use fastrand::Rng;

/// Rates are chances out of 256.
pub struct Phases {
    /// A bit for each kind of fault that this run has. They are few, as one kind tends to undo what another has done.
    faults: u64,
    /// A bit for each kind of move after which an outage ends and the mover has one, and how often.
    triggers: u64,
    trigger_rate: u8,
    has_requests: bool,
    pace: Pace,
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

fn has(kinds: u64, kind: Kind) -> bool {
    kinds >> (kind.lane() % 64) & 1 == 1
}

impl Phases {
    pub fn new(rng: &mut Rng) -> Self {
        // Three kinds in sixteen.
        let mut few = || rng.u64(..) & rng.u64(..) & (rng.u64(..) | rng.u64(..));
        let (faults, triggers) = (few(), few());
        Self {
            faults: if rng.u8(..8) == 0 { !faults } else { faults },
            triggers,
            trigger_rate: if rng.u8(..4) == 0 { 64 } else { u8::MAX },
            has_requests: rng.u8(..4) > 0,
            pace: Pace::default(),
            next: Next::Any,
            lots: [0; 8],
        }
    }

    /// Begins another phase.
    pub fn change(&mut self, rng: &mut Rng) {
        let mut up_to = |most: u8| most >> rng.u32(..5);
        self.pace = Pace {
            fault_rate: up_to(8),
            timer_rate: up_to(32),
            request_rate: up_to(128) * u8::from(self.has_requests),
            repair_rate: up_to(16),
            slowness: rng.u64(..),
            slow_rate: if rng.u8(..4) == 0 { 96 } else { 0 },
        };
    }

    /// Draws the next step, and says whether it is a fault.
    pub fn is_fault_next(&mut self, rng: &mut Rng) -> bool {
        self.lots = rng.u64(..).to_le_bytes();
        match self.next {
            Next::Any => self.lots[3] < self.pace.fault_rate,
            Next::RepairThenStrike(_) => false,
            Next::Strike(_) => true,
        }
    }

    /// Takes note that `chosen` is about to be made, out of `offers`.
    pub fn follow(&mut self, chosen: &Offer, offers: &[Offer]) {
        let triggers = !chosen.kind.has(Kind::FAULT)
            && has(self.triggers, chosen.kind)
            && self.lots[4] <= self.trigger_rate;
        self.next = match self.next {
            Next::RepairThenStrike(victim) => Next::Strike(victim),
            _ if !triggers => Next::Any,
            _ if offers.iter().any(|offer| offer.kind.has(Kind::REPAIR) && offer != chosen) => {
                Next::RepairThenStrike(chosen.process)
            }
            _ => Next::Strike(chosen.process),
        };
    }

    /// Whether this run has faults of this kind, and it strikes the victim if there is one.
    pub fn wants(&self, fault: &Offer) -> bool {
        has(self.faults, fault.kind) && !matches!(self.next, Next::Strike(victim) if victim != fault.process)
    }

    /// Below 2^15. `noise` is a random byte.
    #[inline]
    pub fn score(&self, offer: &Offer, noise: u32) -> u32 {
        let ([timer, request, repair, ..], kind) = (self.lots, offer.kind);
        let rank = if kind.has(Kind::FAULT) {
            // First a kind and then one of that kind, or the many messages would crowd out the few processes.
            let lot = scramble(u64::from_le_bytes(self.lots) ^ u64::from(kind.0)) as u32 % 32;
            lot + 32 * u32::from(self.wants(offer))
        } else if kind.has(Kind::REPAIR) {
            if repair < self.pace.repair_rate || matches!(self.next, Next::RepairThenStrike(_)) {
                6
            } else {
                0
            }
        } else if kind.has(Kind::TIMER) {
            if timer < self.pace.timer_rate { 4 } else { 2 }
        } else if offer.task.is_none() {
            if request < self.pace.request_rate { 5 } else { 0 }
        } else {
            let channel = u64::from(offer.source.0) << 16 | u64::from(offer.process.0);
            if (scramble(self.pace.slowness ^ channel) as u8) < self.pace.slow_rate { 1 } else { 3 }
        };
        rank << 8 | noise
    }
}
