//! Single-decree Paxos. `size` processes propose, and try a higher ballot when their timer fires.

use crate::{Handlers, Id, is_majority, others};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A round, and who leads it.
type Ballot = (u32, Id);
type Value = u8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    promised: Ballot,
    accepted: Option<(Ballot, Value)>,
    role: Role,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Role {
    #[default]
    Idle,
    Preparing(Ballot, BTreeMap<Id, Option<(Ballot, Value)>>),
    Proposing(Ballot, Value, BTreeSet<Id>),
    Decided(Value),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    Propose,
    Prepare(Ballot),
    Promise(Ballot, Option<(Ballot, Value)>),
    Accept(Ballot, Value),
    Accepted(Ballot),
}

pub struct Paxos;

impl Handlers for Paxos {
    const NAME: &str = "paxos";
    type Node = Node;
    type Msg = Msg;

    fn input(size: u8, me: Id, node: &Node) -> Option<Msg> {
        (me < size && node.role == Role::Idle).then_some(Msg::Propose)
    }

    fn timer(_: Id, node: &Node) -> Option<Msg> {
        matches!(node.role, Role::Preparing(..) | Role::Proposing(..)).then_some(Msg::Propose)
    }

    fn handle(me: Id, from: Id, node: &mut Node, msg: Msg, mut send: impl FnMut(Id, Msg)) {
        match (msg, &mut node.role) {
            (Msg::Propose, _) => {
                node.promised = (node.promised.0 + 1, me);
                node.role = Role::Preparing(node.promised, [(me, node.accepted)].into());
                others(me).for_each(|to| send(to, Msg::Prepare(node.promised)));
            }
            (Msg::Prepare(ballot), _) if ballot > node.promised => {
                node.promised = ballot;
                send(from, Msg::Promise(ballot, node.accepted));
            }
            (Msg::Promise(ballot, accepted), Role::Preparing(own, promises)) if ballot == *own => {
                promises.insert(from, accepted);
                if is_majority(promises.len()) {
                    let value = promises.values().flatten().max().map_or(me, |(_, value)| *value);
                    let mut voters = BTreeSet::new();
                    if ballot >= node.promised {
                        node.accepted = Some((ballot, value));
                        voters.insert(me);
                    }
                    node.role = Role::Proposing(ballot, value, voters);
                    others(me).for_each(|to| send(to, Msg::Accept(ballot, value)));
                }
            }
            (Msg::Accept(ballot, value), _) if ballot >= node.promised => {
                (node.promised, node.accepted) = (ballot, Some((ballot, value)));
                send(from, Msg::Accepted(ballot));
            }
            (Msg::Accepted(ballot), Role::Proposing(own, value, voters)) if ballot == *own => {
                voters.insert(from);
                if is_majority(voters.len()) {
                    node.role = Role::Decided(*value);
                }
            }
            _ => {}
        }
    }

    fn is_safe(nodes: &[&Node]) -> bool {
        let mut decided = nodes.iter().map(|node| &node.role).filter(|role| matches!(role, Role::Decided(_)));
        decided.next().is_none_or(|first| decided.all(|other| other == first))
    }
}
