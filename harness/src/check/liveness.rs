//! Leads-to under fairness.
//!
//! An obligation is broken if a run can wait for ever: in a dead end, or in a fair loop through waiting states.

use super::Interruption;
use super::graph::{BUNDLE, Hop, Route, StateGraph};
use super::lasso::Walker;
use super::scc::Sccs;
use super::search::Search;
use super::store::StateId;
use super::waits::Waits;
use super::worker::Worker;
use crate::run::Pool;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// What the loops and dead ends of a graph come to.
pub enum Traps {
    /// A shortest way in to a violation, and a short loop there. A dead end has no loop.
    Lasso(Route, Vec<Hop>),
    /// No violation. These states have timers yet to fire, and are on loops that are not fair.
    Unfair(Vec<StateId>),
}

type ListRoots<'a> = &'a (dyn Fn(&mut Worker) -> Vec<StateId> + Sync);

pub fn find_traps(
    search: &Search,
    pool: &Pool<Worker>,
    graph: &StateGraph,
    waits: &Waits,
    roots: ListRoots,
) -> Result<Traps, Interruption> {
    let mut unfair = Vec::new();
    for (bundle, waiting) in waits.0.iter().enumerate() {
        let waiting: Vec<_> = waiting.iter().map(|who| AtomicU8::new(who.load(Relaxed))).collect();
        let left = trim(search, pool, graph, &waiting)?;
        let bits: Vec<_> = (0..BUNDLE).filter(|bit| left >> bit & 1 == 1).collect();
        search.status.enter("looking for fair loops".into(), 0);
        let found = pool.map(bits.len(), |worker, at| {
            let stuck = |id: StateId| waiting[id.index()].load(Relaxed) >> bits[at] & 1 == 1;
            decide(
                &mut Walker { worker, reader: search.store.read(), graph },
                search,
                &stuck,
                bundle * BUNDLE + bits[at],
                roots,
            )
        });
        let mut lassos = Vec::new();
        for traps in found {
            match traps? {
                Traps::Lasso(stem, cycle) => lassos.push((stem, cycle)),
                Traps::Unfair(states) => unfair.extend(states),
            }
        }
        if let Some((stem, cycle)) =
            lassos.into_iter().min_by_key(|(stem, cycle)| stem.hops.len() + cycle.len())
        {
            return Ok(Traps::Lasso(stem, cycle));
        }
    }
    Ok(Traps::Unfair(unfair))
}

/// Drops states from which every run stops waiting, while that pays. It runs in parallel, as
/// finding components does not, and often leaves nothing. Returns the obligations that remain.
fn trim(
    search: &Search,
    pool: &Pool<Worker>,
    graph: &StateGraph,
    waiting: &[AtomicU8],
) -> Result<u8, Interruption> {
    let mut sweeps_left = 64;
    loop {
        search.status.enter("trimming the graph".into(), 0);
        let sweeps = pool.map(graph.page_count(), |_, from_end| {
            let (ids, mut sweep) = (StateGraph::ids(graph.page_count() - 1 - from_end), Sweep::default());
            search.status.advance(ids.len());
            for id in ids.rev().map(StateId) {
                let before = waiting[id.index()].load(Relaxed);
                if before != 0 {
                    let onward =
                        graph.targets(id).fold(0, |any, next| any | waiting[next.index()].load(Relaxed));
                    let after = if graph.flags(id).is_dead_end() { before } else { before & onward };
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

/// Decides the `obligation`. Every run that waits for it for ever stays among the `stuck` states.
fn decide(
    walker: &mut Walker,
    search: &Search,
    stuck: &dyn Fn(StateId) -> bool,
    obligation: usize,
    roots: ListRoots,
) -> Result<Traps, Interruption> {
    let (graph, mut starving) = (walker.graph, FxHashSet::default());
    // Without the states that starve a strong task, a component may fall into smaller ones.
    let (sccs, fair, unfair) = loop {
        let (mut fair, mut unfair, mut more) = (FxHashSet::default(), Vec::new(), Vec::new());
        let sccs = Sccs::find(
            graph,
            &search.status,
            |id| stuck(id) && !starving.contains(&id),
            |sccs, members| {
                let inside = |id: StateId| sccs.of(id) == sccs.of(members[0]);
                match walker.starving(members, &inside) {
                    some if !some.is_empty() => more.extend(some),
                    _ if walker.fair_loop(members[0], &inside).is_some() => {
                        _ = fair.insert(sccs.of(members[0]))
                    }
                    _ => unfair.extend(members.iter().filter(|id| graph.flags(**id).can_fire())),
                }
            },
        )?;
        if more.is_empty() {
            break (sccs, fair, unfair);
        }
        starving.extend(more);
    };
    let is_trap = |id: StateId| stuck(id) && (graph.flags(id).is_dead_end() || fair.contains(&sccs.of(id)));
    if !graph.all().any(is_trap) {
        return Ok(Traps::Unfair(unfair));
    }
    let waits = |before, id| graph.waits(obligation, before, id);
    let stem = graph.shortest_route(&roots(walker.worker), waits, |waiting, id| waiting && is_trap(id));
    let (entry, stem) =
        stem.map(|stem| (stem.end(), stem)).expect("a waiting state is reached while waiting");
    let cycle = walker.fair_loop(entry, &|id| sccs.of(id) == sccs.of(entry));
    Ok(Traps::Lasso(stem, cycle.expect("a component is fair from any of its states")))
}
