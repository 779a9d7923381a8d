//! A primary copies `size` writes to its backups. A backup that sees a gap asks for the rest of the log.

use crate::{Handlers, Id, PROCESSES, others};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const PRIMARY: Id = 0;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    log: Vec<u32>,
    /// How much of the log each backup has acknowledged, and how much all have.
    acknowledged: BTreeMap<Id, usize>,
    committed: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    Write,
    Append { at: usize, entries: Vec<u32> },
    Ack(usize),
    Missing(usize),
}

pub struct Replication;

impl Handlers for Replication {
    const NAME: &str = "replication";
    type Node = Node;
    type Msg = Msg;

    fn input(size: u8, me: Id, node: &Node) -> Option<Msg> {
        (me == PRIMARY && node.log.len() < size.into()).then_some(Msg::Write)
    }

    fn handle(me: Id, from: Id, node: &mut Node, msg: Msg, mut send: impl FnMut(Id, Msg)) {
        let length = node.log.len();
        match msg {
            Msg::Write => {
                node.log.push(100 + length as u32);
                others(me)
                    .for_each(|to| send(to, Msg::Append { at: length, entries: node.log[length..].into() }));
            }
            Msg::Append { at, .. } if at > length => send(from, Msg::Missing(length)),
            Msg::Append { at, entries } => {
                node.log.extend(entries.into_iter().skip(length - at));
                send(from, Msg::Ack(node.log.len()));
            }
            Msg::Ack(held) => {
                node.acknowledged.insert(from, held);
                if node.acknowledged.len() + 1 == PROCESSES.into() {
                    node.committed = node.acknowledged.values().copied().min().unwrap_or(0);
                }
            }
            Msg::Missing(at) => send(from, Msg::Append { at, entries: node.log[at..].into() }),
        }
    }

    fn is_safe(nodes: &[&Node]) -> bool {
        let primary = nodes[usize::from(PRIMARY)];
        nodes.iter().all(|node| primary.log.starts_with(&node.log) && node.log.len() >= primary.committed)
    }
}
