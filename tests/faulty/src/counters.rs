//! A faulty model over one global state: each process counts, and the defect waits for process 1.

use crate::defect::{Defect, Place};
use schedfuzz_harness::model::{Narration, Owner, Scene};
use schedfuzz_harness::prelude::*;
use std::time::Duration;

/// The model `faulty`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Counters {
    defect: Defect,
    place: Place,
    processes: usize,
    /// The count of process 1 at which the defect strikes. Every process counts to twice that.
    at: u8,
    /// The defect is in one start out of this many.
    rarity: u32,
    /// Whether the moves are listed from the last process to the first.
    reversed: bool,
    /// How many milliseconds a start takes.
    pause: u64,
}

impl Default for Counters {
    fn default() -> Self {
        let (defect, place) = Default::default();
        Self { defect, place, processes: 2, at: 2, rarity: 1, reversed: false, pause: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct State {
    counts: Vec<u8>,
    unlucky: bool,
    noise: u64,
    log: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Move {
    Count { process: Pid },
    Idle(Pid),
}

properties! {
    /// Nothing bad happens.
    SAFE = invariant("safe");
    /// Process 1 counts to the end.
    FINISHES = leads_to("finishes");
}

impl Counters {
    fn is_due(&self, state: &State) -> bool {
        state.unlucky && state.counts.get(1) == Some(&self.at)
    }

    fn strike(&self, place: Place, state: &State) -> u64 {
        self.defect.strike(self.place == place && self.is_due(state))
    }

    fn top(&self) -> u8 {
        self.at.saturating_mul(2)
    }
}

impl Algorithm for Counters {
    const NAME: &str = "faulty";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }

    fn prepare(&mut self) -> Result<(), String> {
        self.defect.strike(self.place == Place::Prepare);
        self.defect.strike(self.place == Place::PrepareThree && self.processes == 3);
        Ok(())
    }

    fn draw(&mut self, draw: &mut Draw) {
        self.defect.strike(self.place == Place::Draw);
        draw.processes("processes", &mut self.processes, 2..=4);
    }
}

impl Model for Counters {
    type State = State;
    type Move = Move;

    fn start(&self, choose: &mut Choose) -> State {
        std::thread::sleep(Duration::from_millis(self.pause));
        let tickets = if self.defect == Defect::NoStart { 0 } else { self.rarity };
        let unlucky = choose.pick("ticket", 0..tickets) + 1 == tickets;
        let noise = self.defect.strike(self.place == Place::Start && unlucky);
        State { counts: vec![0; self.processes], unlucky, noise, log: Vec::new() }
    }

    fn moves(&self, state: &State, moves: &mut Moves<Move>) {
        let mut order: Vec<Pid> = Pid::all(self.processes).collect();
        if self.reversed != (self.strike(Place::Guard, state) % 2 == 1) {
            order.reverse();
        }
        for process in order {
            let held_up = process == Pid(1) && self.is_due(state);
            match self.defect {
                Defect::NothingEnabled => {}
                Defect::DeadEnd if held_up => {}
                Defect::Loop if held_up => moves.must(process, Move::Idle(process)),
                _ if state.counts[process.index()] < self.top() => {
                    moves.must(process, Move::Count { process })
                }
                Defect::Grow | Defect::Double if process == Pid(1) => moves.may(process, Move::Idle(process)),
                _ => {}
            }
        }
    }

    fn step(&self, state: &mut State, chosen: &[Move], _: &mut Check) {
        if let Move::Count { process } = chosen[0] {
            state.counts[process.index()] += 1;
            if process == Pid(1) {
                state.noise += self.strike(Place::Step, state);
            }
        }
        match self.defect {
            Defect::Grow if state.unlucky => state.log.push("x".repeat(20_000)),
            Defect::Double if state.unlucky => state.log.resize(2 * state.log.len() + 1, "x".repeat(200)),
            _ => {}
        }
    }

    fn check(&self, state: &State, check: &mut Check) {
        let planted = self.defect == Defect::Violation && self.is_due(state);
        // The noise of a nondeterministic step breaks the invariant, so that it looks like a bug.
        let noisy = self.defect != Defect::Counter && state.noise > 0 && self.is_due(state);
        let safe = !planted && !noisy && self.strike(Place::Invariant, state).is_multiple_of(2);
        check.holds(SAFE, safe, || format!("the counts are {:?}", state.counts));
        let done =
            self.defect == Defect::NothingEnabled || state.counts.get(1).is_none_or(|n| *n == self.top());
        check.leads_to(FINISHES, Pid(1), true, done);
    }

    fn faults(&self, state: &State, _: &mut Moves<Move>) {
        self.strike(Place::Faults, state);
    }

    fn within_bounds(&self, state: &State) -> bool {
        self.strike(Place::Bounds, state) == 0
    }

    fn abstraction(&self, state: &State) -> Option<u64> {
        Some(self.strike(Place::Abstraction, state))
    }

    fn narrate(&self, _: &State, chosen: &Move) -> Narration {
        self.defect.strike(self.place == Place::Narrate);
        Narration::saying(format!("{chosen:?}"))
    }

    fn depict(&self, state: &State, _: Option<&State>, scene: &mut Scene) {
        self.strike(Place::Depict, state);
        scene.part(Owner::System, &state.counts);
    }
}
