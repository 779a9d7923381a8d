//! An election by majority. Replace it with your own protocol.

use schedfuzz_harness::prelude::*;

/// The protocol on its network: what the command line, the tests and the fuzz target run.
pub type ElectionModel = Network<Election>;

/// The parameters. `-p processes=5` sets one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Election {
    processes: usize,
    /// The processes below this number may stand.
    candidates: usize,
}

impl Default for Election {
    fn default() -> Self {
        Self {
            processes: 3,
            candidates: 2,
        }
    }
}

/// The variables of one process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    candidate: bool,
    voted: bool,
    votes: usize,
    leader: bool,
}

/// What a process reacts to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    /// An input: the process stands for election.
    Stand,
    /// A candidate asks for a vote.
    Ask,
    /// The answer to the first candidate that asks.
    Vote,
}

properties! {
    /// At most one process leads.
    ONE_LEADER = invariant("one-leader");
    /// Somebody wins.
    ELECTED = sometimes("elected");
}

impl Algorithm for Election {
    const NAME: &str = "election";
    const ABOUT: &str = "An election by majority";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }

    fn draw(&mut self, draw: &mut Draw) {
        draw.processes("processes", &mut self.processes, 2..=5);
    }
}

impl Protocol for Election {
    type Node = Node;
    type Msg = Msg;

    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> Node {
        Node::default()
    }

    fn inputs(&self, node: &Node, inputs: &mut Inputs<Msg>) {
        if inputs.me.index() < self.candidates && !node.candidate {
            inputs.may(Msg::Stand);
        }
    }

    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        match msg {
            Msg::Stand => {
                node.candidate = true;
                io.multicast(io.everyone(), Msg::Ask);
            }
            Msg::Ask if node.voted => {}
            Msg::Ask => {
                node.voted = true;
                io.reply(Msg::Vote);
            }
            Msg::Vote => {
                node.votes += 1;
                node.leader = node.votes > self.processes / 2;
            }
        }
    }

    fn check(&self, view: &View<Node, Msg>, check: &mut Check) {
        let leaders = view.those(|node| node.leader);
        check.holds(ONE_LEADER, leaders.len() <= 1, || format!("{leaders} lead"));
        check.sometimes(ELECTED, !leaders.is_empty());
    }
}
