//! A network's state as a row of numbers, and the function of each component on those numbers.

use super::io::Outlets;
use super::sealed::{Sealed, Share};
use super::step::Event;
use super::system::WorldOf;
use super::transit::Transit;
use super::view::gathered;
use super::world::Round;
use super::{Damage, Envelope, Links, Moved, Network, NetworkMove, Protocol, View, World};
use crate::model::{Check, Data, Identity, Interner, Moves, Pid, Set};
use serde::Serialize;
use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Where each component's number stands in a row.
pub(crate) struct Lanes;

impl Lanes {
    /// The ghost and the client histories.
    pub const GHOST: usize = 0;
    /// The damage so far, whether the calm has begun, and the time.
    pub const STATUS: usize = 1;

    /// The variables of `process`, and its disk.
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
    /// What it has sent and reported, which is 0 for nothing.
    pub sent: u32,
    /// The same event with the next answers to its choices, or 0 if there are no more.
    pub next_way: u32,
    pub renumbers: bool,
    /// Whether it has broken a property, or has given two results in two tries.
    pub fails: bool,
    pub is_erratic: bool,
}

/// What the number in [`Lanes::STATUS`] says.
#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    pub damage: Damage,
    pub is_calm: bool,
    pub is_timed: bool,
}

/// Each function depends on its arguments alone, so a search need call it only once for them.
pub(crate) trait Components: Send + Sync {
    fn links(&self) -> Links;
    fn inputs(&self, me: Pid, node: u32) -> Vec<Input>;
    fn can_fail(&self) -> Set;
    fn have_disks(&self, row: &[u32]) -> Set;
    /// The event by which a crashed process comes back.
    fn restart(&self, me: Pid) -> u32;
    /// `event`, in the middle of which its process goes down.
    fn torn(&self, event: u32) -> u32;
    fn react(&self, me: Pid, node: u32, event: u32, check: &mut Check) -> Reaction;
    fn arrivals(&self, from: Pid, outbox: u32) -> Vec<Arrival>;
    fn post(&self, from: Pid, outbox: u32, sent: u32) -> u32;
    /// Whether no channel of an outbox is past its bound.
    fn fits(&self, from: Pid, outbox: u32) -> bool;
    /// The new ghost, and whether a history has failed.
    fn watch(&self, ghost: u32, sent: u32, check: &mut Check) -> (u32, bool);
    /// `None` if the protocol observes nothing.
    fn observe(&self, ghost: u32, me: Pid, node: u32) -> Option<u32>;
    fn status(&self, status: u32) -> Status;
    fn with_damage(&self, status: u32, damage: Damage) -> u32;

    fn inspect(&self, row: &[u32], damage: &Damage, check: &mut Check);
    /// The protocol's own bound. `None` if it has none.
    fn within_bounds(&self, row: &[u32], damage: &Damage) -> Option<bool>;
    fn renumber(&self, row: &mut [u32], by: Pid);
    /// Fills or reads the [slot](crate::model::Machine::slot) of a machine.
    fn load(&self, row: &[u32], slot: &mut dyn Any);
    /// If `row` is `related` to the state, components that are as it says cost no lock.
    fn store(&self, slot: &dyn Any, row: &mut [u32], related: bool);
    /// Puts the messages in the order that a state which is loaded has.
    fn reassemble(&self, slot: &mut dyn Any);
}

type Envelopes<Msg> = Vec<Envelope<Msg>>;

/// One way for a process to react to an event.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Way<Msg> {
    me: Pid,
    event: Event<Msg>,
    is_torn: bool,
    answers: Vec<u64>,
}

/// The components that any thread has seen.
pub(super) struct Interned<P: Protocol<G>, G: Data + Default> {
    network: Network<P, G>,
    nodes: Vec<Interner<(P::Node, Sealed)>>,
    has_disks: AtomicBool,
    outboxes: Vec<Interner<Envelopes<P::Msg>>>,
    ghosts: Interner<(G, Sealed)>,
    statuses: Interner<(Damage, Round<P::Msg>, Sealed)>,
    events: Interner<Way<P::Msg>>,
    sent: Interner<(Envelopes<P::Msg>, Sealed)>,
}

impl<P: Protocol<G>, G: Data + Default> Interned<P, G> {
    pub fn new(network: Network<P, G>, ids: u32) -> Self {
        let processes = 0..network.protocol.processes();
        let this = Self {
            network,
            nodes: processes.clone().map(|_| Interner::new(ids)).collect(),
            has_disks: AtomicBool::new(false),
            outboxes: processes.map(|_| Interner::new(ids)).collect(),
            ghosts: Interner::new(ids),
            statuses: Interner::new(ids),
            events: Interner::new(u32::MAX),
            sent: Interner::new(u32::MAX),
        };
        // These take the number 0, which a reaction has for "none".
        this.sent.id(&Default::default());
        this.restart(Pid(0));
        this
    }

    fn event(&self, me: Pid, event: Event<P::Msg>) -> u32 {
        self.events.id(&Way { me, event, is_torn: false, answers: Vec::new() })
    }

    fn transit(&self, envelopes: &mut dyn Iterator<Item = &Envelope<P::Msg>>) -> Transit<P::Msg> {
        Transit::of(self.nodes.len(), self.network.links.channels, envelopes.cloned())
    }

    #[inline(always)]
    fn view<T>(&self, row: &[u32], damage: &Damage, read: impl FnOnce(&View<P::Node, P::Msg, G>) -> T) -> T {
        let node = |at: usize| &self.nodes[at].get(row[Lanes::node(Pid(at as u16))]).0;
        let outbox = |at: usize| &self.outboxes[at].get(row[Lanes::outbox(Pid(at as u16))])[..];
        gathered(self.nodes.len(), node, |nodes| {
            gathered(nodes.len(), outbox, |outboxes| {
                read(&View::new(nodes, outboxes, &self.ghosts.get(row[Lanes::GHOST]).0, damage))
            })
        })
    }

    fn world(&self, row: &[u32]) -> WorldOf<P, G> {
        let (damage, calm, mut environment) = self.statuses.get(row[Lanes::STATUS]).clone();
        environment.add(&self.ghosts.get(row[Lanes::GHOST]).1, Share::Histories);
        for me in Pid::all(self.nodes.len()) {
            environment.add(&self.nodes[me].get(row[Lanes::node(me)]).1, Share::Disk(me));
        }
        self.view(row, &damage, |view| {
            let nodes = view.nodes.iter().copied().cloned().collect();
            World {
                damage,
                calm,
                environment,
                ..World::new(nodes, self.transit(&mut view.messages()), view.ghost.clone())
            }
        })
    }

    fn number(&self, world: &WorldOf<P, G>, row: &mut [u32], related: bool) {
        fn set<T: Identity + Clone>(id: &mut u32, all: &Interner<T>, value: &T, related: bool) {
            if !related || !all.get(*id).is_same(value) {
                *id = all.id(value);
            }
        }
        let (mut transit, mut outbox, environment) =
            (world.transit.iter().peekable(), Vec::new(), &world.environment);
        for (process, node) in Pid::all(self.nodes.len()).zip(&world.nodes) {
            outbox.clear();
            outbox.extend(std::iter::from_fn(|| transit.next_if(|sent| sent.from == process)).cloned());
            set(
                &mut row[Lanes::node(process)],
                &self.nodes[process],
                &(node.clone(), self.noted(environment.share(Share::Disk(process)))),
                related,
            );
            set(&mut row[Lanes::outbox(process)], &self.outboxes[process], &outbox, related);
        }
        set(
            &mut row[Lanes::STATUS],
            &self.statuses,
            &(world.damage, world.calm.clone(), environment.share(Share::Time)),
            related,
        );
        set(
            &mut row[Lanes::GHOST],
            &self.ghosts,
            &(world.ghost.clone(), environment.share(Share::Histories)),
            related,
        );
    }

    fn noted(&self, disk: Sealed) -> Sealed {
        if disk.get().is_some() {
            self.has_disks.store(true, Relaxed);
        }
        disk
    }
}

impl<P: Protocol<G>, G: Data + Default> Components for Interned<P, G> {
    fn links(&self) -> Links {
        self.network.links
    }

    fn can_fail(&self) -> Set {
        self.network.can_fail()
    }

    fn have_disks(&self, row: &[u32]) -> Set {
        let processes = Pid::all(if self.has_disks.load(Relaxed) { self.nodes.len() } else { 0 });
        processes.filter(|me| self.nodes[*me].get(row[Lanes::node(*me)]).1.get().is_some()).collect()
    }

    fn inputs(&self, me: Pid, node: u32) -> Vec<Input> {
        let mut moves = Moves::default();
        self.network.inputs_of(me, &self.nodes[me].get(node).0, &mut moves);
        let input = |(item, offer): (_, &crate::model::Offer)| {
            let is_timer = matches!(item, NetworkMove::Timeout(..));
            let (NetworkMove::Input(_, msg) | NetworkMove::Timeout(_, msg)) = item else {
                unreachable!("it is an input")
            };
            Input { event: self.event(me, Event::Message(me, msg)), is_owed: offer.task.is_some(), is_timer }
        };
        moves.items.into_iter().zip(&moves.offers.list).map(input).collect()
    }

    fn restart(&self, me: Pid) -> u32 {
        self.event(me, Event::Restart)
    }

    fn torn(&self, event: u32) -> u32 {
        self.events.id(&Way { is_torn: true, ..self.events.get(event).clone() })
    }

    /// Runs the handler twice: a memo would hide one that is not deterministic.
    fn react(&self, me: Pid, node: u32, event: u32, check: &mut Check) -> Reaction {
        let way = self.events.get(event);
        let mut run = || {
            let ((mut node, mut environment), mut sent) = (self.nodes[me].get(node).clone(), Vec::new());
            check.dice.clear();
            check.dice.give(way.answers.iter().copied());
            let outlets = &mut Outlets { check, sent: &mut sent, environment: &mut environment };
            let renumbers = if way.is_torn {
                self.network.react_torn((me, &mut node), way.event.clone(), outlets);
                false
            } else {
                self.network.react((me, &mut node), way.event.clone(), outlets)
            };
            let (disk, reports) = environment.split(me, check);
            let results = ((node, self.noted(disk)), (sent, reports));
            (results, check.dice.next_way_of_few(), renumbers, check.failed.take().is_some())
        };
        let (first, again) = (run(), run());
        let (is_erratic, ((node, sent), next_way, renumbers, fails)) = (first != again, first);
        Reaction {
            node: self.nodes[me].id(&node),
            sent: self.sent.id(&sent),
            next_way: next_way.map_or(0, |answers| self.events.id(&Way { answers, ..way.clone() })),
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
                event: self.event(to, Event::Message(from, next.msg.clone())),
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
        let mut all = self.outboxes[from].get(outbox).iter().chain(&self.sent.get(sent).0);
        self.outboxes[from].id(&self.transit(&mut all).take_all())
    }

    fn fits(&self, from: Pid, outbox: u32) -> bool {
        let mut channels = self.outboxes[from].get(outbox).chunk_by(|a, b| a.to == b.to);
        channels.all(|channel| self.network.links.channel_bound.allows(channel.len() as u32))
    }

    fn watch(&self, ghost: u32, sent: u32, check: &mut Check) -> (u32, bool) {
        let (mut ghost, (sent, reports)) = (self.ghosts.get(ghost).clone(), self.sent.get(sent));
        sent.iter().for_each(|sent| self.network.protocol.watch(&mut ghost.0, sent));
        ghost.1.watch(reports, check);
        (self.ghosts.id(&ghost), check.failed.take().is_some())
    }

    fn observe(&self, ghost: u32, me: Pid, node: u32) -> Option<u32> {
        let (mut ghost, moved) =
            (self.ghosts.get(ghost).clone(), Moved::new(me, &self.nodes[me].get(node).0));
        self.network.protocol.observe(&mut ghost.0, &moved);
        (!moved.is_ignored.get()).then(|| self.ghosts.id(&ghost))
    }

    fn status(&self, status: u32) -> Status {
        let (damage, calm, timed) = self.statuses.get(status);
        Status { damage: *damage, is_calm: calm.is_some(), is_timed: timed.get().is_some() }
    }

    fn with_damage(&self, status: u32, damage: Damage) -> u32 {
        self.statuses.id(&(damage, self.statuses.get(status).1.clone(), Sealed::default()))
    }

    fn inspect(&self, row: &[u32], damage: &Damage, check: &mut Check) {
        self.view(row, damage, |view| self.network.protocol.check(view, check));
    }

    fn within_bounds(&self, row: &[u32], damage: &Damage) -> Option<bool> {
        self.view(row, damage, |view| {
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

    fn reassemble(&self, slot: &mut dyn Any) {
        let world: &mut WorldOf<P, G> = slot
            .downcast_mut()
            .and_then(Option::as_mut)
            .expect("the machine is of this model, and has started");
        let transit = self.transit(&mut world.transit.iter());
        world.transit = transit;
    }

    fn store(&self, slot: &dyn Any, row: &mut [u32], related: bool) {
        let world = slot.downcast_ref().and_then(Option::as_ref);
        self.number(world.expect("the machine is of this model, and has started"), row, related);
    }
}
