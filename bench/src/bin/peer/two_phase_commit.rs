//! Two-phase commit (Gray, Lamport), with the whole state in one word.

use crate::args::Args;
use crate::search::Search;
use stateright::{Model, Property};

/// Each set of managers has this many bits of the state. The sets start at the bits below.
const WIDTH: usize = 12;
const PREPARED: usize = 0;
const COMMITTED: usize = WIDTH;
const ABORTED: usize = 2 * WIDTH;
const SENT_PREPARED: usize = 3 * WIDTH;
const KNOWN_PREPARED: usize = 4 * WIDTH;
/// The coordinator's decision, which is also its message to the managers.
const COMMIT: u64 = 1 << (5 * WIDTH);
const ABORT: u64 = COMMIT << 1;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Prepare(u8),
    ReceivePrepared(u8),
    Decide { commit: bool },
    Commit(u8),
    Abort(u8),
}

struct TwoPhaseCommit {
    /// The set of all managers.
    all: u64,
}

impl TwoPhaseCommit {
    fn set(&self, state: u64, start: usize) -> u64 {
        state >> start & self.all
    }
}

fn members(mut set: u64) -> impl Iterator<Item = u8> {
    (0..set.count_ones()).map(move |_| {
        let lowest = set.trailing_zeros() as u8;
        set &= set - 1;
        lowest
    })
}

impl Model for TwoPhaseCommit {
    type State = u64;
    type Action = Action;

    fn init_states(&self) -> Vec<u64> {
        vec![0]
    }

    fn actions(&self, &state: &u64, actions: &mut Vec<Action>) {
        let set = |start| self.set(state, start);
        for manager in members(self.all & !(set(PREPARED) | set(COMMITTED) | set(ABORTED))) {
            actions.extend([Action::Prepare(manager), Action::Abort(manager)]);
        }
        if state & COMMIT != 0 {
            actions.extend(members(self.all).map(Action::Commit));
        } else if state & ABORT != 0 {
            actions.extend(members(self.all).map(Action::Abort));
        } else {
            actions.extend(members(set(SENT_PREPARED)).map(Action::ReceivePrepared));
            actions.push(Action::Decide { commit: false });
            actions.extend((set(KNOWN_PREPARED) == self.all).then_some(Action::Decide { commit: true }));
        }
    }

    fn next_state(&self, &state: &u64, action: Action) -> Option<u64> {
        let bit = |start: usize, manager: u8| 1 << (start + usize::from(manager));
        Some(match action {
            Action::Prepare(manager) => state | bit(PREPARED, manager) | bit(SENT_PREPARED, manager),
            Action::ReceivePrepared(manager) => state | bit(KNOWN_PREPARED, manager),
            Action::Decide { commit } => state | if commit { COMMIT } else { ABORT },
            Action::Commit(manager) => state & !bit(PREPARED, manager) | bit(COMMITTED, manager),
            Action::Abort(manager) => state & !bit(PREPARED, manager) | bit(ABORTED, manager),
        })
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("consistent", |model: &Self, &state| {
            model.set(state, COMMITTED) == 0 || model.set(state, ABORTED) == 0
        })]
    }
}

pub fn run(mut args: Args, search: Search) {
    let managers = args.number("managers", 3, 1..=WIDTH);
    args.finish();
    search.run(TwoPhaseCommit { all: (1 << managers) - 1 });
}
