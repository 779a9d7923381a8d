//! A network's state as numbered parts: one id for each process's variables, one for the messages that
//! each has in transit, and one for the ghost. This is where the protocol's own code runs on them.

use super::adapter::WorldOf;
use super::interner::Interner;
use super::transit::Transit;
use super::{Envelope, Network, NetworkMove, Protocol, World};
use crate::model::{Algorithm, Check, Data, Model, Moves, Pid, Task};

/// The type of an id in a key. A search begins with the narrow one.
pub(super) trait Lane: bytemuck::Pod + Into<u32> + Send + Sync {
    const LAST: u32;

    fn of(id: u32) -> Self;

    #[inline(always)]
    fn id(self) -> u32 {
        self.into()
    }
}

impl Lane for u16 {
    const LAST: u32 = u16::MAX as u32;

    #[inline(always)]
    fn of(id: u32) -> Self {
        id as u16
    }
}

impl Lane for u32 {
    const LAST: u32 = u32::MAX - 1;

    #[inline(always)]
    fn of(id: u32) -> Self {
        id
    }
}

/// Where ids stand in a key: each process's node and outbox, then the ghost.
pub(super) struct Lanes;

impl Lanes {
    #[inline(always)]
    pub fn node(process: Pid) -> usize {
        2 * process.index()
    }

    #[inline(always)]
    pub fn outbox(process: Pid) -> usize {
        2 * process.index() + 1
    }

    #[inline(always)]
    pub fn ghost(processes: usize) -> usize {
        2 * processes
    }
}

/// A step that a node or an outbox enables.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    pub event: u32,
    pub receiver: Pid,
    /// The part that enables it, and what is left of that part before the handler runs.
    pub lane: u8,
    pub rest: u32,
}

/// What a handler made of a node and an event.
#[derive(Clone, Copy, Default)]
pub(super) struct Reaction {
    pub node: u32,
    /// The id of what it sent, above two flags.
    rest: u32,
}

impl Reaction {
    const FAILS: u32 = 1;
    const RENUMBERS: u32 = 2;

    /// The id of what it sent, which is 0 for nothing.
    #[inline(always)]
    pub fn effects(self) -> u32 {
        self.rest >> 2
    }

    /// Whether it has done anything but change the node.
    #[inline(always)]
    pub fn is_eventful(self) -> bool {
        self.rest != 0
    }

    #[inline(always)]
    pub fn fails(self) -> bool {
        self.rest & Self::FAILS != 0
    }

    #[inline(always)]
    pub fn renumbers(self) -> bool {
        self.rest & Self::RENUMBERS != 0
    }
}

type Letters<Msg> = Vec<Envelope<Msg>>;

/// The parts seen so far by any thread.
pub(super) struct Parts<P: Protocol<G>, G: Data + Default> {
    pub network: Network<P, G>,
    pub processes: usize,
    pub nodes: Vec<Interner<P::Node>>,
    pub outboxes: Vec<Interner<Letters<P::Msg>>>,
    pub ghosts: Interner<G>,
    /// Messages and inputs as their handler meets them.
    events: Interner<Envelope<P::Msg>>,
    /// What a handler sends. Nothing has id 0.
    effects: Interner<Letters<P::Msg>>,
}

impl<P: Protocol<G>, G: Data + Default> Parts<P, G> {
    pub fn new(network: Network<P, G>, last_id: u32) -> Self {
        let (processes, effects) = (network.processes(), Interner::new(u32::MAX >> 2));
        effects.id(Vec::new());
        Self {
            network,
            processes,
            nodes: (0..processes).map(|_| Interner::new(last_id)).collect(),
            outboxes: (0..processes).map(|_| Interner::new(last_id)).collect(),
            ghosts: Interner::new(last_id),
            events: Interner::new(u32::LAST),
            effects,
        }
    }

    /// The inputs of a node, and whether it has a timer that cannot fire.
    pub fn inputs(&self, me: Pid, node: u32) -> (Vec<(Opening, Option<Task>)>, bool) {
        let mut moves = Moves::default();
        self.network.list_inputs((me, self.nodes[me].get(node)), 0, 0..0, &mut moves);
        let openings = moves.offers.iter().zip(moves.items).map(|(offer, input)| {
            let NetworkMove::Input(_, msg) = input else { unreachable!("timers have no budget here") };
            let event = self.events.id(Envelope { from: me, to: me, msg });
            (Opening { event, receiver: me, lane: Lanes::node(me) as u8, rest: node }, offer.task)
        });
        (openings.collect(), !moves.withheld.is_empty())
    }

    /// The deliveries from an outbox.
    pub fn arrivals(&self, sender: Pid, outbox: u32) -> Vec<(Opening, Option<Task>)> {
        let (letters, mut openings) = (self.outboxes[sender].get(outbox), Vec::new());
        let outbox = self.transit(letters.iter());
        outbox.each_arrival(self.network.links.channels, |offer, msg| {
            let (next, mut rest) = (outbox.peek(sender, offer.process, msg), letters.to_vec());
            let event =
                self.events.id(rest.remove(letters.iter().take_while(|other| *other != next).count()));
            let (lane, rest) = (Lanes::outbox(sender) as u8, self.outboxes[sender].id(rest));
            openings.push((Opening { event, receiver: offer.process, lane, rest }, offer.task));
        });
        openings
    }

    /// Runs a handler twice: a memo would hide one that is not deterministic.
    #[cold]
    pub fn react(&self, node: u32, event: u32, check: &mut Check) -> Reaction {
        let Envelope { from, to, msg } = &**self.events.get(event);
        let mut run = || {
            let (mut node, mut sent) = (self.nodes[*to].copy(node), Vec::new());
            let mut io = self.network.io(*to, *from, check, &mut sent);
            self.network.protocol.handle(&mut node, msg.clone(), &mut io);
            (io.renumbers, node, sent)
        };
        let (first, again) = (run(), run());
        let fails = check.failed.take().is_some() || first != again;
        let (renumbers, node, sent) = first;
        let flags = u32::from(fails) * Reaction::FAILS + u32::from(renumbers) * Reaction::RENUMBERS;
        Reaction { node: self.nodes[*to].id(node), rest: self.effects.id(sent) << 2 | flags }
    }

    /// The outbox once `effects` are in it, unless that is out of bounds.
    #[cold]
    pub fn post(&self, sender: Pid, outbox: u32, effects: u32) -> Option<u32> {
        let mut outbox =
            self.transit(self.outboxes[sender].get(outbox).iter().chain(&**self.effects.get(effects)));
        outbox.fits(self.network.links.channel_bound).then(|| self.outboxes[sender].id(outbox.take_all()))
    }

    #[cold]
    pub fn watch(&self, ghost: u32, effects: u32) -> u32 {
        let mut ghost = self.ghosts.copy(ghost);
        self.effects.get(effects).iter().for_each(|sent| self.network.protocol.watch(&mut ghost, sent));
        self.ghosts.id(ghost)
    }

    #[inline(never)]
    pub fn renumber<L: Lane>(&self, ids: &mut [L], by: Pid) {
        let (mut nodes, mut letters): (_, Vec<_>) =
            (self.nodes_of(ids), self.letters_of(ids).cloned().collect());
        self.network.renumber(by, &mut nodes, &mut letters);
        self.encode_processes(&nodes, &letters, ids, true);
    }

    /// The tasks of the timers that cannot fire.
    pub fn withheld<L: Lane>(&self, ids: &[L]) -> Vec<Task> {
        let mut moves = Moves::default();
        let world = World::new(self.nodes_of(ids), Transit::new(self.processes), G::default());
        self.network.moves(&world, &mut moves);
        moves.withheld
    }

    fn transit<'a>(&self, letters: impl Iterator<Item = &'a Envelope<P::Msg>>) -> Transit<P::Msg> {
        Transit::of(self.processes, self.network.links.channels, letters.cloned())
    }

    fn nodes_of<L: Lane>(&self, ids: &[L]) -> Vec<P::Node> {
        Pid::all(self.processes)
            .map(|process| self.nodes[process].copy(ids[Lanes::node(process)].id()))
            .collect()
    }

    fn letters_of<L: Lane>(&self, ids: &[L]) -> impl Iterator<Item = &Envelope<P::Msg>> {
        Pid::all(self.processes)
            .flat_map(|process| &**self.outboxes[process].get(ids[Lanes::outbox(process)].id()))
    }

    /// Writes the ids of `world`.
    pub fn encode<L: Lane>(&self, world: &WorldOf<P, G>, ids: &mut [L]) {
        self.encode_processes(&world.nodes, &world.transit.iter().cloned().collect::<Vec<_>>(), ids, false);
        ids[Lanes::ghost(self.processes)] = L::of(self.ghosts.id(world.ghost.clone()));
    }

    /// Writes the ids of `nodes` and of `letters`, which are in canonical order. If `ids` are `related` to
    /// these, parts that are as they say cost no lock.
    fn encode_processes<L: Lane>(
        &self,
        nodes: &[P::Node],
        mut letters: &[Envelope<P::Msg>],
        ids: &mut [L],
        related: bool,
    ) {
        for (process, node) in Pid::all(self.processes).zip(nodes) {
            let outbox;
            (outbox, letters) = letters.split_at(letters.partition_point(|sent| sent.from == process));
            let (nodes, id) = (&self.nodes[process], &mut ids[Lanes::node(process)]);
            if !related || **nodes.get(id.id()) != *node {
                *id = L::of(nodes.id(node.clone()));
            }
            let (outboxes, id) = (&self.outboxes[process], &mut ids[Lanes::outbox(process)]);
            if !related || **outboxes.get(id.id()) != outbox {
                *id = L::of(outboxes.id(outbox.to_vec()));
            }
        }
    }
}
