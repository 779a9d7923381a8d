//! Listing the enabled moves: each process's inputs, then the repairs that are due, then the arrivals.

use super::adapter::WorldOf;
use super::links::Damage;
use super::moves::Mishap;
use super::{Channels, Inputs, Network, NetworkMove, Protocol};
use crate::model::{Data, Footprint, Moves, Offer, Pid, Set, Taken, Task};
use std::ops::Range;

type Listing<P, G> = Moves<NetworkMove<<P as Protocol<G>>::Msg>>;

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
        let mut inputs = Inputs { me, timers_may_fire, moves, stale: old, any_owed: false };
        self.protocol.inputs(node, &mut inputs);
        let Inputs { stale, any_owed, .. } = inputs;
        moves.owing = (moves.owing - Set::of(me)) | Set::when(any_owed, me);
        let appended = moves.len() - length;
        if !stale.is_empty() {
            moves.offers.drain(stale.clone());
            moves.items.drain(stale);
        } else if appended == 1 {
            let (offer, item) = moves.offers.pop().zip(moves.items.pop()).expect("one was appended");
            moves.offers.insert(end, offer);
            moves.items.insert(end, item);
        } else if appended > 1 {
            moves.offers[end..].rotate_right(appended);
            moves.items[end..].rotate_right(appended);
        }
        moves.len() as isize - length as isize
    }

    pub(super) fn list(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        let damage = &world.damage;
        moves.owing = Set::EMPTY;
        moves.sections.0.resize((world.nodes.len() + 1).next_multiple_of(8), 0);
        for process @ (me, _) in Pid::all(world.nodes.len()).zip(&world.nodes) {
            moves.sections.0[me.index()] = moves.len() as u32;
            if !damage.down.contains(me) {
                self.list_inputs(process, damage.timeouts, moves.len()..moves.len(), moves);
            }
        }
        moves.sections.0[world.nodes.len()] = moves.len() as u32;
        self.list_rest(world, moves);
    }

    /// Appends every move but the inputs.
    #[inline(never)]
    fn list_rest(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        Self::list_repairs(&world.damage, moves);
        world.transit.each_arrival(self.links.channels, |offer, msg| Self::list_arrival(offer, msg, moves));
    }

    #[inline(always)]
    fn list_arrival(offer: Offer, msg: Option<&P::Msg>, moves: &mut Listing<P, G>) {
        let (from, to) = (offer.source, offer.process);
        moves.push_with(offer, || NetworkMove::Deliver { from, to, msg: msg.cloned() });
    }

    /// Brings `moves` up to date after a handler. Inputs depend on their process's variables alone, so the
    /// others' stand. So do the arrivals over FIFO channels that it has not touched.
    #[inline(always)]
    pub(super) fn relist(&self, world: &WorldOf<P, G>, footprint: Footprint, moves: &mut Listing<P, G>) {
        // Timers share a budget.
        if self.links.timeouts > 0 || !moves.withheld.is_empty() {
            return moves.list(self, world);
        }
        let (mover, transit) = (Pid(footprint.mover as u16), &world.transit);
        let old = moves.sections.0[mover] as usize..moves.sections.0[mover.index() + 1] as usize;
        let growth = self.list_inputs((mover, &world.nodes[mover]), 0, old, moves);
        if growth != 0 {
            moves.sections.shift_after(mover, growth);
        }
        let first = moves.sections.0[world.nodes.len()] as usize;
        moves.any_owed = !moves.owing.is_empty() | !moves.withheld.is_empty() | (transit.open_channels() > 0);
        let lowest = (moves.owing.bits().trailing_zeros() as usize).min(world.nodes.len());
        let is_quiet = moves.owing.is_empty() & (transit.open_channels() == 0);
        moves.owed_from = std::hint::select_unpredictable(is_quiet, 0, moves.sections.0[lowest] as usize);
        if self.links.channels == Channels::Unordered
            || !(world.damage.down | world.damage.cut_off).is_empty()
        {
            moves.truncate(first);
            return self.list_rest(world, moves);
        }
        match footprint.taken {
            None => {}
            Some(Taken::Advanced(place)) => moves.offers[first + place] = transit.front(place),
            Some(Taken::Closed(place)) => {
                let (at, last) = (first + place, moves.offers[moves.len() - 1]);
                moves.offers[at] = last;
                if let NetworkMove::Deliver { from, to, .. } = &mut moves.items[at] {
                    (*from, *to) = (last.source, last.process);
                }
                moves.offers.pop();
                // It holds no message, so there is nothing to drop, and no need to look.
                std::mem::forget(moves.items.pop());
            }
        }
        for place in moves.len() - first..transit.open_channels() {
            Self::list_arrival(transit.front(place), None, moves);
        }
    }

    /// Lists the restarts and the healing that the faults so far have made due.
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
