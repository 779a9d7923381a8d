//! Two processes take two locks in opposite orders, for ever. Most runs go on; one order of steps stops both.
//! Right answer: a deadlock after 2 steps. `exclusive` holds; `progress` and `ends` (off by default) fail there.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LockOrder {}
properties! { EXCLUSIVE = invariant("exclusive"); PROGRESS = leads_to("progress").off_by_default(); ENDS = deadlock_free("ends").off_by_default(); }

impl Algorithm for LockOrder {
    const NAME: &str = "lock-order";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        2
    }
}
impl Model for LockOrder {
    type State = [u8; 2]; // how many locks each holds
    type Move = Pid;
    fn start(&self, _: &mut Choose) -> [u8; 2] {
        [0, 0]
    }
    fn moves(&self, held: &[u8; 2], moves: &mut Moves<Pid>) {
        Pid::all(2).filter(|p| held[p.index()] == 2 || held[0] + held[1] < 2).for_each(|p| moves.must(p, p));
    }
    fn step(&self, held: &mut [u8; 2], chosen: &[Pid], _: &mut Check) {
        held[chosen[0].index()] = (held[chosen[0].index()] + 1) % 3
    }
    fn check(&self, held: &[u8; 2], check: &mut Check) {
        check.holds(EXCLUSIVE, held[0] + held[1] <= 2, || format!("{held:?}"));
        check.leads_to(PROGRESS, Pid(0), true, held.contains(&2));
    }
}
