//! States as their serde encoding, word by word. It is the smallest form, but not every state has one.

use super::space::{Landing, Space, Successors, each_step, repeats_steps, unfit};
use crate::model::{Check, DynModel, Machine, Mark, Packing};
use crate::run::Executor;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Unpacks a state, and steps copies of it. Every successor is unpacked again and compared, as a field that
/// serde skips may differ in one state of millions.
pub struct Packed {
    executor: Executor,
    /// The key of the executor's state: a state is inspected and then expanded.
    loaded: Vec<u64>,
    /// The most words in a key, set by the first. One wide key widens all those of its shard.
    widest: Arc<AtomicUsize>,
    expanded: u64,
    again: Vec<u64>,
}

impl Packed {
    pub fn new(model: &DynModel, widest: Arc<AtomicUsize>) -> Self {
        let executor = Executor::new(model, Default::default(), Arc::default());
        Self { executor, loaded: Vec::new(), widest, expanded: 0, again: Vec::new() }
    }

    #[inline]
    fn turn_to(&mut self, key: &[u64]) {
        if self.loaded != key {
            self.loaded.clear();
            self.executor.machine.unpack(key);
            self.loaded.extend_from_slice(key);
        }
    }
}

impl Space for Packed {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self::new(self.executor.model(), Arc::clone(&self.widest)))
    }

    fn inspect(&mut self, key: &[u64], moved: bool, check: &mut Check) {
        self.turn_to(key);
        check.judge(moved, |check| self.executor.machine.inspect(check));
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        self.turn_to(key);
        self.executor.relist();
        out.describe(&self.executor);
        self.expanded += 1;

        let (audits, widest) = (repeats_steps(self.expanded), self.widest.load(Relaxed));
        if out.is_outside {
            return;
        }
        each_step(&mut self.executor, false, |executor, step, is_fault| {
            let start = out.words.len();
            let (packing, within_bounds) = executor.machine.pack_next(step, key, check, &mut out.words);
            if packing == Packing::Lossy || out.words.len() - start > widest || !check.step_marks.is_empty() {
                unfit();
            }
            if audits {
                self.again.clear();
                let _ = executor.machine.pack_next(step, key, check, &mut self.again);
                // It may be only a hash set's order that differs. A search of whole states can tell.
                if self.again != out.words[start..] {
                    unfit();
                }
            }
            out.end_step(Landing { is_fault, is_pruned: !within_bounds }, check)
        });
    }

    fn load(&mut self, key: &[u64], machine: &mut dyn Machine) {
        machine.unpack(key);
    }

    fn store(&mut self, machine: &mut dyn Machine, marks: &[Mark], key: &mut Vec<u64>) {
        let start = key.len();
        let (packing, width) = (machine.pack(key), key.len() - start);
        let _ = self.widest.compare_exchange(0, 128 + 4 * width, Relaxed, Relaxed);
        if packing == Packing::Lossy || !marks.is_empty() || width > self.widest.load(Relaxed) {
            unfit();
        }
    }
}
