//! The global state as a protocol's properties see it.

use super::adapter::WorldOf;
use super::facts::Census;
use super::transit::Transit;
use super::{Count, Envelope, FactSets, Network, Protocol, World};
use crate::model::{Data, Pid, Set};
use smallvec::SmallVec;

/// Every process, every message in transit and the ghost variables, to read.
pub struct View<'a, Node, Msg, Ghost = ()> {
    /// The variables of each process.
    pub nodes: &'a [&'a Node],
    /// The history kept by [`Protocol::watch`](super::Protocol::watch).
    pub ghost: &'a Ghost,
    /// The processes that have crashed and not yet restarted.
    pub down: Set,
    pub(super) census: &'a Census,
    /// A run has its messages here, and a search has them in `outboxes`, by sender.
    pub(super) transit: Option<&'a Transit<Msg>>,
    pub(super) outboxes: &'a [&'a [Envelope<Msg>]],
}

impl<'a, Node, Msg, Ghost> View<'a, Node, Msg, Ghost> {
    #[inline(always)]
    fn of(world: &'a World<Node, Msg, Ghost>, nodes: &'a [&'a Node], census: &'a Census) -> Self {
        Self {
            nodes,
            ghost: &world.ghost,
            down: world.damage.down,
            census,
            transit: Some(&world.transit),
            outboxes: &[],
        }
    }

    /// Each process with its variables.
    #[inline]
    pub fn processes(&self) -> impl Iterator<Item = (Pid, &'a Node)> + Clone + use<'a, Node, Msg, Ghost> {
        Pid::all(self.nodes.len()).zip(self.nodes.iter().copied())
    }

    /// The processes whose variables satisfy `predicate`.
    #[inline]
    pub fn those(&self, predicate: impl Fn(&Node) -> bool) -> Set {
        self.processes().fold(Set::EMPTY, |set, (process, node)| set | Set::when(predicate(node), process))
    }

    /// The messages in transit, by sender, then receiver, then order of delivery.
    #[inline]
    pub fn messages(&self) -> impl Iterator<Item = &'a Envelope<Msg>> + Clone + use<'a, Node, Msg, Ghost> {
        self.transit.into_iter().flat_map(Transit::iter).chain(self.outboxes.iter().copied().flatten())
    }

    /// The first message in transit `from` one process `to` another that `pick` takes.
    #[inline]
    pub fn find_between<T>(
        &self,
        from: Pid,
        to: Pid,
        mut pick: impl FnMut(&'a Msg) -> Option<T>,
    ) -> Option<T> {
        let pick = |sent: &'a Envelope<Msg>| if sent.to == to { pick(&sent.msg) } else { None };
        match self.transit {
            Some(transit) => transit.between(from, to).find_map(pick),
            None => self.outboxes[from].iter().find_map(pick),
        }
    }

    /// For each of [`Protocol::facts`], the processes of which it is true.
    #[inline(always)]
    pub fn facts(&self) -> &'a FactSets {
        &self.census.sets
    }

    /// What the messages in transit have counted under `heading`: see [`Protocol::message_facts`].
    #[inline(always)]
    pub fn count(&self, heading: usize) -> Count {
        self.census.count(heading)
    }

    /// For each process, a bound on the numbers that variables and messages
    /// [`mention`](super::Facts::mention) for it.
    ///
    /// It may be higher than any that is left, so it shows that no number is too high, never that one is.
    #[inline(always)]
    pub fn ceilings(&self) -> &'a [u32] {
        &self.census.ceilings[..self.nodes.len()]
    }
}

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// Calls `read` with `world` as properties see it.
    #[inline(always)]
    pub fn view<T>(&self, world: &WorldOf<P, G>, read: impl FnOnce(&View<P::Node, P::Msg, G>) -> T) -> T {
        let Some(census) = &world.census else {
            return Self::view_slowly(world, &self.take_census(world), read);
        };
        // Arrays of a known length are filled without a loop.
        let nodes: &[&P::Node] = match &world.nodes[..] {
            [a, b] => &[a, b],
            [a, b, c] => &[a, b, c],
            [a, b, c, d] => &[a, b, c, d],
            [a, b, c, d, e] => &[a, b, c, d, e],
            [a, b, c, d, e, f] => &[a, b, c, d, e, f],
            _ => return Self::view_slowly(world, census, read),
        };
        read(&View::of(world, nodes, census))
    }

    #[inline(never)]
    fn view_slowly<T>(
        world: &WorldOf<P, G>,
        census: &Census,
        read: impl FnOnce(&View<P::Node, P::Msg, G>) -> T,
    ) -> T {
        read(&View::of(world, &world.nodes.iter().collect::<SmallVec<[_; 16]>>(), census))
    }
}

/// The global state, for [`Protocol::renumber`](super::Protocol::renumber) to rewrite.
pub struct Renumbering<'a, Node, Msg> {
    /// The process whose handler asked for it.
    pub by: Pid,
    /// The variables of each process.
    pub nodes: &'a mut [Node],
    pub(super) transit: &'a mut [Envelope<Msg>],
}

impl<Node, Msg> Renumbering<'_, Node, Msg> {
    /// The messages in transit.
    pub fn messages(&mut self) -> impl Iterator<Item = &mut Msg> {
        self.transit.iter_mut().map(|envelope| &mut envelope.msg)
    }
}
