//! A protocol whose handlers, inputs, timers and properties are all hashes of its seed.

use crate::maze::mix;
use schedfuzz_harness::network::Renumbering;
use schedfuzz_harness::prelude::*;

properties! {
    /// False in a few global states.
    STATE = invariant("state");
    /// False for a few nodes and messages.
    STEP = invariant("step");
    /// Only a fault leaves some of the states.
    CLOSURE = closure("closure");
    /// A process in some of its states comes to some others.
    RESPONSE = leads_to("response");
    /// Every run leaves some of the states.
    CONVERGENCE = convergence("convergence");
    /// Only some states may have no move.
    ENDS = deadlock_free("ends");
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Word {
    A,
    B,
    May,
    Must,
    AlsoMust,
    Timer,
    AlsoTimer,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub seed: u64,
    pub processes: usize,
    /// Every node and message has a bit that nothing reads. With this, some handlers renumber by flipping all.
    pub flips: bool,
}

pub type TableModel = Network<Table, u8>;

pub struct Effect {
    pub node: u8,
    pub sends: Vec<(usize, Word)>,
    pub breaks: bool,
}

pub struct Labels {
    pub is_bad: bool,
    pub is_inside: bool,
    pub is_legitimate: bool,
    pub is_proper_end: bool,
    pub is_outside: bool,
    pub triggers: u64,
    pub goals: u64,
}

/// The tables, which the model and the referee share.
impl Table {
    fn roll(&self, sides: u64, of: impl std::hash::Hash) -> u64 {
        mix((self.seed, of)) % sides
    }

    fn sends(&self, key: u64) -> Vec<(usize, Word)> {
        let counts: &[u64] = [&[0, 0, 1][..], &[0, 1, 1], &[0, 0, 0, 1, 2]][self.roll(3, "counts") as usize];
        let one = |nth| {
            (
                self.roll(self.processes as u64, ("to", key, nth)) as usize,
                [Word::A, Word::B][self.roll(2, ("word", key, nth)) as usize],
            )
        };
        (0..counts[self.roll(counts.len() as u64, ("count", key)) as usize]).map(one).collect()
    }

    pub fn boot(&self, me: usize, crashed: Option<u8>) -> Effect {
        let node = crashed.filter(|_| self.roll(2, "durable") == 0).unwrap_or(0);
        Effect { node, sends: self.sends(mix(("boot", me, node))), breaks: false }
    }

    pub fn effect(&self, me: usize, node: u8, word: Word) -> Effect {
        let (key, nodes) = (mix((me, node, word)), 2 + self.roll(3, "nodes"));
        let next = match self.roll(2, "rises") {
            0 => self.roll(nodes, ("next", key)),
            _ => (u64::from(node) + self.roll(3, ("next", key)).min(1)).min(nodes - 1),
        };
        Effect { node: next as u8, sends: self.sends(key), breaks: self.roll(16, ("breaks", key)) == 0 }
    }

    pub fn offered(&self, me: usize, node: u8) -> impl Iterator<Item = Word> {
        let odds =
            [(Word::May, 8), (Word::Must, 6), (Word::AlsoMust, 10), (Word::Timer, 2), (Word::AlsoTimer, 6)];
        odds.into_iter()
            .filter(move |(word, odds)| self.roll(*odds, (me, node, word)) == 0)
            .map(|(word, _)| word)
    }

    pub fn watch(&self, ghost: u8, word: Word) -> u8 {
        ghost ^ u8::from(word == Word::A && self.roll(3, "ghost") == 0)
    }

    pub fn labels(&self, nodes: &[u8], transit: &[(usize, usize, Word)], ghost: u8, down: u64) -> Labels {
        let those = |tag: &str, odds| {
            (0..nodes.len()).map(|at| u64::from(self.roll(odds, (tag, at, nodes[at])) == 0) << at).sum()
        };
        Labels {
            is_bad: self.roll(20 << self.roll(6, "rarity"), (nodes, transit, ghost, down)) == 0,
            is_inside: self.roll(6, ("inside", nodes)) != 0,
            is_legitimate: self.roll(3, ("legitimate", nodes, ghost)) != 0,
            is_proper_end: self.roll(3, ("proper", nodes)) != 0,
            is_outside: self.roll(4, "bounded") == 0 && self.roll(8, ("outside", nodes, transit.len())) == 0,
            triggers: those("trigger", 2),
            goals: those("goal", 2),
        }
    }

    fn labels_of(&self, view: &View<Node, Msg, u8>) -> Labels {
        let nodes: Vec<_> = view.nodes.iter().map(|node| node.0).collect();
        let transit: Vec<_> =
            view.messages().map(|sent| (sent.from.index(), sent.to.index(), sent.msg.0)).collect();
        self.labels(&nodes, &transit, *view.ghost, view.down.iter().map(|down| 1 << down.index()).sum())
    }
}

impl Algorithm for Table {
    const NAME: &str = "table";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }
}

type Node = (u8, bool);
type Msg = (Word, bool);

fn apply(effect: Effect, bit: bool, io: &mut Io<Msg>) -> Node {
    effect.sends.into_iter().for_each(|(to, word)| io.send(Pid::new(to), (word, bit)));
    io.check.holds(STEP, !effect.breaks, String::new);
    (effect.node, bit)
}

impl Protocol<u8> for Table {
    type Node = Node;
    type Msg = Msg;

    fn start(&self, io: &mut Io<Msg>, _: &mut Choose) -> Node {
        apply(self.boot(io.me.index(), None), false, io)
    }

    fn restart(&self, &(node, bit): &Node, io: &mut Io<Msg>) -> Node {
        apply(self.boot(io.me.index(), Some(node)), bit, io)
    }

    fn inputs(&self, &(node, bit): &Node, inputs: &mut Inputs<Msg>) {
        self.offered(inputs.me.index(), node).for_each(|word| match word {
            Word::May => inputs.may((word, bit)),
            Word::Must | Word::AlsoMust => inputs.must((word, bit)),
            _ => inputs.timer((word, bit)),
        });
    }

    fn handle(&self, node: &mut Node, (word, _): Msg, io: &mut Io<Msg>) {
        if self.flips && self.roll(2, ("flips", io.me, node.0, word)) == 0 {
            io.renumber();
        }
        *node = apply(self.effect(io.me.index(), node.0, word), node.1, io);
    }

    fn renumber(&self, state: &mut Renumbering<Node, Msg>) {
        state.nodes.iter_mut().for_each(|node| node.1 ^= true);
        state.messages().for_each(|msg| msg.1 ^= true);
    }

    fn watch(&self, ghost: &mut u8, sent: &Envelope<Msg>) {
        *ghost = self.watch(*ghost, sent.msg.0);
    }

    fn within_bounds(&self, view: &View<Node, Msg, u8>) -> bool {
        !self.labels_of(view).is_outside
    }

    fn check(&self, view: &View<Node, Msg, u8>, check: &mut Check) {
        let labels = self.labels_of(view);
        check.holds(STATE, !labels.is_bad, String::new);
        check.closed(CLOSURE, labels.is_inside, String::new);
        check.converges(CONVERGENCE, labels.is_legitimate);
        check.proper_end(ENDS, labels.is_proper_end);
        for at in 0..self.processes {
            check.leads_to(
                RESPONSE,
                Pid::new(at),
                labels.triggers >> at & 1 == 1,
                labels.goals >> at & 1 == 1,
            );
        }
    }
}
