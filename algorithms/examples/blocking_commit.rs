//! Two-phase commit over a network. It blocks if its coordinator stops for good.
//!
//! `cargo run --example blocking_commit -- check blocking-commit` passes, with a manager that may stop.
//! With `-p spared=[]` the coordinator may, and then a manager that has voted yes waits for ever.

use schedfuzz_harness::Limit;
use schedfuzz_harness::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Commit {
    /// The ticks within which every manager that is up must know the outcome.
    deadline: Option<u32>,
}

impl Default for Commit {
    fn default() -> Self {
        Self { deadline: Some(DELAY + PATIENCE) }
    }
}

const COORDINATOR: Pid = Pid(0);
const DELAY: u32 = 10;
const PATIENCE: u32 = 25;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Node {
    /// The coordinator has these votes for a commit.
    Collecting(Set),
    Working,
    Prepared,
    Decided {
        commit: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Msg {
    Prepare,
    Vote(bool),
    Decision(bool),
    GiveUp,
}

properties! {
    /// Nobody commits while another aborts.
    CONSISTENT = invariant("consistent");
    /// Everybody that is up decides, if the coordinator does not stop.
    DECIDES = leads_to("decides");
    /// Everybody commits.
    ALL_COMMIT = sometimes("all-commit");
}

impl Algorithm for Commit {
    const NAME: &str = "blocking-commit";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        3
    }

    fn role(&self, process: Pid) -> &'static str {
        if process == COORDINATOR { "coordinator" } else { "manager" }
    }
}

impl Protocol for Commit {
    type Node = Node;
    type Msg = Msg;

    fn links() -> Links {
        Links { max_delay: Limit::AtMost(DELAY), stops: 1, spared: Set::of(COORDINATOR), ..Links::default() }
    }

    fn deadline(&self, _: PropertyId) -> Option<u32> {
        self.deadline
    }

    fn start(&self, io: &mut Io<Msg>, _: &mut Choose) -> Node {
        io.set_timer(Msg::GiveUp, PATIENCE);
        if io.me != COORDINATOR {
            return Node::Working;
        }
        io.multicast(io.others(), Msg::Prepare);
        Node::Collecting(Set::EMPTY)
    }

    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        *node = match (&*node, msg) {
            (&Node::Collecting(votes), Msg::Vote(true)) if votes | Set::of(io.sender) != io.others() => {
                return *node = Node::Collecting(votes | Set::of(io.sender));
            }
            (Node::Collecting(_), msg) => {
                let commit = msg == Msg::Vote(true);
                io.multicast(io.others(), Msg::Decision(commit));
                Node::Decided { commit }
            }
            (Node::Working, Msg::Prepare) => {
                let yes = io.pick("vote", [true, false]);
                io.reply(Msg::Vote(yes));
                if yes { Node::Prepared } else { Node::Decided { commit: false } }
            }
            (Node::Working, Msg::GiveUp) => Node::Decided { commit: false },
            (_, Msg::Decision(commit)) => Node::Decided { commit },
            _ => return,
        };
        // Once it has voted yes, a manager may no longer abort by itself.
        io.cancel_timer(Msg::GiveUp);
    }

    fn check(&self, view: &View<Node, Msg>, check: &mut Check) {
        let [aborted, committed] =
            [false, true].map(|commit| view.those(|node| *node == Node::Decided { commit }));
        check.holds(CONSISTENT, aborted.is_empty() || committed.is_empty(), || {
            format!("{committed} commit, and {aborted} abort")
        });
        check.each_leads_to(DECIDES, view.those(|_| true), aborted | committed | view.stopped);
        check.sometimes(ALL_COMMIT, committed.len() == view.nodes.len());
    }
}

/// The model, for the command line and the tests.
pub fn catalog() -> Catalog {
    models![Network<Commit>]
}

fn main() -> std::process::ExitCode {
    schedfuzz_harness::cli::main(&catalog())
}
