//! A large state is no verdict, and is measured less often while its size is steady. That must not let it run away.

use schedfuzz_harness::fuzz::{FuzzOptions, fuzz};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::{Outcome, Setup, Verified};
use std::num::NonZeroUsize;

/// Keeps 16 KiB for 500 steps, and then adds an eighth at each.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Hoard {}

properties! {
    /// Always true.
    SAFE = invariant("safe");
}

impl Algorithm for Hoard {
    const NAME: &str = "hoard";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        1
    }
}

impl Model for Hoard {
    type State = (u32, String);
    type Move = bool;

    fn start(&self, _: &mut Choose) -> Self::State {
        (0, "x".repeat(16 << 10))
    }

    fn moves(&self, _: &Self::State, moves: &mut Moves<bool>) {
        moves.must(Pid(0), true);
    }

    fn step(&self, (steps, hoard): &mut Self::State, _: &[bool], _: &mut Check) {
        *steps += 1;
        hoard.push_str(&"x".repeat(if *steps > 500 { hoard.len() / 8 } else { 0 }));
    }

    fn check(&self, _: &Self::State, check: &mut Check) {
        check.holds(SAFE, true, String::new);
    }
}

fn failures(depth: usize) -> Vec<Verified> {
    let options = FuzzOptions { runs: Some(1), depth: NonZeroUsize::new(depth), ..FuzzOptions::default() };
    fuzz::<Hoard>(&Setup::default(), &options, &Control::default()).unwrap().failures
}

#[test]
fn a_state_may_grow_a_thousandfold() {
    assert_eq!(failures(560).len(), 0);
}

#[test]
fn a_run_stops_at_the_limit_of_size_and_says_what_has_grown() {
    let found = &failures(700)[0];
    // 16 KiB times 1.125^83 is the first size above 256 MiB, and the state is measured at least every fourth step.
    assert!(
        found.trace.outcome == Outcome::Growth && (583..587).contains(&found.trace.steps.len()),
        "{}",
        found.trace
    );
    assert!(
        found.ending.explanation.starts_with("`state[1]` has grown from 16384"),
        "{}",
        found.ending.explanation
    );
}
