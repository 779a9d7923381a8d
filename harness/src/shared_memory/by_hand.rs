//! Running a shared-memory model by hand, for measurements and tests that no search makes.

use super::{Configuration, Shared, SharedMemory, SharedMove};
use crate::model::{Check, Model, Moves, Pid, Sequences};

/// The model must be [prepared](crate::Algorithm::prepare). No property is checked.
impl<A: SharedMemory> Shared<A> {
    /// Calls `visit` with every initial state.
    pub fn each_start(&self, visit: impl FnMut(Configuration<A::Local>)) {
        Sequences::all(|choose| self.start(choose)).for_each(visit);
    }

    /// Makes one step, whatever the daemon: each process runs the first of its enabled rules that is
    /// `wanted`, or stays as it is. Returns the moves that were made.
    pub fn advance(
        &self,
        state: &mut Configuration<A::Local>,
        mut wanted: impl FnMut(Pid, &A::Rule) -> bool,
    ) -> Vec<SharedMove<A::Local, A::Rule>> {
        let (mut moves, mut last) = (Moves::default(), None);
        self.moves(state, &mut moves);
        let mut chosen = moves.items;
        chosen.retain(|offered| match offered {
            SharedMove::Fire(process, rule) if last != Some(*process) && wanted(*process, rule) => {
                last = Some(*process);
                true
            }
            _ => false,
        });
        self.step(state, &chosen, &mut Check::idle(A::PROPERTIES));
        chosen
    }
}
