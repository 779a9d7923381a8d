//! A model whose states, moves, fairness and properties are all spelled out in its parameters.

use schedfuzz_harness::model::{Kind, Offer, Task};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::trace::{Entry, Outcome, Setup, Trace};

properties! {
    /// No state is `bad`.
    STATE = invariant("state");
    /// No edge that `breaks` is taken.
    STEP = invariant("step");
    /// A process in `triggers` is then or later in `goals`.
    RESPONSE = leads_to("response");
    /// Every run leaves the `illegitimate` states.
    CONVERGENCE = convergence("convergence");
    /// Only a fault leaves the states that are `inside`.
    CLOSURE = closure("closure");
}

/// Whom fairness owes a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Owed {
    System,
    Process(u16),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub process: u16,
    pub to: usize,
    pub owed: Option<Owed>,
    pub breaks: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Node {
    /// In order of process.
    pub edges: Vec<Edge>,
    pub faults: Vec<usize>,
    pub withheld: Option<Owed>,
    pub bad: bool,
    pub triggers: Vec<u16>,
    pub goals: Vec<u16>,
    pub illegitimate: bool,
    pub inside: bool,
    pub out_of_bounds: bool,
}

/// Processes 0 and 1 are the only neighbours.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Graph {
    pub processes: u16,
    pub daemon: Daemon,
    pub starts: Vec<usize>,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Move {
    /// The edge at this index.
    Take(usize),
    /// The fault at this index.
    Strike(usize),
}

fn ron(value: &impl Serialize) -> String {
    ron::to_string(value).unwrap()
}

impl Graph {
    /// Where `chosen` leads. Moves that are made together go to the sum of their targets.
    pub fn target(&self, from: usize, chosen: &[Move]) -> usize {
        let targets = chosen.iter().map(|chosen| match *chosen {
            Move::Take(at) => self.nodes[from].edges[at].to,
            Move::Strike(at) => self.nodes[from].faults[at],
        });
        targets.sum::<usize>() % self.nodes.len()
    }

    fn params(&self) -> [(&'static str, String); 4] {
        let Self { processes, daemon, starts, nodes } = self;
        [
            ("processes", ron(processes)),
            ("daemon", ron(daemon)),
            ("starts", ron(starts)),
            ("nodes", ron(nodes)),
        ]
    }

    pub fn setup(&self, only: &[&str]) -> Setup {
        Setup {
            params: self.params().map(|(name, value)| format!("{name}={value}")).into(),
            only: only.iter().map(|name| name.to_string()).collect(),
            from: None,
        }
    }

    /// The setup that goes on from the end of a run.
    pub fn setup_from(&self, only: &[&str], start: usize, steps: &[Vec<Move>]) -> Setup {
        let entry = |(name, value): (&str, String)| Entry { name: name.into(), value: value.into() };
        let text = |step: &Vec<Move>| if let [only] = step[..] { ron(&only) } else { ron(step) };
        let trace = Trace {
            model: Self::NAME.into(),
            params: self.params().map(entry).into(),
            properties: only.iter().map(|name| (*name).into()).collect(),
            start: (self.starts.len() > 1).then(|| entry(("node", ron(&start)))).into_iter().collect(),
            steps: steps.iter().map(|step| text(step).into()).collect(),
            loop_start: None,
            outcome: Outcome::Pass,
        };
        Setup { params: Vec::new(), from: Some(trace), ..self.setup(only) }
    }
}

/// The start and the steps of a trace of a graph.
pub fn read(graph: &Graph, trace: &Trace) -> (usize, Vec<Vec<Move>>) {
    let step =
        |text: &str| ron::from_str(text).or_else(|_| ron::from_str(text).map(|only| vec![only])).unwrap();
    // A choice with one option is not written.
    let start = trace.start.first().map_or(graph.starts[0], |entry| entry.value.text.parse().unwrap());
    (start, trace.steps.iter().map(|it| step(&it.text)).collect())
}

impl Owed {
    fn task(self) -> Task {
        match self {
            Self::System => Task::SYSTEM,
            Self::Process(process) => Task::process(Pid(process)),
        }
    }
}

impl Algorithm for Graph {
    const NAME: &str = "graph";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.processes.into()
    }
}

impl Model for Graph {
    type State = usize;
    type Move = Move;

    fn start(&self, choose: &mut Choose) -> usize {
        choose.pick("node", &self.starts[..])
    }

    fn moves(&self, &state: &usize, moves: &mut Moves<Move>) {
        for (at, edge) in self.nodes[state].edges.iter().enumerate() {
            moves.push(Offer::local(Pid(edge.process), edge.owed.map(Owed::task), Kind(0)), Move::Take(at));
        }
        self.nodes[state].withheld.into_iter().for_each(|owed| moves.withhold(owed.task()));
    }

    fn faults(&self, &state: &usize, faults: &mut Moves<Move>) {
        // The harness must not owe a fault, whatever the model says.
        (0..self.nodes[state].faults.len()).for_each(|at| faults.must(Pid(0), Move::Strike(at)));
    }

    fn step(&self, state: &mut usize, chosen: &[Move], check: &mut Check) {
        let breaks = |chosen: &Move| matches!(*chosen, Move::Take(at) if self.nodes[*state].edges[at].breaks);
        check.holds(STEP, !chosen.iter().any(breaks), || format!("from {state}"));
        *state = self.target(*state, chosen);
    }

    fn check(&self, &state: &usize, check: &mut Check) {
        let node = &self.nodes[state];
        check.holds(STATE, !node.bad, || format!("in {state}"));
        for process in node.triggers.iter().chain(&node.goals).collect::<std::collections::BTreeSet<_>>() {
            check.leads_to(
                RESPONSE,
                Pid(*process),
                node.triggers.contains(process),
                node.goals.contains(process),
            );
        }
        check.converges(CONVERGENCE, !node.illegitimate);
        check.closed(CLOSURE, node.inside, || format!("{state} is outside"));
    }

    fn daemon(&self) -> Daemon {
        self.daemon
    }

    fn neighbours(&self, process: Pid) -> &[Pid] {
        match process.0 {
            0 => &[Pid(1)],
            1 => &[Pid(0)],
            _ => &[],
        }
    }

    fn within_bounds(&self, &state: &usize) -> bool {
        !self.nodes[state].out_of_bounds
    }
}
