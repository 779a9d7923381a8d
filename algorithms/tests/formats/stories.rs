//! Small models with awkward names and values, and runs of them.

use schedfuzz::dijkstra::KState;
use schedfuzz_harness::network::{Inputs, View};
use schedfuzz_harness::trace::{Story, Trace};
use schedfuzz_harness::{
    Algorithm, Check, Choose, Io, Model, Moves, Network, Pid, Property, Protocol, Set, Shared, properties,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Syntax of HTML, Mermaid, Markdown, ShiViz and terminals.
pub const HOSTILE: &str =
    "</script><!--<b>\"'; #35; %%{x}%% ```\nend\np9 {\"p9\":1}\r\u{1b}[2J\u{9b}\u{2028}\u{202e}$$&lt;";

/// A double would round it.
pub const BIG: u64 = (1 << 53) + 1;

properties! {
    /// No process counts <b>three</b>; ever.
    FEW = invariant("few</title>;#");
}

/// Any process may send a number to the next, which counts it and passes on its successor.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Relay {
    nodes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Node {
    count: u32,
    last: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Msg {
    Begin,
    Pass(u64),
}

impl Algorithm for Relay {
    const NAME: &str = "relay</script>";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.nodes
    }
}

impl Protocol for Relay {
    type Node = Node;
    type Msg = Msg;

    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> Node {
        Node { count: 0, last: None }
    }

    fn inputs(&self, _: &Node, inputs: &mut Inputs<Msg>) {
        inputs.may(Msg::Begin);
    }

    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        let next = Pid::new((io.me.index() + 1) % self.nodes);
        let Msg::Pass(number) = msg else { return io.send(next, Msg::Pass(BIG)) };
        *node = Node { count: node.count + 1, last: Some(number) };
        io.send(next, Msg::Pass(number + 1));
    }

    fn check(&self, view: &View<Node, Msg>, check: &mut Check) {
        check.holds(FEW, view.nodes.iter().all(|node| node.count < 3), || HOSTILE.into());
    }

    fn node_label(&self, _: Pid, node: &Node) -> Option<String> {
        Some(format!("{}{HOSTILE}", node.count))
    }

    fn msg_label(&self, _: &Msg) -> Option<String> {
        Some(HOSTILE.into())
    }
}

/// One global state with a value of every form.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Ledger {
    rows: usize,
    broken: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Books {
    rows: Vec<u64>,
    debt: i128,
    memo: String,
    pair: (bool, u8),
    entries: BTreeMap<u8, Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Entry {
    Blank,
    One(u8),
    Two(u8, bool),
    Named { by: u16 },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Office {
    books: Books,
    #[serde(rename = "#meta")]
    clerks: Set,
}

/// The books before any step.
fn books(rows: usize) -> Books {
    let entries = [Entry::Blank, Entry::One(1), Entry::Two(2, true), Entry::Named { by: 3 }];
    let entries = (0..).zip(entries).collect();
    Books { rows: vec![BIG; rows], debt: i128::MIN + 1, memo: HOSTILE.into(), pair: (true, 7), entries }
}

impl Algorithm for Ledger {
    const NAME: &str = "ledger";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        2
    }
}

impl Model for Ledger {
    type State = Office;
    type Move = Pid;

    fn start(&self, _: &mut Choose) -> Office {
        assert!(!self.broken, "{HOSTILE}");
        Office { books: books(self.rows), clerks: Set::EMPTY }
    }

    fn moves(&self, _: &Office, moves: &mut Moves<Pid>) {
        Pid::all(2).for_each(|clerk| moves.may(clerk, clerk));
    }

    fn step(&self, office: &mut Office, chosen: &[Pid], _: &mut Check) {
        office.books.rows[chosen[0]] += 1;
        office.clerks |= Set::of(chosen[0]);
    }

    fn check(&self, _: &Office, _: &mut Check) {}
}

fn trace<M: Model>(params: &str, properties: &[&str], start: &str, steps: &str, ending: &str) -> Story {
    let text = format!(
        "(format: 1, model: {:?}, params: ({params}), properties: {properties:?}, start: {{{start}}},
          steps: [{steps}], {ending})",
        M::NAME
    );
    let story = schedfuzz_harness::models![M].story(&Trace::parse(&text).unwrap()).unwrap();
    assert!(story.ending.as_recorded, "{:?}", story.ending);
    story
}

/// Three processes and every kind of fault, up to a violation at step 11.
pub fn relay() -> Story {
    let steps = "Input(0, Begin), Input(2, Begin), Deliver(from: 2, to: 0), Duplicate(from: 0, to: 1),
        Deliver(from: 0, to: 1), Lose(from: 1, to: 2), CutOff(2), Heal, Input(0, Begin),
        Deliver(from: 0, to: 1), Deliver(from: 0, to: 1)";
    let (params, name) = ("nodes: 3, losses: 1, duplicates: 1, partitions: 1", PROPERTIES[0].name);
    trace::<Network<Relay>>(params, &[name], "", steps, &format!("outcome: Violation({name:?})"))
}

/// One message that goes round `nodes` processes.
pub fn long_relay(nodes: usize, deliveries: usize) -> Story {
    let hops = (0..deliveries).map(|at| format!("Deliver(from: {}, to: {}),", at % nodes, (at + 1) % nodes));
    let steps = format!("Input(0, Begin), {}", hops.collect::<String>());
    trace::<Network<Relay>>(&format!("nodes: {nodes}"), &[], "", &steps, "outcome: Pass")
}

/// Two clerks in turn.
pub fn ledger(rows: usize, rounds: usize) -> Story {
    trace::<Ledger>(&format!("rows: {rows}"), &[], "", &"0, 1,".repeat(rounds), "outcome: Pass")
}

/// A model that panics before it has a state.
pub fn stillborn() -> Story {
    trace::<Ledger>("broken: true", &[], "", "", "outcome: Panic(\"\")")
}

/// A ring of four with too few values. All four move at once, and steps 2 to 4 repeat.
pub fn ring() -> Story {
    let start = r#""p0.counter": 0, "p1.counter": 2, "p2.counter": 1, "p3.counter": 0"#;
    let steps = "[Fire(0, Count), Fire(1, Copy), Fire(2, Copy), Fire(3, Copy)],".repeat(4);
    let ending = "loop_start: 1, outcome: Loop(\"convergence\")";
    trace::<Shared<KState>>("processes: 4, k: 3", &["convergence"], start, &steps, ending)
}

/// One story of each sort.
pub fn all() -> Vec<Story> {
    vec![relay(), long_relay(1, 3), long_relay(20, 50), ledger(2, 2), ledger(2, 0), stillborn(), ring()]
}
