//! The global state of a network.

use super::links::Damage;
use super::transit::Transit;
use super::{Channels, Envelope};
use crate::model::{Data, Pid};
use serde::{Deserialize, Deserializer, Serialize};
use std::hash::{Hash, Hasher};

/// `None` until a timer fires for free. From then on no fault strikes, and it has the timers that are still
/// to fire in this round.
pub(super) type Round<Msg> = Option<Vec<(Pid, Msg)>>;

/// The state of a [`Network`](super::Network). [`Network::view`](super::Network::view) reads it.
#[derive(Debug, Serialize)]
pub struct World<Node, Msg, Ghost> {
    pub(super) channels: Channels,
    pub(super) transit: Transit<Msg>,
    pub(super) nodes: Vec<Node>,
    pub(super) ghost: Ghost,
    pub(super) damage: Damage,
    pub(super) calm: Round<Msg>,
    /// Where a handler puts what it sends. It is empty between steps.
    #[serde(skip)]
    pub(super) outgoing: Vec<Envelope<Msg>>,
}

impl<Node, Msg, Ghost> World<Node, Msg, Ghost> {
    pub(super) fn new(nodes: Vec<Node>, transit: Transit<Msg>, ghost: Ghost) -> Self {
        Self {
            channels: transit.channels(),
            transit,
            nodes,
            ghost,
            damage: Damage::default(),
            calm: None,
            outgoing: Vec::new(),
        }
    }

    #[inline(always)]
    fn identity(&self) -> (&Transit<Msg>, &[Node], &Ghost, &Damage, &Round<Msg>) {
        (&self.transit, &self.nodes, &self.ghost, &self.damage, &self.calm)
    }
}

impl<Node: Clone, Msg: Clone, Ghost: Clone> Clone for World<Node, Msg, Ghost> {
    fn clone(&self) -> Self {
        let copy = Self::new(self.nodes.clone(), self.transit.clone(), self.ghost.clone());
        Self { damage: self.damage, calm: self.calm.clone(), ..copy }
    }

    fn clone_from(&mut self, source: &Self) {
        self.transit.clone_from(&source.transit);
        self.nodes.clone_from(&source.nodes);
        self.ghost.clone_from(&source.ghost);
        self.calm.clone_from(&source.calm);
        (self.channels, self.damage) = (source.channels, source.damage);
        self.outgoing.clear();
    }
}

impl<Node: PartialEq, Msg: PartialEq, Ghost: PartialEq> World<Node, Msg, Ghost> {
    #[inline(never)]
    fn equals(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl<Node: PartialEq, Msg: PartialEq, Ghost: PartialEq> PartialEq for World<Node, Msg, Ghost> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        // A run compares each state with an earlier one, and this nearly always tells them apart.
        self.transit.resembles(&other.transit) && self.equals(other)
    }
}

impl<Node: Eq, Msg: Eq, Ghost: Eq> Eq for World<Node, Msg, Ghost> {}

impl<Node: Hash, Msg: Hash, Ghost: Hash> Hash for World<Node, Msg, Ghost> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// A [`World`] as it is serialized.
#[derive(Deserialize)]
#[serde(rename = "World")]
struct Stored<Node, Msg, Ghost> {
    channels: Channels,
    transit: Vec<Envelope<Msg>>,
    nodes: Vec<Node>,
    ghost: Ghost,
    damage: Damage,
    calm: Round<Msg>,
}

impl<'de, Node, Msg, Ghost> Deserialize<'de> for World<Node, Msg, Ghost>
where
    Node: Deserialize<'de>,
    Msg: Data + Ord,
    Ghost: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { channels, transit: envelopes, nodes, ghost, damage, calm } =
            Stored::<Node, Msg, Ghost>::deserialize(deserializer)?;
        let mut transit = Transit::new(nodes.len(), channels);
        for envelope in envelopes {
            if envelope.from.max(envelope.to).index() >= nodes.len() {
                return Err(serde::de::Error::custom("a message names a process that does not exist"));
            }
            transit.push(envelope);
        }
        Ok(Self { damage, calm, ..Self::new(nodes, transit, ghost) })
    }
}
