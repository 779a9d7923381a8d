//! What the tests of SSMutex and of Dijkstra's rings share: short ways to search, and planted bugs.

#![allow(dead_code, reason = "each test binary uses a part of this")]

use schedfuzz_harness::check::{CheckOptions, CheckReport, CheckVerdict, WorstCase, check};
use schedfuzz_harness::run::Control;
use schedfuzz_harness::shared_memory::{Graph, Place, Setting, Step, System, View};
use schedfuzz_harness::trace::{Outcome, Setup};
use schedfuzz_harness::{Algorithm, Check, Choose, Property, Shared, SharedMemory};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

fn search<A: SharedMemory>(settings: &str) -> CheckReport {
    check::<Shared<A>>(&Setup::parse(settings).unwrap(), &CheckOptions::default(), &Control::default())
        .unwrap()
}

/// Searches every state, and expects no violation.
#[track_caller]
pub fn proved<A: SharedMemory>(settings: &str) -> CheckReport {
    let report = search::<A>(settings);
    assert!(matches!(report.verdict, CheckVerdict::Pass), "{settings}: {:?}", report.verdict);
    report
}

/// The most steps that convergence takes, where every property holds.
#[track_caller]
pub fn worst_case(report: &CheckReport) -> usize {
    match &report.worst_case {
        Some(WorstCase::Steps(steps, _)) => *steps,
        other => panic!("no worst case: {other:?}"),
    }
}

#[track_caller]
fn refuted<A: SharedMemory>(settings: &str, property: &str) -> (Outcome, usize) {
    match search::<A>(&format!("{settings} --only {property}")).verdict {
        CheckVerdict::Violation(found) => (found.trace.outcome, found.trace.steps.len()),
        other => panic!("{settings}, {property}: {other:?}"),
    }
}

/// The fewest steps that break the safety `property`.
#[track_caller]
pub fn steps_to_break<A: SharedMemory>(settings: &str, property: &str) -> usize {
    let (outcome, steps) = refuted::<A>(settings, property);
    assert_eq!(outcome, Outcome::Violation(property.into()), "{settings}");
    steps
}

/// Expects a fair loop that breaks the liveness `property`.
#[track_caller]
pub fn loops<A: SharedMemory>(settings: &str, property: &str) {
    assert_eq!(refuted::<A>(settings, property).0, Outcome::Loop(property.into()), "{settings}");
}

/// A change to the rules of `A`.
pub trait Bug<A: SharedMemory>: Clone + Default + Send + Sync + 'static {
    /// The rule that is offered in place of `rule`.
    fn instead(_view: &View<A::Local>, rule: A::Rule) -> A::Rule {
        rule
    }

    /// Spoils what `rule` has written.
    fn after(_view: &View<A::Local>, _rule: &A::Rule, _own: &mut A::Local) {}
}

/// `A` with a bug, and with its properties as they are.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename = "Adapter")]
pub struct Planted<A, B> {
    sound: A,
    #[serde(skip)]
    bug: PhantomData<B>,
}

impl<A: SharedMemory, B: Bug<A>> Algorithm for Planted<A, B> {
    const NAME: &str = A::NAME;
    const PROPERTIES: &[Property] = A::PROPERTIES;

    fn processes(&self) -> usize {
        self.sound.processes()
    }

    fn prepare(&mut self) -> Result<(), String> {
        self.sound.prepare()
    }
}

impl<A: SharedMemory, B: Bug<A>> SharedMemory for Planted<A, B> {
    type Local = A::Local;
    type Rule = A::Rule;

    fn graph(&self) -> Graph {
        self.sound.graph()
    }

    fn arbitrary(&self, place: Place, choose: &mut Choose) -> A::Local {
        self.sound.arbitrary(place, choose)
    }

    fn rules(&self, view: &View<A::Local>, offer: &mut impl FnMut(A::Rule)) {
        self.sound.rules(view, &mut |rule| offer(B::instead(view, rule)));
    }

    fn fire(&self, view: &View<A::Local>, rule: &A::Rule, own: &mut A::Local) {
        self.sound.fire(view, rule, own);
        B::after(view, rule, own);
    }

    fn check(&self, system: &System<A::Local>, check: &mut Check) {
        self.sound.check(system, check);
    }

    fn check_step(&self, step: &Step<A::Local, A::Rule>, check: &mut Check) {
        self.sound.check_step(step, check);
    }

    fn setting() -> Setting {
        A::setting()
    }
}
