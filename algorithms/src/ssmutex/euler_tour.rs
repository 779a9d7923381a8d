//! The baseline of section 3.3: one token on the virtual ring that runs around the tree.
//!
//! The tour crosses each edge twice, and a process has a counter for each time that it is visited.
//! Those counters run Dijkstra's K-state ring, with K the length of the tour.

use super::{ROOT, SsMutex};
use schedfuzz_harness::shared_memory::{Graph, Place, System, Tree, View};
use schedfuzz_harness::{Algorithm, Check, Choose, Draw, Pid, Property, SharedMemory, properties};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

properties! {
    /// No step leads from a state with one token to a state with another number. One token excludes all others.
    CLOSURE = closure("closure");
    /// Every run reaches a state with one token.
    CONVERGENCE = convergence("convergence");
    /// Every process gets the chance to execute again and again.
    CIRCULATION = leads_to("circulation");
}

/// The model `euler-tour`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename = "Adapter")]
pub struct EulerTour {
    /// The tree.
    pub tree: Tree,
    /// For each process, the visit to its parent that comes just before its own first.
    #[serde(skip)]
    entered_from: Vec<usize>,
}

/// A counter for each visit: one before each child and, but for the root, one after the last.
type Counters = SmallVec<[u32; 4]>;

/// What a process does with the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TourRule {
    /// Passes it on from the visit with this number.
    Pass(usize),
    /// Is active at its first visit: executes, and passes it on.
    Execute,
}

impl EulerTour {
    fn length(&self) -> u32 {
        2 * self.tree.parents.len() as u32
    }

    /// The counter of the visit that precedes `visit` on the tour.
    fn before(&self, view: &View<Counters>, visit: usize) -> u32 {
        let children = view.place().children();
        let back_from = match (visit.checked_sub(1), view.parent()) {
            (None, Some(parent)) => return parent[self.entered_from[view.me()]],
            (None, None) => view.of(children[children.len() - 1]),
            (Some(nth), _) => view.of(children[nth]),
        };
        back_from[back_from.len() - 1]
    }

    /// The root's first visit is the bottom of the ring.
    fn has_token(&self, view: &View<Counters>, visit: usize) -> bool {
        (view.own()[visit] == self.before(view, visit)) == (view.me() == ROOT && visit == 0)
    }

    fn tokens(&self, system: &System<Counters>) -> usize {
        system.views().map(|view| (0..view.own().len()).filter(|&at| self.has_token(&view, at)).count()).sum()
    }
}

impl Algorithm for EulerTour {
    const NAME: &str = "euler-tour";
    const ABOUT: &str = "A token on the virtual ring around a tree: the baseline for SSMutex";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.tree.processes()
    }

    fn prepare(&mut self) -> Result<(), String> {
        self.tree.prepare()?;
        let mut children = vec![0; self.processes()];
        self.entered_from = vec![0];
        for &parent in &self.tree.parents {
            self.entered_from.push(children[parent]);
            children[parent] += 1;
        }
        Ok(())
    }

    fn draw(&mut self, draw: &mut Draw) {
        self.tree.draw(draw, SsMutex::MOST_DRAWN);
    }

    fn without(&self, gone: Pid) -> Option<Self> {
        Some(Self { tree: self.tree.without(gone)?, entered_from: Vec::new() })
    }
}

impl SharedMemory for EulerTour {
    type Local = Counters;
    type Rule = TourRule;

    fn graph(&self) -> Graph {
        self.tree.graph()
    }

    fn arbitrary(&self, place: Place, choose: &mut Choose) -> Counters {
        place.neighbours.iter().map(|_| choose.pick("counter", 0..self.length())).collect()
    }

    fn rules(&self, view: &View<Counters>, offer: &mut impl FnMut(TourRule)) {
        for visit in (0..view.own().len()).filter(|&visit| self.has_token(view, visit)) {
            offer(TourRule::Pass(visit));
            if visit == 0 {
                offer(TourRule::Execute);
            }
        }
    }

    fn fire(&self, view: &View<Counters>, rule: &TourRule, own: &mut Counters) {
        let visit = if let TourRule::Pass(visit) = rule { *visit } else { 0 };
        let bottom = view.me() == ROOT && visit == 0;
        own[visit] = (self.before(view, visit) + u32::from(bottom)) % self.length();
    }

    fn check(&self, system: &System<Counters>, check: &mut Check) {
        let tokens = self.tokens(system);
        check.closed(CLOSURE, tokens == 1, || format!("there are {tokens} tokens"));
        check.converges(CONVERGENCE, tokens == 1);
        for view in system.views() {
            check.leads_to(CIRCULATION, view.me(), true, self.has_token(&view, 0));
        }
    }
}
