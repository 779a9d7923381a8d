//! A model with two properties of one name. That is part of its type, so no parameter can plant it.

use schedfuzz_harness::prelude::*;

/// The model `faulty-names`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Namesakes {}

properties! {
    /// Holds.
    FIRST = invariant("safe");
    /// Fails.
    SECOND = invariant("safe");
}

impl Algorithm for Namesakes {
    const NAME: &str = "faulty-names";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        1
    }
}

impl Model for Namesakes {
    type State = ();
    type Move = ();

    fn start(&self, _: &mut Choose) {}

    fn moves(&self, (): &(), moves: &mut Moves<()>) {
        moves.may(Pid(0), ());
    }

    fn step(&self, (): &mut (), _: &[()], _: &mut Check) {}

    fn check(&self, (): &(), check: &mut Check) {
        check.holds(FIRST, true, String::new);
        check.holds(SECOND, false, String::new);
    }
}
