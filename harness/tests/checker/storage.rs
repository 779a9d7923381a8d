//! Each way of storing states gives the same answers.

use crate::generated::seeds;
use crate::protocols::{TableModel, net};
use crate::search::{check, counterexample, setup};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::trace::Outcome;
use std::collections::BTreeSet;

properties! {
    /// The last number of a tree is not reached.
    GLOBAL = invariant("global");
    /// Always true.
    LOCAL = invariant("local");
}

/// `M` without its own way to store states.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Plain<M>(M);

impl<M: Model> Algorithm for Plain<M> {
    const NAME: &str = M::NAME;
    const PROPERTIES: &[Property] = M::PROPERTIES;

    fn processes(&self) -> usize {
        self.0.processes()
    }
}

impl<M: Model> Model for Plain<M> {
    type State = M::State;
    type Move = M::Move;

    fn start(&self, choose: &mut Choose) -> M::State {
        self.0.start(choose)
    }

    fn moves(&self, state: &M::State, moves: &mut Moves<M::Move>) {
        self.0.moves(state, moves);
    }

    fn faults(&self, state: &M::State, faults: &mut Moves<M::Move>) {
        self.0.faults(state, faults);
    }

    fn step(&self, state: &mut M::State, chosen: &[M::Move], check: &mut Check) {
        self.0.step(state, chosen, check);
    }

    fn check(&self, state: &M::State, check: &mut Check) {
        self.0.check(state, check);
    }

    fn within_bounds(&self, state: &M::State) -> bool {
        self.0.within_bounds(state)
    }
}

/// What must not depend on how states are stored, with the outcome first.
fn summary<M: Model>(params: &str) -> (Outcome, String) {
    let report = match check::<M>(&setup(params), 2) {
        Ok(report) => report,
        Err(error) => return (Outcome::Pass, error.to_string()),
    };
    match counterexample(&report) {
        None => {
            let counts = (report.states, report.transitions, report.depth, report.pruned, report.unreached);
            (Outcome::Pass, format!("{counts:?}"))
        }
        Some(trace) => (trace.outcome.clone(), trace.steps.len().to_string()),
    }
}

#[test]
fn both_searches_agree_on_generated_protocols() {
    let mut outcomes = BTreeSet::new();
    for mut net in seeds(40).map(net).filter(|net| net.table.processes < 3) {
        net.table.flips = true;
        for only in ["state", "closure"] {
            let params = format!("{} --only {only}", net.settings());
            let memoized = summary::<TableModel>(&params);
            assert_eq!(memoized, summary::<Plain<TableModel>>(&params), "{params}");
            outcomes.insert(memoized.0.to_string());
        }
    }
    assert_eq!(outcomes.len(), 3, "the protocols give only {outcomes:#?}");
}

/// Process 0 walks down a binary tree of numbers, and process 1 makes one step.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Tree {
    size: u32,
}

impl Algorithm for Tree {
    const NAME: &str = "tree";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        2
    }
}

impl Protocol for Tree {
    type Node = u32;
    type Msg = bool;

    fn start(&self, _: &mut Io<bool>, _: &mut Choose) -> u32 {
        1
    }

    fn inputs(&self, node: &u32, inputs: &mut Inputs<bool>) {
        let size = if inputs.me == Pid(0) { self.size } else { 2 };
        let branches = [false, true].into_iter().filter(|right| 2 * node + u32::from(*right) <= size);
        branches.for_each(|right| inputs.may(right));
    }

    fn handle(&self, node: &mut u32, right: bool, _: &mut Io<bool>) {
        *node = 2 * *node + u32::from(right);
    }

    fn check(&self, view: &View<u32, bool>, check: &mut Check) {
        check.holds(GLOBAL, *view.nodes[0] < self.size, String::new);
        check.holds(LOCAL, true, String::new);
    }
}

#[test]
fn a_process_may_have_more_states_than_a_narrow_key_holds() {
    for size in [65_536, 65_537] {
        let report = check::<Network<Tree>>(&setup(&format!("size={size} --only local")), 2).unwrap();
        assert!(counterexample(&report).is_none());
        assert_eq!((report.states, report.transitions, report.depth), (2 * size, 3 * size - 2, 17));
    }
    let params = "size=70000 --only global";
    let memoized = summary::<Network<Tree>>(params);
    assert_eq!(memoized.0, Outcome::Violation("global".into()));
    assert_eq!(memoized, summary::<Plain<Network<Tree>>>(params));
}
