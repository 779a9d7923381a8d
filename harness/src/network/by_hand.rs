//! States that a test puts together.

use super::adapter::WorldOf;
use super::links::Damage;
use super::transit::Transit;
use super::{Envelope, Network, Protocol, World};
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
        let (mut transit, mut ghost) = (Transit(in_transit.to_vec()), G::default());
        received.iter().chain(in_transit).for_each(|sent| self.protocol.watch(&mut ghost, sent));
        transit.sort_in(self.links.channels, 0);
        World { facts: self.facts_of(&nodes), nodes, transit, ghost, damage: Damage::default() }
    }
}
