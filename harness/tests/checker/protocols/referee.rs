//! The right answers for a generated protocol, by the definitions.

use super::network::{Net, State, Step};
use crate::naive::reach;
use schedfuzz_harness::trace::{Outcome, Trace};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

fn is_owed(step: &Step) -> bool {
    step.task.is_some() && !step.is_free
}

/// When timers fire for free. The harness does so at least in the first case, and at most in the second.
#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Never,
    /// Somebody waits, and nothing is owed.
    WhenQuiet,
    /// Nothing is owed, or owed moves can come back to the state.
    AlsoInCircles,
}

impl Net {
    fn time_passes(&self, state: &State, time: Time) -> bool {
        let owed = |state: &State| {
            self.steps(state).into_iter().filter(is_owed).map(|step| step.to).collect::<Vec<_>>()
        };
        // Past this many states it takes for granted that they can, which only makes "at most" more.
        let left = Cell::new(40usize);
        let within = |state: &State| {
            let is_last = left.replace(left.get().saturating_sub(1)) == 0 || self.labels(state).is_outside;
            if is_last { Vec::new() } else { owed(state) }
        };
        time != Time::Never && owed(state).is_empty()
            || time == Time::AlsoInCircles
                && (reach(owed(state), within).contains_key(state) || left.get() == 0)
    }

    /// The steps that a search takes from `state`.
    fn taken(&self, state: &State, waiting: u64, time: Time) -> Vec<Step> {
        let mut steps = if self.labels(state).is_outside { Vec::new() } else { self.steps(state) };
        let fires = steps.iter().any(|step| step.is_free) && waiting != 0 && self.time_passes(state, time);
        steps.retain(|step| fires || !step.is_free);
        steps
    }

    fn is_deadlock(&self, state: &State) -> bool {
        self.steps(state).iter().all(|step| step.is_fault) && !self.labels(state).is_proper_end
    }

    fn breaks(&self, property: &str, from: &State, step: &Step) -> bool {
        match property {
            "state" => self.labels(&step.to).is_bad,
            "step" => step.breaks,
            "closure" => !step.is_fault && self.labels(from).is_inside && !self.labels(&step.to).is_inside,
            "ends" => self.is_deadlock(&step.to),
            _ => false,
        }
    }

    fn breaks_at_start(&self, property: &str) -> bool {
        property == "state" && self.labels(&self.start()).is_bad
            || property == "ends" && self.is_deadlock(&self.start())
    }

    /// Whether `trace` is a run of this network, and is what it says it is.
    pub fn upholds(&self, trace: &Trace) -> bool {
        let (mut states, mut steps) = (vec![self.start()], Vec::new());
        for text in &trace.steps {
            let (here, name) = (
                &states[steps.len()],
                text.text.replace("false", "").replace(|c: char| !c.is_alphanumeric(), ""),
            );
            let Some(step) =
                self.taken(here, 1, Time::AlsoInCircles).into_iter().find(|step| step.name == name)
            else {
                return false;
            };
            states.push(step.to.clone());
            steps.push(step);
        }
        let (length, property) = (steps.len(), trace.outcome.property().unwrap_or_default());
        let enter = |who: &mut u64, state| {
            *who = self.waiting(property, *who, state);
            Some(*who)
        };
        let (last, waiting) = (&states[length], states.iter().scan(0, enter).collect::<Vec<_>>());
        match (&trace.outcome, trace.loop_start) {
            (Outcome::Violation(_) | Outcome::Deadlock(_), None) => match steps.last() {
                Some(step) => self.breaks(property, &states[length - 1], step),
                None => self.breaks_at_start(property),
            },
            (Outcome::DeadEnd(_), None) => waiting[length] != 0 && self.enabled(last).is_empty(),
            (Outcome::Undecided(_), None) => waiting[length] != 0,
            (Outcome::Loop(_), Some(start)) => {
                let served = |task| {
                    (start..length)
                        .any(|at| steps[at].task == Some(task) || !self.enabled(&states[at]).contains(&task))
                };
                states[start] == *last
                    && waiting[start..].iter().fold(!0, |all, who| all & who) != 0
                    && self.enabled(last).into_iter().all(served)
            }
            _ => false,
        }
    }
}

/// Every state that a search for one property reaches, with who waits in it and its distance.
pub struct Reached<'a> {
    net: &'a Net,
    property: &'a str,
    time: Time,
    pub distances: BTreeMap<(State, u64), usize>,
}

impl<'a> Reached<'a> {
    /// `None` if there are more than `most`.
    pub fn new(net: &'a Net, property: &'a str, time: Time, most: usize) -> Option<Self> {
        let (enter, seen) =
            (|before, state: State| (net.waiting(property, before, &state), state), Cell::new(0));
        let next = |(state, who): &(State, u64)| {
            let steps =
                if seen.replace(seen.get() + 1) < most { net.taken(state, *who, time) } else { Vec::new() };
            steps.into_iter().map(|step| enter(*who, step.to)).map(|(who, state)| (state, who)).collect()
        };
        let distances = reach([(net.start(), enter(0, net.start()).0)], next);
        (distances.len() <= most).then_some(Self { net, property, time, distances })
    }

    /// States, transitions, depth, what was pruned, and states with no move.
    pub fn counts(&self) -> (u64, u64, usize, u64, u64) {
        let (net, mut counts) = (self.net, (0, 0, 0, 0, 0));
        for ((state, _), distance) in
            self.distances.iter().filter(|((state, _), _)| !net.labels(state).is_outside)
        {
            let (free, steps): (Vec<_>, Vec<_>) = net.steps(state).into_iter().partition(|step| step.is_free);
            let pruned = steps.iter().filter(|step| net.labels(&step.to).is_outside).count() as u64;
            let is_terminal = free.is_empty() && steps.iter().all(|step| step.is_fault);
            counts = (
                counts.0 + 1,
                counts.1 + steps.len() as u64 - pruned,
                counts.2.max(*distance),
                counts.3 + pruned + u64::from(!free.is_empty()),
                counts.4 + u64::from(is_terminal),
            );
        }
        counts
    }

    /// The fewest steps that break a safety property.
    pub fn shortest(&self) -> Option<usize> {
        let breaks = |state| {
            self.net
                .taken(state, 0, Time::Never)
                .iter()
                .any(|step| self.net.breaks(self.property, state, step))
        };
        let broken =
            self.distances.iter().filter(|((state, _), _)| breaks(state)).map(|(_, distance)| distance + 1);
        self.net.breaks_at_start(self.property).then_some(0).or(broken.min())
    }

    /// Each state with one process that waits in it.
    fn waits(&self) -> impl Iterator<Item = (&State, u64)> {
        self.distances
            .keys()
            .flat_map(|(state, who)| (0..8).map(move |at| (state, who & 1 << at)))
            .filter(|(_, who)| *who != 0)
    }

    fn still_waits(&self, who: u64, step: &Step) -> bool {
        self.net.waiting(self.property, who, &step.to) & who != 0
    }

    /// Whether some wait is in a dead end, or on a walk that comes back with no task starved.
    pub fn starves(&self) -> bool {
        self.waits().any(|(home, who)| {
            let walks = reach([(home.clone(), self.net.enabled(home))], |(state, starved)| {
                let steps = self
                    .net
                    .taken(state, who, self.time)
                    .into_iter()
                    .filter(|step| !step.is_fault && self.still_waits(who, step));
                let left = |step: &Step| {
                    self.net
                        .enabled(&step.to)
                        .into_iter()
                        .filter(|it| starved.contains(it) && step.task != Some(*it))
                        .collect()
                };
                steps.map(|step| (step.to.clone(), left(&step))).collect()
            });
            walks.contains_key(&(home.clone(), BTreeSet::new()))
        })
    }

    /// Whether there is a wait that no steps but faults can end. With `timed`, it must have a timer that is withheld.
    pub fn has_hopeless_wait(&self, timed: bool) -> bool {
        let net = self.net;
        let counts = |state: &State| {
            !timed || !net.labels(state).is_outside && net.steps(state).iter().any(|step| step.is_free)
        };
        self.waits().filter(|(state, _)| counts(state)).any(|(home, who)| {
            let moves =
                |state: &State| net.taken(state, who, self.time).into_iter().filter(|step| !step.is_fault);
            let waiting = reach([home.clone()], |state| {
                moves(state).filter(|step| self.still_waits(who, step)).map(|step| step.to).collect()
            });
            waiting.keys().flat_map(moves).all(|step| self.still_waits(who, &step))
        })
    }
}
