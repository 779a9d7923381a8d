//! A model of any size with no structure, whose levels are wide enough to keep every thread busy.

use schedfuzz_harness::prelude::*;
use std::hash::{DefaultHasher, Hash, Hasher};

properties! {
    /// False in one state of 4,000.
    RARE = invariant("rare").off_by_default();
    /// False: there are fair loops past the few goals.
    STARVES = leads_to("starves").off_by_default();
    /// True: an illegitimate state leads only to lower ones.
    CONVERGES = convergence("converges");
}

/// A number that depends on all of `parts`.
pub fn mix(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Maze {
    size: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Move {
    Jump(Pid),
}

impl Algorithm for Maze {
    const NAME: &str = "maze";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        3
    }
}

fn legitimate(state: u64) -> bool {
    state.is_multiple_of(2)
}

impl Model for Maze {
    type State = u64;
    type Move = Move;

    fn start(&self, choose: &mut Choose) -> u64 {
        choose.pick("cell", 0..4_u64)
    }

    fn moves(&self, _: &u64, moves: &mut Moves<Move>) {
        Pid::all(3).for_each(|process| moves.must(process, Move::Jump(process)));
    }

    fn step(&self, state: &mut u64, chosen: &[Move], _: &mut Check) {
        *state = mix((*state, chosen)) % if legitimate(*state) { self.size } else { *state };
    }

    fn check(&self, &state: &u64, check: &mut Check) {
        check.holds(RARE, state % 4000 != 3999, || format!("in {state}"));
        Pid::all(3).for_each(|who| {
            check.leads_to(STARVES, who, state % 1000 == 999 - u64::from(who.0), state < 500)
        });
        check.converges(CONVERGES, legitimate(state));
    }
}
