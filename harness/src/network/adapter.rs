//! The model that a protocol and its network make together.

use super::components::{Components, Interned};
use super::moves::Mishap;
use super::{Channels, Envelope, Network, NetworkMove, Protocol, World};
use crate::model::{
    Check, Choose, Data, Footprint, Kind, Layout, Listed, Model, Moves, Narration, Pid, Scene, ShownMsg,
    kind_names,
};
use std::any::Any;
use std::sync::Arc;

impl<P: Protocol<G>, G: Data + Default> Model for Network<P, G> {
    type State = World<P::Node, P::Msg, G>;
    type Move = NetworkMove<P::Msg>;

    const HAS_COMPONENTS: bool = true;

    fn start(&self, choose: &mut Choose) -> Self::State {
        self.start_reporting(choose, &mut Check::idle(P::PROPERTIES))
    }

    fn start_reporting(&self, choose: &mut Choose, check: &mut Check) -> Self::State {
        self.start_processes(choose, check)
    }

    fn moves(&self, world: &Self::State, moves: &mut Moves<Self::Move>) {
        self.list(world, moves);
    }

    #[inline(always)]
    fn moves_after(&self, world: &Self::State, footprint: Footprint, moves: &mut Moves<Self::Move>) {
        self.relist(world, footprint, moves);
    }

    fn faults(&self, world: &Self::State, faults: &mut Moves<Self::Move>) {
        self.list_faults(world, faults);
    }

    #[inline(always)]
    fn step(&self, world: &mut Self::State, chosen: &[Self::Move], check: &mut Check) {
        check.footprint = self.act(world, &chosen[0], check, None);
    }

    #[inline(always)]
    fn check(&self, world: &Self::State, check: &mut Check) {
        world.view(|view| self.protocol.check(view, check));
    }

    #[inline]
    fn within_bounds(&self, world: &Self::State) -> bool {
        world.transit.fits(self.links.channel_bound) && world.view(|view| self.protocol.within_bounds(view))
    }

    fn abstraction(&self, world: &Self::State) -> Option<u64> {
        world.view(|view| self.protocol.abstraction(view))
    }

    fn kinds(&self) -> Vec<(Kind, String)> {
        [kind_names::<P::Msg>(), Mishap::possible(&self.links)].concat()
    }

    fn has_outages(&self) -> bool {
        self.links.has_outages()
    }

    /// A trace that leaves one out gets the protocol's default.
    fn unused_params(&self) -> Vec<&'static str> {
        let by_default = P::links().unused();
        self.links.unused().into_iter().filter(|name| by_default.contains(name)).collect()
    }

    fn layout(&self) -> Layout {
        Layout::Network
    }

    fn depict(&self, world: &Self::State, before: Option<&Self::State>, scene: &mut Scene) {
        self.depict_changes(world, before, scene);
    }

    fn envelopes(&self, world: &Self::State) -> Vec<Envelope<ShownMsg>> {
        world.transit.iter().map(|envelope| self.shown_envelope(envelope)).collect()
    }

    fn narrate(&self, world: &Self::State, chosen: &Self::Move) -> Narration {
        self.narrate_move(world, chosen)
    }

    fn shown(&self, msg: &dyn Any) -> Option<ShownMsg> {
        msg.downcast_ref().map(|msg| self.shown_msg(msg))
    }

    fn timers(&self, world: &Self::State, timers: &mut Moves<Self::Move>) {
        self.list_timers(world, timers);
    }

    fn in_full(&self, world: &Self::State, listed: &Self::Move) -> Self::Move {
        let mut recorded = listed.clone();
        if let Some((from, to, msg @ None)) = recorded.message() {
            *msg = Some(world.transit.peek(from, to, None).msg.clone());
        }
        recorded
    }

    fn as_listed(&self, world: &Self::State, recorded: &Self::Move) -> Listed<Self::Move> {
        let mut listed = recorded.clone();
        let exist = |from: Pid, to: Pid| from.max(to).index() < world.nodes.len();
        let over_fifo = listed
            .message()
            .filter(|(from, to, _)| self.links.channels == Channels::Fifo && exist(*from, *to));
        let Some((from, to, Some(msg))) = over_fifo.map(|(from, to, msg)| (from, to, msg.take())) else {
            return Listed::Now(listed);
        };
        match world.transit.between(from, to).position(|sent| sent.msg == msg) {
            Some(0) => Listed::Now(listed),
            Some(_) => Listed::After(NetworkMove::Deliver { from, to, msg: None }),
            None => Listed::Absent,
        }
    }

    fn renamed(
        &self,
        world: &Self::State,
        chosen: &Self::Move,
        check: &mut Check,
    ) -> Vec<(Self::Move, Self::Move)> {
        let mut renamed = Vec::new();
        self.act(&mut world.clone(), chosen, check, Some(&mut renamed));
        renamed
    }

    fn components(&self, ids: u32) -> Option<Box<dyn Any>> {
        Some(Box::new(Arc::new(Interned::new(self.clone(), ids)) as Arc<dyn Components>))
    }
}
