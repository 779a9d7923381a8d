//! Exhaustive search over numbered parts.
//!
//! Handlers are pure, so each runs once for a node and a message. After that a step is a few look-ups in
//! one thread's own tables.

use super::adapter::WorldOf;
use super::facts::{Census, Passage};
use super::memo::{Memo, recall};
use super::parts::{Lane, Lanes, Opening, Parts, Reaction};
use super::{Envelope, Facts, Network, Protocol, View};
use crate::model::space::{Bulk, Expansion, Landing, Space, Successors, append_key, prefetch};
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

impl<Node, Msg> Site<Node, Msg> {
    /// The node and the outbox that `ids` give the process `at` this site, if both are known.
    #[inline(always)]
    fn parts<L: Lane>(&self, at: usize, ids: &[L]) -> Option<(&Known<Node>, &Known<[Envelope<Msg>]>)> {
        Some((fetch(&self.nodes, ids[2 * at].id())?, fetch(&self.outboxes, ids[2 * at + 1].id())?))
    }
}

/// A step of one of the states that are being expanded.
/// It is one word, so that four are written with two stores.
#[derive(Clone, Copy, Default)]
struct Step(u64);

impl Step {
    #[inline(always)]
    fn new(state: u32, opening: u32) -> Self {
        Self(u64::from(state) << 32 | u64::from(opening))
    }

    /// The state's position among them.
    #[inline(always)]
    fn state(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// A position in [`Interned::openings`].
    #[inline(always)]
    fn opening(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The steps of a group of states, as they are being taken. Buffers are longer than what they hold.
#[derive(Default)]
struct Agenda {
    steps: Vec<Step>,
    keys: Vec<u64>,
    landings: Vec<Landing>,
    /// The steps that do more than change a node: each one's position, receiver and reaction.
    eventful: Vec<(u32, Pid, Reaction)>,
    /// The most openings that a known part has.
    most_openings: usize,
}

/// Writes the steps of `part` from `steps[at]` on, and gives where they end.
#[inline(always)]
fn list<Part: ?Sized>(steps: &mut [Step], at: usize, state: u32, part: &Known<Part>) -> usize {
    let (first, count) = part.openings;
    let step = |offset: u32| Step(Step::new(state, first).0 + u64::from(offset));
    // Writing four at a time, needed or not, spares a branch that could not be predicted.
    steps[at..at + 4].copy_from_slice(&[0, 1, 2, 3].map(step));
    if count > 4 {
        (4..count).for_each(|offset| steps[at + offset as usize] = step(offset));
    }
    at + count as usize
}

#[inline(always)]
fn at_least<T: Clone>(buffer: &mut Vec<T>, length: usize, filler: T) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, filler);
    }
    &mut buffer[..length]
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
    /// The task of each opening.
    tasks: Vec<Option<Task>>,
    agenda: Agenda,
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
                shelve(&mut site.nodes, node, Known::new((&mut self.openings, &mut self.tasks), inputs, part, census));
            }
            if fetch(&site.outboxes, outbox).is_none() {
                let part: Arc<[_]> = Arc::from(&parts.outboxes[process].get(outbox)[..]);
                let mut census = Census::EMPTY;
                part.iter().for_each(|letter| parts.network.note(Some(&mut census), letter, Passage::Enters));
                let (census, arrivals) = (self.censuses.insert_full(census).0, parts.arrivals(process, outbox));
                shelve(&mut site.outboxes, outbox, Known::new((&mut self.openings, &mut self.tasks), (arrivals, false), part, census));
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
    fn width(count: usize) -> usize {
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
                    prefetch(Arc::as_ptr(&node.part).wrapping_byte_add(size_of::<P::Node>().saturating_sub(1)));
                }
            }
        }
    }

    /// Takes the steps of states of `count` processes. Each stage is one loop over all of them, with hardly
    /// a branch, so that many look-ups are under way at once.
    #[inline(always)]
    fn take_steps(&mut self, count: usize, lanes: &[L], check: &mut Check, turn_to: &mut dyn FnMut(usize)) -> Expansion<'_> {
        let (parts, sites, agenda, width) = (&*self.parts, &self.sites[..count], &mut self.agenda, Self::width(count));
        let room = lanes.len() * agenda.most_openings + 4;
        let steps = at_least(&mut agenda.steps, room, Step::default());
        let (mut length, mut any_owed, mut withheld) = (0, 0, 0);
        for (state, ids) in (0..).zip(lanes.chunks_exact(width)) {
            let (mut owes, mut withholds) = (false, false);
            for (at, site) in sites.iter().enumerate() {
                let (node, outbox) = site.parts(at, ids).expect("the state has been inspected");
                length = list(steps, length, state, node);
                length = list(steps, length, state, outbox);
                (owes, withholds) = (owes | node.any_owed | outbox.any_owed, withholds | node.withheld);
            }
            (any_owed, withheld) = (any_owed | u32::from(owes) << state, withheld | u32::from(withholds) << state);
        }

        for step in &steps[..length] {
            let Opening { receiver, event, .. } = self.openings[step.opening()];
            self.reactions.expect(lanes[step.state() * width + Lanes::node(receiver)].id(), event);
        }

        let keys = at_least(&mut agenda.keys, length * width * size_of::<L>() / 8, 0);
        let nexts: &mut [L] = bytemuck::cast_slice_mut(keys);
        let (eventful, mut events) = (at_least(&mut agenda.eventful, length, Default::default()), 0);
        for ((at, step), next) in (0..).zip(&steps[..length]).zip(nexts.chunks_exact_mut(width)) {
            let Opening { receiver, event, lane, rest } = self.openings[step.opening()];
            let (state, node_lane) = (step.state(), Lanes::node(receiver));
            let ids = &lanes[state * width..][..width];
            let node = ids[node_lane].id();
            let reaction = recall!(self.reactions, node, event, {
                turn_to(state);
                let check = &mut *check;
                move || parts.react(node, event, check)
            });
            next.copy_from_slice(ids);
            (next[usize::from(lane)], next[node_lane]) = (L::of(rest), L::of(reaction.node));
            eventful[events] = (at, receiver, reaction);
            events += usize::from(reaction.is_eventful());
        }

        for &(at, me, reaction) in &eventful[..events] {
            self.posted.expect(nexts[at as usize * width + Lanes::outbox(me)].id(), reaction.effects());
        }
        agenda.landings.clear();
        agenda.landings.resize(length, Landing::Moved);
        for &(at, me, reaction) in &eventful[..events] {
            let (next, effects) = (&mut nexts[at as usize * width..][..width], reaction.effects());
            let state = steps[at as usize].state();
            let (outbox, ghost) = (next[Lanes::outbox(me)].id(), next[Lanes::ghost(count)].id());
            let posted = recall!(self.posted, outbox, effects, {
                turn_to(state);
                move || parts.post(me, outbox, effects)
            });
            if let Some(outbox) = posted {
                next[Lanes::outbox(me)] = L::of(outbox);
                next[Lanes::ghost(count)] = L::of(recall!(self.watched, ghost, effects, {
                    turn_to(state);
                    move || parts.watch(ghost, effects)
                }));
                if reaction.renumbers() {
                    turn_to(state);
                    parts.renumber(next, me);
                }
            }
            if reaction.fails() | posted.is_none() {
                agenda.landings[at as usize] = if reaction.fails() { Landing::Failed } else { Landing::Pruned };
            }
        }
        Expansion { keys, landings: &agenda.landings, any_owed, withheld }
    }
}

impl<Part: ?Sized> Known<Part> {
    fn new(
        (all, tasks): (&mut Vec<Opening>, &mut Vec<Option<Task>>),
        (openings, withheld): (Vec<(Opening, Option<Task>)>, bool),
        part: Arc<Part>,
        census: usize,
    ) -> Self {
        let any_owed = withheld || openings.iter().any(|(_, task)| task.is_some());
        let span = (all.len() as u32, openings.len() as u32);
        all.extend(openings.iter().map(|(opening, _)| opening));
        tasks.extend(openings.iter().map(|(_, task)| task));
        Self { part, census: census as u32, openings: span, any_owed, withheld }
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
        let Expansion { any_owed, withheld, .. } = self.expand_all(key, check, &mut |_| ());
        (out.any_owed, out.withheld) = (any_owed != 0, withheld != 0);
        let Agenda { steps, keys, landings, .. } = &self.agenda;
        for (at, (step, landing)) in steps.iter().zip(landings).enumerate() {
            append_key(&mut out.words, &keys[at * key.len()..][..key.len()]);
            out.end_step(*landing, std::iter::once_with(|| self.tasks[step.opening()]).flatten());
        }
        if out.with_tasks {
            out.enabled.extend(out.taken.iter().map(|(_, task)| task));
            out.enabled.extend(out.withheld.then(|| self.parts.withheld::<L>(bytemuck::cast_slice(key))).into_iter().flatten());
        }
    }

    fn in_bulk(&mut self) -> Option<&mut dyn Bulk> {
        Some(self)
    }
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Bulk for Interned<P, G, L> {
    fn expand_all(&mut self, keys: &[u64], check: &mut Check, turn_to: &mut dyn FnMut(usize)) -> Expansion<'_> {
        for_few!(count = self.sites.len() => self.take_steps(count, bytemuck::cast_slice(keys), check, turn_to))
    }
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Codec<WorldOf<P, G>> for Interned<P, G, L> {
    fn encode(&mut self, world: &WorldOf<P, G>, key: &mut Vec<u64>) {
        let start = key.len();
        key.resize(start + Self::width(self.parts.processes) * size_of::<L>() / 8, 0);
        self.parts.encode::<L>(world, bytemuck::cast_slice_mut(&mut key[start..]));
    }
}
