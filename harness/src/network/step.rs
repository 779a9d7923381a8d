//! Making a move.

use super::adapter::WorldOf;
use super::links::Damage;
use super::transit::Transit;
use super::{Channels, Envelope, FactSets, Facts, Io, Network, NetworkMove, Protocol, Renumbering, World};
use crate::model::{Check, Data, Pid, Set};

/// What is left to do after a handler has run.
pub(super) struct Acted {
    pub me: Pid,
    pub first_sent: usize,
    pub renumbers: bool,
}

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    #[inline]
    pub(super) fn io<'a>(
        &self,
        me: Pid,
        sender: Pid,
        check: &'a mut Check,
        sent: &'a mut Vec<Envelope<P::Msg>>,
    ) -> Io<'a, P::Msg> {
        Io { me, sender, check, processes: self.protocol.processes(), sent, renumbers: false }
    }

    /// Makes a move, and leaves what it sends at the end of the messages in transit.
    #[inline(always)]
    pub(super) fn act(
        &self,
        world: &mut WorldOf<P, G>,
        chosen: &NetworkMove<P::Msg>,
        check: &mut Check,
    ) -> Option<Acted> {
        let World { transit, damage, .. } = world;
        match chosen {
            NetworkMove::Deliver { from, to, msg } if !damage.drops(*from, *to) => {
                let arrived = transit.0.remove(transit.position(*from, *to, msg.as_ref()));
                Some(self.handle(world, *to, *from, arrived.msg, check))
            }
            NetworkMove::Input(me, input) => Some(self.handle(world, *me, *me, input.clone(), check)),
            NetworkMove::Timeout(me, timer) => {
                damage.timeouts += 1;
                Some(self.handle(world, *me, *me, timer.clone(), check))
            }
            NetworkMove::Restart(me) => Some(self.restart(world, *me, check)),
            mishap => {
                Self::suffer(transit, damage, mishap);
                None
            }
        }
    }

    #[inline(always)]
    fn handle(
        &self,
        world: &mut WorldOf<P, G>,
        me: Pid,
        sender: Pid,
        msg: P::Msg,
        check: &mut Check,
    ) -> Acted {
        let (node, first_sent) = (&mut world.nodes[me], world.transit.0.len());
        let mut io = self.io(me, sender, check, &mut world.transit.0);
        self.protocol.handle(node, msg, &mut io);
        self.protocol.facts(me, node, &mut Facts::new(me, &mut world.facts));
        Acted { me, first_sent, renumbers: io.renumbers }
    }

    #[cold]
    fn restart(&self, world: &mut WorldOf<P, G>, me: Pid, check: &mut Check) -> Acted {
        world.damage.down.remove(me);
        let first_sent = world.transit.0.len();
        let mut io = self.io(me, me, check, &mut world.transit.0);
        world.nodes[me] = self.protocol.restart(&world.nodes[me], &mut io);
        world.facts = self.facts_of(&world.nodes);
        Acted { me, first_sent, renumbers: io.renumbers }
    }

    /// Makes a move that runs no handler.
    #[cold]
    fn suffer(transit: &mut Transit<P::Msg>, damage: &mut Damage, mishap: &NetworkMove<P::Msg>) {
        match mishap {
            NetworkMove::Lose { from, to, msg } | NetworkMove::Deliver { from, to, msg } => {
                // A crash or a partition has paid for the messages that it drops.
                damage.losses += u8::from(matches!(mishap, NetworkMove::Lose { .. }));
                transit.0.remove(transit.position(*from, *to, msg.as_ref()));
            }
            NetworkMove::Duplicate { from, to, msg } => {
                damage.duplicates += 1;
                let at = transit.position(*from, *to, msg.as_ref());
                transit.0.insert(at, transit.0[at].clone());
            }
            NetworkMove::CutOff(process) => {
                damage.partitions += u8::from(damage.cut_off.is_empty());
                damage.cut_off.insert(*process);
            }
            NetworkMove::Crash(process) => {
                damage.crashes += 1;
                damage.down.insert(*process);
            }
            _ => damage.cut_off = Set::EMPTY,
        }
    }

    /// Shows the ghost the messages from `first_sent` on, and puts them in their channels.
    #[inline(always)]
    pub(super) fn dispatch(&self, transit: &mut Transit<P::Msg>, ghost: &mut G, first_sent: usize) {
        if first_sent < transit.0.len() {
            transit.0[first_sent..].iter().for_each(|sent| self.protocol.watch(ghost, sent));
            transit.sort_in(self.links.channels, first_sent);
        }
    }

    pub(super) fn facts_of(&self, nodes: &[P::Node]) -> FactSets {
        let mut sets = FactSets::default();
        Pid::all(nodes.len())
            .zip(nodes)
            .for_each(|(me, node)| self.protocol.facts(me, node, &mut Facts::new(me, &mut sets)));
        sets
    }

    pub(super) fn renumber(&self, world: &mut WorldOf<P, G>, by: Pid) {
        self.protocol.renumber(&mut Renumbering {
            by,
            nodes: &mut world.nodes,
            transit: &mut world.transit.0,
        });
        if self.links.channels == Channels::Unordered {
            world.transit.0.sort();
        }
        world.facts = self.facts_of(&world.nodes);
    }
}
