//! One thread's means of making runs: parameters, executor and tape.

use super::stats::Tally;
use crate::model::{Coverage, Error, moves_of, params};
use crate::run::{
    Audit, Ending, Executor, Failure, Pulse, SHOWN_OF_A_WAIT, Scheduler, Tape, Wait, blame, drive, guard,
    never_served,
};
use crate::trace::{Instance, Recording};
use fastrand::Rng;
use std::sync::Arc;

/// The indices that were drawn for the free parameters. They give the parameters back.
pub type Drawn = Vec<u64>;

pub struct Runner {
    pub instance: Arc<Instance>,
    pub executor: Executor,
    pub tape: Tape,
    /// What the executor's parameters were drawn from.
    pub drawn: Option<Drawn>,
    /// Whether to look into a wait that a run's timers have not ended.
    pub doubts_waits: bool,
    /// A run that has left somebody waiting with no timer set, for a property that no run has served.
    pub unserved: Option<Recording>,
}

impl Runner {
    pub fn new(instance: Arc<Instance>, pulse: Arc<Pulse>) -> Self {
        let executor = Executor::new(&instance.model, instance.checked(), pulse);
        Self { instance, executor, tape: Tape::default(), drawn: None, doubts_waits: true, unserved: None }
    }

    /// Draws the parameters that are not given. False if the model refuses them, or does not claim anything of them.
    ///
    /// `answer` gets the number of options and whether the answer will be used.
    pub fn draw(&mut self, mut answer: impl FnMut(u64, bool) -> u64) -> bool {
        let (instance, mut drawn) = (&*self.instance, Drawn::new());
        let mut record = |size, free: bool| {
            let index = answer(size, free);
            drawn.extend(free.then_some(index));
            index
        };
        let Some(model) = self.shielded("`draw`", || instance.draw(&mut record)) else { return false };
        if self.drawn.as_ref() != Some(&drawn) {
            let ready = || {
                let model = params::prepare(&model)?;
                let is_claimed = !instance.keeps_to_assumptions || model.outside_assumptions().is_none();
                Ok::<_, Error>(is_claimed.then(|| (model.applying(instance.selection.wanted), model)))
            };
            let Some(Ok(Some((checked, model)))) = self.shielded("`prepare`", ready) else { return false };
            self.executor.set_model(&model, checked);
            self.drawn = Some(drawn);
        }
        true
    }

    /// Calls a `method` of the model under the watchdog, and keeps a panic for the end of the search.
    fn shielded<T>(&self, method: &str, call: impl FnOnce() -> T) -> Option<T> {
        let result = self.executor.pulse.aside(|| guard(|| Ok(call())));
        let Instance { defect, model, .. } = &*self.instance;
        result.map_err(|failure| defect.get_or_init(|| blame(method, &failure).within(model.name()))).ok()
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

    /// Falls back on parameters that the model has accepted.
    pub fn draw_nothing(&mut self) {
        self.executor.set_model(&self.instance.model, self.instance.checked());
        self.drawn = None;
    }

    /// Makes one run and counts it. `observe` sees each step before it is made.
    #[inline]
    pub fn run(
        &mut self,
        scheduler: &mut impl Scheduler,
        tally: &mut Tally,
        mut observe: impl FnMut(&Executor, &[u32]),
    ) -> Result<Ending, Failure> {
        let result = loop {
            let result = drive(&mut self.executor, scheduler, &mut self.tape, |executor, step| {
                let offers = executor.offers();
                moves_of(step).iter().for_each(|&at| tally.count_move(offers[at as usize].kind));
                observe(executor, step);
            });
            if !matches!(result, Err(Failure::NoStart(_))) || !scheduler.start_again() {
                break result;
            }
        };
        tally.count_run(self.tape.len(), result.as_ref().ok().copied());
        tally.coverage.add(&Coverage::take(&mut self.executor.check, self.instance.model.properties()));
        tally.served.add_all(&self.executor.served());
        match result {
            Ok(Ending::Waiting(wait)) if wait.is_timed && self.doubts_waits => self.doubt(wait)?,
            Ok(Ending::Waiting(wait)) if !wait.is_timed && !tally.served.contains(wait.property) => {
                self.unserved = Some(self.beginning_of(wait));
            }
            _ => {}
        }
        result
    }

    /// The last run, as far as the first steps of the calm in which somebody waited in vain.
    fn beginning_of(&self, wait: Wait) -> Recording {
        let within_bounds = (self.tape.len() - usize::from(wait.is_pruned)).max(wait.since);
        let tape = self.tape.beginning(within_bounds.min(wait.since + SHOWN_OF_A_WAIT));
        Recording::of(&self.executor, tape, Some(Failure::Undecided(wait.property)))
    }

    /// Fails, and cuts the run short, unless some other calm ends `wait`.
    #[cold]
    fn doubt(&mut self, wait: Wait) -> Result<(), Failure> {
        let Recording { tape, .. } = self.beginning_of(wait);
        self.executor.audit = Audit::Off;
        let never = self
            .executor
            .guarded(|executor| executor.follow(&tape, |_, _| ()).map(|()| never_served(executor)));
        if never.is_ok_and(|never| self.executor.waits_for(&never, wait.property)) {
            self.tape = tape;
            return Err(Failure::Undecided(wait.property));
        }
        Ok(())
    }

    /// The last run, to be named later.
    pub fn recording(&self, failure: Option<Failure>) -> Recording {
        Recording::of(&self.executor, self.tape.clone(), failure)
    }
}
