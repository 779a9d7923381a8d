//! The three-state ring: a privilege travels up and down, and the top looks across to the bottom.

use schedfuzz_harness::shared_memory::{Graph, Place, System, View};
use schedfuzz_harness::{Algorithm, Check, Choose, Draw, Property, SharedMemory};
use serde::{Deserialize, Serialize};

/// The parameters of `dijkstra-3`.
#[derive(Clone, Serialize, Deserialize)]
pub struct ThreeState {
    /// How many processes there are.
    pub processes: usize,
}

impl Default for ThreeState {
    fn default() -> Self {
        Self { processes: 4 }
    }
}

impl Algorithm for ThreeState {
    const NAME: &str = "dijkstra-3";
    const ABOUT: &str = "Dijkstra's self-stabilizing ring with three states";
    const PROPERTIES: &[Property] = super::PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }

    fn prepare(&mut self) -> Result<(), String> {
        super::at_least_three(self.processes)
    }

    fn draw(&mut self, draw: &mut Draw) {
        draw.processes("processes", &mut self.processes, 3..=super::MOST_DRAWN);
    }
}

/// The rules of the three-state ring. Values count modulo 3.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rule {
    /// The bottom is one behind its right neighbour, and counts down.
    Bottom,
    /// The top's neighbours agree, and it moves to one ahead of them.
    Top,
    /// A process between them is one behind its left neighbour, and catches up.
    FollowLeft,
    /// The same for its right neighbour.
    FollowRight,
}

fn next(value: u8) -> u8 {
    (value + 1) % 3
}

impl SharedMemory for ThreeState {
    type Local = u8;
    type Rule = Rule;

    fn graph(&self) -> Graph {
        Graph::ring(self.processes)
    }

    fn arbitrary(&self, _: Place, choose: &mut Choose) -> u8 {
        choose.pick("value", 0..3u8)
    }

    fn rules(&self, view: &View<u8>, offer: &mut impl FnMut(Rule)) {
        let (left, own, right) = (*view.left(), *view.own(), *view.right());
        let (bottom, top) = (view.me().index() == 0, view.me().index() == self.processes - 1);
        if top && left == right && next(left) != own {
            offer(Rule::Top);
        }
        if !top && !bottom && next(own) == left {
            offer(Rule::FollowLeft);
        }
        if !top && next(own) == right {
            offer(if bottom { Rule::Bottom } else { Rule::FollowRight });
        }
    }

    fn fire(&self, view: &View<u8>, rule: &Rule, own: &mut u8) {
        *own = match rule {
            Rule::Bottom => next(next(*own)),
            Rule::Top => next(*view.left()),
            Rule::FollowLeft | Rule::FollowRight => next(*own),
        };
    }

    fn check(&self, system: &System<u8>, check: &mut Check) {
        super::check_privileges(self, system, check);
    }
}
