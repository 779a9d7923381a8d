//! A checker that is slow and plain, and shares neither code nor method with the real one.

use crate::graph::{Graph, Move, Owed};
use schedfuzz_harness::Daemon;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub const PROPERTIES: [&str; 5] = ["state", "step", "response", "convergence", "closure"];

pub struct Step {
    pub moves: Vec<Move>,
    pub to: usize,
    pub credited: BTreeSet<Owed>,
    pub breaks: bool,
    pub fault: bool,
}

/// Every step from `from`: each subset of its edges that the daemon allows, and each fault.
pub fn steps(graph: &Graph, from: usize) -> Vec<Step> {
    let node = &graph.nodes[from];
    let everyone: BTreeSet<_> = node.edges.iter().map(|edge| edge.process).collect();
    let mut steps = Vec::new();
    for subset in 1..1 << node.edges.len() {
        let members: Vec<_> = (0..node.edges.len()).filter(|at| subset >> at & 1 == 1).collect();
        let edges = || members.iter().map(|&at| node.edges[at]);
        let movers: BTreeSet<_> = edges().map(|edge| edge.process).collect();
        let allowed = match graph.daemon {
            Daemon::Central => movers.len() == 1,
            Daemon::Synchronous => movers == everyone,
            Daemon::LocallyCentral => !(movers.contains(&0) && movers.contains(&1)),
            Daemon::Distributed => true,
        };
        if allowed && movers.len() == members.len() {
            let moves: Vec<_> = members.iter().copied().map(Move::Take).collect();
            let (credited, breaks) =
                (edges().filter_map(|edge| edge.owed).collect(), edges().any(|edge| edge.breaks));
            steps.push(Step { to: graph.target(from, &moves), moves, credited, breaks, fault: false });
        }
    }
    for (at, &to) in node.faults.iter().enumerate() {
        steps.push(Step {
            moves: vec![Move::Strike(at)],
            to,
            credited: BTreeSet::new(),
            breaks: false,
            fault: true,
        });
    }
    steps
}

pub fn enabled(graph: &Graph, at: usize) -> BTreeSet<Owed> {
    graph.nodes[at].edges.iter().filter_map(|edge| edge.owed).chain(graph.nodes[at].withheld).collect()
}

/// Whether `step` from `from`, or the state that it reaches, breaks a safety property.
pub fn breaks(graph: &Graph, property: &str, from: usize, step: &Step) -> bool {
    match property {
        "state" => graph.nodes[step.to].bad,
        "step" => step.breaks,
        "closure" => graph.nodes[from].inside && !graph.nodes[step.to].inside && !step.fault,
        _ => false,
    }
}

/// Who waits in `at`, given who waited before. Convergence has process 0 alone.
pub fn waiting(graph: &Graph, property: &str, before: &BTreeSet<u16>, at: usize) -> BTreeSet<u16> {
    let node = &graph.nodes[at];
    match property {
        "response" => {
            before.iter().chain(&node.triggers).filter(|who| !node.goals.contains(who)).copied().collect()
        }
        "convergence" => node.illegitimate.then_some(0).into_iter().collect(),
        _ => BTreeSet::new(),
    }
}

/// The distance of everything that can be reached.
pub fn reach<T: Ord>(starts: impl IntoIterator<Item = T>, next: impl Fn(&T) -> Vec<T>) -> BTreeMap<T, usize> {
    let (mut distances, mut queue) =
        (BTreeMap::new(), VecDeque::from_iter(starts.into_iter().map(|it| (it, 0))));
    while let Some((item, distance)) = queue.pop_front() {
        distances.entry(item).or_insert_with_key(|item| {
            queue.extend(next(item).into_iter().map(|it| (it, distance + 1)));
            distance
        });
    }
    distances
}

/// The part of a graph that is within bounds, from some starts.
pub struct Naive<'a> {
    graph: &'a Graph,
    starts: Vec<usize>,
    /// Who waits for `response` before the start.
    waited: BTreeSet<u16>,
    pub distances: BTreeMap<usize, usize>,
}

impl<'a> Naive<'a> {
    pub fn new(graph: &'a Graph, starts: &[usize], waited: BTreeSet<u16>) -> Self {
        let mut naive = Self { graph, starts: starts.to_vec(), waited, distances: BTreeMap::new() };
        naive.distances = reach(naive.kept_starts(), |&at| naive.kept(at).map(|step| step.to).collect());
        naive
    }

    fn kept_starts(&self) -> impl Iterator<Item = usize> {
        self.starts.iter().copied().filter(|at| !self.graph.nodes[*at].out_of_bounds)
    }

    fn kept(&self, from: usize) -> impl Iterator<Item = Step> {
        steps(self.graph, from).into_iter().filter(|step| !self.graph.nodes[step.to].out_of_bounds)
    }

    /// States, transitions, depth, and what was pruned.
    pub fn counts(&self) -> (u64, u64, usize, u64) {
        let sum =
            |count: &dyn Fn(usize) -> usize| self.distances.keys().map(|&at| count(at) as u64).sum::<u64>();
        let transitions = sum(&|at| self.kept(at).count());
        let offered = sum(&|at| steps(self.graph, at).len() + self.graph.nodes[at].withheld.iter().count());
        let pruned = offered - transitions + (self.starts.len() - self.kept_starts().count()) as u64;
        (
            self.distances.len() as u64,
            transitions,
            self.distances.values().copied().max().unwrap_or(0),
            pruned,
        )
    }

    /// The fewest steps that break a safety property. The first state past a bound is judged too.
    pub fn shortest(&self, property: &str) -> Option<usize> {
        let at_start = self.starts.iter().any(|&at| property == "state" && self.graph.nodes[at].bad);
        let broken = self.distances.iter().filter(|&(&at, _)| {
            steps(self.graph, at).iter().any(|step| breaks(self.graph, property, at, step))
        });
        at_start.then_some(0).or(broken.map(|(_, distance)| distance + 1).min())
    }

    pub fn violates(&self, property: &str) -> bool {
        let enter = |before: &BTreeSet<u16>, at| (at, waiting(self.graph, property, before, at));
        let reached = reach(self.starts.iter().map(|&at| enter(&self.waited, at)), |(at, who)| {
            let steps = steps(self.graph, *at).into_iter().filter(|_| !self.graph.nodes[*at].out_of_bounds);
            steps.map(|step| enter(who, step.to)).collect()
        });
        let starves = |(at, who): &(usize, BTreeSet<u16>)| {
            who.iter().any(|&who| self.waits_for_ever(property, *at, who))
        };
        self.shortest(property).is_some() || reached.keys().any(starves)
    }

    /// Whether `home` is a dead end, or a walk comes back to it with `who` still waiting and no task starved.
    fn waits_for_ever(&self, property: &str, home: usize, who: u16) -> bool {
        let walks = reach([(home, enabled(self.graph, home))], |(at, starved)| {
            let still = |step: &Step| waiting(self.graph, property, &[who].into(), step.to).contains(&who);
            let next = |step: Step| (step.to, &(starved - &step.credited) & &enabled(self.graph, step.to));
            self.kept(*at).filter(|_| !self.graph.nodes[*at].out_of_bounds).filter(still).map(next).collect()
        });
        walks.contains_key(&(home, BTreeSet::new()))
    }

    /// Whether a bound or a budget cuts a run that has not converged.
    pub fn cuts_recovery(&self) -> bool {
        let (nodes, steps) = (&self.graph.nodes, |at: usize| steps(self.graph, at));
        let reached = self
            .distances
            .keys()
            .flat_map(|&at| steps(at))
            .map(|step| step.to)
            .chain(self.starts.iter().copied());
        let leaves = |at: usize| steps(at).iter().any(|step| !step.fault && nodes[step.to].out_of_bounds);
        reached
            .filter(|at| nodes[*at].illegitimate)
            .any(|at| nodes[at].out_of_bounds || nodes[at].withheld.is_some() || leaves(at))
    }

    /// The most steps without a fault from one illegitimate state after another, if there is a most.
    pub fn worst_case(&self) -> Option<usize> {
        let mut reached: BTreeSet<_> = self.distances.keys().copied().collect();
        (0..=self.graph.nodes.len()).find(|_| {
            let recovering = reached.iter().filter(|at| self.graph.nodes[**at].illegitimate);
            reached = recovering
                .flat_map(|&at| self.kept(at))
                .filter(|step| !step.fault)
                .map(|step| step.to)
                .collect();
            reached.is_empty()
        })
    }
}
