//! How long a run takes to become legitimate.

use super::Executor;
use crate::model::{Pid, PropertyId, PropertyKind, moves_of};
use serde::Serialize;

/// The time from the start, or from the last fault, to the first legitimate state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stabilization {
    /// Steps of the daemon.
    pub steps: usize,
    /// Moves of single processes, summed over the steps.
    pub moves: usize,
    /// Rounds begun. A round ends once every process that was enabled at its start has moved or been disabled.
    pub rounds: usize,
}

/// Whether the state of `executor` is legitimate by the convergence `property`.
pub fn is_legitimate(executor: &Executor, property: PropertyId) -> bool {
    !executor.waits_for(&executor.waiting, property)
}

/// Times the first convergence property that is checked.
pub struct Stopwatch {
    property: PropertyId,
    time: Stabilization,
    stopped: bool,
    /// The processes that the present round still waits for, in order.
    due: Vec<Pid>,
}

impl Stopwatch {
    pub fn new(executor: &Executor) -> Option<Self> {
        let mut checked = executor.checked().among(executor.model().properties());
        let (property, _) = checked.find(|(_, property)| property.kind == PropertyKind::Convergence)?;
        Some(Self { property, time: Stabilization::default(), stopped: false, due: Vec::new() })
    }

    /// Counts `step`, which `executor` is about to make.
    pub fn count(&mut self, executor: &Executor, step: &[u32]) {
        let step = moves_of(step);
        if executor.is_fault(step) {
            (self.time, self.stopped) = (Stabilization::default(), false);
            return self.due.clear();
        }
        self.stopped |= is_legitimate(executor, self.property);
        if self.stopped {
            return;
        }
        let offers = executor.offers();
        let mut enabled: Vec<Pid> = offers[..executor.regular()].iter().map(|offer| offer.process).collect();
        enabled.sort_unstable();
        self.due.retain(|process| enabled.binary_search(process).is_ok());
        if self.due.is_empty() {
            self.time.rounds += 1;
            self.due = enabled;
        }
        self.due
            .retain(|process| step.binary_search_by_key(process, |&at| offers[at as usize].process).is_err());
        self.time.steps += 1;
        self.time.moves += step.len();
    }

    /// The time, if the run has become legitimate.
    pub fn result(&self, executor: &Executor) -> Option<Stabilization> {
        (self.stopped || is_legitimate(executor, self.property)).then_some(self.time)
    }
}
