//! The global state of a network.

use super::links::Damage;
use super::transit::Transit;
use super::view::FEW;
use super::{FactSets, View};
use serde::{Deserialize, Serialize};

/// The state of a [`Network`](super::Network).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct World<Node, Msg, Ghost> {
    pub(super) transit: Transit<Msg>,
    pub(super) nodes: Vec<Node>,
    pub(super) ghost: Ghost,
    pub(super) damage: Damage,
    /// Follows from `nodes`.
    #[serde(with = "super::facts::trimmed")]
    pub(super) facts: FactSets,
}

impl<Node, Msg, Ghost> World<Node, Msg, Ghost> {
    /// Calls `read` with this state as properties see it.
    #[inline(always)]
    pub fn view<T>(&self, read: impl FnOnce(&View<Node, Msg, Ghost>) -> T) -> T {
        let Self { ghost, facts, damage, transit, nodes } = self;
        let (few, many): ([&Node; FEW], Vec<&Node>);
        let nodes = if nodes.len() <= FEW {
            few = std::array::from_fn(|index| nodes.get(index).unwrap_or(&nodes[0]));
            &few[..nodes.len()]
        } else {
            many = nodes.iter().collect();
            &many[..]
        };
        read(&View { nodes, ghost, facts, down: damage.down, transit: &[&transit.0] })
    }
}
