//! The global state as a protocol's properties see it.

use super::transit::Transit;
use super::{Damage, Envelope, World};
use crate::model::{Pid, Set};
use std::cell::Cell;

/// Every process, every message in transit and the ghost variables, to read.
pub struct View<'a, Node, Msg, Ghost = ()> {
    /// The variables of each process.
    pub nodes: &'a [&'a Node],
    /// The history kept by [`Protocol::watch`](super::Protocol::watch).
    pub ghost: &'a Ghost,
    /// The processes that have crashed and not yet restarted, or have stopped for good.
    pub down: Set,
    /// Those of them that have stopped for good.
    pub stopped: Set,
    /// The processes that are paused.
    pub paused: Set,
    /// A run has its messages here, and a search has them in `outboxes`.
    pub(super) transit: Option<&'a Transit<Msg>>,
    pub(super) outboxes: &'a [&'a [Envelope<Msg>]],
    /// Set by the default `within_bounds`, so that a search need not ask after every step.
    pub(super) bounds_nothing: Cell<bool>,
}

impl<'a, Node, Msg, Ghost> View<'a, Node, Msg, Ghost> {
    #[inline(always)]
    pub(super) fn new(
        nodes: &'a [&'a Node],
        outboxes: &'a [&'a [Envelope<Msg>]],
        ghost: &'a Ghost,
        &Damage { down, stopped, paused, .. }: &Damage,
    ) -> Self {
        Self {
            nodes,
            ghost,
            down,
            stopped,
            paused,
            transit: None,
            outboxes,
            bounds_nothing: Cell::new(false),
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
}

/// Calls `read` with `items` in a slice, which for a few of them is on the stack.
#[inline(always)]
pub(super) fn gathered<I: Copy, T>(
    count: usize,
    item: impl Fn(usize) -> I,
    read: impl FnOnce(&[I]) -> T,
) -> T {
    const FEW: usize = 8;
    let (mut few, mut many) = ([item(0); FEW], Vec::new());
    if count <= FEW {
        (1..count).for_each(|at| few[at] = item(at));
    } else {
        many.extend((0..count).map(item));
    }
    read(if count <= FEW { &few[..count] } else { &many })
}

impl<Node, Msg, Ghost> World<Node, Msg, Ghost> {
    #[inline(always)]
    pub(super) fn view<T>(&self, read: impl FnOnce(&View<Node, Msg, Ghost>) -> T) -> T {
        gathered(
            self.nodes.len(),
            |at| &self.nodes[at],
            |nodes| {
                read(&View {
                    transit: Some(&self.transit),
                    ..View::new(nodes, &[], &self.ghost, &self.damage)
                })
            },
        )
    }
}

/// A process that has just moved, for [`Protocol::observe`](super::Protocol::observe).
pub struct Moved<'a, Node> {
    /// The process.
    pub process: Pid,
    /// Its variables.
    pub node: &'a Node,
    /// Set by the default `observe`, so that a search need not ask after every step.
    pub(super) is_ignored: Cell<bool>,
}

impl<'a, Node> Moved<'a, Node> {
    #[inline(always)]
    pub(super) fn new(process: Pid, node: &'a Node) -> Self {
        Self { process, node, is_ignored: Cell::new(false) }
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
    /// The messages in transit, late copies, and the timers that have a duration. One may come more than once.
    pub fn messages(&mut self) -> impl Iterator<Item = &mut Msg> {
        self.transit.iter_mut().map(|envelope| &mut envelope.msg)
    }
}
