//! Exhaustive search over numbered parts.
//!
//! A global state is one id for each process's variables, one for the messages that each has in
//! transit, and one for the ghost. Handlers are pure, so each runs once for a node and a message, and
//! after that a step is a few table look-ups.

use super::adapter::WorldOf;
use super::interner::Interner;
use super::io::Effects;
use super::links::Damage;
use super::transit::Transit;
use super::{Envelope, Network, NetworkMove, Protocol, View, World};
use crate::model::space::{Landing, Space, Successors};
use crate::model::{Algorithm, Check, Codec, Data, Model, Moves, Pid, Set, Task};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// The parts seen so far by any thread.
struct Parts<P: Protocol<G>, G: Data + Default> {
    network: Network<P, G>,
    nodes: Vec<Interner<P::Node>>,
    outboxes: Vec<Interner<Transit<P::Msg>>>,
    ghosts: Interner<G>,
    /// Messages and inputs as their handler meets them.
    events: Interner<Envelope<P::Msg>>,
    effects: Interner<Effects<P::Msg>>,
    lanes: Lanes,
}

/// Where ids stand in a key: each process's node and outbox, then the ghost.
#[derive(Clone, Copy)]
struct Lanes {
    bits: usize,
    processes: usize,
}

impl Lanes {
    fn node(process: Pid) -> usize {
        2 * process.index()
    }

    fn outbox(process: Pid) -> usize {
        2 * process.index() + 1
    }

    fn ghost(self) -> usize {
        2 * self.processes
    }

    fn words(self) -> usize {
        ((self.ghost() + 1) * self.bits).div_ceil(64)
    }

    fn last_id(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    #[inline]
    fn get(self, key: &[u64], lane: usize) -> u32 {
        (key[lane * self.bits / 64] >> (lane * self.bits % 64)) as u32 & self.last_id()
    }

    #[inline]
    fn set(self, key: &mut [u64], lane: usize, id: u32) {
        key[lane * self.bits / 64] ^= u64::from(self.get(key, lane) ^ id) << (lane * self.bits % 64);
    }
}

/// A step that a node or an outbox enables.
#[derive(Clone, Copy)]
struct Opening {
    task: Option<Task>,
    event: u32,
    /// The outbox without the message. Inputs do not use it.
    rest: u32,
    receiver: Pid,
}

/// The openings of each part that this thread has met.
#[derive(Clone, Default)]
struct Openings {
    by_part: Vec<Option<Listing>>,
}

#[derive(Clone)]
struct Listing {
    openings: Range<u32>,
    withheld: bool,
}

/// What a handler made of a node and an event.
#[derive(Clone, Copy)]
struct Reaction {
    node: u32,
    effects: u32,
    sends: bool,
    renumbers: bool,
    failed: bool,
}

/// One thread's memory of the parts and of what steps do to them.
pub(super) struct Interned<P: Protocol<G>, G: Data + Default> {
    parts: Arc<Parts<P, G>>,
    /// By lane.
    listings: Vec<Openings>,
    openings: Vec<Opening>,
    /// By node and event. An event names its receiver, and effects name their sender.
    reactions: FxHashMap<u64, Reaction>,
    /// By outbox and effects; `None` is out of bounds.
    posted: FxHashMap<u64, Option<u32>>,
    /// By ghost and effects.
    watched: FxHashMap<u64, u32>,
}

#[inline]
fn pair(first: u32, second: u32) -> u64 {
    u64::from(first) << 32 | u64::from(second)
}

impl<P: Protocol<G>, G: Data + Default> Interned<P, G> {
    pub fn new(network: Network<P, G>, wide: bool) -> Self {
        let lanes = Lanes { bits: if wide { 32 } else { 16 }, processes: network.processes() };
        let each = || 0..lanes.processes;
        Self::sharing(Arc::new(Parts {
            network,
            nodes: each().map(|_| Interner::new(lanes.last_id())).collect(),
            outboxes: each().map(|_| Interner::new(lanes.last_id())).collect(),
            ghosts: Interner::new(lanes.last_id()),
            events: Interner::new(u32::MAX),
            effects: Interner::new(u32::MAX),
            lanes,
        }))
    }

    fn sharing(parts: Arc<Parts<P, G>>) -> Self {
        Self {
            listings: vec![Openings::default(); parts.lanes.ghost()],
            openings: Vec::new(),
            reactions: FxHashMap::default(),
            posted: FxHashMap::default(),
            watched: FxHashMap::default(),
            parts,
        }
    }

    #[inline]
    fn listing(&mut self, lane: usize, id: u32) -> Listing {
        match self.listings[lane].by_part.get(id as usize) {
            Some(Some(listing)) => listing.clone(),
            _ => self.list(lane, id),
        }
    }

    #[cold]
    fn list(&mut self, lane: usize, id: u32) -> Listing {
        let (parts, process, first) = (&*self.parts, Pid::new(lane / 2), self.openings.len() as u32);
        let mut moves = Moves::default();
        if lane == Lanes::node(process) {
            parts.network.list_inputs(process, parts.nodes[process].get(id), 0, &mut moves);
            for (offer, input) in moves.offers.iter().zip(moves.items) {
                let NetworkMove::Input(_, msg) = input else { unreachable!("timers have no budget here") };
                let event = parts.events.id(&Envelope { from: process, to: process, msg });
                self.openings.push(Opening { task: offer.task, event, rest: 0, receiver: process });
            }
        } else {
            let outbox = parts.outboxes[process].get(id);
            outbox.each_arrival(parts.network.links.channels, |offer, msg| {
                let mut rest = outbox.clone();
                let event = parts.events.id(&rest.0.remove(outbox.position(process, offer.process, msg)));
                let rest = parts.outboxes[process].id(&rest);
                self.openings.push(Opening { task: offer.task, event, rest, receiver: offer.process });
            });
        }
        let listing =
            Listing { openings: first..self.openings.len() as u32, withheld: !moves.withheld.is_empty() };
        let known = &mut self.listings[lane].by_part;
        known.resize(known.len().max(id as usize + 1), None);
        known[id as usize] = Some(listing.clone());
        listing
    }

    /// Makes one step in `key`.
    #[inline]
    fn step(&mut self, key: &mut [u64], opening: Opening, check: &mut Check) -> Landing {
        let (parts, me) = (&*self.parts, opening.receiver);
        let lanes = parts.lanes;
        let node = lanes.get(key, Lanes::node(me));
        let reaction = *(self.reactions.entry(pair(node, opening.event)))
            .or_insert_with(|| parts.react(node, opening.event, check));
        if reaction.failed {
            return Landing::Failed;
        }
        lanes.set(key, Lanes::node(me), reaction.node);
        if reaction.sends {
            let (outbox, effects) = (lanes.get(key, Lanes::outbox(me)), reaction.effects);
            let posted =
                self.posted.entry(pair(outbox, effects)).or_insert_with(|| parts.post(me, outbox, effects));
            let Some(outbox) = *posted else { return Landing::Pruned };
            lanes.set(key, Lanes::outbox(me), outbox);
            let ghost = lanes.get(key, lanes.ghost());
            let ghost =
                *self.watched.entry(pair(ghost, effects)).or_insert_with(|| parts.watch(ghost, effects));
            lanes.set(key, lanes.ghost(), ghost);
        }
        if reaction.renumbers {
            let mut world = parts.decode(key);
            parts.network.renumber(&mut world, me);
            parts.encode(&world, key);
        }
        Landing::Moved
    }
}

impl<P: Protocol<G>, G: Data + Default> Parts<P, G> {
    /// Runs a handler twice: a memo would hide one that is not deterministic.
    #[cold]
    fn react(&self, node: u32, event: u32, check: &mut Check) -> Reaction {
        let Envelope { from, to, msg } = self.events.get(event);
        let mut run = || {
            let (mut node, mut effects) = (self.nodes[*to].get(node).clone(), Effects::default());
            self.network.protocol.handle(
                &mut node,
                msg.clone(),
                &mut self.network.io(*to, *from, check, &mut effects),
            );
            (node, effects)
        };
        let ((node, effects), again) = (run(), run());
        Reaction {
            failed: check.failed.take().is_some() || again.0 != node || again.1 != effects,
            node: self.nodes[*to].id(&node),
            sends: !effects.sent.is_empty(),
            renumbers: effects.renumber,
            effects: self.effects.id(&effects),
        }
    }

    #[cold]
    fn post(&self, sender: Pid, outbox: u32, effects: u32) -> Option<u32> {
        let (links, mut outbox) = (&self.network.links, self.outboxes[sender].get(outbox).clone());
        self.effects.get(effects).sent.iter().for_each(|sent| outbox.post(links.channels, sent.clone()));
        outbox.fits(links.channel_bound).then(|| self.outboxes[sender].id(&outbox))
    }

    #[cold]
    fn watch(&self, ghost: u32, effects: u32) -> u32 {
        let mut ghost = self.ghosts.get(ghost).clone();
        self.effects.get(effects).sent.iter().for_each(|sent| self.network.protocol.watch(&mut ghost, sent));
        self.ghosts.id(&ghost)
    }

    #[inline]
    fn view<T>(&self, key: &[u64], read: impl FnOnce(&View<P::Node, P::Msg, G>) -> T) -> T {
        let mut nodes = SmallVec::<[&P::Node; Set::CAPACITY]>::new();
        let mut transit = SmallVec::<[&[Envelope<P::Msg>]; Set::CAPACITY]>::new();
        for process in Pid::all(self.lanes.processes) {
            nodes.push(self.nodes[process].get(self.lanes.get(key, Lanes::node(process))));
            transit.push(&self.outboxes[process].get(self.lanes.get(key, Lanes::outbox(process))).0);
        }
        let ghost = self.ghosts.get(self.lanes.get(key, self.lanes.ghost()));
        read(&View { nodes: &nodes, ghost, down: Set::EMPTY, transit: &transit })
    }

    fn decode(&self, key: &[u64]) -> WorldOf<P, G> {
        self.view(key, |view| World {
            nodes: view.nodes.iter().copied().cloned().collect(),
            transit: Transit(view.transit.concat()),
            ghost: view.ghost.clone(),
            damage: Damage::default(),
        })
    }

    fn encode(&self, world: &WorldOf<P, G>, key: &mut [u64]) {
        for (process, node) in Pid::all(self.lanes.processes).zip(&world.nodes) {
            let outbox =
                Transit(world.transit.0.iter().filter(|sent| sent.from == process).cloned().collect());
            self.lanes.set(key, Lanes::node(process), self.nodes[process].id(node));
            self.lanes.set(key, Lanes::outbox(process), self.outboxes[process].id(&outbox));
        }
        self.lanes.set(key, self.lanes.ghost(), self.ghosts.id(&world.ghost));
    }
}

impl<P: Protocol<G>, G: Data + Default> Space for Interned<P, G> {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self::sharing(Arc::clone(&self.parts)))
    }

    fn inspect(&mut self, key: &[u64], check: &mut Check) {
        self.parts.view(key, |view| self.parts.network.protocol.check(view, check));
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        let lanes = self.parts.lanes;
        for lane in 0..lanes.ghost() {
            let listing = self.listing(lane, lanes.get(key, lane));
            out.withheld |= listing.withheld;
            for at in listing.openings {
                let (opening, start) = (self.openings[at as usize], out.words.len());
                out.words.extend_from_slice(key);
                let next = &mut out.words[start..];
                if lane % 2 == 1 {
                    lanes.set(next, lane, opening.rest);
                }
                let landing = self.step(next, opening, check);
                out.any_owed |= opening.task.is_some();
                out.end_step(landing, opening.task);
            }
        }
        out.any_owed |= out.withheld;
        if out.with_tasks {
            out.enabled.extend(out.taken.iter().map(|(_, task)| task));
            if out.withheld {
                let mut moves = Moves::default();
                self.parts.network.moves(&self.parts.decode(key), &mut moves);
                out.enabled.append(&mut moves.withheld);
            }
        }
    }
}

impl<P: Protocol<G>, G: Data + Default> Codec<WorldOf<P, G>> for Interned<P, G> {
    fn encode(&mut self, world: &WorldOf<P, G>, key: &mut Vec<u64>) {
        let start = key.len();
        key.resize(start + self.parts.lanes.words(), 0);
        self.parts.encode(world, &mut key[start..]);
    }
}
