//! The verdict on the liveness properties, once every state before the calm is known.

use super::graph::{BUNDLE, Flags, Obligation, StateGraph};
use super::liveness::{Traps, find_traps};
use super::paths::Expectation;
use super::search::Stop;
use super::space::Trouble;
use super::store::StateId;
use super::verdict::{Checker, Conclusion};
use super::waits::Waits;
use super::worker::Worker;
use super::{WorstCase, calm, worst_case};
use crate::model::{PropertyId, PropertyKind};
use crate::run::{Executor, FIRING_LIMIT, Pool, lock, never_served};
use crate::trace::Outcome;
use std::sync::{Arc, PoisonError};

/// The calm may have this many states, or this many times as many as came before it.
const CALM_STATES: u64 = 500_000;
const CALM_FACTOR: u64 = 8;

impl Checker {
    fn with_graph<T>(&self, read: impl FnOnce(&StateGraph) -> T) -> T {
        read(self.read_graph().as_ref().expect("the graph is built"))
    }

    pub fn check_progress(&self, pool: &Pool<Worker>, conclusion: &mut Conclusion) -> Result<(), Stop> {
        let Some(graph) = self.build_graph(pool)? else { return Ok(()) };
        let (search, mut waits) = (&self.search, Waits::find(&self.search, pool, &graph)?);
        *self.graph.write().unwrap_or_else(PoisonError::into_inner) = Some(graph);
        // The lengths of the shards before each further timer fired.
        let (mut layers, most_states) = (
            vec![search.store.read().lengths()],
            search.states() + CALM_STATES.max(CALM_FACTOR * search.states()),
        );
        let is_spent = |layers: &[_]| layers.len() > FIRING_LIMIT || search.states() > most_states;
        let is_cut = loop {
            let mut seeds = match self
                .with_graph(|graph| find_traps(search, pool, graph, &waits, &|worker| self.roots(worker)))?
            {
                Traps::Unfair(on_loops) => {
                    self.with_graph(|graph| self.seeds(pool, graph, &waits, &on_loops))
                }
                Traps::Lasso(mut route, cycle) => {
                    let expected = if cycle.is_empty() {
                        Expectation::Trouble(Trouble::State)
                    } else {
                        Expectation::Loop(cycle.len())
                    };
                    route.hops.extend(cycle);
                    return self
                        .verified(pool, &route, expected)
                        .map(|found| conclusion.violation = Some(found));
                }
            };
            if seeds.is_empty() || is_spent(&layers) {
                break !seeds.is_empty();
            }
            // Looking for traps costs as much as the whole graph, so it is done at doubling intervals.
            let until = 2 * layers.len();
            while !seeds.is_empty() && layers.len() < until && !is_spent(&layers) {
                search.status.enter(format!("letting timer number {} fire in the calm", layers.len()), 0);
                seeds.sort_unstable();
                seeds.dedup();
                let touched = calm::advance(search, pool, &self.graph, std::mem::take(&mut seeds))?;
                layers.push(search.store.read().lengths());
                self.with_graph(|graph| {
                    waits.make_room(graph);
                    waits.spread(graph, &touched, &mut |id| seeds.extend(is_due(graph, id).then_some(id)));
                });
            }
        };
        // A wait that begins late in a calm that is cut short has not had its time.
        let early = &layers[if is_cut { (layers.len() - 1) / 2 } else { layers.len() - 1 }];
        self.with_graph(|graph| {
            self.find_undecided(pool, graph, &waits, early, conclusion)?;
            if conclusion.violation.is_none() && conclusion.open_end.is_none() {
                conclusion.worst_case = self.worst_case(pool, graph)?;
            }
            Ok(())
        })
    }

    /// `None` if no state has said anything of a liveness property.
    fn build_graph(&self, pool: &Pool<Worker>) -> Result<Option<StateGraph>, Stop> {
        let inherited =
            self.instance.prefix.iter().flat_map(|prefix| Obligation::each(prefix.waiting.iter().copied()));
        let (mut obligations, inherited) = (calm::reported(pool), inherited.collect::<Vec<_>>());
        obligations.extend(&inherited);
        obligations.sort_unstable();
        obligations.dedup();
        if obligations.is_empty() {
            return Ok(None);
        }
        let mut graph = StateGraph::build(&self.search, pool, obligations)?;
        // Whoever waits at the end of the trace still waits in the first state of the search.
        for index in inherited.iter().filter_map(|it| graph.obligations.binary_search(it).ok()) {
            let root = self.roots(&mut pool.first())[0];
            graph.labels[index / BUNDLE][root.index()].trigger |= 1 << (index % BUNDLE);
            let property = self.property(pool, graph.obligations[index]);
            pool.first().check.used[property.index()] = true;
        }
        Ok(Some(graph))
    }

    fn property(&self, pool: &Pool<Worker>, obligation: Obligation) -> PropertyId {
        pool.first().check.owner(obligation.mark)
    }

    /// The states in which somebody waits and time passes. Those `on_loops` may be among them though they owe a move.
    fn seeds(
        &self,
        pool: &Pool<Worker>,
        graph: &StateGraph,
        waits: &Waits,
        on_loops: &[StateId],
    ) -> Vec<StateId> {
        let goes_round = pool.map(on_loops.len(), |worker, at| {
            worker.load(self.search.store.read().key(on_loops[at]));
            (!self.search.status.stopping() && worker.executor.time_passes()).then_some(on_loops[at])
        });
        graph
            .all()
            .filter(|id| is_due(graph, *id) && waits.anyone_in(*id))
            .chain(goes_round.into_iter().flatten())
            .collect()
    }

    /// Looks for a wait that neither fails nor was seen to end. With a timer set, that is any in an `early` state
    /// from which the goal was never reached. Without, it is one that a bound cuts, if no wait for its property ever ends.
    fn find_undecided(
        &self,
        pool: &Pool<Worker>,
        graph: &StateGraph,
        waits: &Waits,
        early: &[usize],
        conclusion: &mut Conclusion,
    ) -> Result<(), Stop> {
        if lock(&self.search.counts).pruned == 0 {
            return Ok(());
        }
        self.search.status.enter("looking for waits that never end".into(), 0);
        let is_timed = |id: StateId| {
            graph.flags(id).has(Flags::WITHHELD)
                && !graph.flags(id).has(Flags::OUTSIDE)
                && id.is_within(early)
        };
        let (hopeless, endings) = (waits.hopeless(graph, is_timed), waits.endings(graph));
        let properties: Vec<_> = graph.obligations.iter().map(|it| self.property(pool, *it)).collect();
        for (index, &property) in properties.iter().enumerate() {
            let is_served =
                properties.iter().zip(&endings).any(|(other, (served, _))| *other == property && *served);
            let is_open = |id: StateId| match is_served {
                true => is_timed(id) && hopeless.has(index, id),
                false => endings[index].1 && graph.flags(id).has(Flags::OUTSIDE) || is_timed(id),
            } && waits.has(index, id);
            // The search may have stopped short of a goal that a long run reaches. So a run has the last word.
            let is_confirmed = |id: &StateId| {
                self.search.status.stopping()
                    || self.is_never_served(&mut pool.first(), *id, graph.obligations[index])
            };
            let Some(confirmed) = graph.all().filter(|id| is_open(*id)).find(is_confirmed) else { continue };
            self.search.status.go_on()?;
            let roots = self.roots(&mut pool.first());
            for wanted in [&is_open as &dyn Fn(StateId) -> bool, &|id| id == confirmed] {
                let route = graph.shortest_route(
                    &roots,
                    |before, id| graph.waits(index, before, id),
                    |waiting, id| waiting && wanted(id),
                );
                let found = self.verified(
                    pool,
                    &route.expect("a waiting state is reached while waiting"),
                    Expectation::Undecided(property),
                )?;
                match found.trace.outcome {
                    Outcome::Pass => continue,
                    Outcome::Undecided(_) => conclusion.open_end = Some(found),
                    _ => conclusion.violation = Some(found),
                }
                return Ok(());
            }
        }
        Ok(())
    }

    fn is_never_served(
        &self,
        worker: &mut Worker,
        id: StateId,
        Obligation { mark, bit }: Obligation,
    ) -> bool {
        let mut executor = Executor::new(&self.instance.model, self.instance.checked(), Arc::default());
        worker.space.load(self.search.store.read().key(id), &mut *executor.machine);
        executor.waiting = (0..=mark).map(|at| u64::from(at == mark) << bit).collect();
        never_served(&executor)[mark] != 0
    }

    /// Of the first convergence property.
    fn worst_case(&self, pool: &Pool<Worker>, graph: &StateGraph) -> Result<Option<WorstCase>, Stop> {
        let properties: Vec<_> = graph.obligations.iter().map(|it| self.property(pool, *it)).collect();
        let is_convergence =
            |id: &&PropertyId| self.instance.model.properties()[id.index()].kind == PropertyKind::Convergence;
        let Some(first) = properties.iter().filter(is_convergence).min() else { return Ok(None) };
        let reports: Vec<_> = (0..properties.len()).filter(|index| properties[*index] == *first).collect();
        let illegitimate = |id: StateId| reports.iter().any(|index| graph.waits(*index, false, id));
        let is_cut = |id: StateId| {
            let (flags, leaves) =
                (graph.flags(id), graph.moves(id).any(|hop| graph.flags(hop.target).has(Flags::OUTSIDE)));
            leaves
                || flags.has(Flags::OUTSIDE)
                || flags.has(Flags::WITHHELD) && !(flags.has(Flags::FIRED) && flags.has(Flags::QUIET))
        };
        if lock(&self.search.counts).pruned > 0 && graph.all().any(|id| illegitimate(id) && is_cut(id)) {
            return Ok(Some(WorstCase::Unknown));
        }
        let roots = self.roots(&mut pool.first());
        Ok(Some(match worst_case::longest_recovery(graph, &self.search.status, illegitimate, &roots)? {
            Some((steps, route)) => {
                WorstCase::Steps(steps, Box::new(self.verified(pool, &route, Expectation::Pass)?))
            }
            None => WorstCase::Unbounded,
        }))
    }
}

/// Whether nothing is left to do in `id` but to let a timer fire.
fn is_due(graph: &StateGraph, id: StateId) -> bool {
    graph.flags(id).can_fire() && graph.flags(id).has(Flags::QUIET)
}
