//! Whether a component has a fair loop, and a short one.

use super::graph::{Flags, Hop, StateGraph};
use super::space::{each_edge, each_step};
use super::store::{Reader, StateId};
use super::worker::Worker;
use crate::model::{TaskName, Tasks};
use crate::run::{Executor, LoopJudge, Moment};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

type Inside<'a> = &'a dyn Fn(StateId) -> bool;

/// Walks the graph with its tasks, which are not stored but found again.
pub struct Walker<'a> {
    pub worker: &'a mut Worker,
    pub reader: Reader<'a>,
    pub graph: &'a StateGraph,
}

impl Walker<'_> {
    /// The tasks of `id`, and those of its steps that stay `inside`.
    fn steps(&mut self, id: StateId, inside: Inside) -> (Arc<Tasks>, Vec<(Hop, Moment)>) {
        let (graph, fired) = (self.graph, self.graph.flags(id).has(Flags::FIRED));
        self.worker.load(self.reader.key(id));
        let executor = &mut self.worker.executor;
        let faults = executor.faults().end;
        let moves = if fired { executor.timers().end } else { faults };
        executor.timers();
        let (tasks, mut steps, mut edges) =
            (Arc::new(executor.machine.tasks()), Vec::new(), graph.targets(id).enumerate());
        let mut visit = |executor: &Executor, step: &[u32]| {
            let (edge, target) = edges.next().expect("a state has the steps that it had");
            steps.extend(
                inside(target)
                    .then(|| (Hop { edge, target }, Moment::new(executor, Arc::clone(&tasks), step))),
            );
            true
        };
        // Only a step that chooses has several edges, and it takes a rehearsal to find those.
        if graph.edges(id).len() == moves {
            each_step(executor, fired, |executor, step, _| visit(executor, step));
        } else {
            each_edge(executor, fired, visit);
        }
        (tasks, steps)
    }

    /// Those of the `members` of a component that no fair loop goes through, as they enable a strong task
    /// that no step inside it serves.
    pub fn starving(&mut self, members: &[StateId], inside: Inside) -> Vec<StateId> {
        let mut judge = LoopJudge::default();
        let suspects: Vec<_> =
            members.iter().copied().filter(|id| self.graph.flags(*id).has(Flags::STRONG)).collect();
        suspects.iter().flat_map(|id| self.steps(*id, inside).1).for_each(|(_, moment)| judge.enter(&moment));
        let starved: Vec<_> = judge.starved_strong().collect();
        suspects
            .into_iter()
            .filter(|id| {
                !starved.is_empty()
                    && self.steps(*id, &|_| false).0.enabled.iter().any(|task| starved.contains(&task))
            })
            .collect()
    }

    /// Goes to the nearest place that serves a task, again and again, and then home. `None` if some task cannot
    /// be served. In a component that has no starving member, that does not depend on the `entry`.
    pub fn fair_loop(&mut self, entry: StateId, inside: Inside) -> Option<Vec<Hop>> {
        let (mut judge, mut cycle, mut here) = (LoopJudge::default(), Vec::new(), entry);
        let mut owed: Vec<_> = self.steps(entry, &|_| false).0.enabled.iter().cloned().collect();
        while !owed.is_empty() || here != entry {
            let home = owed.is_empty().then_some(entry);
            let walk;
            (walk, owed) = self.nearest(here, inside, owed, home)?;
            for hop in walk {
                let steps = self.steps(here, &|next| next == hop.target).1;
                steps
                    .iter()
                    .filter(|(it, _)| it.edge == hop.edge)
                    .for_each(|(_, moment)| judge.enter(moment));
                here = hop.target;
                cycle.push(hop);
            }
            let new: Vec<_> = judge.starved_strong().filter(|task| !owed.contains(task)).cloned().collect();
            owed.extend(new);
        }
        Some(cycle)
    }

    /// The first shortest walk that serves or disables one of the `owed` tasks, or reaches `home`; and the
    /// tasks that are still owed after it, under the names that they then have.
    fn nearest(
        &mut self,
        from: StateId,
        inside: Inside,
        owed: Vec<TaskName>,
        home: Option<StateId>,
    ) -> Option<(Vec<Hop>, Vec<TaskName>)> {
        // In the order of the search, each with the position of the one before it and the step from there.
        let mut reached = IndexMap::<_, Option<(usize, Hop)>, FxBuildHasher>::default();
        reached.insert((from, owed), None);
        let (mut at, mut closing) = (0, None);
        let left = loop {
            let (id, owed) = reached.get_index(at)?.0.clone();
            let (tasks, steps) = self.steps(id, inside);
            let still_enabled: Vec<_> = owed
                .iter()
                .filter(|task| task.task.is_strong() || tasks.enabled.contains(*task))
                .cloned()
                .collect();
            if still_enabled.len() < owed.len() || Some(id) == home {
                break still_enabled;
            }
            let carried = |(hop, moment): (Hop, Moment)| {
                (hop, owed.iter().filter_map(|task| moment.carry(task)).collect::<Vec<_>>())
            };
            let mut steps: Vec<_> = steps.into_iter().map(carried).collect();
            if let Some(best) = (0..steps.len())
                .filter(|step| steps[*step].1.len() < owed.len())
                .min_by_key(|step| steps[*step].1.len())
            {
                closing = Some(steps[best].0);
                break steps.swap_remove(best).1;
            }
            steps
                .into_iter()
                .for_each(|(hop, owed)| _ = reached.entry((hop.target, owed)).or_insert(Some((at, hop))));
            at += 1;
        };
        let mut walk: Vec<_> =
            std::iter::successors(reached[at], |(before, _)| reached[*before]).map(|(_, hop)| hop).collect();
        walk.reverse();
        walk.extend(closing);
        Some((walk, left))
    }
}
