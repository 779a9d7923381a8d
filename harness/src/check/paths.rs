//! From stored states back to a model's own starts and moves.

use super::lasso::Hop;
use super::store::{Reader, StateId};
use crate::model::{Check, Choose, Codec, Error, Menu, Model, Moves, PropertySet, Task, each_start};
use crate::run::{Audit, Executor, Failure, Tape, make_step, watched};
use crate::trace::{Instance, Schedule, Verified, verify};
use std::sync::Arc;

/// Calls `visit` with each initial state and the choices that made it, while it returns true.
/// With `--from` there is one: the end of that trace.
pub fn each_root<M: Model>(
    instance: &Instance<M>,
    tape: &mut Tape,
    mut visit: impl FnMut(&mut dyn FnMut() -> M::State) -> bool,
) {
    let model = &instance.model;
    let Some(prefix) = &instance.prefix else {
        return each_start(&mut tape.start, |choose| visit(&mut || model.start(choose)));
    };
    tape.clone_from(&prefix.tape);
    visit(&mut || {
        let (mut state, mut moves) = (model.start(&mut Choose::new(&mut tape.answers())), Moves::default());
        for step in tape.steps() {
            moves.list(model, &state);
            moves.list_faults(model, &state);
            make_step(model, &mut state, &moves, step, &mut Vec::new(), &mut Check::idle(M::PROPERTIES));
        }
        state
    });
}

/// Follows a path through the store, and records it as choices.
pub struct Tracer<'a, M: Model> {
    pub instance: &'a Instance<M>,
    pub codec: &'a mut dyn Codec<M::State>,
    pub reader: Reader<'a>,
}

impl<M: Model> Tracer<'_, M> {
    fn id(&mut self, state: &M::State) -> Option<StateId> {
        let mut key = Vec::new();
        self.instance.model.within_bounds(state).then(|| self.codec.encode(state, &mut key))?;
        self.reader.find(&key)
    }

    /// The initial states, in the order of their choices.
    pub fn roots(&mut self) -> Vec<StateId> {
        let mut roots = Vec::new();
        each_root(self.instance, &mut Tape::default(), |make| {
            roots.extend(self.id(&make()));
            true
        });
        roots
    }

    /// The first start and steps that `accept` takes. It gets the number of steps so far, a state,
    /// and the tasks that moved to reach it.
    fn follow(&mut self, steps: usize, accept: impl Fn(usize, StateId, &[Task]) -> bool) -> Option<Tape> {
        let (model, mut tape, mut root) = (&self.instance.model, Tape::default(), None);
        each_root(self.instance, &mut tape, |make| {
            root = Some(make()).filter(|state| self.id(state).is_some_and(|id| accept(0, id, &[])));
            root.is_none()
        });
        let (mut state, mut moves, mut check) = (root?, Moves::default(), Check::idle(M::PROPERTIES));
        for number in 1..=steps {
            let mut reached = None;
            each_step_and_fault(model, &state, &mut moves, &mut |moves, step| {
                let mut next = state.clone();
                make_step(model, &mut next, moves, step, &mut Vec::new(), &mut check);
                let tasks: Vec<Task> = moves.credited(step).collect();
                if self.id(&next).is_some_and(|id| accept(number, id, &tasks)) {
                    tape.push(step);
                    reached = Some(next);
                }
                reached.is_none()
            });
            state = reached?;
        }
        Some(tape)
    }

    /// The first path that stays within `corridor`, which has the states of each level in order.
    pub fn through(&mut self, corridor: &[Vec<StateId>]) -> Result<Tape, Error> {
        self.follow(corridor.len() - 1, |level, id, _| corridor[level].binary_search(&id).is_ok())
            .ok_or_else(lost::<M>)
    }

    /// The path through `stem` and on through `hops`.
    pub fn along(&mut self, stem: &[StateId], hops: &[Hop]) -> Result<Tape, Error> {
        let all: Vec<Hop> =
            stem.iter().map(|&target| Hop { target, task: None }).chain(hops.iter().copied()).collect();
        let accept = |number: usize, id, tasks: &[Task]| {
            all[number].target == id && all[number].task.is_none_or(|task| tasks.contains(&task))
        };
        self.follow(all.len() - 1, accept).ok_or_else(lost::<M>)
    }
}

pub fn lost<M: Model>() -> Error {
    Error::new("the model is not deterministic: its steps do not lead where they did. `fuzz` can say which")
        .within(M::NAME)
}

fn each_step_and_fault<M: Model>(
    model: &M,
    state: &M::State,
    moves: &mut Moves<M::Move>,
    visit: &mut impl FnMut(&Moves<M::Move>, &[u32]) -> bool,
) {
    moves.list(model, state);
    let regular = moves.len();
    moves.list_faults(model, state);
    let menu = Menu::new(model, &moves.offers[..regular]);
    let _ = menu.each_step(&mut |step| visit(moves, step))
        && (regular..moves.len()).all(|at| visit(moves, &[at as u32]));
}

/// What is expected at the end of a path.
#[derive(Clone, Copy)]
pub enum Expectation {
    /// The last state fails, or one of the steps from it does.
    Failure,
    /// Its last steps, this many, are a fair loop in which somebody waits.
    Loop(usize),
    /// Nothing fails.
    Pass,
}

/// Runs `tape` through the executor, finds the failure at its end, and verifies the trace.
pub fn conclude<M: Model>(
    model: &M,
    checked: PropertySet,
    tape: Tape,
    expected: Expectation,
) -> Result<Verified, Error> {
    let model = Arc::new(model.clone());
    let schedule = watched(move |pulse, halt_at| {
        let (mut executor, mut made) = (Executor::new(M::clone(&model), checked, pulse), Tape::default());
        executor.halt_at = halt_at;
        let failure = executor.guarded(|executor| retrace(executor, &tape, &mut made, expected)).err();
        Schedule::from_tape(&*model, checked, &made, failure, halt_at)
    })?;
    if let Some(Failure::NoStart(choice)) = schedule.failure {
        return Err(crate::trace::no_start(M::NAME, choice));
    }
    verify(&schedule)
}

fn retrace<M: Model>(
    executor: &mut Executor<M>,
    tape: &Tape,
    made: &mut Tape,
    expected: Expectation,
) -> Result<(), Failure> {
    let unrepeatable = || Failure::Nondeterminism(String::new());
    let mut waited = Vec::new();
    executor.audit = Audit::Sampled;
    executor.start_recording(&mut made.start, tape.answers())?;
    for step in tape.steps() {
        if matches!(expected, Expectation::Loop(length) if length == tape.len() - made.len()) {
            waited.clone_from(&executor.waiting);
        }
        executor.offers(step).then_some(()).ok_or_else(unrepeatable)?;
        made.push(step);
        executor.step(step)?;
        executor.keep_waiting(&mut waited);
    }
    match expected {
        Expectation::Pass => Ok(()),
        Expectation::Loop(length) => Err(executor
            .first_waiting(&waited)
            .map_or_else(unrepeatable, |property| Failure::Loop { property, start: tape.len() - length })),
        Expectation::Failure => {
            std::hint::black_box(executor.within_bounds());
            let (model, mut steps) = (executor.model().clone(), Vec::new());
            each_step_and_fault(&model, executor.state(), &mut Moves::default(), &mut |_, step| {
                steps.push(step.to_vec());
                true
            });
            executor.fault_menu();
            executor.audit = Audit::Thorough;
            let before = executor.checkpoint();
            for step in steps {
                made.push(&step);
                executor.step(&step)?;
                // The search asked this too, so it may be what failed.
                std::hint::black_box(executor.within_bounds());
                made.truncate(tape.len());
                executor.rewind(&before);
            }
            Err(unrepeatable())
        }
    }
}
