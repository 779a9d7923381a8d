//! A handler that returns unless it has chosen the last option. The trace must have that choice.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {}
properties! { FINE = invariant("fine"); }
impl Algorithm for Case {
    const NAME: &str = "hang-after-choice";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        1
    }
}

impl Protocol for Case {
    type Node = ();
    type Msg = ();
    fn start(&self, io: &mut Io<()>, _: &mut Choose) {
        io.send(io.me, ());
    }
    fn handle(&self, _: &mut (), _: (), io: &mut Io<()>) {
        if io.pick("die", 1..=6) == 6 {
            loop {
                std::thread::park();
            }
        }
    }
    fn check(&self, _: &View<(), ()>, check: &mut Check) {
        check.holds(FINE, true, String::new);
    }
}
