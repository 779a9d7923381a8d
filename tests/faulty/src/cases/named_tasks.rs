//! One process toggles a lamp for ever, and can finish: at any time, or with `only_lit` while the lamp is lit.
//! Right answer: `done` fails under `must`, whose task is the process. A weakly fair task of its own mends that,
//! unless `only_lit`, where it takes a strongly fair one. With `dark`, a loop in the dark starves even that.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Owed {
    #[default]
    Must,
    Weakly,
    Strongly,
}
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {
    owed: Owed,
    only_lit: bool,
    dark: bool,
}
properties! { DONE = convergence("done"); }
impl Algorithm for Case {
    const NAME: &str = "named-tasks";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Move {
    Toggle,
    Idle,
    Finish,
}
impl Model for Case {
    type State = (bool, bool);
    type Move = Move;
    fn start(&self, _: &mut Choose) -> Self::State {
        (true, false)
    }
    fn moves(&self, &(lit, done): &Self::State, moves: &mut Moves<Move>) {
        moves.must(Pid(0), Move::Toggle);
        if self.dark && !lit {
            moves.must(Pid(0), Move::Idle)
        }
        match self.owed {
            _ if done || self.only_lit && !lit => {}
            Owed::Must => moves.must(Pid(0), Move::Finish),
            Owed::Weakly => moves.weakly_fair(Move::Finish, Pid(0), Move::Finish),
            Owed::Strongly => moves.strongly_fair(Move::Finish, Pid(0), Move::Finish),
        }
    }
    fn step(&self, (lit, done): &mut Self::State, chosen: &[Move], _: &mut Check) {
        *lit ^= chosen[0] == Move::Toggle;
        *done |= chosen[0] == Move::Finish;
    }
    fn check(&self, (_, done): &Self::State, check: &mut Check) {
        check.converges(DONE, *done)
    }
}
