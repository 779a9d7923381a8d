//! A large state is measured less often while its size is steady. That must not let it run away.

use schedfuzz_harness::fuzz::{FuzzOptions, fuzz};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::{Outcome, Setup};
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

#[test]
fn growth_after_a_steady_spell_ends_at_the_first_fourth_step_past_the_limit() {
    let options = FuzzOptions { runs: Some(4), depth: NonZeroUsize::new(600), ..FuzzOptions::default() };
    let report = fuzz::<Hoard>(&Setup::parse("").unwrap(), &options, &Control::default()).unwrap();
    let trace = &report.failures[0].trace;
    // The limit is 80 times the start, and 1.125^38 is the first power above that.
    assert_eq!((&trace.outcome, trace.steps.len()), (&Outcome::Growth, 540));
}
