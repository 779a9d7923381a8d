//! A network's state as a row of numbers, and the function of each component on those numbers.

use super::step::Event;
use super::system::WorldOf;
use super::transit::Transit;
use super::view::gathered;
use super::world::Round;
use super::{Damage, Envelope, Links, Network, NetworkMove, Protocol, View, World};
use crate::model::{Check, Data, Identity, Interner, Moves, Pid, Set};
use std::any::Any;

/// Where each component's number stands in a row.
pub(crate) struct Lanes;

impl Lanes {
    pub const GHOST: usize = 0;
    /// The damage so far, and whether the calm has begun.
    pub const STATUS: usize = 1;

    #[inline(always)]
    pub fn node(process: Pid) -> usize {
        2 + 2 * process.index()
    }

    /// The messages that `process` has in transit.
    #[inline(always)]
    pub fn outbox(process: Pid) -> usize {
        3 + 2 * process.index()
    }

    pub fn count(processes: usize) -> usize {
        2 + 2 * processes
    }
}

/// Something that a process can do by itself.
#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub event: u32,
    pub is_owed: bool,
    pub is_timer: bool,
}

/// A message that can arrive next.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub from: Pid,
    pub to: Pid,
    pub event: u32,
    /// The outbox without it, and, if there is a budget for that, with a copy of it.
    pub taken: u32,
    pub duplicated: u32,
}

/// What a process has made of an event.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reaction {
    pub node: u32,
    /// What it has sent, which is 0 for nothing.
    pub sent: u32,
    pub renumbers: bool,
    /// Whether it has broken a property, or has given two results in two tries.
    pub fails: bool,
    pub is_erratic: bool,
}

/// Each function depends on its arguments alone, so a search need call it only once for them.
pub(crate) trait Components: Send + Sync {
    fn links(&self) -> Links;
    fn inputs(&self, me: Pid, node: u32) -> Vec<Input>;
    /// The events by which a crashed process can come back.
    fn restarts(&self, me: Pid, node: u32) -> Vec<u32>;
    fn react(&self, me: Pid, node: u32, event: u32, check: &mut Check) -> Reaction;
    fn arrivals(&self, from: Pid, outbox: u32) -> Vec<Arrival>;
    fn post(&self, from: Pid, outbox: u32, sent: u32) -> u32;
    /// Whether no channel of an outbox is past its bound.
    fn fits(&self, from: Pid, outbox: u32) -> bool;
    fn watch(&self, ghost: u32, sent: u32) -> u32;
    /// The damage, and whether the calm has begun.
    fn status(&self, status: u32) -> (Damage, bool);
    fn with_damage(&self, status: u32, damage: Damage) -> u32;

    fn inspect(&self, row: &[u32], down: Set, check: &mut Check);
    /// The protocol's own bound. `None` if it has none.
    fn within_bounds(&self, row: &[u32], down: Set) -> Option<bool>;
    fn renumber(&self, row: &mut [u32], by: Pid);
    /// Fills or reads the [slot](crate::model::Machine::slot) of a machine.
    fn load(&self, row: &[u32], slot: &mut dyn Any);
    fn store(&self, slot: &dyn Any, row: &mut [u32]);
}

type Envelopes<Msg> = Vec<Envelope<Msg>>;

/// The components that any thread has seen.
pub(super) struct Interned<P: Protocol<G>, G: Data + Default> {
    network: Network<P, G>,
    nodes: Vec<Interner<P::Node>>,
    outboxes: Vec<Interner<Envelopes<P::Msg>>>,
    ghosts: Interner<G>,
    statuses: Interner<(Damage, Round<P::Msg>)>,
    events: Interner<(Pid, Event<P::Msg>)>,
    sent: Interner<Envelopes<P::Msg>>,
}

impl<P: Protocol<G>, G: Data + Default> Interned<P, G> {
    pub fn new(network: Network<P, G>, ids: u32) -> Self {
        let (processes, sent) = (0..network.protocol.processes(), Interner::new(u32::MAX));
        sent.id(&Vec::new());
        Self {
            network,
            nodes: processes.clone().map(|_| Interner::new(ids)).collect(),
            outboxes: processes.map(|_| Interner::new(ids)).collect(),
            ghosts: Interner::new(ids),
            statuses: Interner::new(ids),
            events: Interner::new(u32::MAX),
            sent,
        }
    }

    fn transit(&self, envelopes: &mut dyn Iterator<Item = &Envelope<P::Msg>>) -> Transit<P::Msg> {
        Transit::of(self.nodes.len(), self.network.links.channels, envelopes.cloned())
    }

    #[inline(always)]
    fn view<T>(&self, row: &[u32], down: Set, read: impl FnOnce(&View<P::Node, P::Msg, G>) -> T) -> T {
        let node = |at: usize| self.nodes[at].get(row[Lanes::node(Pid(at as u16))]);
        let outbox = |at: usize| &self.outboxes[at].get(row[Lanes::outbox(Pid(at as u16))])[..];
        gathered(self.nodes.len(), node, |nodes| {
            gathered(nodes.len(), outbox, |outboxes| {
                read(&View::new(nodes, outboxes, self.ghosts.get(row[Lanes::GHOST]), down))
            })
        })
    }

    fn world(&self, row: &[u32]) -> WorldOf<P, G> {
        let (damage, calm) = self.statuses.get(row[Lanes::STATUS]).clone();
        self.view(row, damage.down, |view| {
            let nodes = view.nodes.iter().copied().cloned().collect();
            World {
                damage,
                calm,
                ..World::new(nodes, self.transit(&mut view.messages()), view.ghost.clone())
            }
        })
    }

    /// Writes the numbers of `world`. If `row` is `related` to it, components that are as it says cost no lock.
    fn number(&self, world: &WorldOf<P, G>, row: &mut [u32], related: bool) {
        fn set<T: Identity + Clone>(id: &mut u32, all: &Interner<T>, value: &T, related: bool) {
            if !related || !all.get(*id).is_same(value) {
                *id = all.id(value);
            }
        }
        let (mut transit, mut outbox) = (world.transit.iter().peekable(), Vec::new());
        for (process, node) in Pid::all(self.nodes.len()).zip(&world.nodes) {
            outbox.clear();
            outbox.extend(std::iter::from_fn(|| transit.next_if(|sent| sent.from == process)).cloned());
            set(&mut row[Lanes::node(process)], &self.nodes[process], node, related);
            set(&mut row[Lanes::outbox(process)], &self.outboxes[process], &outbox, related);
        }
        set(&mut row[Lanes::STATUS], &self.statuses, &(world.damage, world.calm.clone()), related);
        if !related {
            row[Lanes::GHOST] = self.ghosts.id(&world.ghost);
        }
    }
}

impl<P: Protocol<G>, G: Data + Default> Components for Interned<P, G> {
    fn links(&self) -> Links {
        self.network.links
    }

    fn inputs(&self, me: Pid, node: u32) -> Vec<Input> {
        let mut moves = Moves::default();
        self.network.inputs_of(me, self.nodes[me].get(node), &mut moves);
        let input = |(item, offer): (_, &crate::model::Offer)| {
            let is_timer = matches!(item, NetworkMove::Timeout(..));
            let (NetworkMove::Input(_, msg) | NetworkMove::Timeout(_, msg)) = item else {
                unreachable!("it is an input")
            };
            Input {
                event: self.events.id(&(me, Event::Message(me, msg))),
                is_owed: offer.task.is_some(),
                is_timer,
            }
        };
        moves.items.into_iter().zip(&moves.offers.list).map(input).collect()
    }

    fn restarts(&self, me: Pid, node: u32) -> Vec<u32> {
        let ways = self.network.ways_to_restart(me, self.nodes[me].get(node));
        ways.into_iter().map(|choices| self.events.id(&(me, Event::Restart(choices)))).collect()
    }

    /// Runs the handler twice: a memo would hide one that is not deterministic.
    fn react(&self, me: Pid, node: u32, event: u32, check: &mut Check) -> Reaction {
        let mut run = || {
            let (mut node, mut sent) = (self.nodes[me].get(node).clone(), Vec::new());
            let renumbers =
                self.network.react((me, &mut node), self.events.get(event).1.clone(), check, &mut sent);
            (node, sent, renumbers, check.failed.take().is_some())
        };
        let (first, again) = (run(), run());
        let (is_erratic, (node, sent, renumbers, fails)) = (first != again, first);
        Reaction {
            node: self.nodes[me].id(&node),
            sent: self.sent.id(&sent),
            renumbers,
            fails: fails | is_erratic,
            is_erratic,
        }
    }

    fn arrivals(&self, from: Pid, outbox: u32) -> Vec<Arrival> {
        let outbox = self.transit(&mut self.outboxes[from].get(outbox).iter());
        let changed = |change: &dyn Fn(&mut Transit<P::Msg>)| {
            let mut outbox = outbox.clone();
            change(&mut outbox);
            self.outboxes[from].id(&outbox.take_all())
        };
        let arrival = |place| {
            let ((next, msg), may_duplicate) = (outbox.arrival(place), self.network.links.duplicates > 0);
            let to = next.to;
            Arrival {
                from,
                to,
                event: self.events.id(&(to, Event::Message(from, next.msg.clone()))),
                taken: changed(&|outbox| drop(outbox.take(from, to, msg))),
                duplicated: if may_duplicate {
                    changed(&|outbox| outbox.duplicate(from, to, msg))
                } else {
                    0
                },
            }
        };
        (0..outbox.arrivals()).map(arrival).collect()
    }

    fn post(&self, from: Pid, outbox: u32, sent: u32) -> u32 {
        let mut all = self.outboxes[from].get(outbox).iter().chain(self.sent.get(sent));
        self.outboxes[from].id(&self.transit(&mut all).take_all())
    }

    fn fits(&self, from: Pid, outbox: u32) -> bool {
        let mut channels = self.outboxes[from].get(outbox).chunk_by(|a, b| a.to == b.to);
        channels.all(|channel| self.network.links.channel_bound.allows(channel.len() as u32))
    }

    fn watch(&self, ghost: u32, sent: u32) -> u32 {
        let mut ghost = self.ghosts.get(ghost).clone();
        self.sent.get(sent).iter().for_each(|sent| self.network.protocol.watch(&mut ghost, sent));
        self.ghosts.id(&ghost)
    }

    fn status(&self, status: u32) -> (Damage, bool) {
        let (damage, calm) = self.statuses.get(status);
        (*damage, calm.is_some())
    }

    fn with_damage(&self, status: u32, damage: Damage) -> u32 {
        self.statuses.id(&(damage, self.statuses.get(status).1.clone()))
    }

    fn inspect(&self, row: &[u32], down: Set, check: &mut Check) {
        self.view(row, down, |view| self.network.protocol.check(view, check));
    }

    fn within_bounds(&self, row: &[u32], down: Set) -> Option<bool> {
        self.view(row, down, |view| {
            Some(self.network.protocol.within_bounds(view)).filter(|_| !view.bounds_nothing.get())
        })
    }

    fn renumber(&self, row: &mut [u32], by: Pid) {
        let mut world = self.world(row);
        self.network.renumber(&mut world, by, None);
        self.number(&world, row, true);
    }

    fn load(&self, row: &[u32], slot: &mut dyn Any) {
        *slot.downcast_mut().expect("the machine is of this model") = Some(self.world(row));
    }

    fn store(&self, slot: &dyn Any, row: &mut [u32]) {
        let world = slot.downcast_ref().and_then(Option::as_ref);
        self.number(world.expect("the machine is of this model, and has started"), row, false);
    }
}
