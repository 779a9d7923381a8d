//! Making a move in a run, whose store holds values and changes them in place.

use super::renumber::Renamed;
use super::restart::Choices;
use super::routing::{Action, Store, route};
use super::system::WorldOf;
use super::transit::Transit;
use super::{Damage, Envelope, Io, Network, NetworkMove, Protocol, World};
use crate::model::{Check, Choose, Data, Footprint, Pid, Taken};
use serde::Serialize;

/// What a process reacts to.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Event<Msg> {
    /// With its sender, which for an input or a timer is the process itself.
    Message(Pid, Msg),
    Restart(Choices),
}

/// A message in transit: its sender, its receiver, and its content unless it is the first of its channel.
pub(super) type InTransit<'a, Msg> = (Pid, Pid, Option<&'a Msg>);

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    #[inline]
    pub(super) fn io<'a>(
        &self,
        me: Pid,
        sender: Pid,
        check: &'a mut Check,
        sent: &'a mut Vec<Envelope<P::Msg>>,
    ) -> Io<'a, P::Msg> {
        Io { me, sender, check, processes: self.protocol.processes(), sent, renumbers: false, choose: None }
    }

    /// The function of a process. True if it asks to renumber.
    #[inline(always)]
    pub(super) fn react(
        &self,
        (me, node): (Pid, &mut P::Node),
        event: Event<P::Msg>,
        check: &mut Check,
        sent: &mut Vec<Envelope<P::Msg>>,
    ) -> bool {
        match event {
            Event::Message(sender, msg) => {
                let mut io = self.io(me, sender, check, sent);
                self.protocol.handle(node, msg, &mut io);
                io.renumbers
            }
            Event::Restart(choices) => self.restart((me, node), &choices, check, sent),
        }
    }

    pub(super) fn start_processes(&self, choose: &mut Choose, check: &mut Check) -> WorldOf<P, G> {
        let (processes, mut sent, mut renumbering) =
            (self.protocol.processes(), Vec::with_capacity(16), Vec::new());
        let nodes = Pid::all(processes).map(|me| {
            let mut io = self.io(me, me, check, &mut sent);
            let node = self.protocol.start(&mut io, choose.of(me));
            renumbering.extend(io.renumbers.then_some(me));
            node
        });
        let mut world =
            World::new(nodes.collect(), Transit::new(processes, self.links.channels), G::default());
        world.outgoing = sent;
        self.dispatch(&mut world);
        renumbering.into_iter().for_each(|by| self.renumber(&mut world, by, None));
        world
    }

    #[inline(always)]
    pub(super) fn action<'a>(
        &self,
        damage: &Damage,
        chosen: &'a NetworkMove<P::Msg>,
    ) -> Action<InTransit<'a, P::Msg>, Event<P::Msg>> {
        match chosen {
            NetworkMove::Deliver { from, to, msg } => Action::Deliver(*from, *to, (*from, *to, msg.as_ref())),
            NetworkMove::Timeout(me, timer) if damage.timeouts < self.links.timeouts => {
                Action::Timeout(*me, Event::Message(*me, timer.clone()))
            }
            NetworkMove::Input(me, msg) | NetworkMove::Timeout(me, msg) => {
                Action::Input(*me, Event::Message(*me, msg.clone()))
            }
            NetworkMove::Lose { from, to, msg } => Action::Lose((*from, *to, msg.as_ref())),
            NetworkMove::Duplicate { from, to, msg } => Action::Duplicate((*from, *to, msg.as_ref())),
            NetworkMove::CutOff(process) => Action::CutOff(*process),
            NetworkMove::Heal => Action::Heal,
            NetworkMove::Crash(process) => Action::Crash(*process),
            NetworkMove::Restart(me) => Action::Restart(*me, Event::Restart(Choices::new())),
            NetworkMove::RestartWith(me, choices) => Action::Restart(*me, Event::Restart(choices.clone())),
        }
    }

    /// Makes a move. If it has changed only what a handler can, says where.
    #[inline]
    pub(super) fn act(
        &self,
        world: &mut WorldOf<P, G>,
        chosen: &NetworkMove<P::Msg>,
        check: &mut Check,
        renamed: Option<&mut Renamed<P::Msg>>,
    ) -> Option<Footprint> {
        if let NetworkMove::Timeout(me, timer) = chosen
            && world.damage.timeouts == self.links.timeouts
        {
            self.take_turn(world, *me, timer);
        }
        let action = self.action(&world.damage, chosen);
        let mut store = Values {
            network: self,
            world,
            check,
            renamed,
            mover: Footprint::NOBODY,
            taken: None,
            is_local: true,
        };
        route(&mut store, action);
        store.is_local.then_some(Footprint { mover: store.mover, taken: store.taken })
    }

    /// Shows the ghost what has been sent, and puts it in its channels.
    #[inline(always)]
    fn dispatch(&self, world: &mut WorldOf<P, G>) {
        // Once it has run out, a drain of everything has nothing left to do when it is dropped.
        let mut outgoing = std::mem::ManuallyDrop::new(world.outgoing.drain(..));
        for sent in &mut *outgoing {
            self.protocol.watch(&mut world.ghost, &sent);
            world.transit.push(sent);
        }
    }
}

/// The store of a run, and what a step has touched in it.
struct Values<'a, P: Protocol<G>, G: Data + Default> {
    network: &'a Network<P, G>,
    world: &'a mut WorldOf<P, G>,
    check: &'a mut Check,
    renamed: Option<&'a mut Renamed<P::Msg>>,
    mover: usize,
    taken: Option<Taken>,
    is_local: bool,
}

impl<'a, P: Protocol<G>, G: Data + Default> Store for Values<'a, P, G> {
    type Place = InTransit<'a, P::Msg>;
    type Event = Event<P::Msg>;

    #[inline(always)]
    fn damage(&self) -> &Damage {
        &self.world.damage
    }

    #[inline(always)]
    fn change_damage(&mut self, change: impl FnOnce(&mut Damage)) {
        change(&mut self.world.damage);
        self.is_local = false;
    }

    #[inline(always)]
    fn take(&mut self, (from, to, msg): Self::Place) -> Self::Event {
        let (arrived, taken) = self.world.transit.take(from, to, msg);
        self.taken = Some(taken);
        Event::Message(from, arrived.msg)
    }

    fn duplicate(&mut self, (from, to, msg): Self::Place) {
        self.world.transit.duplicate(from, to, msg);
    }

    #[inline(always)]
    fn handle(&mut self, me: Pid, event: Self::Event) -> bool {
        let World { nodes, outgoing, .. } = &mut *self.world;
        let renumbers = self.network.react((me, &mut nodes[me]), event, self.check, outgoing);
        self.network.dispatch(self.world);
        self.mover = me.index();
        renumbers
    }

    #[inline(always)]
    fn renumber(&mut self, by: Pid) {
        self.network.renumber(self.world, by, self.renamed.as_deref_mut());
        self.is_local = false;
    }
}
