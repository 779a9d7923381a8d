//! Making a move in a run, whose store holds values and changes them in place.

use super::io::Outlets;
use super::renumber::Renamed;
use super::routing::{Action, Store, route};
use super::system::WorldOf;
use super::transit::Transit;
use super::{Cut, Damage, Downfall, Io, Moved, Network, NetworkMove, Protocol, World};
use crate::model::{Check, Choose, Data, Footprint, Limit, Pid, Question, Taken};
use serde::Serialize;
use std::cell::RefCell;

/// What a process reacts to.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Event<Msg> {
    /// With its sender, which for an input or a timer is the process itself.
    Message(Pid, Msg),
    Restart,
}

/// A message in transit: its sender, its receiver, and its content unless it is the first of its channel.
pub(super) type InTransit<'a, Msg> = (Pid, Pid, Option<&'a Msg>);

type ActionOn<'a, Msg> = Action<InTransit<'a, Msg>, Event<Msg>>;

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    #[inline(always)]
    pub(super) fn io<'a>(&self, me: Pid, sender: Pid, outlets: &'a mut Outlets<P::Msg>) -> Io<'a, P::Msg> {
        let Outlets { check, sent, environment } = outlets;
        Io {
            me,
            sender,
            check,
            processes: self.protocol.processes(),
            sent,
            environment,
            renumbers: false,
            start: None,
        }
    }

    /// The function of a process. True if it asks to renumber.
    #[inline(always)]
    pub(super) fn react(
        &self,
        (me, node): (Pid, &mut P::Node),
        event: Event<P::Msg>,
        outlets: &mut Outlets<P::Msg>,
    ) -> bool {
        match event {
            Event::Message(sender, msg) => {
                let mut io = self.io(me, sender, outlets);
                self.protocol.handle(node, msg, &mut io);
                io.renumbers
            }
            Event::Restart => self.restart((me, node), outlets),
        }
    }

    pub(super) fn start_processes(&self, choose: &mut Choose, check: &mut Check) -> WorldOf<P, G> {
        let (links, processes, mut renumbering) = (&self.links, self.protocol.processes(), Vec::new());
        let mut world =
            World::new(Vec::with_capacity(processes), Transit::new(processes, links.channels), G::default());
        if links.max_delay != Limit::Unbounded
            || links.max_drift | links.late_duplicates > 0
            || !self.deadlines().is_empty()
        {
            world.environment.open().time.is_on = true;
        }
        let choose = RefCell::new(choose);
        for me in Pid::all(processes) {
            let answer = |question: &Question| {
                let mut own = *question;
                own.process = own.process.or(Some(me));
                choose.borrow_mut().answer(&own)
            };
            if let Some(environment) = world.environment.get_mut().filter(|_| links.max_drift > 0) {
                environment.time.add_clock(links.max_drift, &mut Choose::new(&mut &answer), check);
            }
            let mut outlets =
                Outlets { check, sent: &mut world.outgoing, environment: &mut world.environment };
            let mut io = Io { start: Some(&answer), ..self.io(me, me, &mut outlets) };
            world.nodes.push(self.protocol.start(&mut io, &mut Choose::new(&mut &answer)));
            renumbering.extend(io.renumbers.then_some(me));
            self.dispatch(&mut world, me, check);
        }
        renumbering.into_iter().for_each(|by| self.renumber(&mut world, by, None));
        if world.is_timed() {
            self.after_step(&mut world, false, check, None);
        }
        world
    }

    /// A timer that `is_free` spends nothing of the budget. `None` if only the environment has a part in the move.
    #[inline(always)]
    pub(super) fn action<'a>(
        &self,
        damage: &Damage,
        chosen: &'a NetworkMove<P::Msg>,
        is_free: bool,
    ) -> Option<ActionOn<'a, P::Msg>> {
        Some(match chosen {
            NetworkMove::Deliver { from, to, msg } => Action::Deliver(*from, *to, (*from, *to, msg.as_ref())),
            NetworkMove::Timeout(me, timer) if damage.timeouts < self.links.timeouts && !is_free => {
                Action::Timeout(*me, Event::Message(*me, timer.clone()))
            }
            NetworkMove::Input(me @ from, msg)
            | NetworkMove::Timeout(me @ from, msg)
            | NetworkMove::DeliverLate { from, to: me, msg } => {
                Action::Input(*me, Event::Message(*from, msg.clone()))
            }
            NetworkMove::Lose { from, to, msg } => Action::Lose((*from, *to, msg.as_ref())),
            NetworkMove::Duplicate { from, to, msg } => Action::Duplicate((*from, *to, msg.as_ref())),
            NetworkMove::Keep { from, to, msg } => Action::Keep((*from, *to, msg.as_ref())),
            NetworkMove::CutOff(process) => Action::CutOff(*process, Cut::LosesAll),
            NetworkMove::Mute(process) => Action::CutOff(*process, Cut::LosesOutgoing),
            NetworkMove::Deafen(process) => Action::CutOff(*process, Cut::LosesIncoming),
            NetworkMove::Hold(process) => Action::CutOff(*process, Cut::Holds),
            NetworkMove::Heal => Action::Heal,
            NetworkMove::Crash(process) => Action::BringDown(*process, Downfall::Crash),
            NetworkMove::Stop(process) => Action::BringDown(*process, Downfall::Stop),
            NetworkMove::Restart(me) => Action::Restart(*me, Event::Restart),
            NetworkMove::Pause(process) => Action::Pause(*process),
            NetworkMove::Resume(process) => Action::Resume(*process),
            NetworkMove::Expire(..) | NetworkMove::CrashIn(_) | NetworkMove::StopIn(_) => return None,
        })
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
        let (begun, downfall) = chosen.torn();
        let is_free = (world.environment.get().is_some() || matches!(begun, NetworkMove::Timeout(..)))
            && self.before_step(world, begun);
        let action = self.action(&world.damage, begun, is_free);
        let mut store = Values {
            network: self,
            world,
            check,
            renamed,
            mover: Footprint::NOBODY,
            taken: None,
            is_local: true,
        };
        if let Some(action) = action {
            route(&mut store, action, downfall);
        }
        let Values { world, check, renamed, mover, taken, is_local, .. } = store;
        if world.is_timed() {
            let is_fault = !matches!(
                chosen,
                NetworkMove::Deliver { .. } | NetworkMove::Input(..) | NetworkMove::Timeout(..)
            );
            self.after_step(world, is_fault, check, renamed);
            return None;
        }
        (is_local & !world.damage.holds_any()).then_some(Footprint { mover, taken })
    }

    /// Shows the ghost what `me` has become and sent, and puts that in its channels.
    #[inline(always)]
    fn dispatch(&self, world: &mut WorldOf<P, G>, me: Pid, check: &mut Check) {
        if world.environment.get().is_some() | check.journal.is_some() {
            self.absorb(world, me, check);
        }
        // Once it has run out, a drain of everything has nothing left to do when it is dropped.
        let mut outgoing = std::mem::ManuallyDrop::new(world.outgoing.drain(..));
        for sent in &mut *outgoing {
            self.protocol.watch(&mut world.ghost, &sent);
            world.transit.push(sent);
        }
        self.protocol.observe(&mut world.ghost, &Moved::new(me, &world.nodes[me]));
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
    fn handle(&mut self, me: Pid, event: Self::Event, torn: bool) -> bool {
        let World { nodes, outgoing: sent, environment, .. } = &mut *self.world;
        let (process, outlets) =
            ((me, &mut nodes[me]), &mut Outlets { check: self.check, sent, environment });
        let renumbers = if torn {
            self.network.react_torn(process, event, outlets);
            false
        } else {
            self.network.react(process, event, outlets)
        };
        self.network.dispatch(self.world, me, self.check);
        self.mover = me.index();
        renumbers
    }

    #[inline(always)]
    fn renumber(&mut self, by: Pid) {
        self.network.renumber(self.world, by, self.renamed.as_deref_mut());
        self.check.journal.iter_mut().for_each(|journal| journal.renumbers = true);
        self.is_local = false;
    }
}
