//! Timers with a duration, local clocks, the delay of messages, and deadlines.

mod deadlines;
mod zone;

pub(super) use deadlines::Deadlines;

use super::Damage;
use crate::model::{AnyData, Check, Choose, Deed, Envelope, Limit, Pid, Ticks, stable_hash};
use deadlines::Wait;
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::fmt;
use std::ops::RangeInclusive;
use zone::{Moment, NEVER, Zone};

/// How long a timer runs, in ticks of its process's clock: a number, or a range such as `150..=300`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub(super) least: u32,
    pub(super) most: u32,
}

impl From<u32> for Window {
    fn from(ticks: u32) -> Self {
        Self { least: ticks, most: ticks }
    }
}

impl From<RangeInclusive<u32>> for Window {
    fn from(ticks: RangeInclusive<u32>) -> Self {
        Self { least: *ticks.start(), most: *ticks.end() }
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self { least, most } if least == most => most.fmt(f),
            Self { least, most } => write!(f, "{least}..={most}"),
        }
    }
}

/// How a clock runs, for a whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Pace {
    True,
    Slow,
    Fast,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Timer {
    pub owner: Pid,
    pub msg: AnyData,
    /// `None` once it has run out during a pause.
    set: Option<Moment>,
    /// In true time.
    least: i64,
    most: i64,
}

/// A message in transit whose delay is bounded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Flight {
    from: Pid,
    to: Pid,
    /// `None` in a FIFO channel, where the order tells which is which.
    msg: Option<AnyData>,
    /// `None` while a fault holds it.
    sent: Option<Moment>,
}

/// A reading of a clock that no timer or message bounds is one of this many ticks.
const UNBOUNDED_READINGS: i64 = 1 << 24;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Time {
    /// Whether anything here has been used.
    pub is_on: bool,
    #[serde(skip)]
    zone: Zone,
    /// By process, how long a tick of its clock is. It is empty if none drifts.
    ticks: Vec<i64>,
    timers: Vec<Timer>,
    /// By channel, and then in the order of sending.
    flights: Vec<Flight>,
    /// When each clock that has been read was first read, which is its 0.
    clocks: Vec<(Pid, Moment)>,
    waits: Vec<Wait>,
}

impl Time {
    /// Gives the next process a clock that is up to `percent` off.
    pub fn add_clock(&mut self, percent: u8, choose: &mut Choose, check: &mut Check) {
        self.ticks.push(match choose.pick("clock", [Pace::True, Pace::Slow, Pace::Fast]) {
            Pace::True => Ticks::PARTS,
            Pace::Slow => Ticks::PARTS + i64::from(percent),
            Pace::Fast => Ticks::PARTS - i64::from(percent),
        });
        let process = Pid::new(self.ticks.len() - 1);
        if let Some(journal) = check.journal.as_mut().filter(|_| self.ticks[process] != Ticks::PARTS) {
            let words =
                [format!("has a clock whose tick lasts {}", Ticks(self.ticks[process])), String::new()];
            journal.deeds.push(Deed { process, sent_before: 0, words, timer: None });
        }
    }

    fn tick(&self, process: Pid) -> i64 {
        self.ticks.get(process.index()).copied().unwrap_or(Ticks::PARTS)
    }

    /// Reads the clock of `me`, which settles what time it is.
    pub fn read(&mut self, me: Pid, choose: &mut Choose) -> u64 {
        self.is_on = true;
        let at = self.clocks.binary_search_by_key(&me, |clock| clock.0).unwrap_or_else(|at| {
            self.clocks.insert(at, (me, Moment::NOW));
            at
        });
        let (origin, tick) = (self.clocks[at].1, self.tick(me));
        let (least, most) = self.zone.since(origin);
        let last = if most >= NEVER { least / tick + UNBOUNDED_READINGS } else { most / tick };
        let reading = choose.pick("now", least / tick..=last);
        self.zone.narrow(origin, reading * tick, (reading + 1) * tick - 1);
        reading.cast_unsigned()
    }

    pub fn set(&mut self, owner: Pid, msg: AnyData, Window { least, most }: Window) {
        self.cancel(owner, &msg);
        let [least, most] = [least, most].map(|ticks| i64::from(ticks) * self.tick(owner));
        let at = self.timers.partition_point(|other| {
            other.owner < owner || other.owner == owner && stable_hash(&other.msg) < stable_hash(&msg)
        });
        self.timers.insert(at, Timer { owner, msg, set: Some(Moment::NOW), least, most });
        self.is_on = true;
    }

    pub fn cancel(&mut self, owner: Pid, msg: &AnyData) {
        self.find(owner, msg.as_any()).map(|at| self.timers.remove(at));
    }

    fn find(&self, owner: Pid, msg: &dyn Any) -> Option<usize> {
        self.timers.iter().position(|timer| timer.owner == owner && timer.msg.is(msg))
    }

    pub fn is_set(&self, owner: Pid, msg: &dyn Any) -> bool {
        self.find(owner, msg).is_some()
    }

    /// The timers that can run out before anything else must happen.
    pub fn ready(&self) -> impl Iterator<Item = &Timer> {
        self.timers.iter().filter(|timer| timer.set.is_some_and(|set| self.zone.since(set).1 >= timer.least))
    }

    /// The timers that the present step has set.
    pub fn just_set(&self) -> impl Iterator<Item = &Timer> {
        self.timers.iter().filter(|timer| timer.set == Some(Moment::NOW))
    }

    /// Lets a timer that is ready run out. Unless it `fires`, it waits for the end of a pause.
    pub fn run_out(&mut self, owner: Pid, msg: &dyn Any, fires: bool) {
        let at = self.find(owner, msg).expect("a move names a timer that is set");
        let timer = &mut self.timers[at];
        self.zone.narrow(timer.set.take().expect("it is ready"), timer.least, NEVER);
        (timer.least, timer.most) = (0, 0);
        if fires {
            self.timers.remove(at);
        }
    }

    pub fn depart(&mut self, from: Pid, to: Pid, msg: Option<AnyData>) {
        let at = self.flights.partition_point(|other| (other.from, other.to) <= (from, to));
        self.flights.insert(at, Flight { from, to, msg, sent: Some(Moment::NOW) });
    }

    /// Of equal messages it is the oldest, which leaves the others the most time.
    fn flight(&self, from: Pid, to: Pid, msg: &dyn Any) -> Option<usize> {
        let is_it =
            |it: &Flight| (it.from, it.to) == (from, to) && it.msg.as_ref().is_none_or(|own| own.is(msg));
        self.flights.iter().position(is_it)
    }

    pub fn land(&mut self, from: Pid, to: Pid, msg: &dyn Any) {
        self.flight(from, to, msg).map(|at| self.flights.remove(at));
    }

    /// The copy is due when its original is.
    pub fn duplicate(&mut self, from: Pid, to: Pid, msg: &dyn Any) {
        if let Some(at) = self.flight(from, to, msg) {
            self.flights.insert(at, self.flights[at].clone());
        }
    }

    pub fn carried(&mut self) -> impl Iterator<Item = Envelope<&mut AnyData>> {
        let timers =
            self.timers.iter_mut().map(|it| Envelope { from: it.owner, to: it.owner, msg: &mut it.msg });
        timers.chain(
            self.flights
                .iter_mut()
                .filter_map(|it| Some(Envelope { from: it.from, to: it.to, msg: it.msg.as_mut()? })),
        )
    }

    pub fn sort(&mut self) {
        self.timers.sort_by_key(|timer| (timer.owner, stable_hash(&timer.msg)));
    }

    /// Ends a step, and lets time pass until something must happen.
    pub fn pass(&mut self, max_delay: Limit, damage: &Damage, deadlines: &Deadlines, check: &mut Check) {
        let Self { zone, timers, flights, clocks, waits, .. } = self;
        let mut claims = zone.no_claims();
        timers.retain(|timer| !damage.down.contains(timer.owner));
        for timer in &mut *timers {
            timer.set = timer.set.or((!damage.paused.contains(timer.owner)).then_some(Moment::NOW));
            timer.set.into_iter().for_each(|set| claims.add(set, timer.most));
        }
        if let Limit::AtMost(delay) = max_delay {
            for flight in &mut *flights {
                flight.sent =
                    flight.sent.or(Some(Moment::NOW)).filter(|_| !damage.holds(flight.from, flight.to));
                flight.sent.into_iter().for_each(|sent| claims.add(sent, i64::from(delay) * Ticks::PARTS));
            }
        }
        let others = clocks.iter().map(|clock| clock.1).chain(waits.iter().filter_map(|wait| wait.since));
        others.for_each(|moment| claims.add(moment, NEVER));

        let numbers = zone.pass(check.dice.step, claims, check.journal.as_deref_mut());
        timers.iter_mut().flat_map(|timer| &mut timer.set).for_each(|moment| numbers.apply(moment));
        flights.iter_mut().flat_map(|flight| &mut flight.sent).for_each(|moment| numbers.apply(moment));
        waits.iter_mut().flat_map(|wait| &mut wait.since).for_each(|moment| numbers.apply(moment));
        clocks.iter_mut().for_each(|clock| numbers.apply(&mut clock.1));
        self.judge_waits(deadlines, check);
        if let Some(journal) = &mut check.journal {
            journal.open = self.zone.open(check.dice.step);
        }
    }
}
