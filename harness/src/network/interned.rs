//! Exhaustive search over numbered parts.
//!
//! Handlers are pure, so each runs once for a node and a message. After that a step is a few look-ups in
//! one thread's own tables.

use super::adapter::WorldOf;
use super::facts::{Census, Passage};
use super::memo::Memo;
use super::parts::{Lane, Lanes, Opening, Parts, Reaction};
use super::{Envelope, Facts, Network, Protocol, View};
use crate::model::space::{Landing, Space, Successors, prefetch};
use crate::model::{Check, Codec, Data, Pid, Set};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

/// What this thread knows of one node or outbox.
struct Known<Part: ?Sized> {
    part: Arc<Part>,
    /// Its position in [`Interned::censuses`].
    census: u32,
    /// Its steps, as positions in [`Interned::openings`].
    openings: (u32, u32),
    any_owed: bool,
    withheld: bool,
}

/// By id.
type Shelf<T> = Vec<Option<T>>;

#[cold]
fn shelve<T>(shelf: &mut Shelf<T>, id: u32, item: T) {
    shelf.resize_with(shelf.len().max(id as usize + 1), || None);
    shelf[id as usize] = Some(item);
}

#[inline(always)]
fn fetch<T>(shelf: &Shelf<T>, id: u32) -> Option<&T> {
    shelf.get(id as usize)?.as_ref()
}

/// A view of this many processes needs no allocation.
const FEW: usize = 6;

/// Room for `count` items like those in `few`, which is used if they fit.
#[inline(always)]
fn room<'a, T: Copy>(few: &'a mut [T; FEW], many: &'a mut Vec<T>, count: usize) -> &'a mut [T] {
    if count <= FEW {
        return &mut few[..count];
    }
    many.resize(count, few[0]);
    many
}

struct Site<Node, Msg> {
    nodes: Shelf<Known<Node>>,
    outboxes: Shelf<Known<[Envelope<Msg>]>>,
}

#[derive(Clone, Copy, Default)]
struct Listed {
    steps: usize,
    any_owed: bool,
    withheld: bool,
}

/// One thread's memory of the parts, and of what steps do to them. Ids are of type `L`.
pub(super) struct Interned<P: Protocol<G>, G: Data + Default, L> {
    parts: Arc<Parts<P, G>>,
    sites: Vec<Site<P::Node, P::Msg>>,
    ghosts: Shelf<Arc<G>>,
    /// The facts of parts. Many parts have the same, so these stay in cache. The first is empty.
    censuses: IndexSet<Census, FxBuildHasher>,
    /// The facts of the state inspected last.
    census: Census,
    openings: Vec<Opening>,
    /// The openings of the state inspected last. It has room for those of any known parts.
    agenda: Vec<u32>,
    listed: Listed,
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
                .map(|_| Site { nodes: Vec::new(), outboxes: Vec::new() })
                .collect(),
            ghosts: Vec::new(),
            censuses: IndexSet::from_iter([Census::EMPTY]),
            census: Census::EMPTY,
            openings: Vec::new(),
            agenda: Vec::new(),
            listed: Listed::default(),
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
        let (parts, known_openings) = (&*self.parts, self.openings.len());
        for (process, site) in Pid::all(parts.processes).zip(&mut self.sites) {
            let (node, outbox) = (ids[Lanes::node(process)].id(), ids[Lanes::outbox(process)].id());
            if fetch(&site.nodes, node).is_none() {
                let part = Arc::clone(parts.nodes[process].get(node));
                let mut census = Census::EMPTY;
                parts.network.protocol.facts(process, &part, &mut Facts::new(process, &mut census));
                let (census, inputs) = (self.censuses.insert_full(census).0, parts.inputs(process, node));
                shelve(&mut site.nodes, node, Known::new(&mut self.openings, inputs, part, census));
            }
            if fetch(&site.outboxes, outbox).is_none() {
                let part: Arc<[_]> = Arc::from(&parts.outboxes[process].get(outbox)[..]);
                let mut census = Census::EMPTY;
                part.iter().for_each(|letter| parts.network.note(Some(&mut census), letter, Passage::Enters));
                let (census, arrivals) = (self.censuses.insert_full(census).0, parts.arrivals(process, outbox));
                shelve(&mut site.outboxes, outbox, Known::new(&mut self.openings, (arrivals, false), part, census));
            }
        }
        let room = 2 * parts.processes * (self.openings.len() - known_openings) + 4;
        self.agenda.resize(self.agenda.len().max(room), 0);
        let ghost = ids[Lanes::ghost(parts.processes)].id();
        shelve(&mut self.ghosts, ghost, Arc::clone(parts.ghosts.get(ghost)));
    }

    /// Lists a state's openings on the agenda, and reports its properties. `None` if a part of it is not
    /// yet known.
    #[inline(always)]
    fn try_inspect(&mut self, ids: &[L], check: &mut Check) -> Option<()> {
        let (sites, agenda) = (&self.sites[..], &mut self.agenda[..]);
        let ghost = &**fetch(&self.ghosts, ids[Lanes::ghost(sites.len())].id())?;
        let first = (fetch(&sites[0].nodes, ids[0].id())?, &self.censuses[0]);
        let (mut few_nodes, mut many_nodes) = ([&*first.0.part; FEW], Vec::new());
        let (mut few_outboxes, mut many_outboxes) = ([&[][..]; FEW], Vec::new());
        let (mut few_censuses, mut many_censuses) = ([(first.1, first.1); FEW], Vec::new());
        let nodes = room(&mut few_nodes, &mut many_nodes, sites.len());
        let outboxes = room(&mut few_outboxes, &mut many_outboxes, sites.len());
        let censuses = room(&mut few_censuses, &mut many_censuses, sites.len());
        let mut listed = Listed::default();
        for (at, (site, [node, outbox])) in sites.iter().zip(ids.as_chunks::<2>().0).enumerate() {
            let (node, outbox) = (fetch(&site.nodes, node.id())?, fetch(&site.outboxes, outbox.id())?);
            (nodes[at], outboxes[at]) = (&node.part, &outbox.part[..]);
            censuses[at] = (&self.censuses[node.census as usize], &self.censuses[outbox.census as usize]);
            listed.any_owed |= node.any_owed | outbox.any_owed;
            listed.withheld |= node.withheld;
            for (first, length) in [node.openings, outbox.openings] {
                // Writing four at a time, needed or not, spares a branch that could not be predicted.
                let free = &mut agenda[listed.steps..];
                free[..4].copy_from_slice(&[0, 1, 2, 3].map(|offset| first + offset));
                (4..length).for_each(|offset| free[offset as usize] = first + offset);
                listed.steps += length as usize;
            }
        }
        self.listed = listed;
        // The reactions arrive from memory while the properties are checked.
        for opening in agenda[..listed.steps].iter().map(|&at| &self.openings[at as usize]) {
            self.reactions.expect(ids[Lanes::node(opening.receiver)].id(), opening.event);
        }
        if self.censuses.len() > 1 {
            self.census.unite(censuses);
        }
        let view = View { nodes, ghost, down: Set::EMPTY, census: &self.census, transit: None, outboxes };
        self.parts.network.protocol.check(&view, check);
        Some(())
    }

    /// Makes one step in `next`, which begins as a copy of `ids`.
    #[inline(always)]
    fn step(&mut self, next: &mut [L], at: u32, check: &mut Check) -> Landing {
        let (parts, Opening { receiver: me, event, lane, rest, .. }) =
            (&*self.parts, self.openings[at as usize]);
        let (node_lane, outbox_lane, ghost_lane) =
            (Lanes::node(me), Lanes::outbox(me), Lanes::ghost(parts.processes));
        next[usize::from(lane)] = L::of(rest);
        let node = next[node_lane].id();
        let reaction = self.reactions.get(node, event, move || parts.react(node, event, check));
        next[node_lane] = L::of(reaction.node);
        if let Some(effects) = reaction.sends() {
            let (outbox, ghost) = (next[outbox_lane].id(), next[ghost_lane].id());
            let posted = self.posted.get(outbox, effects, move || parts.post(me, outbox, effects));
            let Some(outbox) = posted else {
                return if reaction.fails() { Landing::Failed } else { Landing::Pruned };
            };
            next[outbox_lane] = L::of(outbox);
            next[ghost_lane] = L::of(self.watched.get(ghost, effects, move || parts.watch(ghost, effects)));
        }
        if reaction.renumbers() {
            parts.renumber(next, me);
        }
        if reaction.fails() { Landing::Failed } else { Landing::Moved }
    }
}

impl<Part: ?Sized> Known<Part> {
    fn new(all: &mut Vec<Opening>, (openings, withheld): (Vec<Opening>, bool), part: Arc<Part>, census: usize) -> Self {
        let any_owed = withheld || openings.iter().any(|opening| opening.task.is_some());
        let span = (all.len() as u32, openings.len() as u32);
        all.extend(openings);
        Self { part, census: census as u32, openings: span, any_owed, withheld }
    }
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Space for Interned<P, G, L> {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self::sharing(Arc::clone(&self.parts)))
    }

    /// Each loop reads what the one before has asked for, so that no read waits by itself.
    fn expect(&mut self, keys: &[u64], stride: usize) {
        let states =
            || keys.chunks_exact(stride).map(|key| bytemuck::cast_slice::<u64, L>(key).as_chunks::<2>().0);
        for (process, site) in self.sites.iter().enumerate() {
            for [node, outbox] in states().map(|ids| ids[process]) {
                prefetch(site.nodes.as_ptr().wrapping_add(node.id() as usize));
                prefetch(site.outboxes.as_ptr().wrapping_add(outbox.id() as usize));
            }
        }
        for (process, site) in self.sites.iter().enumerate() {
            for [node, outbox] in states().map(|ids| ids[process]) {
                if let (Some(node), Some(outbox)) =
                    (fetch(&site.nodes, node.id()), fetch(&site.outboxes, outbox.id()))
                {
                    prefetch(Arc::as_ptr(&node.part));
                    prefetch(
                        Arc::as_ptr(&node.part).wrapping_byte_add(size_of::<P::Node>().saturating_sub(1)),
                    );
                    prefetch(outbox.part.as_ptr());
                    prefetch(self.openings.as_ptr().wrapping_add(node.openings.0 as usize));
                    prefetch(self.openings.as_ptr().wrapping_add(outbox.openings.0 as usize));
                }
            }
        }
    }

    fn inspect(&mut self, key: &[u64], check: &mut Check) {
        let ids: &[L] = bytemuck::cast_slice(key);
        while self.try_inspect(ids, check).is_none() {
            self.meet(ids);
        }
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        let ids: &[L] = bytemuck::cast_slice(key);
        let Listed { steps: count, any_owed, withheld } = self.listed;
        (out.any_owed, out.withheld) = (any_owed, withheld);
        for at in 0..count {
            let opening = self.agenda[at];
            let landing = self.step(bytemuck::cast_slice_mut(out.begin_step(key)), opening, check);
            out.end_step(landing, std::iter::once_with(|| self.openings[opening as usize].task).flatten());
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
        self.parts.encode::<L>(world, bytemuck::cast_slice_mut(&mut key[start..]));
    }
}
