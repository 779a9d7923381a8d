//! Moves have a field that serde skips. With `twins`, two differ in nothing else.
//! Right answer: `small` fails and its trace replays; with `twins`, the type is refused by name.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {
    twins: bool,
}
properties! { SMALL = invariant("small"); }
impl Algorithm for Case {
    const NAME: &str = "skipped-in-move";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        1
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Add {
    #[serde(skip)]
    amount: u8,
}
impl Model for Case {
    type State = u8;
    type Move = Add;
    fn start(&self, _: &mut Choose) -> u8 {
        0
    }
    fn moves(&self, _: &u8, moves: &mut Moves<Add>) {
        (1..2 + u8::from(self.twins)).for_each(|amount| moves.may(Pid(0), Add { amount }))
    }
    fn step(&self, sum: &mut u8, chosen: &[Add], _: &mut Check) {
        *sum += chosen[0].amount
    }
    fn check(&self, sum: &u8, check: &mut Check) {
        check.holds(SMALL, *sum < 3, String::new)
    }
}
