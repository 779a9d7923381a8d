//! The plain algorithms in Stateright.
//!
//! Its actor model has no budgets of faults, so the network is written here, and as lean as plain Rust allows.

use crate::args::Args;
use crate::search::Search;
use logic::{Handlers, Id, PROCESSES, Steps};
use stateright::{Model, Property};
use std::marker::PhantomData;

pub fn run_steps<S: Steps>(mut args: Args, search: Search) {
    let size = args.number("size", 2, 1..=255) as u8;
    args.finish();
    search.run(Global::<S>(size, PhantomData));
}

pub fn run_handlers<H: Handlers>(mut args: Args, search: Search) {
    let size = args.number("size", 2, 1..=255) as u8;
    let [losses, duplicates, crashes, timeouts] =
        ["losses", "duplicates", "crashes", "timeouts"].map(|name| args.number(name, 0, 0..=255) as u8);
    args.finish();
    search.run(Network::<H>(size, Budgets { losses, duplicates, crashes, timeouts }, PhantomData));
}

struct Global<S>(u8, PhantomData<fn() -> S>);

impl<S: Steps> Model for Global<S> {
    type State = S::State;
    type Action = S::Move;

    fn init_states(&self) -> Vec<S::State> {
        vec![S::start(self.0)]
    }

    fn actions(&self, state: &S::State, actions: &mut Vec<S::Move>) {
        S::moves(state, |_, item| actions.push(item));
    }

    fn next_state(&self, state: &S::State, action: S::Move) -> Option<S::State> {
        let mut next = state.clone();
        S::step(&mut next, &action);
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("safe", |_, state| S::is_safe(state))]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
struct Budgets {
    losses: u8,
    duplicates: u8,
    crashes: u8,
    timeouts: u8,
}

struct Network<H>(u8, Budgets, PhantomData<fn() -> H>);

#[derive(Clone, Debug, PartialEq, Hash)]
struct World<Node, Msg> {
    nodes: [Node; PROCESSES as usize],
    down: [bool; PROCESSES as usize],
    /// By sender and receiver, and then in the order of sending.
    transit: Vec<((Id, Id), Msg)>,
    left: Budgets,
}

#[derive(Clone, Debug, PartialEq)]
enum Action<Msg> {
    Input(Id, Msg),
    Timeout(Id, Msg),
    Deliver(usize),
    Lose(usize),
    Duplicate(usize),
    Crash(Id),
    Restart(Id),
}

impl<H: Handlers> Model for Network<H> {
    type State = World<H::Node, H::Msg>;
    type Action = Action<H::Msg>;

    fn init_states(&self) -> Vec<Self::State> {
        vec![World { nodes: Default::default(), down: Default::default(), transit: Vec::new(), left: self.1 }]
    }

    fn actions(&self, World { nodes, down, transit, left }: &Self::State, actions: &mut Vec<Self::Action>) {
        for (me, node) in (0..).zip(nodes) {
            if down[usize::from(me)] {
                actions.push(Action::Restart(me));
                continue;
            }
            actions.extend(H::input(self.0, me, node).map(|input| Action::Input(me, input)));
            actions
                .extend(H::timer(me, node).filter(|_| left.timeouts > 0).map(|it| Action::Timeout(me, it)));
            actions.extend((left.crashes > 0).then_some(Action::Crash(me)));
        }
        for head in (0..transit.len()).filter(|at| *at == 0 || transit[at - 1].0 != transit[*at].0) {
            actions.push(Action::Deliver(head));
            actions.extend((left.losses > 0).then_some(Action::Lose(head)));
            actions.extend((left.duplicates > 0).then_some(Action::Duplicate(head)));
        }
    }

    fn next_state(&self, world: &Self::State, action: Self::Action) -> Option<Self::State> {
        let mut next = world.clone();
        let World { nodes, down, transit, left } = &mut next;
        let event = match action {
            Action::Input(me, input) => Some(((me, me), input)),
            Action::Timeout(me, timer) => {
                left.timeouts -= 1;
                Some(((me, me), timer))
            }
            Action::Deliver(head) => {
                Some(transit.remove(head)).filter(|((_, to), _)| !down[usize::from(*to)])
            }
            Action::Lose(head) => {
                left.losses -= 1;
                transit.remove(head);
                None
            }
            Action::Duplicate(head) => {
                left.duplicates -= 1;
                transit.insert(head, transit[head].clone());
                None
            }
            Action::Crash(me) => {
                (left.crashes, down[usize::from(me)]) = (left.crashes - 1, true);
                None
            }
            Action::Restart(me) => {
                let me = usize::from(me);
                (nodes[me], down[me]) = (H::restart(&nodes[me]), false);
                None
            }
        };
        if let Some(((from, me), msg)) = event {
            H::handle(me, from, &mut nodes[usize::from(me)], msg, |to, msg| {
                transit.insert(transit.partition_point(|(channel, _)| *channel <= (me, to)), ((me, to), msg));
            });
        }
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("safe", |_, world: &Self::State| H::is_safe(&world.nodes.each_ref()))]
    }
}
