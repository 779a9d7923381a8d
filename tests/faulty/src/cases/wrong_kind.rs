//! A measure is named alone. Right answer: `--only size` is refused, as nothing can fail.
//! That a report of the wrong kind does not compile is tested in the documentation of `model::ids`.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {}
properties! { SMALL = invariant("small"); SIZE = measure("size"); }
impl Algorithm for Case {
    const NAME: &str = "wrong-kind";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        1
    }
}

impl Model for Case {
    type State = u8;
    type Move = ();
    fn start(&self, _: &mut Choose) -> Self::State {
        0
    }
    fn moves(&self, s: &Self::State, moves: &mut Moves<()>) {
        if *s < 3 {
            moves.must(Pid(0), ())
        }
    }
    fn step(&self, s: &mut Self::State, _: &[()], _: &mut Check) {
        *s += 1
    }
    fn check(&self, s: &Self::State, check: &mut Check) {
        check.holds(SMALL, *s < 4, String::new);
        check.measure(SIZE, u64::from(*s));
    }
}
