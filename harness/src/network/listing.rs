//! Listing the enabled moves: each process's inputs, then the arrivals, then the repairs that are due.

use super::adapter::WorldOf;
use super::links::Damage;
use super::moves::Mishap;
use super::{Channels, Inputs, Network, NetworkMove, Protocol};
use crate::model::{Data, Moves, Offer, Pid, Set, Task};

type Listing<P, G> = Moves<NetworkMove<<P as Protocol<G>>::Msg>>;

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    #[inline(always)]
    pub(super) fn list_inputs(&self, me: Pid, node: &P::Node, spent: u8, moves: &mut Listing<P, G>) {
        self.protocol.inputs(node, &mut Inputs { me, timers_may_fire: spent < self.links.timeouts, moves });
    }

    /// Appends the inputs of the processes from `first` on, and notes where each one's begin and the last end.
    #[inline(always)]
    pub(super) fn list_inputs_from(&self, world: &WorldOf<P, G>, first: usize, moves: &mut Listing<P, G>) {
        let (damage, count) = (&world.damage, world.nodes.len());
        moves.sections.resize(count + 1, (0, false));
        for index in first..count {
            moves.sections[index] = (moves.len() as u32, moves.any_owed);
            if damage.down.is_empty() || !damage.down.contains(Pid::new(index)) {
                self.list_inputs(Pid(index as u16), &world.nodes[index], damage.timeouts, moves);
            }
        }
        moves.sections[count] = (moves.len() as u32, moves.any_owed);
    }

    /// Brings `moves` up to date after a handler of `mover`. Inputs depend on their process's variables
    /// alone, so the others' stand, and most steps leave even the mover's as they were.
    #[inline(always)]
    pub(super) fn relist(&self, world: &WorldOf<P, G>, mover: Pid, moves: &mut Listing<P, G>) {
        // Timers are the exception: they share a budget.
        let no_timers = moves.withheld.is_empty() && self.links.timeouts == 0;
        let (end, any_owed) = moves.sections[world.nodes.len()];
        if self.links.channels == Channels::Fifo {
            // Only inputs hold a message then, so the rest own nothing and need no look before they go.
            moves.items.drain(end as usize..).for_each(std::mem::forget);
        }
        moves.truncate(end as usize, any_owed);
        self.list_inputs(mover, &world.nodes[mover], world.damage.timeouts, moves);
        let old = moves.sections[mover].0 as usize..moves.sections[mover.index() + 1].0 as usize;
        let unchanged = moves.offers[old.clone()] == moves.offers[end as usize..]
            && moves.items[old] == moves.items[end as usize..];
        if no_timers && unchanged && moves.withheld.is_empty() {
            moves.truncate(end as usize, any_owed);
        } else {
            let first = if no_timers { mover.index() } else { 0 };
            let (length, any_owed) = moves.sections[first];
            moves.truncate(length as usize, any_owed);
            self.list_inputs_from(world, first, moves);
        }
        self.list_arrivals(world, moves);
    }

    #[inline(always)]
    pub(super) fn list_arrivals(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        let damage = &world.damage;
        world.transit.each_arrival(
            self.links.channels,
            #[inline(always)]
            |offer, msg| {
                let (from, to) = (offer.source, offer.process);
                moves.push_with(offer, || NetworkMove::Deliver { from, to, msg: msg.cloned() });
            },
        );
        if !(damage.down | damage.cut_off).is_empty() {
            Self::list_repairs(damage, moves);
        }
    }

    /// Lists the restarts and the healing that the faults so far have made due.
    #[cold]
    fn list_repairs(damage: &Damage, moves: &mut Listing<P, G>) {
        for process in damage.down.iter() {
            let offer = Offer::local(process, Some(Task::process(process)), Mishap::Restart.kind());
            moves.push(offer, NetworkMove::Restart(process));
        }
        if let Some(process) = damage.cut_off.first() {
            moves.push(Offer::local(process, Some(Task::SYSTEM), Mishap::Heal.kind()), NetworkMove::Heal);
        }
    }

    pub(super) fn list_faults(&self, world: &WorldOf<P, G>, faults: &mut Listing<P, G>) {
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
}
