//! Leads-to under weak fairness.
//!
//! An obligation is broken if a run can wait for ever: in a dead end, or in a component of waiting
//! states in which every task is somewhere disabled or somewhere taken.

use super::Interruption;
use super::components::Components;
use super::graph::{BUNDLE, Graph, Label};
use super::lasso::{Lasso, Walker};
use super::search::Search;
use super::store::StateId;
use super::worker::Worker;
use crate::run::{Crew, Ledger};
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A shortest way in to a violation of one of the graph's `count` obligations, and a short loop there.
pub fn find_violation(
    search: &Search,
    crew: &Crew<Worker>,
    graph: &Graph,
    count: usize,
    starts: &(dyn Fn() -> Vec<StateId> + Sync),
) -> Result<Option<Lasso>, Interruption> {
    let starts = std::sync::LazyLock::new(starts);
    for (bundle, labels) in graph.labels.iter().enumerate() {
        let waiting = waiting_states(search, crew, graph, labels)?;
        let left = trim(search, crew, graph, &waiting)?;
        let bits: Vec<u8> = (0..BUNDLE.min(count - bundle * BUNDLE))
            .map(|bit| 1 << bit)
            .filter(|bit| left & bit != 0)
            .collect();
        search.status.enter("looking for fair loops".into(), 0);
        let lassos = crew.map(bits.len(), |worker, index| {
            let stuck = |id: StateId| waiting[id.index()].load(Relaxed) & bits[index] != 0;
            let waits = |before: bool, id: StateId| {
                let Label { trigger, goal } = labels[id.index()];
                (before || trigger & bits[index] != 0) && goal & bits[index] == 0
            };
            violation(
                &mut Walker { worker, reader: search.store.read(), graph },
                search,
                &stuck,
                &waits,
                &|| &starts,
            )
        });
        let lassos = lassos.into_iter().collect::<Result<Vec<_>, _>>()?;
        if let Some(lasso) =
            lassos.into_iter().flatten().min_by_key(|lasso| lasso.stem.len() + lasso.cycle.len())
        {
            return Ok(Some(lasso));
        }
    }
    Ok(None)
}

/// For each state, the obligations that some run leaves waiting in it.
fn waiting_states(
    search: &Search,
    crew: &Crew<Worker>,
    graph: &Graph,
    labels: &[Label],
) -> Result<Vec<AtomicU8>, Interruption> {
    search.status.enter("finding who waits".into(), 0);
    let waiting: Vec<_> = labels.iter().map(|label| AtomicU8::new(label.trigger & !label.goal)).collect();
    crew.map(graph.page_count(), |_, page| {
        search.status.advance(Graph::ids(page).len());
        let mut todo: Vec<_> = Graph::ids(page).map(StateId).collect();
        while let Some(id) = todo.pop().filter(|_| !search.status.stopping()) {
            let who = waiting[id.index()].load(Relaxed);
            for next in graph.targets(id).take_while(|_| who != 0) {
                let new = who & !waiting[next.index()].load(Relaxed) & !labels[next.index()].goal;
                if new != 0 {
                    waiting[next.index()].fetch_or(new, Relaxed);
                    todo.push(next);
                }
            }
        }
    });
    search.status.go_on().map(|()| waiting)
}

/// Drops states from which every run stops waiting, while that pays. It runs in parallel, as
/// finding components does not, and often leaves nothing. Returns the obligations that remain.
fn trim(
    search: &Search,
    crew: &Crew<Worker>,
    graph: &Graph,
    waiting: &[AtomicU8],
) -> Result<u8, Interruption> {
    let mut sweeps_left = 64;
    loop {
        search.status.enter("trimming the graph".into(), 0);
        let sweeps = crew.map(graph.page_count(), |_, from_end| {
            let (ids, mut sweep) = (Graph::ids(graph.page_count() - 1 - from_end), Sweep::default());
            search.status.advance(ids.len());
            for id in ids.rev().map(StateId) {
                let before = waiting[id.index()].load(Relaxed);
                if before != 0 {
                    let onward =
                        graph.targets(id).fold(0, |any, next| any | waiting[next.index()].load(Relaxed));
                    let after = if graph.is_dead_end(id) { before } else { before & onward };
                    waiting[id.index()].store(after, Relaxed);
                    sweep = sweep.and(Sweep {
                        left: after,
                        kept: after.count_ones().into(),
                        dropped: (before ^ after).count_ones().into(),
                    });
                }
            }
            sweep
        });
        search.status.go_on()?;
        let Sweep { left, kept, dropped } = sweeps.into_iter().fold(Sweep::default(), Sweep::and);
        // A sweep costs about a hundredth of what finding the components of the same states does.
        sweeps_left -= 1;
        if kept == 0 || dropped * 256 < kept || sweeps_left == 0 {
            return Ok(left);
        }
    }
}

#[derive(Default)]
struct Sweep {
    left: u8,
    kept: u64,
    dropped: u64,
}

impl Sweep {
    fn and(self, other: Self) -> Self {
        Self {
            left: self.left | other.left,
            kept: self.kept + other.kept,
            dropped: self.dropped + other.dropped,
        }
    }
}

/// Decides one obligation. Every run that waits for ever stays among the `stuck` states.
fn violation<'a>(
    walker: &mut Walker,
    search: &Search,
    stuck: &dyn Fn(StateId) -> bool,
    waits: &dyn Fn(bool, StateId) -> bool,
    starts: &dyn Fn() -> &'a Vec<StateId>,
) -> Result<Option<Lasso>, Interruption> {
    let (graph, mut fair) = (walker.graph, FxHashSet::default());
    let components = Components::find(graph, &search.status, stuck, |components, members| {
        let (component, mut ledger) = (components.of(members[0]), Ledger::default());
        let is_fair = members.iter().any(|&member| {
            let steps = walker.steps(member);
            let inside = |at: u32| {
                graph.edges(member)[at as usize].target().is_some_and(|next| components.of(next) == component)
            };
            let credited = steps.taken.iter().filter(|(at, _)| inside(*at)).map(|(_, task)| *task);
            ledger.enter(steps.enabled.iter().copied(), credited);
            ledger.is_fair()
        });
        if is_fair {
            fair.insert(component);
        }
    })?;
    let is_trap = |id: StateId| stuck(id) && (graph.is_dead_end(id) || fair.contains(&components.of(id)));
    if !(0..graph.size() as u32).map(StateId).any(is_trap) {
        return Ok(None);
    }
    let stem = graph.shortest_path(starts(), waits, |waiting, id| waiting && is_trap(id));
    let stem = stem.expect("a waiting state is reached while waiting");
    let entry = *stem.last().expect("a path has a state");
    let inside = |id: StateId| components.of(id) == components.of(entry);
    let cycle = if graph.is_dead_end(entry) { Vec::new() } else { walker.fair_loop(entry, &inside) };
    Ok(Some(Lasso { stem, cycle }))
}
