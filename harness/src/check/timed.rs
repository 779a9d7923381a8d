//! The states of a network in which time passes, as rows of numbers.
//!
//! Every step changes what is known of the time, so a memo would have an entry for each and save nothing.

use super::memoized::Memoized;
use super::space::{Space, Successors, repeats_steps, take_steps};
use crate::model::{Check, DynModel, Machine, Mark};
use crate::network::Components;
use crate::run::Executor;
use std::sync::Arc;

pub struct Timed {
    rows: Memoized<u32>,
    executor: Executor,
    expanded: u64,
}

impl Timed {
    pub fn new(model: &DynModel, components: Arc<dyn Components>) -> Self {
        let executor = Executor::new(model, Default::default(), Arc::default());
        Self { rows: Memoized::new(components, model.processes()), executor, expanded: 0 }
    }
}

impl Space for Timed {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self::new(self.executor.model(), Arc::clone(&self.rows.components)))
    }

    fn inspect(&mut self, key: &[u64], moved: bool, check: &mut Check) {
        self.rows.inspect(key, moved, check);
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        self.rows.load(key, &mut *self.executor.machine);
        self.expanded += 1;
        let mut store = |machine: &mut dyn Machine, marks: &[Mark], key: &mut Vec<u64>| {
            self.rows.append(machine, true, marks, key)
        };
        take_steps(&mut self.executor, repeats_steps(self.expanded), check, out, &mut store);
    }

    fn load(&mut self, key: &[u64], machine: &mut dyn Machine) {
        self.rows.load(key, machine);
    }

    fn store(&mut self, machine: &mut dyn Machine, marks: &[Mark], key: &mut Vec<u64>) {
        self.rows.append(machine, false, marks, key);
    }
}
