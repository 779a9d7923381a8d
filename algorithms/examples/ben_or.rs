//! Ben-Or's consensus on one bit, with a coin, for processes that stop for good.
//!
//! `cargo run --example ben_or -- fuzz ben-or` finds nothing. With `-p hasty=true` two processes decide differently.
//! It ends only with probability 1, which no schedule can refute, so that is not among the properties.

use schedfuzz_harness::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct BenOr {
    processes: usize,
    /// A process gives up after this many rounds.
    rounds: u8,
    /// A seeded fault: a single proposal is enough to decide.
    hasty: bool,
}

impl Default for BenOr {
    fn default() -> Self {
        Self { processes: 3, rounds: 3, hasty: false }
    }
}

/// The phases count from 0, two to a round. In the first a process reports its bit. In the second it proposes the
/// bit that a majority has reported, if any.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Vote {
    phase: u16,
    bit: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Node {
    input: bool,
    phase: u16,
    /// The votes of this phase and of later ones, in order.
    heard: Vec<Vote>,
    decision: Option<bool>,
}

properties! {
    /// No two processes decide differently, not even one that stops.
    AGREEMENT = invariant("agreement");
    /// What is decided was somebody's input.
    VALIDITY = invariant("validity");
    /// A process tosses its coin.
    TOSSED = sometimes("tossed");
    /// A process decides.
    DECIDED = sometimes("decided");
}

impl Algorithm for BenOr {
    const NAME: &str = "ben-or";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }

    fn draw(&mut self, draw: &mut Draw) {
        draw.processes("processes", &mut self.processes, 3..=5);
    }
}

impl Protocol for BenOr {
    type Node = Node;
    type Msg = Vote;

    fn links() -> Links {
        Links { stops: 1, ..Links::default() }
    }

    fn start(&self, io: &mut Io<Vote>, choose: &mut Choose) -> Node {
        let input = choose.flag("input");
        io.multicast(io.everyone(), Vote { phase: 0, bit: Some(input) });
        Node { input, ..Node::default() }
    }

    fn handle(&self, me: &mut Node, vote: Vote, io: &mut Io<Vote>) {
        let (phases, may_stop) = (2 * u16::from(self.rounds), (self.processes - 1) / 2);
        if (me.phase..phases).contains(&vote.phase) {
            me.heard.insert(me.heard.partition_point(|other| *other < vote), vote);
        }
        while me.heard.iter().filter(|vote| vote.phase == me.phase).count() >= self.processes - may_stop {
            let bits: Vec<_> =
                me.heard.extract_if(.., |vote| vote.phase == me.phase).map(|vote| vote.bit).collect();
            let above = |least| {
                [false, true]
                    .into_iter()
                    .find(|bit| bits.iter().filter(|it| **it == Some(*bit)).count() > least)
            };
            let bit = if me.phase.is_multiple_of(2) {
                above(self.processes / 2)
            } else {
                me.decision = me.decision.or(above(if self.hasty { 0 } else { may_stop }));
                io.check.sometimes(TOSSED, above(0).is_none());
                Some(above(0).unwrap_or_else(|| io.flag("coin")))
            };
            me.phase += 1;
            if me.phase < phases {
                io.multicast(io.everyone(), Vote { phase: me.phase, bit });
            }
        }
    }

    fn check(&self, view: &View<Node, Vote>, check: &mut Check) {
        let [no, yes] = [false, true].map(|bit| view.those(|node| node.decision == Some(bit)));
        check.holds(AGREEMENT, no.is_empty() || yes.is_empty(), || {
            format!("{no} decide false, and {yes} true")
        });
        let invented = view
            .those(|node| node.decision.is_some_and(|bit| view.nodes.iter().all(|other| other.input != bit)));
        check.holds(VALIDITY, invented.is_empty(), || format!("{invented} decide what nobody has put in"));
        check.sometimes(DECIDED, !(no | yes).is_empty());
    }
}

/// The model, for the command line and the tests.
pub fn catalog() -> Catalog {
    models![Network<BenOr>]
}

fn main() -> std::process::ExitCode {
    schedfuzz_harness::cli::main(&catalog())
}
