//! The plain algorithms in schedfuzz, through its public traits alone.

use logic::{Handlers, Id, Locks, PROCESSES, Paxos, Raft, Replication, Snapshots, Steps};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::{cli, models};
use std::marker::PhantomData;

properties! {
    /// The algorithm's own invariant.
    SAFE = invariant("safe");
}

/// The parameters of the algorithm `L`.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Instance<L> {
    size: u8,
    #[serde(skip)]
    logic: PhantomData<fn() -> L>,
}

impl<L> Clone for Instance<L> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<L> Default for Instance<L> {
    fn default() -> Self {
        Self { size: 2, logic: PhantomData }
    }
}

/// Tells handlers from steps, so that each can implement the harness's traits.
struct Local<H>(H);
struct Global<S>(S);

impl<H: Handlers> Algorithm for Instance<Local<H>> {
    const NAME: &str = H::NAME;
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        PROCESSES.into()
    }
}

impl<H: Handlers> Protocol for Instance<Local<H>> {
    type Node = H::Node;
    type Msg = H::Msg;

    fn start(&self, _: &mut Io<H::Msg>, _: &mut Choose) -> H::Node {
        H::Node::default()
    }

    fn inputs(&self, node: &H::Node, inputs: &mut Inputs<H::Msg>) {
        let me = inputs.me.0 as Id;
        H::input(self.size, me, node).into_iter().for_each(|input| inputs.may(input));
        H::timer(me, node).into_iter().for_each(|timer| inputs.timer(timer));
    }

    fn handle(&self, node: &mut H::Node, msg: H::Msg, io: &mut Io<H::Msg>) {
        H::handle(io.me.0 as Id, io.sender.0 as Id, node, msg, |to, msg| io.send(Pid(to.into()), msg));
    }

    fn restart(&self, crashed: &H::Node, _: &mut Io<H::Msg>) -> H::Node {
        H::restart(crashed)
    }

    fn check(&self, view: &View<H::Node, H::Msg>, check: &mut Check) {
        check.holds(SAFE, H::is_safe(view.nodes), String::new);
    }
}

impl<S: Steps> Algorithm for Instance<Global<S>> {
    const NAME: &str = S::NAME;
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.size.into()
    }
}

impl<S: Steps> Model for Instance<Global<S>> {
    type State = S::State;
    type Move = S::Move;

    fn start(&self, _: &mut Choose) -> S::State {
        S::start(self.size)
    }

    fn moves(&self, state: &S::State, moves: &mut Moves<S::Move>) {
        S::moves(state, |me, item| moves.must(Pid(me.into()), item));
    }

    fn step(&self, state: &mut S::State, chosen: &[S::Move], _: &mut Check) {
        S::step(state, &chosen[0]);
    }

    fn check(&self, state: &S::State, check: &mut Check) {
        check.holds(SAFE, S::is_safe(state), String::new);
    }
}

fn main() -> std::process::ExitCode {
    type Net<H> = Network<Instance<Local<H>>>;
    cli::main(&models![
        Net<Paxos>,
        Net<Raft>,
        Net<Replication>,
        Instance<Global<Locks>>,
        Instance<Global<Snapshots>>
    ])
}
