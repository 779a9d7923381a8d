//! States as they are, each with a number. It is the largest form, and holds any state.

use super::space::{Space, Successors, repeats_steps, take_steps};
use crate::model::{AnyData, Check, DynModel, Interner, Machine, Mark};
use crate::network::Components;
use crate::run::Executor;
use std::sync::Arc;

/// A state, and what the step to it has reported of liveness properties.
type MarkedState = (AnyData, Vec<Mark>);

pub struct Whole {
    states: Arc<Interner<MarkedState>>,
    /// A network lists its moves in an order that depends on its history, unless it is put together afresh.
    components: Option<Arc<dyn Components>>,
    executor: Executor,
    expanded: u64,
}

impl Whole {
    pub fn new(model: &DynModel, components: Option<Arc<dyn Components>>) -> Self {
        let executor = Executor::new(model, Default::default(), Arc::default());
        Self { states: Arc::new(Interner::new(u32::MAX)), components, executor, expanded: 0 }
    }
}

fn id(states: &Interner<MarkedState>, machine: &dyn Machine, marks: &[Mark]) -> u64 {
    let digest = machine.digest();
    let is_it = |(state, reported): &MarkedState| reported == marks && machine.is_in(state);
    states.id_by(digest.hash, digest.size, &is_it, &mut || (machine.state(), marks.to_vec())).into()
}

fn load(
    states: &Interner<MarkedState>,
    components: Option<&dyn Components>,
    key: &[u64],
    machine: &mut dyn Machine,
) {
    machine.restore(&states.get(key[0] as u32).0);
    components.into_iter().for_each(|components| components.reassemble(machine.slot()));
}

impl Space for Whole {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self {
            states: Arc::clone(&self.states),
            ..Self::new(self.executor.model(), self.components.clone())
        })
    }

    fn inspect(&mut self, key: &[u64], moved: bool, check: &mut Check) {
        let (state, marks) = self.states.get(key[0] as u32);
        self.executor.machine.restore(state);
        check.step_marks.clone_from(marks);
        check.judge(moved, |check| self.executor.machine.inspect(check));
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        load(&self.states, self.components.as_deref(), key, &mut *self.executor.machine);
        self.expanded += 1;
        let mut store = |machine: &mut dyn Machine, marks: &[Mark], key: &mut Vec<u64>| {
            key.push(id(&self.states, machine, marks))
        };
        take_steps(&mut self.executor, repeats_steps(self.expanded), check, out, &mut store);
    }

    fn load(&mut self, key: &[u64], machine: &mut dyn Machine) {
        load(&self.states, self.components.as_deref(), key, machine);
    }

    fn store(&mut self, machine: &mut dyn Machine, marks: &[Mark], key: &mut Vec<u64>) {
        key.push(id(&self.states, machine, marks));
    }
}
