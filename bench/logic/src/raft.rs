//! Raft's election. A server that does not lead stands when its timer fires, and its vote is durable.

use crate::{Handlers, Id, is_majority, others};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

type Term = u32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    term: Term,
    voted_for: Option<Id>,
    role: Role,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Role {
    #[default]
    Follower,
    Candidate(BTreeSet<Id>),
    Leader,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    Timeout,
    RequestVote(Term),
    Vote(Term),
    Heartbeat(Term),
}

pub struct Raft;

impl Handlers for Raft {
    const NAME: &str = "raft";
    type Node = Node;
    type Msg = Msg;

    fn input(_: u8, _: Id, _: &Node) -> Option<Msg> {
        None
    }

    fn timer(_: Id, node: &Node) -> Option<Msg> {
        (node.role != Role::Leader).then_some(Msg::Timeout)
    }

    fn handle(me: Id, from: Id, node: &mut Node, msg: Msg, mut send: impl FnMut(Id, Msg)) {
        if let Msg::RequestVote(term) | Msg::Vote(term) | Msg::Heartbeat(term) = msg
            && term > node.term
        {
            *node = Node { term, ..Node::default() };
        }
        match (msg, &mut node.role) {
            (Msg::Timeout, _) => {
                *node = Node { term: node.term + 1, voted_for: Some(me), role: Role::Candidate([me].into()) };
                others(me).for_each(|to| send(to, Msg::RequestVote(node.term)));
            }
            (Msg::RequestVote(term), _) if term == node.term && node.voted_for.is_none() => {
                node.voted_for = Some(from);
                send(from, Msg::Vote(term));
            }
            (Msg::Vote(term), Role::Candidate(voters)) if term == node.term => {
                voters.insert(from);
                if is_majority(voters.len()) {
                    node.role = Role::Leader;
                    others(me).for_each(|to| send(to, Msg::Heartbeat(term)));
                }
            }
            (Msg::Heartbeat(term), _) if term == node.term => node.role = Role::Follower,
            _ => {}
        }
    }

    fn restart(crashed: &Node) -> Node {
        Node { role: Role::Follower, ..*crashed }
    }

    fn is_safe(nodes: &[&Node]) -> bool {
        let leaders = || nodes.iter().filter(|node| node.role == Role::Leader);
        leaders().all(|one| leaders().filter(|other| other.term == one.term).count() == 1)
    }
}
