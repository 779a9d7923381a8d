//! Which sets of moves make a step.

use super::{DynModel, Offer, Pid};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Decides how many processes move in one step. Each of them makes one of its enabled moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Daemon {
    /// Every enabled process.
    Synchronous,
    /// Exactly one.
    #[default]
    Central,
    /// Any that are not neighbours, and at least one.
    LocallyCentral,
    /// Any, and at least one.
    Distributed,
}

/// The enabled moves and the rule by which steps are built from them. A step is a list of their indices.
#[derive(Clone, Copy)]
pub(crate) struct Menu<'a> {
    pub offers: &'a [Offer],
    /// No move before this one is owed.
    pub owed_from: usize,
    pub daemon: Daemon,
    /// Who is whose neighbour.
    pub model: &'a DynModel,
}

impl Menu<'_> {
    /// The greatest [`breadth`](Self::breadth) at which the steps of a state are still listed.
    pub const BREADTH_LIMIT: usize = 1 << 20;

    /// The moves of the process whose first move is at `start`.
    fn group_at(&self, start: usize) -> Range<usize> {
        let process = self.offers[start].process;
        start..start + self.offers[start..].iter().take_while(|offer| offer.process == process).count()
    }

    /// The moves of each enabled process.
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        let after = |end: usize| (end < self.offers.len()).then(|| self.group_at(end));
        std::iter::successors(after(0), move |group| after(group.end))
    }

    /// Whether a neighbour among `step`, which is in order, keeps `process` from joining it.
    fn blocked(&self, process: Pid, step: &[u32]) -> bool {
        let moves =
            |other: &Pid| step.binary_search_by_key(other, |&at| self.offers[at as usize].process).is_ok();
        self.daemon == Daemon::LocallyCentral && self.model.neighbours(process).iter().any(moves)
    }

    /// Builds a step process by process, without listing the subsets.
    ///
    /// `choose` names one move of a group and says whether it wants to join; the daemon has the last
    /// word. The step is empty if nobody wanted to.
    pub fn compose(&self, step: &mut Vec<u32>, mut choose: impl FnMut(Range<usize>) -> (usize, bool)) {
        step.clear();
        for group in self.groups() {
            let (at, willing) = choose(group);
            let joins = match self.daemon {
                Daemon::Synchronous => true,
                Daemon::Central => willing && step.is_empty(),
                Daemon::LocallyCentral | Daemon::Distributed => {
                    willing && !self.blocked(self.offers[at].process, step)
                }
            };
            if joins {
                step.push(at as u32);
            }
        }
    }

    /// Why the daemon cannot take `step`, whose indices are in order.
    pub fn objection(&self, step: &[u32]) -> Option<String> {
        let process = |at: &u32| self.offers[*at as usize].process;
        if step.is_empty() {
            return Some("a step needs at least one move".into());
        }
        if self.daemon == Daemon::Central {
            return (step.len() > 1).then(|| "the central daemon makes one move in a step".into());
        }
        if let Some(pair) = step.windows(2).find(|pair| process(&pair[0]) == process(&pair[1])) {
            return Some(format!("{} moves twice in one step", process(&pair[0])));
        }
        if self.daemon == Daemon::Synchronous && step.len() < self.groups().count() {
            return Some("the synchronous daemon moves every enabled process".into());
        }
        let blocked = step.iter().map(process).find(|&mover| self.blocked(mover, step))?;
        Some(format!("the locally central daemon cannot move {blocked} together with a neighbour"))
    }

    /// How many sets of moves [`each_step`](Self::each_step) would look at.
    pub fn breadth(&self) -> usize {
        let may_rest = usize::from(self.daemon != Daemon::Synchronous);
        match self.daemon {
            Daemon::Central => self.offers.len(),
            _ => self.groups().fold(1, |sets, group| sets.saturating_mul(group.len() + may_rest)),
        }
    }

    /// Calls `visit` with every step, until it returns false. Says whether it saw them all.
    pub fn each_step(&self, mut visit: impl FnMut(&[u32]) -> bool) -> bool {
        if self.daemon == Daemon::Central {
            return (0..self.offers.len() as u32).all(|at| visit(&[at]));
        }
        // An odometer with a digit for each process: which of its moves it makes, if any.
        let groups: Vec<_> = self.groups().collect();
        let lowest = |group: &Range<usize>| (self.daemon == Daemon::Synchronous).then_some(group.start);
        let mut digits: Vec<Option<usize>> = groups.iter().map(lowest).collect();
        let mut step = Vec::new();
        loop {
            step.clear();
            step.extend(digits.iter().flatten().map(|&at| at as u32));
            let allowed = !step.iter().any(|&at| self.blocked(self.offers[at as usize].process, &step));
            if allowed && !step.is_empty() && !visit(&step) {
                return false;
            }
            let turned = digits.iter_mut().zip(&groups).any(|(digit, group)| {
                let next = Some(digit.map_or(group.start, |at| at + 1)).filter(|at| group.contains(at));
                *digit = next.or(lowest(group));
                next.is_some()
            });
            if !turned {
                return true;
            }
        }
    }
}
