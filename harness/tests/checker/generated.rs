//! The engines against the naive checker, on generated graphs.

use crate::generate;
use crate::graph::{Graph, Move, read};
use crate::naive::{self, Naive, PROPERTIES};
use crate::referee::{Run, upholds};
use crate::search::{STRATEGIES, check, counterexample, fuzz, runs, shrink};
use fastrand::Rng;
use schedfuzz_harness::check::WorstCase;
use schedfuzz_harness::fuzz::FuzzOptions;
use schedfuzz_harness::trace::{Outcome, Setup};
use std::collections::BTreeSet;

/// `count` seeds, or `SCHEDFUZZ_TEST_SCALE` times as many for a longer hunt.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SCHEDFUZZ_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Compares `check` with `naive`, after a prefix of `before` steps. Returns a word for how it ended.
fn compare(graph: &Graph, naive: &Naive, setup: &Setup, before: usize, context: &str) -> String {
    let violated: Vec<_> =
        setup.only.iter().map(String::as_str).filter(|name| naive.violates(name)).collect();
    let (states, transitions, _, pruned) = naive.counts();
    let report = match check::<Graph>(setup, 1) {
        Ok(report) => report,
        Err(error) => {
            assert!(violated.is_empty() && (states == 0 || transitions + pruned == 0), "{context}: {error}");
            return "refused".into();
        }
    };
    if let Some(trace) = counterexample(&report) {
        assert!(!violated.is_empty(), "{context}: a false alarm\n{trace}");
        assert!(upholds(graph, trace), "{context}: no counterexample\n{trace}");
        if let Outcome::Violation(_) = trace.outcome {
            let shortest = setup.only.iter().filter_map(|name| naive.shortest(name)).min();
            assert_eq!(Some(trace.steps.len() - before), shortest, "{context}: not the shortest\n{trace}");
        }
        let prefix = setup.from.as_ref().map(|prefix| read(graph, prefix));
        let (start, steps) = read(graph, trace);
        assert!(prefix.is_none_or(|prefix| prefix.0 == start && steps.starts_with(&prefix.1)), "{context}");
        return trace.outcome.to_string();
    }
    assert!(violated.is_empty(), "{context}: it misses {violated:?} in {graph:?}");
    assert_eq!((report.states, report.transitions, report.depth, report.pruned), naive.counts(), "{context}");
    if report.open_end.is_some() {
        assert!(pruned > 0, "{context}: nothing is cut, so nothing can be undecided");
        return "undecided".into();
    }
    assert_eq!(report.worst_case.is_some(), setup.only.iter().any(|name| name == "convergence"), "{context}");
    let is_unknown = matches!(report.worst_case, Some(WorstCase::Unknown));
    assert!(report.worst_case.is_none() || is_unknown == naive.cuts_recovery(), "{context}");
    match report.worst_case {
        Some(WorstCase::Steps(steps, verified)) => {
            assert_eq!(Some(steps), naive.worst_case(), "{context}");
            let run = Run::of(graph, &verified.trace);
            let attained = (run.steps.len() - steps..run.steps.len())
                .all(|at| graph.nodes[run.states[at]].illegitimate && !run.steps[at].fault);
            assert!(attained, "{context}: the trace does not take {steps} steps to converge");
            format!("worst case {}", steps.min(3))
        }
        Some(WorstCase::Unbounded) => {
            assert_eq!(naive.worst_case(), None, "{context}");
            "no worst case".into()
        }
        Some(WorstCase::Unknown) => "unknown worst case".into(),
        None => if pruned > 0 { "pass within bounds" } else { "pass" }.into(),
    }
}

/// Each property alone, and all together.
fn selections() -> impl Iterator<Item = &'static [&'static str]> {
    PROPERTIES.chunks(1).chain([&PROPERTIES[..]])
}

#[test]
fn check_agrees_with_the_naive_checker() {
    let mut endings = BTreeSet::new();
    for seed in seeds(400) {
        let graph = generate::graph(seed);
        let naive = Naive::new(&graph, &graph.starts, BTreeSet::new());
        for only in selections() {
            endings.insert(compare(&graph, &naive, &graph.setup(only), 0, &format!("seed {seed}, {only:?}")));
        }
    }
    // Three kinds of violation, two dead ends, two loops, six worst cases, two passes, a doubt and a refusal.
    assert_eq!(endings.len(), 17, "the graphs give only {endings:#?}");
}

/// A few steps within bounds that neither break `property` nor end in a dead end.
fn random_prefix(graph: &Graph, property: &str, rng: &mut Rng) -> Option<(Run, Vec<Vec<Move>>)> {
    let (start, mut moves) = (*rng.choice(&graph.starts)?, Vec::new());
    for _ in 0..rng.usize(..4) {
        moves.push(rng.choice(naive::steps(graph, Run::new(graph, start, &moves).last()))?.moves);
    }
    let run = Run::new(graph, start, &moves);
    let broken =
        run.states.iter().zip(&run.steps).any(|(&at, step)| naive::breaks(graph, property, at, step));
    let stuck = |(&at, who): (&usize, BTreeSet<u16>)| !who.is_empty() && naive::enabled(graph, at).is_empty();
    let unfit = broken
        || property == "state" && graph.nodes[start].bad
        || run.states.iter().any(|&at| graph.nodes[at].out_of_bounds)
        || run.states.iter().zip(run.waiting(graph, property)).any(stuck);
    (!unfit).then_some((run, moves))
}

#[test]
fn check_and_fuzz_go_on_from_a_trace() {
    let (mut inherited, mut fuzzed) = (0, 0);
    for seed in seeds(200) {
        let (graph, mut rng) = (generate::graph(seed), Rng::with_seed(seed));
        for property in PROPERTIES {
            let Some((run, moves)) = random_prefix(&graph, property, &mut rng) else { continue };
            let (setup, context) =
                (graph.setup_from(&[property], run.states[0], &moves), format!("seed {seed}, {property}"));
            let naive = Naive::new(&graph, &[run.last()], run.waiting(&graph, property).pop().unwrap());
            compare(&graph, &naive, &setup, moves.len(), &context);
            let afresh = Naive::new(&graph, &[run.last()], BTreeSet::new());
            inherited += usize::from(naive.violates(property) && !afresh.violates(property));
            for failure in fuzz::<Graph>(&setup, 1, runs(8)).into_iter().flat_map(|report| report.failures) {
                let (start, steps) = read(&graph, &failure.trace);
                assert!(
                    start == run.states[0] && steps.starts_with(&moves),
                    "{context}: it leaves the trace"
                );
                assert!(upholds(&graph, &failure.trace), "{context}: no counterexample\n{}", failure.trace);
                fuzzed += 1;
            }
        }
    }
    assert!(
        inherited > 0 && fuzzed > 50,
        "{inherited} violations need the trace's triggers; {fuzzed} were fuzzed"
    );
}

#[test]
fn the_fuzzer_reports_only_true_failures_and_shrinking_keeps_them() {
    let (mut violated, mut found) = (0, 0);
    for seed in seeds(100) {
        let graph = generate::graph(seed);
        let naive = Naive::new(&graph, &graph.starts, BTreeSet::new());
        for only in selections() {
            let (strategy, context) =
                (STRATEGIES()[seed as usize % STRATEGIES().len()], format!("seed {seed}, {only:?}"));
            let failures =
                match fuzz::<Graph>(&graph.setup(only), 1, FuzzOptions { seed, strategy, ..runs(40) }) {
                    Ok(report) => report.failures,
                    Err(error) => {
                        assert_eq!(naive.counts().1, 0, "{context}: {error}");
                        continue;
                    }
                };
            if only.iter().any(|name| naive.violates(name)) {
                (violated, found) = (violated + 1, found + failures.len());
            }
            for raw in failures.iter().map(|failure| &failure.trace) {
                assert!(naive.violates(raw.outcome.property().unwrap()), "{context}: a false alarm\n{raw}");
                assert!(upholds(&graph, raw), "{context}: no counterexample\n{raw}");
                let shrunk = shrink::<Graph>(raw).trace;
                assert_eq!(shrunk.outcome.property(), raw.outcome.property(), "{context}");
                assert!(
                    upholds(&graph, &shrunk) && shrunk.steps.len() <= raw.steps.len(),
                    "{context}\n{shrunk}"
                );
            }
        }
    }
    assert!(found * 10 >= violated * 9, "the fuzzer finds {found} of {violated} violations");
}
