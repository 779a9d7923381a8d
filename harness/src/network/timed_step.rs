//! The part of a step that concerns time and late copies. It runs only in a state that has an environment.

use super::listing::Listing;
use super::moves::Mishap;
use super::renumber::Renamed;
use super::system::WorldOf;
use super::time::Deadlines;
use super::{Channels, Envelope, Network, NetworkMove, Protocol};
use crate::model::{AnyData, Check, Data, Kind, Limit, Offer, Pid, PropertyId, kind_of};

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    pub(super) fn deadlines(&self) -> Deadlines {
        let liveness =
            (0..P::PROPERTIES.len()).filter(|at| P::PROPERTIES[*at].kind.is_liveness()).map(PropertyId::new);
        liveness.filter_map(|property| Some((property, self.protocol.deadline(property)?))).collect()
    }

    /// Whether a timer that fires now is early: it overtakes a message whose delay has no bound.
    pub(super) fn is_early(&self, world: &WorldOf<P, G>) -> bool {
        self.links.max_delay == Limit::Unbounded && world.arrivals().next().is_some()
    }

    /// Lists the timers with a duration that can run out next. Each is a task by itself.
    pub(super) fn list_ready(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        let is_withheld = world.damage.timeouts == self.links.timeouts && self.is_early(world);
        for timer in world.environment.get().into_iter().flat_map(|environment| environment.time.ready()) {
            let (me, msg) = (timer.owner, timer.msg.get::<P::Msg>().clone());
            let is_paused = world.damage.paused.contains(me);
            let (Kind(kind), item) = match is_paused {
                true => (Mishap::Expire.kind(), NetworkMove::Expire(me, msg)),
                false => (kind_of(&msg), NetworkMove::Timeout(me, msg)),
            };
            let is_listed = is_paused || !is_withheld;
            let task = moves.name(&item, false, is_listed.then_some(moves.len()));
            moves.offers.any_withheld |= !is_listed;
            moves.offers.any_timer |= is_listed;
            if is_listed {
                moves.push(Offer::local(me, Some(task), Kind(kind | Kind::TIMER)), item);
            }
        }
    }

    /// Takes out of the environment what `chosen` acts on. True if that is a timer which the budget need not pay for.
    #[inline(never)]
    pub(super) fn before_step(&self, world: &mut WorldOf<P, G>, chosen: &NetworkMove<P::Msg>) -> bool {
        let is_timed = matches!(chosen, NetworkMove::Timeout(me, timer)
            if world.environment.get().is_some_and(|it| it.time.is_set(*me, timer)));
        let is_free = is_timed && !self.is_early(world);
        if !is_free {
            self.take_turn(world, chosen);
        }
        let Some(environment) = world.environment.get_mut() else { return false };
        let peek =
            |from: &Pid, to: &Pid, msg: &Option<P::Msg>| &world.transit.peek(*from, *to, msg.as_ref()).msg;
        match chosen {
            NetworkMove::Timeout(me, timer) if is_timed => environment.time.run_out(*me, timer, true),
            NetworkMove::Expire(me, timer) => environment.time.run_out(*me, timer, false),
            NetworkMove::Deliver { from, to, msg } | NetworkMove::Lose { from, to, msg } => {
                environment.time.land(*from, *to, peek(from, to, msg));
            }
            NetworkMove::Duplicate { from, to, msg } => {
                environment.time.duplicate(*from, *to, peek(from, to, msg))
            }
            NetworkMove::Keep { from, to, msg } => {
                environment.keep(Envelope {
                    from: *from,
                    to: *to,
                    msg: AnyData::new(peek(from, to, msg).clone()),
                });
            }
            NetworkMove::DeliverLate { from, to, msg } => {
                environment.release(*from, *to, msg);
            }
            _ => {}
        }
        is_free
    }

    /// Hands the environment and the journal what `me` has just done and sent.
    #[inline(never)]
    pub(super) fn absorb(&self, world: &mut WorldOf<P, G>, me: Pid, check: &mut Check) {
        if let Some(journal) = &mut check.journal {
            let erased = |sent: &Envelope<P::Msg>| Envelope {
                from: sent.from,
                to: sent.to,
                msg: AnyData::new(sent.msg.clone()),
            };
            journal.sent.extend(world.outgoing.iter().map(erased));
        }
        let Some(environment) = world.environment.get_mut() else { return };
        environment.absorb(me, check);
        for sent in world.outgoing.iter().filter(|_| self.links.max_delay != Limit::Unbounded) {
            let msg = (self.links.channels == Channels::Unordered).then(|| AnyData::new(sent.msg.clone()));
            environment.time.depart(sent.from, sent.to, msg);
        }
    }

    /// Lets time pass after a step, which `is_fault` if it is neither a delivery, an input nor a timer.
    #[inline(never)]
    pub(super) fn after_step(
        &self,
        world: &mut WorldOf<P, G>,
        is_fault: bool,
        check: &mut Check,
        renamed: Option<&mut Renamed<P::Msg>>,
    ) {
        let mut deadlines = self.deadlines();
        deadlines.retain(|(property, _)| check.wants(*property));
        // A state that has failed is never judged, and may not bear it.
        let reports = (!deadlines.is_empty() && check.failed.is_none()).then(|| {
            let mut reports = check.narrowed(deadlines.iter().map(|it| it.0).collect());
            reports.judge(false, |reports| world.view(|view| self.protocol.check(view, reports)));
            reports
        });
        let Some(environment) = world.environment.get_mut() else { return };
        if let Some(reports) = reports {
            environment.time.follow_waits(&reports, is_fault, !world.damage.awaits_repair());
        }
        // A timer that is set again is owed nothing for having waited. So it takes a name that no task has.
        if let Some(renamed) = renamed {
            for timer in environment.time.just_set() {
                let (task, none) =
                    (NetworkMove::Timeout(timer.owner, timer.msg.get::<P::Msg>().clone()), NetworkMove::Heal);
                match renamed.iter_mut().find(|(_, new)| *new == task) {
                    Some((_, new)) => *new = none,
                    None => renamed.push((task, none)),
                }
            }
        }
        environment.time.pass(self.links.max_delay, &world.damage, &deadlines, check);
    }
}
