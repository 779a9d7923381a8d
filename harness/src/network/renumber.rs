//! Renumbering a state, so that fairness can still follow each message, input and process through it.

use super::system::WorldOf;
use super::view::gathered;
use super::{Channels, Envelope, Network, NetworkMove, Protocol, Renumbering, View};
use crate::model::{AnyData, Check, Data, Mark, Pid, PropertyId, PropertySet};

/// Moves before and after a renumbering.
pub(super) type Renamed<Msg> = Vec<(NetworkMove<Msg>, NetworkMove<Msg>)>;

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// Renumbers `world`, and appends to `renamed` what becomes of each input, timer and unordered message.
    #[inline(never)]
    pub(super) fn renumber(&self, world: &mut WorldOf<P, G>, by: Pid, renamed: Option<&mut Renamed<P::Msg>>) {
        let inputs =
            if renamed.is_some() || world.calm.is_some() { self.all_inputs(world) } else { Vec::new() };
        let old_transit = world.transit.take_all();
        let (mut nodes, mut transit) = (world.nodes.clone(), old_transit.clone());
        if let Some(environment) = world.environment.get_mut() {
            for Envelope { from, to, msg } in environment.carried() {
                transit.push(Envelope { from, to, msg: msg.get::<P::Msg>().clone() });
            }
        }
        self.protocol.renumber(&mut Renumbering { by, nodes: &mut nodes, transit: &mut transit });
        let carried = transit.split_off(old_transit.len());
        if self.swaps_processes(world, &old_transit, &nodes, &transit) {
            // The state as it is is the real one, so this is always sound.
            return old_transit.into_iter().for_each(|envelope| world.transit.push(envelope));
        }
        world.nodes = nodes;

        // An equivalent process lists equivalent inputs in the same order.
        let new_inputs = if inputs.is_empty() { Vec::new() } else { self.all_inputs(world) };
        let mut pairs: Renamed<P::Msg> = if inputs.len() == new_inputs.len() {
            inputs.into_iter().zip(new_inputs).collect()
        } else {
            Vec::new()
        };
        if let Some(environment) = world.environment.get_mut() {
            for (old, Envelope { to, msg, .. }) in environment.carried().into_iter().zip(carried) {
                if old.from == to {
                    pairs.push((
                        NetworkMove::Timeout(to, old.msg.get::<P::Msg>().clone()),
                        NetworkMove::Timeout(to, msg.clone()),
                    ));
                }
                *old.msg = AnyData::new(msg);
            }
            environment.sort();
        }
        for (me, timer) in world.calm.iter_mut().flatten() {
            let old = NetworkMove::Timeout(*me, timer.clone());
            if let Some((_, NetworkMove::Timeout(_, new))) = pairs.iter().find(|pair| pair.0 == old) {
                timer.clone_from(new);
            }
        }
        if let Some(renamed) = renamed {
            let arrival = |Envelope { from, to, msg }| NetworkMove::Deliver { from, to, msg: Some(msg) };
            let arrivals = old_transit.into_iter().map(arrival).zip(transit.iter().cloned().map(arrival));
            renamed.extend(
                pairs.into_iter().chain(arrivals.filter(|_| self.links.channels == Channels::Unordered)),
            );
            renamed.retain(|(old, new)| old != new);
        }
        transit.into_iter().for_each(|envelope| world.transit.push(envelope));
    }

    /// Whether a renumbering would put one process in another's place, where it would inherit its wait.
    fn swaps_processes(
        &self,
        old: &WorldOf<P, G>,
        old_transit: &[Envelope<P::Msg>],
        nodes: &[P::Node],
        transit: &[Envelope<P::Msg>],
    ) -> bool {
        if old.nodes.iter().zip(nodes).filter(|(old, new)| old != new).count() < 2 {
            return false;
        }
        let liveness = (0..P::PROPERTIES.len()).filter(|at| P::PROPERTIES[*at].kind.is_liveness());
        let liveness: PropertySet = liveness.map(PropertyId::new).collect();
        if liveness.is_empty() {
            return false;
        }
        let mut check = Check::new(P::PROPERTIES, liveness, nodes.len());
        let count = |all: &[P::Node], node: &P::Node| all.iter().filter(|other| *other == node).count();
        let mut marks = |nodes: &[P::Node], transit| -> Vec<Mark> {
            gathered(
                nodes.len(),
                |at| &nodes[at],
                |nodes| {
                    let transit = [transit];
                    let view = View::new(nodes, &transit, &old.ghost, &old.damage);
                    check.judge(false, |check| self.protocol.check(&view, check));
                },
            );
            check.marks.clone()
        };
        nodes.iter().all(|node| count(nodes, node) == count(&old.nodes, node))
            || marks(&old.nodes, old_transit) != marks(nodes, transit)
    }
}
