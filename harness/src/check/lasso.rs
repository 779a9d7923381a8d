//! A short fair loop through a component.

use super::graph::Graph;
use super::store::{Reader, StateId};
use super::worker::Worker;
use crate::model::Task;
use crate::model::space::Successors;
use crate::run::Ledger;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// A step to `target`. Two steps can reach one state, so it may also say which task must move.
#[derive(Clone, Copy)]
pub struct Hop {
    pub target: StateId,
    pub task: Option<Task>,
}

/// The states from a start to a trap, and the loop from there. A dead end has no loop.
pub struct Lasso {
    pub stem: Vec<StateId>,
    pub cycle: Vec<Hop>,
}

/// Walks the graph with its tasks, which are not stored but found again.
pub struct Walker<'a> {
    pub worker: &'a mut Worker,
    pub reader: Reader<'a>,
    pub graph: &'a Graph,
}

impl Walker<'_> {
    /// The steps from `id`, in the order of its edges.
    pub fn steps(&mut self, id: StateId) -> &Successors {
        self.worker.successors.with_tasks = true;
        self.worker.inspect(self.reader.key(id));
        self.worker.expand(self.reader.key(id));
        self.worker.successors.with_tasks = false;
        &self.worker.successors
    }

    /// Goes to the nearest place that serves a starved task, again and again, and then home.
    pub fn fair_loop(&mut self, entry: StateId, inside: &dyn Fn(StateId) -> bool) -> Vec<Hop> {
        let (mut ledger, mut cycle, mut here) = (Ledger::default(), Vec::new(), entry);
        ledger.enter(self.steps(entry).enabled.iter().copied(), std::iter::empty());
        while !ledger.is_fair() {
            for hop in self.nearest(here, inside, ledger.starved(), None) {
                ledger.enter(self.steps(hop.target).enabled.iter().copied(), hop.task.into_iter());
                here = hop.target;
                cycle.push(hop);
            }
        }
        if here != entry {
            cycle.extend(self.nearest(here, inside, &[], Some(entry)));
        }
        cycle
    }

    /// The first shortest walk that takes or disables one of `starved`, or reaches `home`.
    fn nearest(
        &mut self,
        from: StateId,
        inside: &dyn Fn(StateId) -> bool,
        starved: &[Task],
        home: Option<StateId>,
    ) -> Vec<Hop> {
        let (graph, mut before, mut queue) = (self.graph, FxHashMap::default(), VecDeque::from([from]));
        let (last, closing) = loop {
            let id = queue.pop_front().expect("a fair component serves every task");
            let steps = self.steps(id);
            if id != from && (Some(id) == home || starved.iter().any(|task| !steps.enabled.contains(task))) {
                break (id, None);
            }
            let serving =
                steps.taken.iter().filter(|(_, task)| starved.contains(task)).find_map(|&(at, task)| {
                    let target = graph.edges(id)[at as usize].target().filter(|next| inside(*next))?;
                    Some(Hop { target, task: Some(task) })
                });
            if serving.is_some() {
                break (id, serving);
            }
            for next in graph.targets(id).filter(|next| inside(*next) && *next != from) {
                before.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    id
                });
            }
        };
        let back = std::iter::successors(Some(last), |id| before.get(id).copied()).filter(|id| *id != from);
        let mut walk: Vec<_> = back.map(|target| Hop { target, task: None }).collect();
        walk.reverse();
        walk.extend(closing);
        walk
    }
}
