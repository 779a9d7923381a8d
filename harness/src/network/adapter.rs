//! The model that a protocol and its network make together.

use super::interned::Interned;
use super::links::Damage;
use super::transit::Transit;
use super::view::FEW;
use super::{Channels, Envelope, FactSets, Facts, Inputs, Io, Links, Protocol, Renumbering, View};
use crate::model::{
    Algorithm, Check, Choose, Codec, Data, Draw, Kind, Layout, Letter, Model, Moves, Narration, Offer, Pid,
    Property, PropertyId, Scene, Set, Task, Traffic, kind_names,
};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

/// A [`Protocol`] on at most 64 processes, with a channel between every two.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename = "Adapter")]
pub struct Network<P, Ghost = ()> {
    /// The protocol's parameters.
    pub protocol: P,
    /// The network's parameters.
    pub links: Links,
    #[serde(skip)]
    ghost: PhantomData<Ghost>,
}

/// The state of a [`Network`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct World<Node, Msg, Ghost> {
    pub(super) transit: Transit<Msg>,
    pub(super) nodes: Vec<Node>,
    pub(super) ghost: Ghost,
    pub(super) damage: Damage,
    /// Follows from `nodes`.
    #[serde(with = "super::facts::trimmed")]
    pub(super) facts: FactSets,
}

impl<Node, Msg, Ghost> World<Node, Msg, Ghost> {
    /// Calls `read` with this state as properties see it.
    #[inline(always)]
    pub fn view<T>(&self, read: impl FnOnce(&View<Node, Msg, Ghost>) -> T) -> T {
        let Self { ghost, facts, damage, transit, nodes } = self;
        let (few, many): ([&Node; FEW], Vec<&Node>);
        let nodes = if nodes.len() <= FEW {
            few = std::array::from_fn(|index| nodes.get(index).unwrap_or(&nodes[0]));
            &few[..nodes.len()]
        } else {
            many = nodes.iter().collect();
            &many[..]
        };
        read(&View { nodes, ghost, facts, down: damage.down, transit: &[&transit.0] })
    }
}

/// A step of a [`Network`], as it stands in a trace. `msg` is given only for unordered channels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields name a message by its sender, receiver and content")]
pub enum NetworkMove<Msg> {
    /// A process handles an input of its own.
    Input(Pid, Msg),
    /// A message arrives.
    Deliver {
        from: Pid,
        to: Pid,
        #[serde(default = "unnamed", skip_serializing_if = "Option::is_none")]
        msg: Option<Msg>,
    },
    /// A timer fires.
    Timeout(Pid, Msg),
    /// A message is lost.
    Lose {
        from: Pid,
        to: Pid,
        #[serde(default = "unnamed", skip_serializing_if = "Option::is_none")]
        msg: Option<Msg>,
    },
    /// A message is duplicated.
    Duplicate {
        from: Pid,
        to: Pid,
        #[serde(default = "unnamed", skip_serializing_if = "Option::is_none")]
        msg: Option<Msg>,
    },
    /// A process moves to the far side of the partition, which forms if there is none.
    CutOff(Pid),
    /// The partition ends.
    Heal,
    /// A process stops.
    Crash(Pid),
    /// A crashed process comes back with what was durable.
    Restart(Pid),
}

/// Plain `#[serde(default)]` would demand `Msg: Default`.
fn unnamed<Msg>() -> Option<Msg> {
    None
}

/// The network's own kinds of move. They count down from the last index, and the protocol's count up.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Mishap {
    Lose,
    Duplicate,
    CutOff,
    Heal,
    Crash,
    Restart,
}

impl Mishap {
    fn kind(self) -> Kind {
        Kind(u8::MAX - self as u8)
    }
}

/// What is left to do after a handler has run.
pub(super) struct Acted {
    me: Pid,
    pub first_sent: usize,
    pub renumbers: bool,
}

pub(super) type WorldOf<P, G> = World<<P as Protocol<G>>::Node, <P as Protocol<G>>::Msg, G>;

impl<P: Protocol<G>, G: Data + Default> Default for Network<P, G> {
    fn default() -> Self {
        Self::new(P::default())
    }
}

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// `protocol` on its default links.
    pub fn new(protocol: P) -> Self {
        Self { protocol, links: P::links(), ghost: PhantomData }
    }

    #[inline]
    pub(super) fn io<'a>(
        &self,
        me: Pid,
        sender: Pid,
        check: &'a mut Check,
        sent: &'a mut Vec<Envelope<P::Msg>>,
    ) -> Io<'a, P::Msg> {
        Io { me, sender, check, processes: self.protocol.processes(), sent, renumbers: false }
    }

    #[inline(always)]
    pub(super) fn list_inputs(
        &self,
        me: Pid,
        node: &P::Node,
        spent: u8,
        moves: &mut Moves<NetworkMove<P::Msg>>,
    ) {
        self.protocol.inputs(node, &mut Inputs { me, timers_may_fire: spent < self.links.timeouts, moves });
    }

    /// Makes a move, and leaves what it sends at the end of the messages in transit.
    #[inline(always)]
    pub(super) fn act(
        &self,
        world: &mut WorldOf<P, G>,
        chosen: &NetworkMove<P::Msg>,
        check: &mut Check,
    ) -> Option<Acted> {
        let World { transit, damage, .. } = world;
        match chosen {
            NetworkMove::Deliver { from, to, msg } if !damage.drops(*from, *to) => {
                let arrived = transit.0.remove(transit.position(*from, *to, msg.as_ref()));
                Some(self.handle(world, *to, *from, arrived.msg, check))
            }
            NetworkMove::Input(me, input) => Some(self.handle(world, *me, *me, input.clone(), check)),
            NetworkMove::Timeout(me, timer) => {
                damage.timeouts += 1;
                Some(self.handle(world, *me, *me, timer.clone(), check))
            }
            NetworkMove::Restart(me) => Some(self.restart(world, *me, check)),
            mishap => {
                Self::suffer(transit, damage, mishap);
                None
            }
        }
    }

    #[inline(always)]
    fn handle(
        &self,
        world: &mut WorldOf<P, G>,
        me: Pid,
        sender: Pid,
        msg: P::Msg,
        check: &mut Check,
    ) -> Acted {
        let (node, first_sent) = (&mut world.nodes[me], world.transit.0.len());
        let mut io = self.io(me, sender, check, &mut world.transit.0);
        self.protocol.handle(node, msg, &mut io);
        self.protocol.facts(me, node, &mut Facts::new(me, &mut world.facts));
        Acted { me, first_sent, renumbers: io.renumbers }
    }

    #[cold]
    fn restart(&self, world: &mut WorldOf<P, G>, me: Pid, check: &mut Check) -> Acted {
        world.damage.down.remove(me);
        let first_sent = world.transit.0.len();
        let mut io = self.io(me, me, check, &mut world.transit.0);
        world.nodes[me] = self.protocol.restart(&world.nodes[me], &mut io);
        world.facts = self.facts_of(&world.nodes);
        Acted { me, first_sent, renumbers: io.renumbers }
    }

    /// Makes a move that runs no handler.
    #[cold]
    fn suffer(transit: &mut Transit<P::Msg>, damage: &mut Damage, mishap: &NetworkMove<P::Msg>) {
        match mishap {
            NetworkMove::Lose { from, to, msg } | NetworkMove::Deliver { from, to, msg } => {
                // A crash or a partition has paid for the messages that it drops.
                damage.losses += u8::from(matches!(mishap, NetworkMove::Lose { .. }));
                transit.0.remove(transit.position(*from, *to, msg.as_ref()));
            }
            NetworkMove::Duplicate { from, to, msg } => {
                damage.duplicates += 1;
                let at = transit.position(*from, *to, msg.as_ref());
                transit.0.insert(at, transit.0[at].clone());
            }
            NetworkMove::CutOff(process) => {
                damage.partitions += u8::from(damage.cut_off.is_empty());
                damage.cut_off.insert(*process);
            }
            NetworkMove::Crash(process) => {
                damage.crashes += 1;
                damage.down.insert(*process);
            }
            _ => damage.cut_off = Set::EMPTY,
        }
    }

    /// Shows the ghost the messages from `first_sent` on, and puts them in their channels.
    #[inline(always)]
    fn dispatch(&self, transit: &mut Transit<P::Msg>, ghost: &mut G, first_sent: usize) {
        if first_sent < transit.0.len() {
            transit.0[first_sent..].iter().for_each(|sent| self.protocol.watch(ghost, sent));
            transit.sort_in(self.links.channels, first_sent);
        }
    }

    pub(super) fn facts_of(&self, nodes: &[P::Node]) -> FactSets {
        let mut sets = FactSets::default();
        Pid::all(nodes.len())
            .zip(nodes)
            .for_each(|(me, node)| self.protocol.facts(me, node, &mut Facts::new(me, &mut sets)));
        sets
    }

    /// Lists every move but the inputs of the processes before `first`.
    #[inline(always)]
    fn list_from(&self, world: &WorldOf<P, G>, first: usize, moves: &mut Moves<NetworkMove<P::Msg>>) {
        let (damage, count) = (&world.damage, world.nodes.len());
        moves.sections.resize(count + 1, (0, false));
        for index in first..count {
            moves.sections[index] = (moves.len() as u32, moves.any_owed);
            if damage.down.is_empty() || !damage.down.contains(Pid::new(index)) {
                self.list_inputs(Pid(index as u16), &world.nodes[index], damage.timeouts, moves);
            }
        }
        moves.sections[count].0 = moves.len() as u32;
        moves.any_owed |= !world.transit.0.is_empty();
        world.transit.each_arrival(
            self.links.channels,
            #[inline(always)]
            |offer, msg| {
                moves.offers.push(offer);
                // Unlike a push, this builds the move in its place and not on the stack.
                let deliver =
                    || NetworkMove::Deliver { from: offer.source, to: offer.process, msg: msg.cloned() };
                moves.items.extend(std::iter::once_with(deliver));
            },
        );
        if !(damage.down | damage.cut_off).is_empty() {
            Self::list_repairs(damage, moves);
        }
    }

    pub(super) fn renumber(&self, world: &mut WorldOf<P, G>, by: Pid) {
        self.protocol.renumber(&mut Renumbering {
            by,
            nodes: &mut world.nodes,
            transit: &mut world.transit.0,
        });
        if self.links.channels == Channels::Unordered {
            world.transit.0.sort();
        }
        world.facts = self.facts_of(&world.nodes);
    }

    /// Lists the restarts and the healing that the faults so far have made due.
    #[cold]
    fn list_repairs(damage: &Damage, moves: &mut Moves<NetworkMove<P::Msg>>) {
        for process in damage.down.iter() {
            let offer = Offer::local(process, Some(Task::process(process)), Mishap::Restart.kind());
            moves.push(offer, NetworkMove::Restart(process));
        }
        if let Some(process) = damage.cut_off.first() {
            moves.push(Offer::local(process, Some(Task::SYSTEM), Mishap::Heal.kind()), NetworkMove::Heal);
        }
    }
}

impl<P: Protocol<G>, G: Data + Default> Algorithm for Network<P, G> {
    const NAME: &str = P::NAME;
    const ABOUT: &str = P::ABOUT;
    const PROPERTIES: &[Property] = P::PROPERTIES;

    fn processes(&self) -> usize {
        self.protocol.processes()
    }

    fn prepare(&mut self) -> Result<(), String> {
        match self.processes() {
            count if count > Set::CAPACITY => Err(format!("{count} processes; a network has at most 64")),
            _ => self.protocol.prepare(),
        }
    }

    fn draw(&mut self, draw: &mut Draw) {
        self.protocol.draw(draw);
        for (name, budget) in self.links.budgets() {
            draw.budget(name, budget);
        }
    }

    fn applies(&self, property: PropertyId) -> bool {
        self.protocol.applies(property)
    }

    fn outside_assumptions(&self) -> Option<String> {
        self.protocol.outside_assumptions().or_else(|| self.protocol.links_outside_assumptions(&self.links))
    }

    fn without(&self, gone: Pid) -> Option<Self> {
        Some(Self { protocol: self.protocol.without(gone)?, links: self.links, ghost: PhantomData })
    }
}

impl<P: Protocol<G>, G: Data + Default> Model for Network<P, G> {
    type State = World<P::Node, P::Msg, G>;
    type Move = NetworkMove<P::Msg>;

    fn start(&self, choose: &mut Choose) -> Self::State {
        let (mut check, mut transit) = (Check::at_start(P::PROPERTIES), Transit(Vec::with_capacity(32)));
        let nodes: Vec<_> = Pid::all(self.processes())
            .map(|me| self.protocol.start(&mut self.io(me, me, &mut check, &mut transit.0), choose.of(me)))
            .collect();
        if let Some(failed) = check.failed {
            panic!("`{}` fails while the processes start", P::PROPERTIES[failed.index()].name);
        }
        let mut ghost = G::default();
        self.dispatch(&mut transit, &mut ghost, 0);
        World { facts: self.facts_of(&nodes), nodes, transit, ghost, damage: Damage::default() }
    }

    fn moves(&self, world: &Self::State, moves: &mut Moves<Self::Move>) {
        self.list_from(world, 0, moves);
    }

    /// A process's inputs depend on its own variables, so those of the processes before `mover` stand.
    #[inline(always)]
    fn moves_after(&self, world: &Self::State, mover: Pid, moves: &mut Moves<Self::Move>) {
        // But timers share a budget.
        let first = if moves.withheld.is_empty() && self.links.timeouts == 0 { mover.index() } else { 0 };
        if self.links.channels == Channels::Fifo {
            // Only inputs hold a message then, so the rest own nothing and need no look before they go.
            moves.items.drain(moves.sections[world.nodes.len()].0 as usize..).for_each(std::mem::forget);
        }
        let (length, any_owed) = moves.sections[first];
        moves.truncate(length as usize, any_owed);
        self.list_from(world, first, moves);
    }

    fn faults(&self, world: &Self::State, faults: &mut Moves<Self::Move>) {
        let (links, damage) = (&self.links, &world.damage);
        if links.is_reliable() {
            return;
        }
        world.transit.each_arrival(links.channels, |arrival, msg| {
            let (from, to) = (arrival.source, arrival.process);
            let offer = |mishap: Mishap| Offer { task: None, kind: mishap.kind(), ..arrival };
            if damage.losses < links.losses {
                faults.push(offer(Mishap::Lose), NetworkMove::Lose { from, to, msg: msg.cloned() });
            }
            if damage.duplicates < links.duplicates {
                faults.push(offer(Mishap::Duplicate), NetworkMove::Duplicate { from, to, msg: msg.cloned() });
            }
        });
        let everyone = Set::all(world.nodes.len());
        let connected = everyone - damage.cut_off;
        if connected.len() > 1 && (connected != everyone || damage.partitions < links.partitions) {
            for process in connected.iter() {
                faults.push(Offer::local(process, None, Mishap::CutOff.kind()), NetworkMove::CutOff(process));
            }
        }
        if damage.crashes < links.crashes {
            for process in (everyone - damage.down).iter() {
                faults.push(Offer::local(process, None, Mishap::Crash.kind()), NetworkMove::Crash(process));
            }
        }
    }

    #[inline(always)]
    fn step(&self, world: &mut Self::State, chosen: &[Self::Move], check: &mut Check) {
        check.sole_mover = None;
        let Some(Acted { me, first_sent, renumbers }) = self.act(world, &chosen[0], check) else { return };
        self.dispatch(&mut world.transit, &mut world.ghost, first_sent);
        if renumbers {
            self.renumber(world, me);
        }
        check.sole_mover = (!renumbers).then_some(me);
    }

    #[inline(never)]
    fn check(&self, world: &Self::State, check: &mut Check) {
        world.view(|view| self.protocol.check(view, check));
    }

    #[inline]
    fn within_bounds(&self, world: &Self::State) -> bool {
        world.transit.fits(self.links.channel_bound)
    }

    fn abstraction(&self, world: &Self::State) -> Option<u64> {
        world.view(|view| self.protocol.abstraction(view))
    }

    fn kinds(&self) -> Vec<(Kind, String)> {
        let (links, mut kinds) = (&self.links, kind_names::<P::Msg>());
        let budgets = [
            links.losses,
            links.duplicates,
            links.partitions,
            links.partitions,
            links.crashes,
            links.crashes,
        ];
        let possible = kind_names::<Mishap>().into_iter().zip(budgets).filter(|(_, budget)| *budget > 0);
        kinds.extend(possible.map(|((Kind(index), name), _)| (Kind(u8::MAX - index), name)));
        kinds
    }

    fn layout(&self) -> Layout {
        Layout::Network
    }

    fn depict(&self, world: &Self::State, before: Option<&Self::State>, scene: &mut Scene) {
        self.depict_changes(world, before, scene);
    }

    fn letters(&self, world: &Self::State) -> Vec<Letter> {
        world.transit.0.iter().map(|envelope| self.letter(envelope)).collect()
    }

    fn narrate(&self, world: &Self::State, chosen: &Self::Move) -> Narration {
        self.narrate_move(world, chosen)
    }

    fn traffic(&self, world: &Self::State, chosen: &Self::Move) -> Traffic {
        self.sends(world, chosen)
    }

    fn codec(&self, wide: bool) -> Option<Box<dyn Codec<Self::State>>> {
        // Budgets tie every move to shared counters, which memoized handlers do not see.
        (self.links.is_reliable() && self.links.timeouts == 0).then(|| match wide {
            false => Box::new(Interned::<P, G, u16>::new(self.clone())) as Box<dyn Codec<Self::State>>,
            true => Box::new(Interned::<P, G, u32>::new(self.clone())),
        })
    }
}
