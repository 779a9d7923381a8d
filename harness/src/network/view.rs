//! The global state as a protocol's properties see it.

use super::Envelope;
use crate::model::{Pid, Set};

/// Every process, every message in transit and the ghost variables, to read.
pub struct View<'a, Node, Msg, Ghost = ()> {
    /// The variables of each process.
    pub nodes: &'a [&'a Node],
    /// The history kept by [`Protocol::watch`](super::Protocol::watch).
    pub ghost: &'a Ghost,
    /// The processes that have crashed and not yet restarted.
    pub down: Set,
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

    /// For each of several facts about one process, the processes of which it is true.
    ///
    /// This is the fast way to look at every process: a formula can then be decided for all of them at
    /// once, by operations on sets and without a branch.
    #[inline(always)]
    pub fn classify<const FACTS: usize>(&self, facts: impl Fn(Pid, &Node) -> [bool; FACTS]) -> [Set; FACTS] {
        // Eight processes at a time: one byte for each fact, and in it one bit for each process.
        let eight_from = |first: usize| {
            let (mut rows, nodes) = ([[false; FACTS]; 8], &self.nodes[first..]);
            for ((row, node), process) in rows.iter_mut().zip(nodes).zip(first as u16..) {
                *row = facts(Pid(process), node);
            }
            // Kept in memory, the rows are written by byte and read by vector.
            let rows = std::hint::black_box(&rows);
            let shift_in = |bytes: [u8; FACTS], row: &[bool; FACTS]| {
                std::array::from_fn(|fact| {
                    bytes[fact].wrapping_add(bytes[fact]).wrapping_add(row[fact].into())
                })
            };
            std::hint::black_box(rows.iter().rev().fold([0; FACTS], shift_in))
        };
        let (mut sets, mut first) = ([Set::EMPTY; FACTS], (self.nodes.len() - 1) / 8 * 8);
        loop {
            let bytes = eight_from(first);
            if self.nodes.len() <= 8 {
                return bytes.map(|byte| Set::from_bits(byte.into()));
            }
            sets.iter_mut()
                .zip(bytes)
                .for_each(|(set, byte)| *set |= Set::from_bits(u64::from(byte) << first));
            if first == 0 {
                return sets;
            }
            first -= 8;
        }
    }

    /// The messages in transit, by sender, then receiver, then order of delivery.
    #[inline]
    pub fn messages(&self) -> impl Iterator<Item = &'a Envelope<Msg>> + Clone + use<'a, Node, Msg, Ghost> {
        self.transit.iter().copied().flatten()
    }
}

/// Calls `read` with the first `count` results of `part`, if it has them all. A few need no allocation.
#[inline(always)]
pub(super) fn gathered<T: Copy, R>(
    count: usize,
    part: impl Fn(usize) -> Option<T>,
    read: impl FnOnce(&[T]) -> R,
) -> Option<R> {
    let (mut few, many);
    Some(read(if count <= 8 {
        few = [part(0)?; 8];
        for (index, slot) in few.iter_mut().enumerate().take(count).skip(1) {
            *slot = part(index)?;
        }
        &few[..count]
    } else {
        many = (0..count).map(part).collect::<Option<Vec<_>>>()?;
        &many
    }))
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
