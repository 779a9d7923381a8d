//! Searching on into the calm: the states that timers reach once they fire for free.
//!
//! Whether somebody waits depends on the way to a state, so the graph grows with the search.

use super::graph::{Edge, Flags, Obligation, StateGraph};
use super::search::{Search, Stop};
use super::space::Successors;
use super::store::StateId;
use super::worker::{Counts, Worker};
use crate::model::Mark;
use crate::run::{Pool, lock};
use std::sync::{PoisonError, RwLock};

/// How many states a thread takes at a time, and how many are visited before their successors are stored.
const CHUNK: usize = 256;
const ROUND: usize = 64 * CHUNK;

/// A state, its marks unless the graph has them, and its steps.
type Visit = (StateId, Option<Vec<Mark>>, Successors);

/// Fires the timers of `seeds`, and searches on from there until time would have to pass again.
/// Gives the states that have gained edges.
pub fn advance(
    search: &Search,
    pool: &Pool<Worker>,
    graph: &RwLock<Option<StateGraph>>,
    seeds: Vec<StateId>,
) -> Result<Vec<StateId>, Stop> {
    let (mut touched, mut done, mut fires) = (seeds, 0, true);
    while done < touched.len() {
        let known = search.store.read().lengths();
        for round in touched[done..].chunks(ROUND) {
            let visits = pool.map(round.len().div_ceil(CHUNK), |worker, at| {
                visit(search, worker, &round[at * CHUNK..round.len().min((at + 1) * CHUNK)], fires)
            });
            search.status.advance(round.len());
            search.stopped()?;
            search.absorb(pool)?;
            let mut graph = graph.write().unwrap_or_else(PoisonError::into_inner);
            enter(search, pool, graph.as_mut().expect("the graph is built"), visits.into_iter().flatten());
        }
        search.worst_suspects()?;
        (done, fires) = (touched.len(), false);
        touched.extend(search.store.read().ids_after(&known));
    }
    Ok(touched)
}

fn visit(search: &Search, worker: &mut Worker, ids: &[StateId], fires: bool) -> Vec<Visit> {
    let (reader, mut counts, mut visits) = (search.store.read(), Counts::default(), Vec::new());
    search.visit_each(worker, &mut ids.iter().copied(), &mut |worker, id| {
        let key = reader.key(id);
        if fires { worker.fire_timers(key, &mut counts) } else { worker.visit(key, &mut counts) }?;
        if !fires {
            worker.space.inspect(key, false, &mut worker.check);
        }
        visits.push((id, (!fires).then(|| worker.check.marks.clone()), worker.successors.clone()));
        Ok(())
    });
    lock(&search.calm_counts).add(counts);
    visits
}

fn enter(search: &Search, pool: &Pool<Worker>, graph: &mut StateGraph, visits: impl Iterator<Item = Visit>) {
    let reader = search.store.read();
    graph.grow(reader.id_bound(), reported(pool).into_iter());
    for (id, marks, successors) in visits {
        let edge = |(key, landing): (_, super::space::Landing)| {
            Edge::new(reader.find(key).expect("it has just been stored"), landing.is_fault)
        };
        let flags = marks.as_ref().map_or(Flags::FIRED, |_| Flags::of(&successors));
        graph.extend(id, flags, successors.iter().map(edge));
        marks.into_iter().for_each(|marks| graph.label(id, &marks));
    }
}

/// The obligations that any state has said something of, in order.
pub fn reported(pool: &Pool<Worker>) -> Vec<Obligation> {
    let mut all: Vec<_> =
        pool.each().flat_map(|worker| Obligation::each(worker.reported.clone().into_iter())).collect();
    all.sort_unstable();
    all.dedup();
    all
}
