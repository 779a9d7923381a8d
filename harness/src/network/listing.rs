//! Listing the enabled moves: each process's inputs, then the repairs that are due, then the arrivals,
//! and then the timers that have a duration.

use super::moves::Mishap;
use super::routing::{Action, Targets, each_fault};
use super::system::WorldOf;
use super::{Channels, Downfall, Envelope, Inputs, Network, NetworkMove, Protocol};
use crate::model::{Data, Footprint, Kind, Moves, Offer, Pid, Set, Taken, Task, kind_of};
use std::convert::Infallible;
use std::ops::Range;

pub(super) type Listing<P, G> = Moves<NetworkMove<<P as Protocol<G>>::Msg>>;

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// Puts the inputs of `node` in place of the moves at `old`, and says how many more there are now.
    /// `spent` is of the budget for timers.
    #[inline(always)]
    pub(super) fn list_inputs(
        &self,
        (me, node): (Pid, &P::Node),
        spent: u8,
        old: Range<usize>,
        moves: &mut Listing<P, G>,
    ) -> isize {
        let (timers_may_fire, length, end) = (spent < self.links.timeouts, moves.len(), old.end);
        let mut inputs =
            Inputs { me, timers_may_fire, moves, stale: old, any_owed: false, any_withheld: false };
        self.protocol.inputs(node, &mut inputs);
        let Inputs { stale, any_owed, any_withheld, .. } = inputs;
        moves.owing = (moves.owing - Set::of(me)) | Set::when(any_owed, me);
        moves.withholding = (moves.withholding - Set::of(me)) | Set::when(any_withheld, me);
        let appended = moves.len() - length;
        if !stale.is_empty() {
            moves.offers.list.drain(stale.clone());
            moves.items.drain(stale);
        } else if appended == 1 {
            let (offer, item) = moves.offers.list.pop().zip(moves.items.pop()).expect("one was appended");
            moves.offers.list.insert(end, offer);
            moves.items.insert(end, item);
        } else if appended > 1 {
            moves.offers.list[end..].rotate_right(appended);
            moves.items[end..].rotate_right(appended);
        }
        moves.len() as isize - length as isize
    }

    pub(super) fn list(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        let damage = &world.damage;
        (moves.owing, moves.withholding) = (Set::EMPTY, Set::EMPTY);
        moves.sections.0.resize((world.nodes.len() + 2).next_multiple_of(8), 0);
        for process @ (me, _) in Pid::all(world.nodes.len()).zip(&world.nodes) {
            moves.sections.0[me.index()] = moves.len() as u32;
            if !damage.idle().contains(me) {
                self.list_inputs(process, damage.timeouts, moves.len()..moves.len(), moves);
            }
        }
        moves.sections.0[world.nodes.len()] = moves.len() as u32;
        moves.offers.any_withheld = !moves.withholding.is_empty();
        self.list_repairs(world, moves);
        moves.sections.0[world.nodes.len() + 1] = moves.len() as u32;
        world.arrivals().for_each(|place| Self::list_arrival(world, place, moves));
        if world.is_timed() {
            self.list_ready(world, moves);
        }
    }

    #[inline(always)]
    fn list_arrival(world: &WorldOf<P, G>, place: usize, moves: &mut Listing<P, G>) {
        let (next @ &Envelope { from, to, .. }, msg) = world.transit.arrival(place);
        let Some(msg) = msg else {
            return moves.push_with(arrival(next), || NetworkMove::Deliver { from, to, msg: None });
        };
        // An unordered message is a task by itself.
        let item = NetworkMove::Deliver { from, to, msg: Some(msg.clone()) };
        let task = Some(moves.name(&item, false, Some(moves.len())));
        moves.push(Offer { task, ..arrival(next) }, item);
    }

    /// Brings `moves` up to date after a handler. Inputs depend on their process's variables alone, so the
    /// others' stand. So do the repairs, and the arrivals that it has not touched.
    #[inline(always)]
    pub(super) fn relist(&self, world: &WorldOf<P, G>, footprint: Footprint, moves: &mut Listing<P, G>) {
        let (processes, transit) = (world.nodes.len(), &world.transit);
        if let Some(node) = world.nodes.get(footprint.mover) {
            let mover = Pid(footprint.mover as u16);
            let old = moves.sections.0[mover] as usize..moves.sections.0[mover.index() + 1] as usize;
            let growth = self.list_inputs((mover, node), world.damage.timeouts, old, moves);
            if growth != 0 {
                moves.sections.shift_after(mover, growth);
            }
        }
        let first = moves.sections.0[processes + 1] as usize;
        let any_owed =
            !moves.owing.is_empty() | (first + transit.arrivals() > moves.sections.0[processes] as usize);
        (moves.offers.any_owed, moves.offers.any_withheld) = (any_owed, !moves.withholding.is_empty());
        let lowest = (moves.owing.bits().trailing_zeros() as usize).min(processes);
        moves.offers.owed_from =
            std::hint::select_unpredictable(any_owed, moves.sections.0[lowest] as usize, 0);

        match (footprint.taken, self.links.channels) {
            (None, _) | (Some(Taken::Advanced(_)), Channels::Unordered) => {}
            (Some(Taken::Advanced(place)), Channels::Fifo) => {
                moves.offers.list[first + place] = arrival(transit.arrival(place).0);
            }
            (Some(Taken::Closed(place)), Channels::Unordered) => {
                moves.offers.list.swap_remove(first + place);
                moves.items.swap_remove(first + place);
            }
            (Some(Taken::Closed(place)), Channels::Fifo) => {
                let (at, last) = (first + place, moves.offers.list[moves.len() - 1]);
                moves.offers.list[at] = last;
                if let NetworkMove::Deliver { from, to, .. } = &mut moves.items[at] {
                    (*from, *to) = (last.source, last.process);
                }
                moves.offers.list.pop();
                // It holds no message, so there is nothing to drop, and no need to look.
                std::mem::forget(moves.items.pop());
            }
        }
        for place in moves.len() - first..transit.arrivals() {
            Self::list_arrival(world, place, moves);
        }
    }

    /// Lists the moves that the faults so far have made due.
    fn list_repairs(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        let own =
            |process, mishap: Mishap| Offer::local(process, Some(Task::process(process)), mishap.kind());
        for process in world.damage.crashed().iter() {
            moves.push(own(process, Mishap::Restart), NetworkMove::Restart(process));
        }
        for process in world.damage.paused.iter() {
            moves.push(own(process, Mishap::Resume), NetworkMove::Resume(process));
        }
        if let Some(process) = world.damage.cut_off.first() {
            moves.push(Offer::local(process, Some(Task::SYSTEM), Mishap::Heal.kind()), NetworkMove::Heal);
        }
    }

    /// Appends the faults to the regular `moves`.
    pub(super) fn list_faults(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        if self.links.is_reliable() || world.calm.is_some() {
            return;
        }
        let (damage, environment, regular) = (&world.damage, world.environment.get(), moves.len());
        let have_disks = environment.map_or(Set::EMPTY, |environment| environment.have_disks());
        let targets =
            Targets { everyone: Set::all(world.nodes.len()), can_fail: self.can_fail(), have_disks };
        let arrivals = world.arrivals().map(|place| {
            let (next, msg) = world.transit.arrival(place);
            (next.from, next.to, (next.from, next.to, msg))
        });
        each_fault(&self.links, damage, targets, arrivals, |fault: Action<_, Infallible>| {
            let (source, process, (mishap, item)) = match fault {
                Action::Lose((from, to, msg)) => {
                    (from, to, (Mishap::Lose, NetworkMove::Lose { from, to, msg: msg.cloned() }))
                }
                Action::Duplicate((from, to, msg)) => {
                    (from, to, (Mishap::Duplicate, NetworkMove::Duplicate { from, to, msg: msg.cloned() }))
                }
                Action::Keep((from, to, msg)) => {
                    (from, to, (Mishap::Keep, NetworkMove::Keep { from, to, msg: msg.cloned() }))
                }
                Action::CutOff(me, cut) => (me, me, NetworkMove::cut_off(me, cut)),
                Action::BringDown(me, Downfall::Crash) => (me, me, (Mishap::Crash, NetworkMove::Crash(me))),
                Action::BringDown(me, Downfall::Stop) => (me, me, (Mishap::Stop, NetworkMove::Stop(me))),
                Action::Pause(me) => (me, me, (Mishap::Pause, NetworkMove::Pause(me))),
                _ => unreachable!("the rest are no faults"),
            };
            moves.push(Offer { task: None, source, process, kind: mishap.kind() }, item);
        });
        for &Envelope { from, to, ref msg } in environment.iter().flat_map(|environment| &environment.kept) {
            if !damage.drops(from, to) && !damage.holds(from, to) {
                let offer = Offer { task: None, source: from, process: to, kind: Mishap::DeliverLate.kind() };
                moves.push(offer, NetworkMove::DeliverLate { from, to, msg: msg.get::<P::Msg>().clone() });
            }
        }
        for (how, torn) in
            [(Downfall::Crash, NetworkMove::CrashIn as fn(_) -> _), (Downfall::Stop, NetworkMove::StopIn)]
        {
            let tearable = targets.tearable(&self.links, damage, how);
            for at in (0..regular).take_while(|_| !tearable.is_empty()) {
                let handler =
                    self.action(damage, &moves.items[at], false).and_then(|action| action.handler(damage));
                if handler.is_some_and(|me| tearable.contains(me)) {
                    let kind = Kind(Mishap::of(how).kind().0 | 1 << 8);
                    moves.push(
                        Offer { task: None, kind, ..moves.offers.list[at] },
                        torn(Box::new(moves.items[at].clone())),
                    );
                }
            }
        }
    }
}

/// The arrival of `next` over a FIFO channel.
#[inline(always)]
fn arrival<Msg: Data>(next: &Envelope<Msg>) -> Offer {
    let task = Some(Task::channel(next.from, next.to));
    Offer { task, process: next.to, source: next.from, kind: kind_of(&next.msg) }
}
