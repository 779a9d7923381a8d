//! Shared memory: you write guarded commands over a graph, and the harness owns the daemon and the faults.

mod adapter;
mod by_hand;
mod graph;
mod setting;
mod tree;
mod view;

pub use adapter::{Configuration, Shared, SharedMove};
pub use graph::{Graph, Place};
pub use setting::{Fairness, Setting, Start};
pub use tree::{Shape, Tree};
pub use view::{Step, System, View};

use crate::model::{Algorithm, Check, Choose, Daemon, Data, Pid, PropertyId, Value};

/// An algorithm as guarded commands. [`Shared`] turns it into a [`Model`](crate::Model).
pub trait SharedMemory: Algorithm {
    /// The variables of one process.
    type Local: Data;
    /// A guarded command, with everything that is chosen for it. Its variants are the kinds of move.
    type Rule: Data;

    /// Who reads whom. Called once, after [`prepare`](Algorithm::prepare).
    fn graph(&self) -> Graph;

    /// Any value of the variables of the process at `place`, for `start=any` and for corruptions.
    fn arbitrary(&self, place: Place, choose: &mut Choose) -> Self::Local;

    /// Offers each rule whose guard holds. The daemon chooses among several.
    fn rules(&self, view: &View<Self::Local>, offer: &mut impl FnMut(Self::Rule));

    /// Runs `rule` on `own`, the variables of the process. `view` shows the state before the step.
    fn fire(&self, view: &View<Self::Local>, rule: &Self::Rule, own: &mut Self::Local);

    /// Reports the properties of one global state.
    fn check(&self, system: &System<Self::Local>, check: &mut Check);

    /// Reports the properties of one step. Corruptions are not shown to it.
    fn check_step(&self, _step: &Step<Self::Local, Self::Rule>, _check: &mut Check) {}

    /// The variables under `start=clean`. By default, the first option of every choice in
    /// [`arbitrary`](Self::arbitrary).
    fn clean(&self, place: Place) -> Self::Local {
        Choose::simplest(|choose| self.arbitrary(place, choose))
    }

    /// The defaults of the adapter's own parameters.
    fn setting() -> Setting {
        Setting::default()
    }

    /// The daemons under which the properties are claimed. The fuzzer draws from these.
    fn daemons(&self) -> &'static [Daemon] {
        Setting::EVERY_DAEMON
    }

    /// Whether `property` means anything in `setting`.
    fn applies_in(&self, _property: PropertyId, _setting: &Setting) -> bool {
        true
    }

    /// A hash of what matters in a state: see [`Model::abstraction`](crate::Model::abstraction).
    fn abstraction(&self, _system: &System<Self::Local>) -> Option<u64> {
        None
    }

    /// The variables that replays show. By default, all of them.
    fn variables(&self, local: &Self::Local) -> Value {
        Value::of(local)
    }

    /// A word or two for diagrams to write on a process.
    fn label(&self, _local: &Self::Local) -> Option<String> {
        None
    }

    /// What a process does by `rule`, as words that follow its name.
    fn words(&self, _rule: &Self::Rule) -> Option<String> {
        None
    }

    /// How many rules `process` is offered. This is for properties to call, not to override.
    #[inline]
    fn privileges(&self, system: &System<Self::Local>, process: Pid) -> usize {
        let mut count = 0;
        self.rules(&system.view(process), &mut |_| count += 1);
        count
    }
}
