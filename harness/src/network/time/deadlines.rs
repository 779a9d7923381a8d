//! Waits that must end within some time of their beginning, or of the last fault.

use super::Time;
use super::zone::{Moment, NEVER};
use crate::model::{Check, Pid, PropertyId, PropertyKind, Set, Ticks};
use serde::Serialize;
use smallvec::SmallVec;

/// The liveness properties that are on and have a deadline, each with its ticks.
pub(in crate::network) type Deadlines = SmallVec<[(PropertyId, u32); 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Wait {
    /// Its place among the marks of the properties that have a deadline.
    mark: usize,
    #[serde(skip)]
    property: PropertyId,
    process: Pid,
    /// `None` while a fault lasts.
    pub since: Option<Moment>,
}

impl Time {
    /// Follows who waits by `reports`, which has just judged the state. Time counts only while there `is_calm`, and
    /// from this step on if it `is_fault`.
    pub fn follow_waits(&mut self, reports: &Check, is_fault: bool, is_calm: bool) {
        let old = std::mem::take(&mut self.waits);
        for mark in 0..reports.marks.len().max(old.last().map_or(0, |last| last.mark + 1)) {
            let earlier = old.iter().filter(|wait| wait.mark == mark);
            let before: Set = earlier.clone().map(|wait| wait.process).collect();
            let waiting = reports.marks.get(mark).map_or(before.bits(), |it| it.waiting(before.bits()));
            for process in Set::from_bits(waiting).iter() {
                let since = earlier
                    .clone()
                    .find(|wait| wait.process == process && !is_fault)
                    .and_then(|wait| wait.since);
                let since = is_calm.then(|| since.unwrap_or(Moment::NOW));
                self.waits.push(Wait { mark, property: reports.owner(mark), process, since });
            }
        }
    }

    /// Fails if time can pass beyond a deadline before the next step.
    pub(super) fn judge_waits(&mut self, deadlines: &Deadlines, check: &mut Check) {
        for &(property, ticks) in deadlines {
            let allowed = i64::from(ticks) * Ticks::PARTS;
            let mut waits = self
                .waits
                .iter()
                .filter(|wait| wait.property == property)
                .filter_map(|wait| Some((wait.process, wait.since?)));
            let Some((process, since)) = waits.find(|(_, since)| self.zone.since(*since).1 > allowed) else {
                continue;
            };
            let (most, step) = (self.zone.since(since).1, self.zone.step_of(since));
            // The times in the story are then those of a run that is too late.
            self.zone.narrow(since, most.min(allowed + Ticks::PARTS), NEVER);
            let converges = check.property(property).kind == PropertyKind::Convergence;
            check.fail(property, || {
                let who = if converges {
                    "the system can stay illegitimate".into()
                } else {
                    format!("{process} can wait")
                };
                let how_long = match most {
                    NEVER.. => "for any time, as no timer is set and no message has a `max-delay`,".into(),
                    _ => format!("for {} ticks", Ticks(most)),
                };
                format!("{who} {how_long} from step {step} on, with no fault; the deadline is {ticks}")
            });
        }
    }
}
