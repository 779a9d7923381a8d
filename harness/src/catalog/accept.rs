//! Bringing a trace up to date without disarming it.

use super::AnyModel;
use crate::check::{CheckOptions, CheckVerdict, check_model};
use crate::fuzz::{FuzzOptions, fuzz_model};
use crate::model::{DynModel, Error, params};
use crate::run::Control;
use crate::shrink::{adapt, shrink_trace};
use crate::trace::{Outcome, Setup, Trace, Verdict, Verified, load_model, replay};

/// The effort of each search. It is counted in runs and states, so that the answer is the same on every machine.
const CUTS: usize = 16;
const RUNS_FROM_A_CUT: u64 = 500;
const STATES: u64 = 2_000_000;
const FRESH_RUNS: u64 = 100_000;

/// What a trace has become.
#[derive(Clone, Debug)]
pub enum Accepted {
    /// It ends as it records.
    Unchanged,
    /// Its schedule, as far as that is still possible, has this outcome now.
    Adapted(Verified),
    /// Its schedule no longer fails as it did, but this one does.
    StillFails(Verified),
}

/// What `old` should be replaced with. Before a failure is let go, it is searched for: near the old schedule,
/// and afresh under the same parameters.
pub fn accept(model: &AnyModel, old: &Trace, control: &Control) -> Result<Accepted, Error> {
    if (model.replay)(old).is_ok_and(|ending| ending.as_recorded) {
        return Ok(Accepted::Unchanged);
    }
    let default = (model.default)();
    let adapted = adapt(&default, old)?;
    if old.outcome == Outcome::Pass || adapted.trace.outcome.property() == old.outcome.property() {
        return Ok(Accepted::Adapted(adapted));
    }
    let found = Hunt::new(default, old, &adapted.trace, control)?.run()?;
    if control.is_interrupted() {
        return Err(Error::new(
            "the search for this trace's failure was interrupted, so the trace stays as it is",
        ));
    }
    Ok(found.map_or(Accepted::Adapted(adapted), Accepted::StillFails))
}

struct Hunt<'a> {
    default: DynModel,
    old: &'a Outcome,
    adapted: &'a Trace,
    /// The parameters of the trace, and the property that it broke. If that has gone, any violation will do.
    setup: Setup,
    control: &'a Control,
}

impl<'a> Hunt<'a> {
    fn new(
        default: DynModel,
        old: &'a Trace,
        adapted: &'a Trace,
        control: &'a Control,
    ) -> Result<Self, Error> {
        let (model, checked) = load_model(&default, adapted)?;
        let only = model
            .applying(checked)
            .filter(model.properties(), |_, it| Some(it.name) == old.outcome.property());
        let params = params::fields(&model)
            .into_iter()
            .map(|(name, value)| format!("{name}={}", params::print(&value)));
        let setup = Setup { params: params.collect(), only: only.names(model.properties()), from: None };
        Ok(Self { default, old: &old.outcome, adapted, setup, control })
    }

    fn is_wanted(&self, found: &Verified) -> bool {
        let is_renamed = self.setup.only.is_empty() && self.old.verdict() == Verdict::Violation;
        found.trace.outcome.property() == self.old.property()
            || is_renamed && found.trace.outcome.verdict() == Verdict::Violation
    }

    fn fuzz(&self, setup: &Setup, runs: u64) -> Result<Option<Verified>, Error> {
        let fuzz = |keep_going| {
            let options = FuzzOptions { runs: Some(runs), keep_going, ..FuzzOptions::default() };
            fuzz_model(&self.default, setup, &options, self.control, None)
        };
        let mut report = fuzz(false)?;
        // Another failure may stand in the way.
        if report.failures.iter().any(|found| !self.is_wanted(found) && found.trace.outcome.can_shrink()) {
            report = fuzz(true)?;
        }
        Ok(report.failures.into_iter().chain(report.undecided).find(|found| self.is_wanted(found)))
    }

    fn near(&self) -> Option<Verified> {
        let length = self.adapted.steps.len();
        (1..=length).rev().step_by(length.div_ceil(CUTS).max(1)).find_map(|kept| {
            let beginning = Trace { steps: self.adapted.steps[..kept].to_vec(), ..self.adapted.clone() };
            // There is no going on from a beginning that fails.
            self.fuzz(
                &Setup { params: Vec::new(), from: Some(beginning), ..self.setup.clone() },
                RUNS_FROM_A_CUT,
            )
            .ok()
            .flatten()
        })
    }

    fn afresh(&self) -> Result<Option<Verified>, Error> {
        let report = check_model(&self.default, &self.setup, &CheckOptions::default(), self.control, STATES)?;
        match report.verdict {
            CheckVerdict::Pass => Ok(None),
            CheckVerdict::Violation(found) if self.is_wanted(&found) => Ok(Some(*found)),
            _ => report
                .open_end
                .filter(|found| self.is_wanted(found))
                .map_or_else(|| self.fuzz(&self.setup, FRESH_RUNS), |found| Ok(Some(found))),
        }
    }

    fn run(&self) -> Result<Option<Verified>, Error> {
        let Some(found) = self.near().map_or_else(|| self.afresh(), |found| Ok(Some(found)))? else {
            return Ok(None);
        };
        let found = shrink_trace(&self.default, &found.trace, self.control, &mut |_| ())?;
        // The trace keeps its other properties, unless one of them now fails first.
        let wider = Trace { properties: self.adapted.properties.clone(), ..found.trace.clone() };
        let kept =
            replay(&self.default, &wider, crate::run::Audit::Off).ok().filter(|it| it.ending.as_recorded);
        Ok(Some(kept.map_or(found, |it| Verified { trace: wider, ending: it.ending })))
    }
}
