//! Graphs on which a checker of liveness easily goes wrong, each small enough to judge by eye.

use crate::graph::{Edge, Graph, Move::Take, Node, Owed, read};
use crate::referee::{Run, upholds};
use crate::search::{check, counterexample, fuzz, runs, shrink};
use schedfuzz_harness::Daemon;
use schedfuzz_harness::trace::{Outcome, Trace};

/// Each node lists its edges as `(process, target)`, all owed. Process 0 is triggered in node 0 alone.
fn graph(edges: &[&[(u16, usize)]], goals: &[usize]) -> Graph {
    let edge = |&(process, to): &(u16, usize)| Edge {
        process,
        to,
        owed: Some(Owed::Process(process)),
        breaks: false,
    };
    let node = |edges: &&[(u16, usize)]| Node { edges: edges.iter().map(edge).collect(), ..Node::default() };
    let mut nodes: Vec<_> = edges.iter().map(node).collect();
    nodes[0].triggers.push(0);
    goals.iter().for_each(|&at| nodes[at].goals.push(0));
    Graph { processes: 3, daemon: Daemon::Central, starts: vec![0], nodes }
}

/// What `check` finds. The fuzzer must agree on whether there is anything.
fn violation(graph: &Graph) -> Option<Trace> {
    let setup = graph.setup(&[]);
    let trace = counterexample(&check::<Graph>(&setup, 2).unwrap()).cloned();
    assert!(trace.iter().all(|trace| upholds(graph, trace)));
    assert_eq!(fuzz::<Graph>(&setup, 1, runs(200)).unwrap().failures.len(), trace.iter().count());
    trace
}

/// The states of the counterexample, and where its loop starts.
fn lasso(graph: &Graph) -> Option<(Vec<usize>, Option<usize>)> {
    violation(graph).map(|trace| (Run::of(graph, &trace).states, trace.loop_start))
}

#[test]
fn a_loop_that_avoids_the_goal_is_a_violation() {
    let graph = graph(&[&[(0, 1)], &[(0, 2), (0, 3)], &[(0, 1)], &[]], &[3]);
    assert_eq!(lasso(&graph), Some((vec![0, 1, 2, 1], Some(1))));
}

#[test]
fn a_path_that_merges_with_a_satisfied_one_still_waits() {
    // The search meets node 4 first through the goal.
    let graph = graph(&[&[(0, 1), (0, 2)], &[(0, 4)], &[(0, 3)], &[(0, 4)], &[]], &[1]);
    assert_eq!(lasso(&graph), Some((vec![0, 2, 3, 4], None)));
}

#[test]
fn an_unfair_loop_is_no_violation() {
    assert_eq!(lasso(&graph(&[&[(0, 1), (1, 2)], &[(0, 0), (1, 2)], &[]], &[2])), None);
}

#[test]
fn a_task_that_is_disabled_once_in_a_loop_is_not_owed() {
    let graph = graph(&[&[(0, 1), (1, 2)], &[(0, 0)], &[]], &[2]);
    assert_eq!(lasso(&graph), Some((vec![0, 1, 0], Some(0))));
}

#[test]
fn a_self_loop_is_a_violation_only_if_it_is_fair() {
    assert_eq!(lasso(&graph(&[&[(0, 0), (0, 1)], &[]], &[1])), Some((vec![0, 0], Some(0))));
    assert_eq!(lasso(&graph(&[&[(0, 0), (1, 1)], &[]], &[1])), None);
}

#[test]
fn a_fair_loop_is_found_inside_a_component_whose_other_loops_are_unfair() {
    // Going round 0 and 1 starves process 1, and every other way back leads through the goal in 4.
    let graph = graph(
        &[&[(0, 1), (1, 4)], &[(0, 0), (0, 2), (1, 4)], &[(0, 3), (1, 4)], &[(1, 2), (1, 4)], &[(0, 0)]],
        &[4],
    );
    assert_eq!(lasso(&graph), Some((vec![0, 1, 2, 3, 2], Some(2))));
}

#[test]
fn two_actions_to_one_state_keep_their_names() {
    // Only the second of the two edges serves process 1.
    let starving = graph(&[&[(0, 1), (1, 1)], &[(0, 0), (1, 2)], &[]], &[2]);
    assert!(read(&starving, &violation(&starving).unwrap()).1.contains(&vec![Take(1)]));

    let mut breaking = graph(&[&[(0, 1), (1, 1)], &[]], &[1]);
    breaking.nodes[0].edges[1].breaks = true;
    assert_eq!(read(&breaking, &violation(&breaking).unwrap()).1, [[Take(1)]]);
}

#[test]
fn a_subset_credits_all_of_its_members() {
    // Alone each process reaches a goal, and together they stay in node 0.
    let central = graph(&[&[(0, 1), (1, 2)], &[], &[]], &[1, 2]);
    assert_eq!(lasso(&central), None);
    assert_eq!(lasso(&Graph { daemon: Daemon::LocallyCentral, ..central.clone() }), None);
    let distributed = Graph { daemon: Daemon::Distributed, ..central };
    assert!(read(&distributed, &violation(&distributed).unwrap()).1.contains(&vec![Take(0), Take(1)]));
}

#[test]
fn a_bound_makes_neither_a_dead_end_nor_a_fair_loop() {
    let mut graph = graph(&[&[(0, 0), (1, 1)], &[]], &[1]);
    graph.nodes[1].out_of_bounds = true;
    assert_eq!(lasso(&graph), None);
    assert_eq!(check::<Graph>(&graph.setup(&[]), 1).unwrap().pruned, 1);
}

#[test]
fn shrinking_keeps_its_property_when_another_fails_sooner() {
    // The second edge breaks `step` from nodes 0 and 1. From node 2 it leads to the bad state.
    let mut graph = graph(&[&[(0, 1), (1, 0)], &[(0, 2), (1, 0), (2, 1)], &[(0, 0), (1, 3)], &[]], &[0]);
    (graph.nodes[0].edges[1].breaks, graph.nodes[1].edges[1].breaks, graph.nodes[3].bad) = (true, true, true);
    let steps = [0, 2, 0, 0, 0, 2, 2, 0, 1].map(|at| vec![Take(at)]);
    let long = graph.setup_from(&["state", "step"], 0, &steps).from.unwrap();
    let shrunk = shrink::<Graph>(&Trace { outcome: Outcome::Violation("state".into()), ..long }).trace;
    assert_eq!(shrunk.outcome, Outcome::Violation("state".into()));
    assert_eq!(Run::of(&graph, &shrunk).states, [0, 1, 2, 3]);
}
