//! One thread's means of making runs: parameters, executor and tape.

use super::stats::Tally;
use crate::model::{Draw, Error, Knob, Model, Role, params};
use crate::run::{Ending, Executor, Failure, Pulse, Scheduler, Tape, Tick, blame, drive, guard};
use crate::trace::{Instance, Schedule, Verified, no_start, verify};
use fastrand::Rng;
use std::sync::Arc;

/// The indices that were drawn for the free parameters. They give the parameters back.
pub type Drawn = Vec<u64>;

pub struct Rig<M: Model> {
    pub instance: Arc<Instance<M>>,
    pub executor: Executor<M>,
    pub tape: Tape,
    /// What the executor's parameters were drawn from.
    pub drawn: Option<Drawn>,
}

/// Whether the parameter `name` is among those `given`, however each is spelt.
fn is_given(given: &[&str], name: &str) -> bool {
    let alike = |a: u8, b: u8| a == b || matches!((a, b), (b'-', b'_') | (b'_', b'-'));
    given
        .iter()
        .any(|other| other.len() == name.len() && other.bytes().zip(name.bytes()).all(|(a, b)| alike(a, b)))
}

impl<M: Model> Rig<M> {
    pub fn new(instance: Arc<Instance<M>>, pulse: Arc<Pulse>) -> Self {
        let executor = Executor::new(instance.model.clone(), instance.checked, pulse);
        Self { instance, executor, tape: Tape::default(), drawn: None }
    }

    /// Draws the parameters that are not given. False if the model refuses what was drawn.
    ///
    /// `answer` gets the number of options and whether the answer will be used.
    pub fn draw(&mut self, mut answer: impl FnMut(u64, bool) -> u64) -> bool {
        let (instance, mut drawn) = (&*self.instance, Drawn::new());
        let given = |name: &str| instance.prefix.is_some() || is_given(&instance.given, name);
        let mut turn = |knob: &Knob| {
            let free = knob.role != Role::Budget && !given(knob.name);
            let index = answer(knob.size()?, free);
            drawn.extend(free.then_some(index));
            free.then(|| knob.range.start() + index)
        };
        let mut model = instance.unprepared.clone();
        if self.shielded("draw", || model.draw(&mut Draw::new(&given, &mut turn))).is_none() {
            return false;
        }
        if self.drawn.as_ref() != Some(&drawn) {
            if self.shielded("prepare", || params::prepare(&mut model)) != Some(Ok(())) {
                return false;
            }
            self.executor.set_model(model);
            self.drawn = Some(drawn);
        }
        true
    }

    /// Calls a `method` of the model under the watchdog, and keeps a panic for the end of the search.
    fn shielded<T>(&self, method: &str, call: impl FnOnce() -> T) -> Option<T> {
        let result = self.executor.pulse.aside(|| guard(|| Ok(call())));
        result
            .map_err(|failure| self.instance.defect.get_or_init(|| blame(method, &failure).within(M::NAME)))
            .ok()
    }

    /// Draws the parameters by the indices in `like`, and at random beyond them.
    pub fn draw_like(&mut self, like: &[u64], rng: &mut Rng) {
        let mut like = like.iter();
        let mut answer = |size, used: bool| {
            if used { like.next().map_or_else(|| rng.u64(..size), |index| index % size) } else { 0 }
        };
        // Once a draw has shown that every parameter is given, there is nothing to draw.
        if !self.drawn.as_ref().is_some_and(Vec::is_empty) && !(0..64).any(|_| self.draw(&mut answer)) {
            self.draw_nothing();
        }
    }

    /// Falls back on the given parameters and the defaults, which the model has accepted.
    pub fn draw_nothing(&mut self) {
        self.executor.set_model(self.instance.model.clone());
        self.drawn = None;
    }

    /// Makes one run and counts it. `observe` sees each step before it is made.
    #[inline]
    pub fn run(
        &mut self,
        scheduler: &mut impl Scheduler,
        tally: &mut Tally,
        mut observe: impl FnMut(&Executor<M>, &[u32]),
    ) -> Result<Ending, Failure> {
        let kinds = &mut *tally.kinds;
        let result = drive(&mut self.executor, scheduler, &mut self.tape, |executor, step| {
            step.iter().for_each(|&at| kinds[usize::from(executor.moves.offers[at as usize].kind.0)] += 1);
            observe(executor, step);
        });
        tally.count_run(
            self.tape.len(),
            result.as_ref().ok().copied(),
            std::mem::take(&mut self.executor.check.reached),
        );
        result
    }

    /// The last run, to be named later.
    pub fn recording(&self, failure: Option<Failure>) -> Recording<M> {
        Recording { model: self.executor.model().clone(), tape: self.tape.clone(), failure }
    }
}

/// A run that is worth a trace.
#[derive(Clone)]
pub struct Recording<M: Model> {
    pub model: M,
    pub tape: Tape,
    pub failure: Option<Failure>,
}

impl<M: Model> Recording<M> {
    pub fn verify(self, instance: &Instance<M>, halt_at: Option<Tick>) -> Result<Verified, Error> {
        if let Some(Failure::NoStart(choice)) = self.failure {
            return Err(no_start(M::NAME, choice));
        }
        verify(&Schedule::from_tape(&self.model, instance.checked, &self.tape, self.failure, halt_at))
    }
}
