//! One thread's notes on the parts that it has met.

use super::Envelope;
use super::parts::{Lane, Lanes, Opening};
use crate::model::{Pid, Task};
use std::sync::Arc;

/// What this thread knows of one node or outbox.
pub(super) struct Known<Part: ?Sized> {
    pub part: Arc<Part>,
    /// Its position in the thread's censuses.
    pub census: u32,
    /// Its steps, as positions in the thread's openings.
    pub openings: (u32, u32),
    pub any_owed: bool,
    pub withheld: bool,
}

/// By id.
pub(super) type Shelf<T> = Vec<Option<T>>;

#[cold]
pub(super) fn shelve<T>(shelf: &mut Shelf<T>, id: u32, item: T) {
    shelf.resize_with(shelf.len().max(id as usize + 1), || None);
    shelf[id as usize] = Some(item);
}

#[inline(always)]
pub(super) fn fetch<T>(shelf: &Shelf<T>, id: u32) -> Option<&T> {
    shelf.get(id as usize)?.as_ref()
}

impl<Part: ?Sized> Known<Part> {
    pub fn new(
        (all, tasks): (&mut Vec<Opening>, &mut Vec<Option<Task>>),
        (openings, withheld): (Vec<(Opening, Option<Task>)>, bool),
        part: Arc<Part>,
        census: usize,
    ) -> Self {
        let any_owed = withheld || openings.iter().any(|(_, task)| task.is_some());
        let span = (all.len() as u32, openings.len() as u32);
        all.extend(openings.iter().map(|(opening, _)| opening));
        tasks.extend(openings.iter().map(|(_, task)| task));
        Self { part, census: census as u32, openings: span, any_owed, withheld }
    }
}

type Outbox<Msg> = Known<[Envelope<Msg>]>;

/// The known parts of one process.
pub(super) struct Site<Node, Msg> {
    pub nodes: Shelf<Known<Node>>,
    pub outboxes: Shelf<Outbox<Msg>>,
}

impl<Node, Msg> Site<Node, Msg> {
    /// The node and the outbox that `ids` give the process `at` this site, if both are known.
    #[inline(always)]
    pub fn parts<L: Lane>(&self, at: usize, ids: &[L]) -> Option<(&Known<Node>, &Outbox<Msg>)> {
        let (node, outbox) = (ids[Lanes::node(Pid(at as u16))], ids[Lanes::outbox(Pid(at as u16))]);
        Some((fetch(&self.nodes, node.id())?, fetch(&self.outboxes, outbox.id())?))
    }
}
