//! Who can be waiting in each state.

use super::Interruption;
use super::graph::{BUNDLE, Flags, Label, StateGraph};
use super::search::Search;
use super::store::StateId;
use super::worker::Worker;
use crate::run::Pool;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// By bundle, then by state: the obligations that some run leaves waiting in it.
#[derive(Default)]
pub struct Waits(pub Vec<Vec<AtomicU8>>);

impl Waits {
    pub fn find(search: &Search, pool: &Pool<Worker>, graph: &StateGraph) -> Result<Self, Interruption> {
        search.status.enter("finding who waits".into(), 0);
        let mut waits = Self::default();
        waits.make_room(graph);
        pool.map(graph.page_count(), |_, page| {
            search.status.advance(StateGraph::ids(page).len());
            if !search.status.stopping() {
                waits.spread(graph, &StateGraph::ids(page).map(StateId).collect::<Vec<_>>(), &mut |_| ());
            }
        });
        search.status.go_on().map(|()| waits)
    }

    pub fn make_room(&mut self, graph: &StateGraph) {
        self.0.resize_with(graph.labels.len(), Vec::new);
        self.0.iter_mut().for_each(|waiting| waiting.resize_with(graph.size(), AtomicU8::default));
    }

    /// Carries the waits on from these states. `waits` gets them and each that gains one, if somebody waits there.
    pub fn spread(&self, graph: &StateGraph, from: &[StateId], waits: &mut impl FnMut(StateId)) {
        for (waiting, labels) in self.0.iter().zip(&graph.labels) {
            let mut todo = from.to_vec();
            while let Some(id) = todo.pop() {
                let (Label { trigger, goal }, before) =
                    (labels[id.index()], waiting[id.index()].load(Relaxed));
                let who = (before | trigger) & !goal;
                if who == 0 {
                    continue;
                } else if who != before {
                    waiting[id.index()].fetch_or(who, Relaxed);
                }
                waits(id);
                for next in graph.targets(id) {
                    let Label { trigger, goal } = labels[next.index()];
                    // A state's own triggers spread when its turn comes.
                    let new = who & !waiting[next.index()].load(Relaxed) & !goal & !trigger;
                    if new != 0 {
                        waiting[next.index()].fetch_or(new, Relaxed);
                        todo.push(next);
                    }
                }
            }
        }
    }

    pub fn anyone_in(&self, id: StateId) -> bool {
        self.0.iter().any(|waiting| waiting[id.index()].load(Relaxed) != 0)
    }

    /// Whether the obligation at `index` can be waited for in `id`.
    pub fn has(&self, index: usize, id: StateId) -> bool {
        self.0[index / BUNDLE][id.index()].load(Relaxed) >> (index % BUNDLE) & 1 == 1
    }

    /// By bundle, then by state: the waits from which no steps but faults lead to the goal.
    /// It may stop as soon as no state that is `wanted` has one.
    pub fn hopeless(&self, graph: &StateGraph, wanted: impl Fn(StateId) -> bool) -> Self {
        let of_bundle = |(waiting, labels): (&Vec<AtomicU8>, &Vec<Label>)| {
            let mut hopeless: Vec<u8> = waiting.iter().map(|who| who.load(Relaxed)).collect();
            let (mut open, mut changed): (Vec<_>, _) =
                (graph.all().rev().filter(|id| hopeless[id.index()] != 0).collect(), true);
            while std::mem::take(&mut changed) && open.iter().any(|id| wanted(*id)) {
                open.retain(|id| {
                    let still =
                        |who, next: StateId| who & hopeless[next.index()] & !labels[next.index()].goal;
                    let who = graph.moves(*id).map(|hop| hop.target).fold(hopeless[id.index()], still);
                    changed |= std::mem::replace(&mut hopeless[id.index()], who) != who;
                    who != 0
                });
            }
            hopeless.into_iter().map(AtomicU8::new).collect()
        };
        Self(self.0.iter().zip(&graph.labels).map(of_bundle).collect())
    }

    /// For each obligation, whether some wait for it ends at the goal, and whether some leaves the bounds.
    pub fn endings(&self, graph: &StateGraph) -> Vec<(bool, bool)> {
        let of_bundle = |(waiting, labels): (&Vec<AtomicU8>, &Vec<Label>)| {
            let (mut served, mut cut) = (0, 0);
            for id in graph.all() {
                let who = waiting[id.index()].load(Relaxed);
                cut |= if graph.flags(id).has(Flags::OUTSIDE) { who } else { 0 };
                served |= graph
                    .targets(id)
                    .take_while(|_| who & !served != 0)
                    .fold(0, |any, next| any | who & labels[next.index()].goal);
            }
            (0..BUNDLE).map(move |bit| (served >> bit & 1 == 1, cut >> bit & 1 == 1))
        };
        self.0.iter().zip(&graph.labels).flat_map(of_bundle).take(graph.obligations.len()).collect()
    }
}
