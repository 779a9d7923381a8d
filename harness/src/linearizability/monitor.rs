//! The histories of a run, with their types erased.

use super::culprits::culprits;
use super::{History, NotLinearizable, Specification};
use crate::model::ids::Invariant;
use crate::model::{AnyData, Check, Ignored, Pid, PropertyId, Set, Value};
use serde::Serialize;
use std::fmt;
use std::marker::PhantomData;

/// Something that clients call. Its invariant holds for as long as their calls are linearizable by `S`.
///
/// ```
/// # use schedfuzz_harness::{linearizability::*, prelude::*};
/// properties! { LINEARIZABLE = invariant("linearizable"); }
/// const STORE: Object<Register<u8>> = Object::new(LINEARIZABLE);
/// fn read(io: &mut Io<()>) {
///     io.call(STORE, RegisterCall::Read);
/// }
/// ```
pub struct Object<S> {
    pub(crate) property: Invariant,
    slot: usize,
    specification: PhantomData<fn() -> S>,
}

impl<S> Clone for Object<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Object<S> {}

impl<S: Specification> Object<S> {
    /// The object of `property`. Two objects need two properties.
    pub const fn new(property: Invariant) -> Self {
        Self { property, slot: 0, specification: PhantomData }
    }

    /// The same object, for a process that has several calls open at once. It may have one in each `slot`.
    pub const fn slot(self, slot: usize) -> Self {
        Self { slot, ..self }
    }

    fn report(self, process: Pid, event: Event) -> Report {
        let caller = self.slot * Set::CAPACITY + process.index();
        Report { property: self.property, caller, event, take: Ignored(take::<S>) }
    }

    pub(crate) fn called(self, process: Pid, call: S::Call) -> Report {
        self.report(process, Event::Call(AnyData::new(call)))
    }

    pub(crate) fn returned(self, process: Pid, result: S::Return) -> Report {
        self.report(process, Event::Return(AnyData::new(result)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Event {
    Call(AnyData),
    Return(AnyData),
}

/// A call or a return.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Report {
    #[serde(skip)]
    property: Invariant,
    pub(super) caller: usize,
    pub(super) event: Event,
    take: Ignored<fn(&mut Monitor, &Report, &mut Check)>,
}

impl Report {
    pub(super) fn process(&self) -> Pid {
        Pid::new(self.caller % Set::CAPACITY)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.event {
            Event::Call(call) => write!(f, "calls {}", call.value()),
            Event::Return(result) => write!(f, "returns {}", result.value()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Monitor {
    #[serde(skip)]
    property: PropertyId,
    history: Option<AnyData>,
    /// Every report with its step. It is kept only in a run that is going to be explained.
    reports: Ignored<Vec<(usize, Report)>>,
}

/// The history of each object that has been called, in order of property.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Histories(Vec<Monitor>);

impl Histories {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, report: &Report, check: &mut Check) {
        let property = report.property.id();
        let at = self.0.binary_search_by_key(&property, |monitor| monitor.property).unwrap_or_else(|at| {
            self.0.insert(at, Monitor { property, history: None, reports: Ignored::default() });
            at
        });
        if check.explanation.is_some() {
            self.0[at].reports.0.push((check.dice.step, report.clone()));
        }
        // One failure is all that a step can have of one object.
        if check.failed != Some(property) {
            report.take.0(&mut self.0[at], report, check);
        }
    }
}

fn take<S: Specification>(monitor: &mut Monitor, report: &Report, check: &mut Check) {
    let (process, name) = (report.process(), check.property(monitor.property).name);
    let history = monitor.history.get_or_insert_with(|| AnyData::new(History::<S>::default()));
    assert!(
        history.downcast::<History<S>>().is_some(),
        "two objects of different types have the property `{name}`"
    );
    let history = history.get_mut::<History<S>>();
    let result = match &report.event {
        Event::Call(call) => return history.call(report.caller, call.get::<S::Call>().clone()),
        Event::Return(result) => result.get::<S::Return>(),
    };
    assert!(history.is_open(report.caller), "{process} reports a return for `{name}`, and has no call open");
    // It is no fault of the model, so it ends the search as an error.
    let outcome = history
        .within_limit(report.caller, result)
        .unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)));
    let mut calls = Vec::new();
    check.holds(report.property, outcome.is_ok(), || {
        let Err(NotLinearizable { possible }) = &outcome else { unreachable!("it has failed") };
        let earlier;
        (calls, earlier) = culprits::<S>(&monitor.reports.0);
        let each: Vec<_> = calls
            .iter()
            .map(|it| format!("{} {} (steps {} to {})", it.process, it.words, it.began, it.ended))
            .collect();
        let mut possible: Vec<_> = possible.iter().map(|result| Value::of(result).to_string()).collect();
        possible.sort_unstable();
        let context = if earlier > 0 { format!(", after {earlier} earlier ones") } else { String::new() };
        format!(
            "no order explains these calls{context}: {}. The last could only return {}",
            each.join("; "),
            possible.join(" or ")
        )
    });
    if !calls.is_empty() {
        check.calls = calls;
    }
}
