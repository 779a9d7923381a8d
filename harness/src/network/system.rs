//! A protocol together with its network's parameters.

use super::{Links, Protocol, World};
use crate::model::{Algorithm, Data, Draw, Pid, Property, PropertyId, Set};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

/// A [`Protocol`] on at most 64 processes, with a channel between every two.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename = "Adapter")]
pub struct Network<P, Ghost = ()> {
    /// The protocol's parameters.
    pub protocol: P,
    /// The network's parameters.
    #[serde(deserialize_with = "super::links::read")]
    pub links: Links,
    #[serde(skip)]
    ghost: PhantomData<Ghost>,
}

pub(super) type WorldOf<P, G> = World<<P as Protocol<G>>::Node, <P as Protocol<G>>::Msg, G>;

impl<P: Protocol<G>, G: Data + Default> Default for Network<P, G> {
    fn default() -> Self {
        Self::new(P::default())
    }
}

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// `protocol` on its default links.
    pub fn new(protocol: P) -> Self {
        Self { protocol, links: P::links(), ghost: PhantomData }
    }

    /// The processes that faults can strike.
    #[inline]
    pub(super) fn can_fail(&self) -> Set {
        let everyone = Pid::all(self.protocol.processes());
        everyone.filter(|process| self.protocol.can_fail(*process)).collect::<Set>() - self.links.spared
    }
}

impl<P: Protocol<G>, G: Data + Default> Algorithm for Network<P, G> {
    const NAME: &str = P::NAME;
    const ABOUT: &str = P::ABOUT;
    const PROPERTIES: &[Property] = P::PROPERTIES;

    fn processes(&self) -> usize {
        self.protocol.processes()
    }

    fn prepare(&mut self) -> Result<(), String> {
        self.links.check(self.processes()).and_then(|()| self.protocol.prepare())
    }

    fn draw(&mut self, draw: &mut Draw) {
        self.protocol.draw(draw);
        for (name, budget) in self.links.budgets() {
            draw.budget(name, budget);
        }
    }

    fn applies(&self, property: PropertyId) -> bool {
        self.protocol.applies(property)
    }

    fn outside_assumptions(&self) -> Option<String> {
        self.protocol.outside_assumptions().or_else(|| self.protocol.links_outside_assumptions(&self.links))
    }

    fn role(&self, process: Pid) -> &'static str {
        self.protocol.role(process)
    }

    fn without(&self, gone: Pid) -> Option<Self> {
        let links = Links { spared: self.links.spared.without(gone), ..self.links };
        Some(Self { protocol: self.protocol.without(gone)?, links, ghost: PhantomData })
    }
}
