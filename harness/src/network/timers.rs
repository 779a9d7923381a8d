//! Timers in the calm: once the budget is spent they fire for free, in rounds.
//!
//! In a round, each timer that was set at its beginning fires once, in any order, unless it is cancelled.

use super::listing::Listing;
use super::system::WorldOf;
use super::{Inputs, Network, NetworkMove, Protocol};
use crate::model::{Data, Moves, Offer, Pid, kind_of};

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// The inputs and timers of `node`, whatever the budget.
    pub(super) fn inputs_of(&self, me: Pid, node: &P::Node, moves: &mut Listing<P, G>) {
        let mut inputs =
            Inputs { me, timers_may_fire: true, moves, stale: 0..0, any_owed: false, any_withheld: false };
        self.protocol.inputs(node, &mut inputs);
    }

    /// The inputs and timers of the processes that can move.
    pub(super) fn all_inputs(&self, world: &WorldOf<P, G>) -> Vec<NetworkMove<P::Msg>> {
        let mut moves = Moves::default();
        let up = Pid::all(world.nodes.len()).filter(|me| !world.damage.idle().contains(*me));
        up.for_each(|me| self.inputs_of(me, &world.nodes[me], &mut moves));
        moves.items
    }

    /// The timers that are set and still to fire in this round; or if there is none, all that are set.
    fn due(&self, world: &WorldOf<P, G>) -> Vec<(Pid, P::Msg)> {
        let timer =
            |input| if let NetworkMove::Timeout(me, timer) = input { Some((me, timer)) } else { None };
        let mut set: Vec<_> = self.all_inputs(world).into_iter().filter_map(timer).collect();
        if let Some(environment) = world.environment.get().filter(|_| self.is_early(world)) {
            let ready = environment.time.ready().filter(|timer| !world.damage.paused.contains(timer.owner));
            set.extend(ready.map(|timer| (timer.owner, timer.msg.get::<P::Msg>().clone())));
        }
        if let Some(round) = world.calm.as_ref().filter(|round| round.iter().any(|timer| set.contains(timer)))
        {
            set.retain(|timer| round.contains(timer));
        }
        set
    }

    pub(super) fn list_timers(&self, world: &WorldOf<P, G>, timers: &mut Listing<P, G>) {
        for (me, timer) in self.due(world) {
            timers.push(Offer::local(me, None, kind_of(&timer)), NetworkMove::Timeout(me, timer));
        }
    }

    /// Notes it if `chosen` is a timer that is about to fire in the calm.
    pub(super) fn take_turn(&self, world: &mut WorldOf<P, G>, chosen: &NetworkMove<P::Msg>) {
        let (&NetworkMove::Timeout(me, ref timer), true) =
            (chosen, world.damage.timeouts == self.links.timeouts)
        else {
            return;
        };
        let mut round = self.due(world);
        round.retain(|(process, other)| (*process, other) != (me, timer));
        world.calm = Some(round);
    }
}
