//! The global state of a network.

use super::sealed::Sealed;
use super::transit::Transit;
use super::{Channels, Damage, Envelope};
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
    pub(super) environment: Sealed,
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
            environment: Sealed::default(),
            outgoing: Vec::new(),
        }
    }

    #[inline(always)]
    fn identity(&self) -> (&Transit<Msg>, &[Node], &Ghost, &Damage, &Round<Msg>) {
        (&self.transit, &self.nodes, &self.ghost, &self.damage, &self.calm)
    }

    /// Whether time passes between steps.
    #[inline(always)]
    pub(super) fn is_timed(&self) -> bool {
        self.environment.get().is_some_and(|environment| environment.time.is_on)
    }
}

impl<Node, Msg: Data + Ord, Ghost> World<Node, Msg, Ghost> {
    /// The places of the messages that can arrive next.
    #[inline]
    pub(super) fn arrivals(&self) -> impl Iterator<Item = usize> {
        (0..self.transit.arrivals()).filter(|place| {
            let next = || self.transit.arrival(*place).0;
            !(self.damage.holds_any() && self.damage.holds(next().from, next().to))
        })
    }
}

impl<Node: Clone, Msg: Clone, Ghost: Clone> Clone for World<Node, Msg, Ghost> {
    fn clone(&self) -> Self {
        let copy = Self::new(self.nodes.clone(), self.transit.clone(), self.ghost.clone());
        Self { damage: self.damage, calm: self.calm.clone(), environment: self.environment.clone(), ..copy }
    }

    fn clone_from(&mut self, source: &Self) {
        self.transit.clone_from(&source.transit);
        self.nodes.clone_from(&source.nodes);
        self.ghost.clone_from(&source.ghost);
        self.calm.clone_from(&source.calm);
        self.environment.clone_from(&source.environment);
        (self.channels, self.damage) = (source.channels, source.damage);
        self.outgoing.clear();
    }
}

impl<Node: PartialEq, Msg: PartialEq, Ghost: PartialEq> World<Node, Msg, Ghost> {
    #[inline(never)]
    fn equals(&self, other: &Self) -> bool {
        self.identity() == other.identity() && self.environment == other.environment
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
        self.environment.hash(state);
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
    /// Its values have lost their types, so a state that has one is not read back.
    environment: Option<()>,
}

impl<'de, Node, Msg, Ghost> Deserialize<'de> for World<Node, Msg, Ghost>
where
    Node: Deserialize<'de>,
    Msg: Data + Ord,
    Ghost: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { channels, transit: envelopes, nodes, ghost, damage, calm, environment: None } =
            Stored::<Node, Msg, Ghost>::deserialize(deserializer)?
        else {
            return Err(serde::de::Error::custom("a state with disks, timers or calls cannot be read"));
        };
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
