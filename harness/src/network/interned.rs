//! Exhaustive search over numbered parts.
//!
//! Handlers are pure, so each runs once for a node and a message. After that a step is a few look-ups in
//! one thread's own tables.

use super::adapter::WorldOf;
use super::expand::Agenda;
use super::facts::{Census, Passage};
use super::known::{Known, Shelf, Site, fetch, shelve};
use super::memo::Memo;
use super::parts::{Lane, Lanes, Opening, Parts, Reaction};
use super::{Facts, Network, Protocol, View};
use crate::model::space::{Bulk, Space, Successors, prefetch};
use crate::model::{Check, Codec, Data, Pid, Set, Task};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

/// Evaluates `$body` with `$count` known to the compiler if it is a usual number of processes.
/// Loops over them then become straight code.
macro_rules! for_few {
    ($count:ident = $value:expr => $body:expr) => {
        match $value {
            $count @ 3 => $body,
            $count @ 4 => $body,
            $count => $body,
        }
    };
}

pub(super) use for_few;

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

/// One thread's memory of the parts, and of what steps do to them. Ids are of type `L`.
pub(super) struct Interned<P: Protocol<G>, G: Data + Default, L> {
    pub parts: Arc<Parts<P, G>>,
    pub sites: Vec<Site<P::Node, P::Msg>>,
    ghosts: Shelf<Arc<G>>,
    /// The facts of parts. Many parts have the same, so these stay in cache. The first is empty.
    censuses: IndexSet<Census, FxBuildHasher>,
    /// The facts of the state inspected last.
    census: Census,
    pub openings: Vec<Opening>,
    /// The task of each opening.
    pub tasks: Vec<Option<Task>>,
    pub agenda: Agenda,
    /// By node and event. An event names its receiver, and effects name their sender.
    pub reactions: Memo<Reaction>,
    /// By outbox and effects; `None` is out of bounds.
    pub posted: Memo<Option<u32>>,
    /// By ghost and effects.
    pub watched: Memo<u32>,
    lanes: std::marker::PhantomData<L>,
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Interned<P, G, L> {
    pub fn new(network: Network<P, G>) -> Self {
        Self::sharing(Arc::new(Parts::new(network, L::LAST)))
    }

    fn sharing(parts: Arc<Parts<P, G>>) -> Self {
        Self {
            sites: (0..parts.processes).map(|_| Site { nodes: Vec::new(), outboxes: Vec::new() }).collect(),
            ghosts: Vec::new(),
            censuses: IndexSet::from_iter([Census::EMPTY]),
            census: Census::EMPTY,
            openings: Vec::new(),
            tasks: Vec::new(),
            agenda: Agenda::default(),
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
                shelve(
                    &mut site.nodes,
                    node,
                    Known::new((&mut self.openings, &mut self.tasks), inputs, part, census),
                );
            }
            if fetch(&site.outboxes, outbox).is_none() {
                let part: Arc<[_]> = Arc::from(&parts.outboxes[process].get(outbox)[..]);
                let mut census = Census::EMPTY;
                part.iter().for_each(|letter| parts.network.note(Some(&mut census), letter, Passage::Enters));
                let (census, arrivals) =
                    (self.censuses.insert_full(census).0, parts.arrivals(process, outbox));
                shelve(
                    &mut site.outboxes,
                    outbox,
                    Known::new((&mut self.openings, &mut self.tasks), (arrivals, false), part, census),
                );
            }
        }
        self.agenda.most_openings = self.agenda.most_openings.max(self.openings.len() - known_openings);
        let ghost = ids[Lanes::ghost(parts.processes)].id();
        shelve(&mut self.ghosts, ghost, Arc::clone(parts.ghosts.get(ghost)));
    }

    /// Reports the properties of a state of `count` processes. `None` if a part of it is not yet known.
    #[inline(always)]
    fn try_inspect(&mut self, count: usize, ids: &[L], check: &mut Check) -> Option<()> {
        let (sites, ghost) = (&self.sites[..count], &**fetch(&self.ghosts, ids[Lanes::ghost(count)].id())?);
        let (any_node, any_census) = (&*fetch(&sites[0].nodes, ids[0].id())?.part, &self.censuses[0]);
        let (mut few_nodes, mut many_nodes) = ([any_node; FEW], Vec::new());
        let (mut few_outboxes, mut many_outboxes) = ([&[][..]; FEW], Vec::new());
        let (mut few_censuses, mut many_censuses) = ([(any_census, any_census); FEW], Vec::new());
        let nodes = room(&mut few_nodes, &mut many_nodes, count);
        let outboxes = room(&mut few_outboxes, &mut many_outboxes, count);
        let censuses = room(&mut few_censuses, &mut many_censuses, count);
        for at in 0..count {
            let (node, outbox) = sites[at].parts(at, ids)?;
            (nodes[at], outboxes[at]) = (&node.part, &outbox.part[..]);
            censuses[at] = (&self.censuses[node.census as usize], &self.censuses[outbox.census as usize]);
        }
        if self.censuses.len() > 1 {
            self.census.unite(censuses);
        }
        let view = View { nodes, ghost, down: Set::EMPTY, census: &self.census, transit: None, outboxes };
        self.parts.network.protocol.check(&view, check);
        Some(())
    }

    /// The lanes in the key of a state of `count` processes.
    #[inline(always)]
    pub fn width(count: usize) -> usize {
        (Lanes::ghost(count) + 1).next_multiple_of(8 / size_of::<L>())
    }

    /// Has the parts of these states fetched. The second loop reads what the first has asked for.
    #[inline(always)]
    fn prefetch(&self, count: usize, lanes: &[L]) {
        let (sites, states) = (&self.sites[..count], || lanes.chunks_exact(Self::width(count)));
        for ids in states() {
            for (site, [node, outbox]) in sites.iter().zip(ids.as_chunks::<2>().0) {
                prefetch(site.nodes.as_ptr().wrapping_add(node.id() as usize));
                prefetch(site.outboxes.as_ptr().wrapping_add(outbox.id() as usize));
            }
        }
        for ids in states() {
            for (site, [node, _]) in sites.iter().zip(ids.as_chunks::<2>().0) {
                if let Some(node) = fetch(&site.nodes, node.id()) {
                    prefetch(Arc::as_ptr(&node.part));
                    prefetch(
                        Arc::as_ptr(&node.part).wrapping_byte_add(size_of::<P::Node>().saturating_sub(1)),
                    );
                }
            }
        }
    }
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Space for Interned<P, G, L> {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self::sharing(Arc::clone(&self.parts)))
    }

    fn expect(&mut self, keys: &[u64]) {
        for_few!(count = self.sites.len() => self.prefetch(count, bytemuck::cast_slice(keys)));
    }

    fn inspect(&mut self, key: &[u64], check: &mut Check) {
        let ids: &[L] = bytemuck::cast_slice(key);
        while for_few!(count = self.sites.len() => self.try_inspect(count, ids, check)).is_none() {
            self.meet(ids);
        }
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        self.expand_one(key, check, out);
    }

    fn in_bulk(&mut self) -> Option<&mut dyn Bulk> {
        Some(self)
    }
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Codec<WorldOf<P, G>> for Interned<P, G, L> {
    fn encode(&mut self, world: &WorldOf<P, G>, key: &mut Vec<u64>) {
        let start = key.len();
        key.resize(start + Self::width(self.parts.processes) * size_of::<L>() / 8, 0);
        self.parts.encode::<L>(world, bytemuck::cast_slice_mut(&mut key[start..]));
    }
}
