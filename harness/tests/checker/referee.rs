//! Judges a trace of a graph by the definitions, without the harness's replay.

use crate::graph::{Graph, Move, read};
use crate::naive::{self, Step};
use schedfuzz_harness::trace::{Outcome, Trace};
use std::collections::BTreeSet;

/// The states of a run, and the steps between them.
pub struct Run {
    pub states: Vec<usize>,
    pub steps: Vec<Step>,
}

impl Run {
    /// Panics unless the daemon allows every step.
    pub fn new(graph: &Graph, start: usize, moves: &[Vec<Move>]) -> Self {
        assert!(graph.starts.contains(&start), "{start} is no start");
        let mut run = Self { states: vec![start], steps: Vec::new() };
        for moves in moves {
            let step = naive::steps(graph, run.last()).into_iter().find(|step| step.moves == *moves);
            let step = step.unwrap_or_else(|| panic!("{moves:?} is no step from {}", run.last()));
            run.states.push(step.to);
            run.steps.push(step);
        }
        run
    }

    pub fn of(graph: &Graph, trace: &Trace) -> Self {
        let (start, moves) = read(graph, trace);
        Self::new(graph, start, &moves)
    }

    pub fn last(&self) -> usize {
        self.states[self.steps.len()]
    }

    /// Who waits in each state.
    pub fn waiting(&self, graph: &Graph, property: &str) -> Vec<BTreeSet<u16>> {
        let enter = |who: &mut BTreeSet<u16>, &at: &usize| {
            *who = naive::waiting(graph, property, who, at);
            Some(who.clone())
        };
        self.states.iter().scan(BTreeSet::new(), enter).collect()
    }
}

/// Whether `trace` is a counterexample of the kind that it records.
pub fn upholds(graph: &Graph, trace: &Trace) -> bool {
    let run = Run::of(graph, trace);
    let length = run.steps.len();
    match (&trace.outcome, trace.loop_start) {
        (Outcome::Violation(property), None) => match run.steps.last() {
            Some(step) => naive::breaks(graph, property, run.states[length - 1], step),
            None => property == "state" && graph.nodes[run.last()].bad,
        },
        (Outcome::DeadEnd(property), None) => {
            !run.waiting(graph, property)[length].is_empty() && naive::enabled(graph, run.last()).is_empty()
        }
        (Outcome::Loop(property), Some(start)) => {
            let waiting = run.waiting(graph, property);
            let all_along = |who| waiting[start..].iter().all(|waiting| waiting.contains(who));
            let served = |task| {
                run.states[start..].iter().any(|&at| !naive::enabled(graph, at).contains(&task))
                    || run.steps[start..].iter().any(|step| step.credited.contains(&task))
            };
            start < length
                && run.states[start] == run.last()
                && waiting[start].iter().any(all_along)
                && naive::enabled(graph, run.last()).into_iter().all(served)
        }
        _ => false,
    }
}
