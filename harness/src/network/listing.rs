//! Listing the enabled moves: each process's inputs, then the repairs that are due, then the arrivals.

use super::moves::Mishap;
use super::routing::{Action, each_fault};
use super::system::WorldOf;
use super::{Channels, Inputs, Network, NetworkMove, Protocol};
use crate::model::{Data, Footprint, Moves, Offer, Pid, Set, Taken, Task};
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
        moves.sections.0.resize((world.nodes.len() + 1).next_multiple_of(8), 0);
        for process @ (me, _) in Pid::all(world.nodes.len()).zip(&world.nodes) {
            moves.sections.0[me.index()] = moves.len() as u32;
            if !damage.down.contains(me) {
                self.list_inputs(process, damage.timeouts, moves.len()..moves.len(), moves);
            }
        }
        moves.sections.0[world.nodes.len()] = moves.len() as u32;
        moves.offers.any_withheld = !moves.withholding.is_empty();
        self.list_rest(world, moves);
    }

    /// Appends every move but the inputs.
    #[inline(never)]
    fn list_rest(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        self.list_repairs(world, moves);
        world.transit.each_arrival(self.links.channels, |offer, msg| Self::list_arrival(offer, msg, moves));
    }

    #[inline(always)]
    fn list_arrival(offer: Offer, msg: Option<&P::Msg>, moves: &mut Listing<P, G>) {
        let (from, to) = (offer.source, offer.process);
        let Some(msg) = msg else {
            return moves.push_with(offer, || NetworkMove::Deliver { from, to, msg: None });
        };
        let item = NetworkMove::Deliver { from, to, msg: Some(msg.clone()) };
        let task = Some(moves.name(&item, false, Some(moves.len())));
        moves.push(Offer { task, ..offer }, item);
    }

    /// Brings `moves` up to date after a handler. Inputs depend on their process's variables alone, so the
    /// others' stand. So do the arrivals over FIFO channels that it has not touched.
    #[inline(always)]
    pub(super) fn relist(&self, world: &WorldOf<P, G>, footprint: Footprint, moves: &mut Listing<P, G>) {
        let (mover, transit) = (Pid(footprint.mover as u16), &world.transit);
        let old = moves.sections.0[mover] as usize..moves.sections.0[mover.index() + 1] as usize;
        let growth = self.list_inputs((mover, &world.nodes[mover]), world.damage.timeouts, old, moves);
        if growth != 0 {
            moves.sections.shift_after(mover, growth);
        }
        let first = moves.sections.0[world.nodes.len()] as usize;
        moves.offers.any_owed = !moves.owing.is_empty() | (transit.open_channels() > 0);
        moves.offers.any_withheld = !moves.withholding.is_empty();
        let lowest = (moves.owing.bits().trailing_zeros() as usize).min(world.nodes.len());
        let is_quiet = moves.owing.is_empty() & (transit.open_channels() == 0);
        moves.offers.owed_from =
            std::hint::select_unpredictable(is_quiet, 0, moves.sections.0[lowest] as usize);
        if self.links.channels == Channels::Unordered
            || !(world.damage.down | world.damage.cut_off).is_empty()
        {
            moves.truncate(first);
            return self.list_rest(world, moves);
        }
        match footprint.taken {
            None => {}
            Some(Taken::Advanced(place)) => moves.offers.list[first + place] = transit.front(place),
            Some(Taken::Closed(place)) => {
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
        for place in moves.len() - first..transit.open_channels() {
            Self::list_arrival(transit.front(place), None, moves);
        }
    }

    /// Lists the restarts and the healing that the faults so far have made due.
    fn list_repairs(&self, world: &WorldOf<P, G>, moves: &mut Listing<P, G>) {
        for process in world.damage.down.iter() {
            let offer = Offer::local(process, Some(Task::process(process)), Mishap::Restart.kind());
            for choices in self.ways_to_restart(process, &world.nodes[process]) {
                let plain = choices.is_empty().then_some(NetworkMove::Restart(process));
                moves.push(offer, plain.unwrap_or(NetworkMove::RestartWith(process, choices)));
            }
        }
        if let Some(process) = world.damage.cut_off.first() {
            moves.push(Offer::local(process, Some(Task::SYSTEM), Mishap::Heal.kind()), NetworkMove::Heal);
        }
    }

    pub(super) fn list_faults(&self, world: &WorldOf<P, G>, faults: &mut Listing<P, G>) {
        if self.links.is_reliable() || world.calm.is_some() {
            return;
        }
        let mut arrivals = smallvec::SmallVec::<[_; 16]>::new();
        world.transit.each_arrival(self.links.channels, |offer, msg| {
            arrivals.push((offer.source, offer.process, msg))
        });
        each_fault(
            &self.links,
            &world.damage,
            world.nodes.len(),
            arrivals,
            |fault: Action<_, Infallible>| {
                let (mishap, source, process, item) = match fault {
                    Action::Lose((from, to, msg)) => {
                        (Mishap::Lose, from, to, NetworkMove::Lose { from, to, msg: msg.cloned() })
                    }
                    Action::Duplicate((from, to, msg)) => {
                        (Mishap::Duplicate, from, to, NetworkMove::Duplicate { from, to, msg: msg.cloned() })
                    }
                    Action::CutOff(process) => {
                        (Mishap::CutOff, process, process, NetworkMove::CutOff(process))
                    }
                    Action::Crash(process) => (Mishap::Crash, process, process, NetworkMove::Crash(process)),
                    Action::Deliver(..) | Action::Heal => unreachable!("these are no faults"),
                };
                faults.push(Offer { task: None, source, process, kind: mishap.kind() }, item);
            },
        );
    }
}
