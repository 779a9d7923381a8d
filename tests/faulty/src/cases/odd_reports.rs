//! A counter goes from 0 to 3, and reports in ways that are easily dropped. Each property is off by default.
//! Right answer: `in-step` and `second-set` fail; `vanishes` is a defect; `runs-on`, which a bound cuts, is undecided.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bound: Option<u8>,
}
properties! {
    IN_STEP = leads_to("in-step").off_by_default();
    SECOND_SET = closure("second-set").off_by_default();
    VANISHES = leads_to("vanishes").off_by_default();
    RUNS_ON = convergence("runs-on").off_by_default();
    NEVER = sometimes("never").off_by_default();
}
impl Algorithm for Case {
    const NAME: &str = "odd-reports";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        1
    }
}

impl Model for Case {
    type State = u8;
    type Move = ();
    fn start(&self, _: &mut Choose) -> u8 {
        0
    }
    fn moves(&self, count: &u8, moves: &mut Moves<()>) {
        if *count < 3 {
            moves.must(Pid(0), ())
        }
    }
    fn step(&self, count: &mut u8, _: &[()], check: &mut Check) {
        *count += 1;
        check.leads_to(IN_STEP, Pid(0), *count == 2, false)
    }
    fn within_bounds(&self, count: &u8) -> bool {
        self.bound.is_none_or(|bound| *count <= bound)
    }
    fn check(&self, count: &u8, check: &mut Check) {
        check.leads_to(IN_STEP, Pid(0), false, *count == 1);
        check.closed(SECOND_SET, false, String::new);
        check.closed(SECOND_SET, *count == 1, String::new);
        (0..1 + u8::from(*count == 0))
            .for_each(|nth| check.leads_to(VANISHES, Pid(0), nth == 1, *count == 3));
        check.converges(RUNS_ON, *count == 3);
    }
}
