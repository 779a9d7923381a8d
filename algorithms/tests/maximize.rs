//! `fuzz --maximize` against the worst case of the K-state ring, which is 3n(n - 1)/2 - n - 1 steps.

use schedfuzz_harness::fuzz::FuzzOptions;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::Setup;

/// The slowest convergence that these `runs` find, as the replay of its trace times it.
fn slowest(params: &str, runs: u64) -> usize {
    let fuzz = schedfuzz::catalog().find("dijkstra-k").unwrap().fuzz;
    let options = FuzzOptions {
        seed: 1,
        runs: Some(runs),
        maximize: Some("convergence".into()),
        ..FuzzOptions::default()
    };
    let report = fuzz(&Setup::parse(params).unwrap(), &options, &Control::default()).unwrap();
    let (value, witness) = report.maximum.unwrap();
    assert_eq!(witness.ending.stabilization.map(|time| time.steps as u64), Some(value));
    witness.trace.steps.len()
}

#[test]
fn six_processes_reach_the_exact_worst_case() {
    assert_eq!(slowest("processes=6", 3_000), 38);
}

#[test]
fn twenty_processes_come_within_a_tenth_of_it() {
    assert!((495..=549).contains(&slowest("processes=20 --only convergence", 10_000)));
}
