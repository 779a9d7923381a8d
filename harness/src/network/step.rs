//! Making a move.

use super::adapter::WorldOf;
use super::facts::{Census, Passage};
use super::{
    Channels, Envelope, Facts, Io, MessageFacts, Network, NetworkMove, Protocol, Renumbering, World,
};
use crate::model::{Check, Data, Footprint, Pid, Set};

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

    /// Makes a move. If it has changed only what a handler can, says where.
    #[inline(always)]
    pub(super) fn act(
        &self,
        world: &mut WorldOf<P, G>,
        chosen: &NetworkMove<P::Msg>,
        check: &mut Check,
    ) -> Option<Footprint> {
        let (me, sender, msg, taken) = match chosen {
            NetworkMove::Deliver { from, to, msg } if !world.damage.drops(*from, *to) => {
                let (arrived, taken) = world.transit.take(*from, *to, msg.as_ref());
                self.note(world.census.as_deref_mut(), &arrived, Passage::Leaves);
                (*to, *from, arrived.msg, Some(taken))
            }
            NetworkMove::Input(me, input) | NetworkMove::Timeout(me, input) => {
                world.damage.timeouts += u8::from(matches!(chosen, NetworkMove::Timeout(..)));
                (*me, *me, input.clone(), None)
            }
            mishap => {
                self.suffer(world, mishap, check);
                return None;
            }
        };
        let (node, mut io) = (&mut world.nodes[me], self.io(me, sender, check, &mut world.outgoing));
        self.protocol.handle(node, msg, &mut io);
        let renumbers = io.renumbers;
        if let Some(census) = &mut world.census {
            self.protocol.facts(me, node, &mut Facts::new(me, census));
        }
        self.dispatch(world);
        if renumbers {
            self.renumber_world(world, me);
            return None;
        }
        Some(Footprint { mover: me.index(), taken })
    }

    /// Makes a move that is a fault, or that repairs one.
    #[cold]
    fn suffer(&self, world: &mut WorldOf<P, G>, mishap: &NetworkMove<P::Msg>, check: &mut Check) {
        let World { transit, damage, census, .. } = world;
        match mishap {
            NetworkMove::Lose { from, to, msg } | NetworkMove::Deliver { from, to, msg } => {
                // A crash or a partition has paid for the messages that it drops.
                damage.losses += u8::from(matches!(mishap, NetworkMove::Lose { .. }));
                self.note(census.as_deref_mut(), &transit.take(*from, *to, msg.as_ref()).0, Passage::Leaves);
            }
            NetworkMove::Duplicate { from, to, msg } => {
                damage.duplicates += 1;
                self.note(
                    census.as_deref_mut(),
                    transit.duplicate(*from, *to, msg.as_ref()),
                    Passage::Enters,
                );
            }
            NetworkMove::CutOff(process) => {
                damage.partitions += u8::from(damage.cut_off.is_empty());
                damage.cut_off.insert(*process);
            }
            NetworkMove::Crash(process) => {
                damage.crashes += 1;
                damage.down.insert(*process);
            }
            NetworkMove::Restart(me) => self.restart(world, *me, check),
            _ => damage.cut_off = Set::EMPTY,
        }
    }

    fn restart(&self, world: &mut WorldOf<P, G>, me: Pid, check: &mut Check) {
        world.damage.down.remove(me);
        let mut io = self.io(me, me, check, &mut world.outgoing);
        world.nodes[me] = self.protocol.restart(&world.nodes[me], &mut io);
        let renumbers = io.renumbers;
        self.dispatch(world);
        if renumbers { self.renumber_world(world, me) } else { self.renew_census(world) }
    }

    /// Shows the ghost what has been sent, and puts it in its channels.
    #[inline(always)]
    pub(super) fn dispatch(&self, world: &mut WorldOf<P, G>) {
        // Once it has run out, a drain of everything has nothing left to do when it is dropped.
        let mut outgoing = std::mem::ManuallyDrop::new(world.outgoing.drain(..));
        for sent in &mut *outgoing {
            self.protocol.watch(&mut world.ghost, &sent);
            self.note(world.census.as_deref_mut(), &sent, Passage::Enters);
            world.transit.push(self.links.channels, sent);
        }
    }

    #[inline(always)]
    pub(super) fn note(&self, census: Option<&mut Census>, letter: &Envelope<P::Msg>, passage: Passage) {
        if let Some(census) = census {
            self.protocol.message_facts(letter, &mut MessageFacts { passage, census });
        }
    }

    #[inline(never)]
    pub(super) fn take_census(&self, world: &WorldOf<P, G>) -> Census {
        let mut census = Census::EMPTY;
        for (me, node) in Pid::all(world.nodes.len()).zip(&world.nodes) {
            self.protocol.facts(me, node, &mut Facts::new(me, &mut census));
        }
        world.transit.iter().for_each(|letter| self.note(Some(&mut census), letter, Passage::Enters));
        census
    }

    fn renew_census(&self, world: &mut WorldOf<P, G>) {
        if let Some(mut census) = world.census.take() {
            *census = self.take_census(world);
            world.census = Some(census);
        }
    }

    /// Renumbers `nodes` and the messages in `transit`, which stay in canonical order.
    pub(super) fn renumber(&self, by: Pid, nodes: &mut [P::Node], transit: &mut [Envelope<P::Msg>]) {
        self.protocol.renumber(&mut Renumbering { by, nodes, transit });
        if self.links.channels == Channels::Unordered {
            transit.sort();
        }
    }

    #[inline(never)]
    fn renumber_world(&self, world: &mut WorldOf<P, G>, by: Pid) {
        let mut letters = world.transit.take_all();
        self.renumber(by, &mut world.nodes, &mut letters);
        letters.into_iter().for_each(|letter| world.transit.append(letter));
        self.renew_census(world);
    }
}
