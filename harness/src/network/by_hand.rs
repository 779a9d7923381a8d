//! States that a test puts together or looks into.

use super::system::WorldOf;
use super::transit::Transit;
use super::{Envelope, Network, Protocol, View, World};
use crate::model::Data;

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// The state with these `nodes` and messages `in_transit`, whether or not a run can reach it.
    /// Its ghost has watched the messages `received` and then those in transit.
    pub fn world(
        &self,
        nodes: Vec<P::Node>,
        received: &[Envelope<P::Msg>],
        in_transit: &[Envelope<P::Msg>],
    ) -> WorldOf<P, G> {
        let mut ghost = G::default();
        received.iter().chain(in_transit).for_each(|sent| self.protocol.watch(&mut ghost, sent));
        let transit = Transit::of(nodes.len(), self.links.channels, in_transit.iter().cloned());
        World::new(nodes, transit, ghost)
    }

    /// Calls `read` with `world` as properties see it.
    pub fn view<T>(&self, world: &WorldOf<P, G>, read: impl FnOnce(&View<P::Node, P::Msg, G>) -> T) -> T {
        world.view(read)
    }
}
