//! The four-state machines: a privilege travels up a chain and back. SSMutex extends this to trees.

use schedfuzz_harness::shared_memory::{Graph, Place, System, View};
use schedfuzz_harness::{Algorithm, Check, Choose, Draw, Property, SharedMemory};
use serde::{Deserialize, Serialize};

/// The parameters of `dijkstra-4`.
#[derive(Clone, Serialize, Deserialize)]
pub struct FourState {
    /// How many processes there are.
    pub processes: usize,
}

impl Default for FourState {
    fn default() -> Self {
        Self { processes: 4 }
    }
}

impl Algorithm for FourState {
    const NAME: &str = "dijkstra-4";
    const ABOUT: &str = "Dijkstra's self-stabilizing ring with four states";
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

/// The variables of one process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Local {
    /// The colour of the last wave that has come by.
    pub x: bool,
    /// Whether that wave is still further up. Always true at the bottom and false at the top.
    pub up: bool,
}

/// The rules of the four-state machines.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rule {
    /// The wave is back at the bottom, which starts the next.
    Start,
    /// A new wave arrives from the left.
    Climb,
    /// The wave comes back from the right.
    Descend,
}

impl SharedMemory for FourState {
    type Local = Local;
    type Rule = Rule;

    /// The top and the bottom never read each other.
    fn graph(&self) -> Graph {
        Graph::chain(self.processes)
    }

    fn arbitrary(&self, place: Place, choose: &mut Choose) -> Local {
        let (bottom, top) = (place.parent().is_none(), place.children().is_empty());
        Local { x: choose.flag("x"), up: bottom || (!top && choose.flag("up")) }
    }

    fn rules(&self, view: &View<Local>, offer: &mut impl FnMut(Rule)) {
        let (own, bottom) = (view.own(), view.me().index() == 0);
        if !bottom && own.x != view.left().x {
            offer(Rule::Climb);
        }
        if own.up && own.x == view.right().x && !view.right().up {
            offer(if bottom { Rule::Start } else { Rule::Descend });
        }
    }

    fn fire(&self, view: &View<Local>, rule: &Rule, own: &mut Local) {
        match rule {
            Rule::Start => own.x = !own.x,
            Rule::Climb => *own = Local { x: !own.x, up: view.me().index() < self.processes - 1 },
            Rule::Descend => own.up = false,
        }
    }

    fn check(&self, system: &System<Local>, check: &mut Check) {
        super::check_privileges(self, system, check);
    }
}
