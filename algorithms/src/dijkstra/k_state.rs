//! The K-state ring: each process copies its left neighbour, and the bottom counts up.

use schedfuzz_harness::shared_memory::{Graph, Place, Setting, System, View};
use schedfuzz_harness::{Algorithm, Check, Choose, Daemon, Draw, Pid, Property, SharedMemory};
use serde::{Deserialize, Serialize};

/// The parameters of `dijkstra-k`.
#[derive(Clone, Serialize, Deserialize)]
pub struct KState {
    /// How many processes the ring has.
    pub processes: usize,
    /// How many values a counter has. By default, as many as there are processes.
    pub k: Option<u32>,
}

/// The rules of the K-state ring.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rule {
    /// The bottom equals its left neighbour, and moves on to the next value.
    Count,
    /// Another process differs from its left neighbour, and takes its value.
    Copy,
}

impl KState {
    fn k(&self) -> u32 {
        self.k.unwrap_or(self.processes as u32)
    }
}

impl Default for KState {
    fn default() -> Self {
        Self { processes: 4, k: None }
    }
}

impl Algorithm for KState {
    const NAME: &str = "dijkstra-k";
    const ABOUT: &str = "Dijkstra's self-stabilizing ring with K states";
    const PROPERTIES: &[Property] = super::PROPERTIES;

    fn processes(&self) -> usize {
        self.processes
    }

    fn prepare(&mut self) -> Result<(), String> {
        super::at_least_three(self.processes)?;
        if self.k() < 2 { Err("`k` must be at least 2".into()) } else { Ok(()) }
    }

    fn draw(&mut self, draw: &mut Draw) {
        let most = self.k.map_or(super::MOST_DRAWN, |k| u64::from(k).clamp(3, super::MOST_DRAWN));
        draw.processes("processes", &mut self.processes, 3..=most);
    }

    fn outside_assumptions(&self) -> Option<String> {
        (self.k() as usize + 1 < self.processes)
            .then(|| "`k` is below the number of processes less one".into())
    }
}

impl SharedMemory for KState {
    type Local = u32;
    type Rule = Rule;

    fn graph(&self) -> Graph {
        Graph::ring(self.processes)
    }

    fn arbitrary(&self, _: Place, choose: &mut Choose) -> u32 {
        choose.pick("counter", 0..self.k())
    }

    fn rules(&self, view: &View<u32>, offer: &mut impl FnMut(Rule)) {
        match (view.me() == Pid(0), view.own() == view.left()) {
            (true, true) => offer(Rule::Count),
            (false, false) => offer(Rule::Copy),
            _ => {}
        }
    }

    fn fire(&self, view: &View<u32>, rule: &Rule, own: &mut u32) {
        *own = match rule {
            Rule::Count => (*own + 1) % self.k(),
            Rule::Copy => *view.left(),
        };
    }

    fn check(&self, system: &System<u32>, check: &mut Check) {
        super::check_privileges(self, system, check);
    }

    /// One value fewer than processes is enough only while they move one at a time.
    fn daemons(&self) -> &'static [Daemon] {
        if (self.k() as usize) < self.processes { &[Daemon::Central] } else { Setting::EVERY_DAEMON }
    }
}
