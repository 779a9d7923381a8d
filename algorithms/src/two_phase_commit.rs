//! Two-phase commit (Gray and Lamport), as one global state.

use schedfuzz_harness::prelude::*;

/// The parameters. The coordinator is the process after the managers.
#[derive(Clone, Serialize, Deserialize)]
pub struct TwoPhaseCommit {
    managers: usize,
}

impl Default for TwoPhaseCommit {
    fn default() -> Self {
        Self { managers: 3 }
    }
}

/// Every variable. Messages are never removed, so each kind is the set of its senders, or a flag.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct State {
    /// The managers that have ever prepared, and said so. One in none of these three sets is working.
    prepared: Set,
    committed: Set,
    aborted: Set,
    /// Whether the coordinator has committed; it tells the managers in the same step.
    decision: Option<bool>,
    known_prepared: Set,
}

/// A step of a manager or of the coordinator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "these are the actions of the published specification")]
pub enum Move {
    Prepare(Pid),
    GiveUp(Pid),
    ReceivePrepared(Pid),
    Decide { commit: bool },
    ReceiveCommit(Pid),
    ReceiveAbort(Pid),
}

properties! {
    /// No manager commits while another aborts.
    CONSISTENT = invariant("consistent");
    /// Every manager commits.
    ALL_COMMIT = sometimes("all-commit");
    /// Every manager aborts.
    ALL_ABORT = sometimes("all-abort");
}

impl Algorithm for TwoPhaseCommit {
    const NAME: &str = "two-phase-commit";
    const ABOUT: &str = "Two-phase commit as one global state (Gray, Lamport)";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.managers.saturating_add(1)
    }

    fn prepare(&mut self) -> Result<(), String> {
        let fits = (1..=Set::CAPACITY).contains(&self.managers);
        fits.then_some(()).ok_or("managers must be 1 to 64".into())
    }

    fn draw(&mut self, draw: &mut Draw) {
        draw.processes("managers", &mut self.managers, 1..=8);
    }
}

impl Model for TwoPhaseCommit {
    type State = State;
    type Move = Move;

    fn start(&self, _: &mut Choose) -> State {
        State::default()
    }

    fn moves(&self, state: &State, moves: &mut Moves<Move>) {
        let (all, coordinator) = (Set::all(self.managers), Pid::new(self.managers));
        for manager in (all - state.prepared - state.committed - state.aborted).iter() {
            moves.may(manager, Move::Prepare(manager));
            moves.may(manager, Move::GiveUp(manager));
        }
        if let Some(commit) = state.decision {
            let receive = [Move::ReceiveAbort, Move::ReceiveCommit][usize::from(commit)];
            return all.iter().for_each(|to| moves.may(to, receive(to)));
        }
        for manager in state.prepared.iter() {
            moves.may(coordinator, Move::ReceivePrepared(manager));
        }
        moves.may(coordinator, Move::Decide { commit: false });
        if state.known_prepared == all {
            moves.may(coordinator, Move::Decide { commit: true });
        }
    }

    fn step(&self, state: &mut State, chosen: &[Move], _: &mut Check) {
        match chosen[0] {
            Move::Prepare(manager) => state.prepared.insert(manager),
            Move::ReceivePrepared(manager) => state.known_prepared.insert(manager),
            Move::Decide { commit } => state.decision = Some(commit),
            Move::ReceiveCommit(manager) => state.committed.insert(manager),
            Move::GiveUp(manager) | Move::ReceiveAbort(manager) => state.aborted.insert(manager),
        }
    }

    fn check(&self, state: &State, check: &mut Check) {
        let (committed, aborted) = (state.committed, state.aborted);
        let why = || format!("{committed} committed, and {aborted} aborted");
        check.holds(CONSISTENT, committed.is_empty() || aborted.is_empty(), why);
        check.sometimes(ALL_COMMIT, committed == Set::all(self.managers));
        check.sometimes(ALL_ABORT, aborted == Set::all(self.managers));
    }
}
