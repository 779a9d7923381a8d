//! States as they are, each with a number. It is the largest form, and holds any state.

use super::space::{Landing, Space, Successors, Trouble, each_step, repeats_steps};
use crate::model::{AnyData, Check, DynModel, Interner, Machine, Mark};
use crate::network::{Components, Lanes};
use crate::run::Executor;
use std::sync::Arc;

/// A state, and what the step to it has reported of liveness properties.
type MarkedState = (AnyData, Vec<Mark>);

pub struct Whole {
    states: Arc<Interner<MarkedState>>,
    /// A network lists its moves in an order that depends on its history, unless it is put together afresh.
    components: Option<Arc<dyn Components>>,
    executor: Executor,
    next: Executor,
    expanded: u64,
}

impl Whole {
    pub fn new(model: &DynModel, components: Option<Arc<dyn Components>>) -> Self {
        let executor = Executor::new(model, Default::default(), Arc::default());
        Self {
            states: Arc::new(Interner::new(u32::MAX)),
            components,
            next: executor.fork(),
            executor,
            expanded: 0,
        }
    }
}

fn id(states: &Interner<MarkedState>, machine: &dyn Machine, marks: &[Mark]) -> u64 {
    let digest = machine.digest();
    let is_it = |(state, reported): &MarkedState| reported == marks && machine.is_in(state);
    states.id_by(digest.hash, digest.size, &is_it, &mut || (machine.state(), marks.to_vec())).into()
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
        let mut executor = self.executor.fork();
        self.load(key, &mut *executor.machine);
        executor.relist();
        out.describe(&executor);
        self.expanded += 1;
        let (state, audits) = (executor.machine.state(), repeats_steps(self.expanded));
        let Self { states, next, .. } = self;
        if out.is_outside {
            return;
        }
        // Its list of moves stays, and each step begins from the state again.
        next.machine.restore(&state);
        next.relist();
        next.faults();
        each_step(&mut executor, false, |_, step, is_fault| {
            let mut make = || {
                next.machine.restore(&state);
                next.machine.step(step, check);
                id(states, &*next.machine, &std::mem::take(&mut check.step_marks))
            };
            let target = make();
            out.trouble = (audits && make() != target).then_some(Trouble::Erratic);
            out.words.push(target);
            out.end_step(Landing { is_fault, is_pruned: !next.machine.within_bounds() }, check)
        });
    }

    fn load(&mut self, key: &[u64], machine: &mut dyn Machine) {
        machine.restore(&self.states.get(key[0] as u32).0);
        if let Some(components) = &self.components {
            let mut row = vec![0; Lanes::count(self.executor.model().processes())];
            components.store(machine.slot(), &mut row);
            components.load(&row, machine.slot());
        }
    }

    fn store(&mut self, machine: &mut dyn Machine, marks: &[Mark], key: &mut Vec<u64>) {
        key.push(id(&self.states, machine, marks));
    }
}
