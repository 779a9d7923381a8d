//! The search over interned parts against the plain search of whole states.

use crate::generated::seeds;
use crate::maze::mix;
use crate::search::{check, counterexample, setup};
use schedfuzz_harness::network::{Facts, MessageFacts, Renumbering};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::trace::Outcome;
use std::collections::BTreeSet;

properties! {
    /// False in a few global states.
    GLOBAL = invariant("global");
    /// False for a few nodes and messages.
    LOCAL = invariant("local");
    /// A process in state 1 comes to a state other than 1 and 2.
    ANSWERED = leads_to("answered");
    /// A rare branch of the handler.
    BRANCH = sometimes("branch");
}

/// A protocol whose handlers, inputs and properties are all hashes of its seed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Chatter {
    seed: u64,
    processes: usize,
}

pub type ChatterModel = Network<Chatter, bool>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    Word(bool),
    Wish,
    Duty,
    Alarm,
}

impl Algorithm for Chatter {
    const NAME: &str = "chatter";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }
}

impl Protocol<bool> for Chatter {
    type Node = u8;
    type Msg = Msg;

    fn start(&self, io: &mut Io<Msg>, choose: &mut Choose) -> u8 {
        io.send(Pid(0), Msg::Word(false));
        choose.pick("node", [0, 3])
    }

    fn inputs(&self, node: &u8, inputs: &mut Inputs<Msg>) {
        match mix((self.seed, inputs.me, node)) % 5 {
            0 => inputs.may(Msg::Wish),
            1 | 2 => inputs.must(Msg::Duty),
            3 => inputs.timer(Msg::Alarm),
            _ => {}
        }
    }

    fn handle(&self, node: &mut u8, msg: Msg, io: &mut Io<Msg>) {
        let rng = &mut fastrand::Rng::with_seed(mix((self.seed, io.me, io.sender, *node, msg)));
        *node = rng.u8(..4);
        for _ in 0..[0, 0, 1, 1, 2][rng.usize(..5)] {
            io.send(Pid::new(rng.usize(..self.processes)), Msg::Word(rng.bool()));
        }
        io.check.holds(LOCAL, rng.u8(..30) != 0, String::new);
        io.check.sometimes(BRANCH, rng.u8(..30) == 0);
        if rng.u8(..10) == 0 {
            io.renumber();
        }
    }

    fn watch(&self, parity: &mut bool, sent: &Envelope<Msg>) {
        *parity ^= sent.msg == Msg::Word(true);
    }

    fn facts(&self, me: Pid, node: &u8, facts: &mut Facts) {
        facts.set(0, *node == 1);
        facts.mention(me, (*node).into());
    }

    fn message_facts(&self, letter: &Envelope<Msg>, facts: &mut MessageFacts) {
        facts.count(0, letter.to);
        facts.mention(letter.from, 2);
    }

    fn renumber(&self, state: &mut Renumbering<u8, Msg>) {
        state.nodes.swap(0, state.by.index());
        state.messages().for_each(|msg| *msg = Msg::Word(*msg == Msg::Word(false)));
    }

    fn check(&self, view: &View<u8, Msg, bool>, check: &mut Check) {
        assert_eq!(view.facts()[0], view.those(|node| *node == 1));
        assert_eq!(view.count(0).total as usize, view.messages().count());
        for (process, node) in view.processes() {
            let (count, arriving) = (view.count(0), view.messages().filter(|it| it.to == process).count());
            assert_eq!(
                (count.some.contains(process), count.many.contains(process)),
                (arriving > 0, arriving > 1)
            );
            let sent = view.messages().any(|it| it.from == process);
            assert!(view.ceilings()[process] >= u32::from(*node).max(2 * u32::from(sent)));
            let first = view.messages().find(|it| (it.from, it.to) == (Pid(1), process)).map(|it| it.msg);
            assert_eq!(view.find_between(Pid(1), process, |msg| Some(*msg)), first);
        }
        let everything = (self.seed, view.nodes, view.ghost, view.messages().collect::<Vec<_>>());
        check.holds(GLOBAL, !mix(everything).is_multiple_of(300), String::new);
        check.each_leads_to(
            ANSWERED,
            view.those(|node| *node == 1),
            view.those(|node| !(1..=2).contains(node)),
        );
    }
}

/// `M` without its own way to store states.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Plain<M>(M);

impl<M: Model> Algorithm for Plain<M> {
    const NAME: &str = M::NAME;
    const PROPERTIES: &[Property] = M::PROPERTIES;

    fn processes(&self) -> usize {
        self.0.processes()
    }
}

impl<M: Model> Model for Plain<M> {
    type State = M::State;
    type Move = M::Move;

    fn start(&self, choose: &mut Choose) -> M::State {
        self.0.start(choose)
    }

    fn moves(&self, state: &M::State, moves: &mut Moves<M::Move>) {
        self.0.moves(state, moves);
    }

    fn step(&self, state: &mut M::State, chosen: &[M::Move], check: &mut Check) {
        self.0.step(state, chosen, check);
    }

    fn check(&self, state: &M::State, check: &mut Check) {
        self.0.check(state, check);
    }

    fn within_bounds(&self, state: &M::State) -> bool {
        self.0.within_bounds(state)
    }
}

/// What must not depend on how states are stored, with the outcome first.
fn summary<M: Model>(params: &str) -> (Outcome, String) {
    let report = check::<M>(&setup(params), 2).unwrap();
    match counterexample(&report) {
        None => {
            let counts = (report.states, report.transitions, report.depth, report.pruned, report.unreached);
            (Outcome::Pass, format!("{counts:?}"))
        }
        // The two list moves in different orders, so they may choose different loops and equally short paths.
        Some(trace) => (trace.outcome.clone(), trace.loop_start.unwrap_or(trace.steps.len()).to_string()),
    }
}

#[test]
fn both_searches_agree_on_generated_protocols() {
    let mut outcomes = BTreeSet::new();
    for seed in seeds(24) {
        let (channels, bound) = [("fifo", 1), ("fifo", 2), ("fifo", 1), ("unordered", 2)][seed as usize % 4];
        // Three processes have code of their own, and too many states unless something fails.
        for (processes, only) in [(2, "global"), (3, "global"), (2, "local"), (2, "answered")] {
            let params = format!(
                "seed={seed} processes={processes} channels={channels} channel-bound={bound} --only {only}"
            );
            let memoized = summary::<ChatterModel>(&params);
            assert_eq!(memoized, summary::<Plain<ChatterModel>>(&params), "{params}");
            assert!(!matches!(memoized.0, Outcome::Panic(_)), "{params}: {}", memoized.0);
            outcomes.insert(memoized.0.to_string());
        }
    }
    assert_eq!(outcomes.len(), 5, "the protocols give only {outcomes:#?}");
}

/// Process 0 walks down a binary tree of numbers, and process 1 makes one step.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Tree {
    size: u32,
}

impl Algorithm for Tree {
    const NAME: &str = "tree";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        2
    }
}

impl Protocol for Tree {
    type Node = u32;
    type Msg = Msg;

    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> u32 {
        1
    }

    fn inputs(&self, node: &u32, inputs: &mut Inputs<Msg>) {
        let size = if inputs.me == Pid(0) { self.size } else { 2 };
        let branches = [false, true].into_iter().filter(|right| 2 * node + u32::from(*right) <= size);
        branches.for_each(|right| inputs.may(Msg::Word(right)));
    }

    fn handle(&self, node: &mut u32, msg: Msg, _: &mut Io<Msg>) {
        *node = 2 * *node + u32::from(msg == Msg::Word(true));
    }

    fn check(&self, view: &View<u32, Msg>, check: &mut Check) {
        check.holds(GLOBAL, *view.nodes[0] < self.size, String::new);
    }
}

#[test]
fn a_process_may_have_more_states_than_a_narrow_key_holds() {
    for size in [65_536, 65_537] {
        let report = check::<Network<Tree>>(&setup(&format!("size={size} --only local")), 2).unwrap();
        assert!(counterexample(&report).is_none());
        assert_eq!((report.states, report.transitions, report.depth), (2 * size, 3 * size - 2, 17));
    }
    let params = "size=70000 --only global";
    let memoized = summary::<Network<Tree>>(params);
    assert_eq!(memoized.0, Outcome::Violation("global".into()));
    assert_eq!(memoized, summary::<Plain<Network<Tree>>>(params));
}
