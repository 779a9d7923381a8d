//! The global state as a protocol's properties see it.

use super::{Envelope, FactSets};
use crate::model::{Pid, Set};

/// Every process, every message in transit and the ghost variables, to read.
pub struct View<'a, Node, Msg, Ghost = ()> {
    /// The variables of each process.
    pub nodes: &'a [&'a Node],
    /// The history kept by [`Protocol::watch`](super::Protocol::watch).
    pub ghost: &'a Ghost,
    /// The processes that have crashed and not yet restarted.
    pub down: Set,
    /// For each of [`Protocol::facts`](super::Protocol::facts), the processes of which it is true.
    pub facts: &'a FactSets,
    pub(super) transit: &'a [&'a [Envelope<Msg>]],
}

impl<'a, Node, Msg, Ghost> View<'a, Node, Msg, Ghost> {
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
        self.transit.iter().copied().flatten()
    }

    /// Calls `visit` with each of [`messages`](Self::messages) until it gives `None`. It is the faster loop.
    #[inline(always)]
    pub fn try_each_message(&self, mut visit: impl FnMut(&'a Envelope<Msg>) -> Option<()>) -> Option<()> {
        for stretch in self.transit {
            for envelope in *stretch {
                visit(envelope)?;
            }
        }
        Some(())
    }
}

/// A view of this many processes needs no allocation.
pub(super) const FEW: usize = 6;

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
