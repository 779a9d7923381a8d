//! Exhaustive search over numbered parts.
//!
//! Handlers are pure, so each runs once for a node and a message. After that a step is a few look-ups in
//! one thread's own tables.

use super::adapter::WorldOf;
use super::memo::Memo;
use super::parts::{Lane, Lanes, Opening, Parts, Reaction};
use super::view::with_room;
use super::{Envelope, FactSets, Facts, Network, Protocol, View};
use crate::model::space::{Landing, Space, Successors};
use crate::model::{Check, Codec, Data, Pid, Set};
use std::sync::Arc;

/// What this thread knows of one node or outbox.
#[derive(Clone)]
struct Known<Part> {
    part: Arc<Part>,
    /// For a node, its position in [`Site::facts`].
    facts: u16,
    /// Its steps, as positions in [`Interned::openings`].
    openings: (u32, u32),
    any_owed: bool,
    withheld: bool,
}

/// By id.
type Shelf<T> = Vec<Option<T>>;

#[cold]
fn shelve<T: Clone>(shelf: &mut Shelf<T>, id: u32, item: T) {
    shelf.resize(shelf.len().max(id as usize + 1), None);
    shelf[id as usize] = Some(item);
}

#[inline(always)]
fn fetch<T>(shelf: &Shelf<T>, id: u32) -> Option<&T> {
    shelf.get(id as usize)?.as_ref()
}

struct Site<Node, Msg> {
    nodes: Shelf<Known<Node>>,
    outboxes: Shelf<Known<Vec<Envelope<Msg>>>>,
    /// Each combination of facts that a node has had. There are few, and at most 2^16.
    facts: Vec<FactSets>,
}

/// One thread's memory of the parts, and of what steps do to them. Ids are of type `L`.
pub(super) struct Interned<P: Protocol<G>, G: Data + Default, L> {
    parts: Arc<Parts<P, G>>,
    sites: Vec<Site<P::Node, P::Msg>>,
    ghosts: Shelf<Arc<G>>,
    openings: Vec<Opening>,
    /// The openings of the state being expanded.
    agenda: Vec<u32>,
    /// By node and event. An event names its receiver, and effects name their sender.
    reactions: Memo<Reaction>,
    /// By outbox and effects; `None` is out of bounds.
    posted: Memo<Option<u32>>,
    /// By ghost and effects.
    watched: Memo<u32>,
    lanes: std::marker::PhantomData<L>,
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Interned<P, G, L> {
    pub fn new(network: Network<P, G>) -> Self {
        Self::sharing(Arc::new(Parts::new(network, L::LAST)))
    }

    fn sharing(parts: Arc<Parts<P, G>>) -> Self {
        Self {
            sites: (0..parts.processes)
                .map(|_| Site { nodes: Vec::new(), outboxes: Vec::new(), facts: Vec::new() })
                .collect(),
            ghosts: Vec::new(),
            openings: Vec::new(),
            agenda: Vec::new(),
            reactions: Memo::default(),
            posted: Memo::default(),
            watched: Memo::default(),
            lanes: std::marker::PhantomData,
            parts,
        }
    }

    /// Makes sure that this thread knows every part of a state.
    #[cold]
    fn meet(&mut self, ids: &[L]) {
        let parts = &*self.parts;
        for (process, site) in Pid::all(parts.processes).zip(&mut self.sites) {
            let (node, outbox) = (ids[Lanes::node(process)].id(), ids[Lanes::outbox(process)].id());
            if fetch(&site.nodes, node).is_none() {
                let part = Arc::clone(parts.nodes[process].get(node));
                let known = Known::new(&mut self.openings, parts.inputs(process, node), part);
                let mut sets = FactSets::default();
                parts.network.protocol.facts(process, &known.part, &mut Facts::new(process, &mut sets));
                let facts = site.facts.iter().position(|other| *other == sets).unwrap_or_else(|| {
                    site.facts.push(sets);
                    site.facts.len() - 1
                });
                shelve(&mut site.nodes, node, Known { facts: facts as u16, ..known });
            }
            if fetch(&site.outboxes, outbox).is_none() {
                let part = Arc::clone(parts.outboxes[process].get(outbox));
                let known = Known::new(&mut self.openings, (parts.arrivals(process, outbox), false), part);
                shelve(&mut site.outboxes, outbox, known);
            }
        }
        let ghost = ids[Lanes::ghost(parts.processes)].id();
        shelve(&mut self.ghosts, ghost, Arc::clone(parts.ghosts.get(ghost)));
    }

    /// Reports the properties of a state. `None` if a part of it is not yet known.
    #[inline(always)]
    fn try_inspect(&self, ids: &[L], check: &mut Check) -> Option<()> {
        let (sites, pairs) = (&self.sites[..], ids.as_chunks::<2>().0);
        let ghost = fetch(&self.ghosts, ids[Lanes::ghost(sites.len())].id())?;
        with_room(
            sites.len(),
            &*fetch(&sites[0].nodes, ids[0].id())?.part,
            #[inline(always)]
            |nodes| {
                with_room(
                    sites.len(),
                    &[][..],
                    #[inline(always)]
                    |transit| {
                        let (mut facts, mut busy) = (FactSets::default(), 0);
                        for ((site, [node, outbox]), slot) in sites.iter().zip(pairs).zip(&mut *nodes) {
                            let (node, outbox) =
                                (fetch(&site.nodes, node.id())?, fetch(&site.outboxes, outbox.id())?);
                            (*slot, transit[busy]) = (&node.part, &outbox.part[..]);
                            busy += usize::from(!outbox.part.is_empty());
                            facts
                                .iter_mut()
                                .zip(&site.facts[usize::from(node.facts)])
                                .for_each(|(all, own)| *all |= *own);
                        }
                        let view = View {
                            nodes,
                            ghost: &**ghost,
                            facts: &facts,
                            down: Set::EMPTY,
                            transit: &transit[..busy],
                        };
                        self.parts.network.protocol.check(&view, check);
                        Some(())
                    },
                )
            },
        )
    }

    /// Lists a state's openings on the agenda. `None` if a part of it is not yet known.
    #[inline(always)]
    fn try_list(&mut self, ids: &[L], out: &mut Successors) -> Option<usize> {
        let mut count = 0;
        for (site, [node, outbox]) in self.sites.iter().zip(ids.as_chunks::<2>().0) {
            let (node, outbox) = (fetch(&site.nodes, node.id())?, fetch(&site.outboxes, outbox.id())?);
            out.any_owed |= node.any_owed | outbox.any_owed;
            out.withheld |= node.withheld;
            for (first, length) in [node.openings, outbox.openings] {
                // Writing four at a time, needed or not, spares a branch that could not be predicted.
                let mut written = 0;
                loop {
                    let at = count + written as usize;
                    if self.agenda.len() < at + 4 {
                        self.agenda.resize(2 * at + 4, 0);
                    }
                    self.agenda[at..at + 4]
                        .copy_from_slice(&[0, 1, 2, 3].map(|offset| first + written + offset));
                    written += 4;
                    if written >= length {
                        break;
                    }
                }
                count += length as usize;
            }
        }
        Some(count)
    }

    /// Makes one step in `next`, which begins as a copy of `ids`.
    #[inline(always)]
    fn step(&mut self, next: &mut [L], opening: Opening, check: &mut Check) -> Landing {
        let (parts, me) = (&*self.parts, opening.receiver);
        let (node_lane, outbox_lane, ghost_lane) =
            (Lanes::node(me), Lanes::outbox(me), Lanes::ghost(parts.processes));
        next[usize::from(opening.lane)] = L::of(opening.rest);
        let node = next[node_lane].id();
        let reaction = self.reactions.get(node, opening.event, || parts.react(node, opening.event, check));
        next[node_lane] = L::of(reaction.node);
        if let Some(effects) = reaction.sends() {
            let (outbox, ghost) = (next[outbox_lane].id(), next[ghost_lane].id());
            let posted = self.posted.get(outbox, effects, || parts.post(me, outbox, effects));
            let Some(outbox) = posted else {
                return if reaction.fails() { Landing::Failed } else { Landing::Pruned };
            };
            next[outbox_lane] = L::of(outbox);
            next[ghost_lane] = L::of(self.watched.get(ghost, effects, || parts.watch(ghost, effects)));
        }
        if reaction.renumbers() {
            parts.renumber(next, me);
        }
        if reaction.fails() { Landing::Failed } else { Landing::Moved }
    }
}

impl<Part> Known<Part> {
    fn new(all: &mut Vec<Opening>, (openings, withheld): (Vec<Opening>, bool), part: Arc<Part>) -> Self {
        let any_owed = withheld || openings.iter().any(|opening| opening.task.is_some());
        let span = (all.len() as u32, openings.len() as u32);
        all.extend(openings);
        Self { part, facts: 0, openings: span, any_owed, withheld }
    }
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Space for Interned<P, G, L> {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self::sharing(Arc::clone(&self.parts)))
    }

    fn inspect(&mut self, key: &[u64], check: &mut Check) {
        while self.try_inspect(bytemuck::cast_slice(key), check).is_none() {
            self.meet(bytemuck::cast_slice(key));
        }
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        let ids: &[L] = bytemuck::cast_slice(key);
        let count = loop {
            match self.try_list(ids, out) {
                Some(count) => break count,
                None => self.meet(ids),
            }
        };
        for at in 0..count {
            let opening = self.openings[self.agenda[at] as usize];
            let landing = self.step(bytemuck::cast_slice_mut(out.begin_step(key)), opening, check);
            out.end_step(landing, opening.task);
        }
        if out.with_tasks {
            out.enabled.extend(out.taken.iter().map(|(_, task)| task));
            out.enabled.extend(out.withheld.then(|| self.parts.withheld(ids)).into_iter().flatten());
        }
    }
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Codec<WorldOf<P, G>> for Interned<P, G, L> {
    fn encode(&mut self, world: &WorldOf<P, G>, key: &mut Vec<u64>) {
        let start = key.len();
        key.resize(start + ((Lanes::ghost(self.parts.processes) + 1) * size_of::<L>()).div_ceil(8), 0);
        self.parts.encode::<L>(world.clone(), bytemuck::cast_slice_mut(&mut key[start..]), false);
    }
}
