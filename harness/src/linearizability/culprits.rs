//! The few calls that keep a history from being linearizable.
//!
//! To leave a write out could make a read wrong that was right. So a call is weakened instead, into one that never
//! returns. If the history still fails, it does so whatever that call has done.

use super::monitor::{Event, Report};
use super::{History, Specification};
use crate::model::ShownCall;

/// How many of the last returns are looked into, and with how many looks at an order for each return.
const LATEST: usize = 24;
const MOST_LOOKS: usize = 1 << 15;

/// The calls to blame among `reports`, whose last is a return that fails; and how many earlier ones were not looked into.
pub fn culprits<S: Specification>(reports: &[(usize, Report)]) -> (Vec<ShownCall>, usize) {
    let is_return = |at: &usize| matches!(reports[*at].1.event, Event::Return(_));
    let mut returns: Vec<_> = (0..reports.len()).filter(is_return).collect();
    let earlier = returns.len().saturating_sub(LATEST);
    let (mut blamed, mut settled) = (returns.split_off(earlier), History::<S>::default());
    let first = blamed[0];
    reports[..first].iter().for_each(|(_, report)| _ = follow(&mut settled, report, true, usize::MAX));
    for suspect in (0..blamed.len() - 1).rev() {
        let (mut history, excused) = (settled.clone(), blamed.remove(suspect));
        let mut outcomes = (first..reports.len())
            .map(|at| follow(&mut history, &reports[at].1, blamed.contains(&at), MOST_LOOKS));
        if outcomes.find(|outcome| *outcome != Some(true)) != Some(Some(false)) {
            blamed.insert(suspect, excused);
        }
    }
    let shown = |at: usize| {
        let (ended, report) = &reports[at];
        let (began, call) = reports[..at]
            .iter()
            .rfind(|(_, other)| other.caller == report.caller)
            .expect("a return has a call");
        ShownCall {
            process: report.process(),
            words: format!("{call} and {report}"),
            began: *began,
            ended: *ended,
        }
    };
    (blamed.into_iter().map(shown).collect(), earlier)
}

/// Whether `history` is linearizable with `report` too, which if it is a return `counts` or not. `None` if it takes
/// more than the `most` looks to say.
fn follow<S: Specification>(
    history: &mut History<S>,
    report: &Report,
    counts: bool,
    most: usize,
) -> Option<bool> {
    match &report.event {
        Event::Call(call) => history.call(report.caller, call.get::<S::Call>().clone()),
        Event::Return(result) if counts => {
            return history.try_returns(report.caller, result.get(), most).map(|it| it.is_ok());
        }
        Event::Return(_) => history.abandon(report.caller),
    }
    Some(true)
}
