//! The calm part of a run: no fault strikes, the owed moves are made in turn, and then time passes.

use super::round_robin::RoundRobin;
use super::{Executor, guard};
use crate::model::{Kind, Menu, Offer, stable_hash};

/// The most timers that fire for free in one wait. A term or a ballot that is a `u8` has room for them.
pub const FIRING_LIMIT: usize = 128;

/// The same for timers that have a duration, of which many short ones may pass within a long one.
const TIMED_LIMIT: usize = 1024;

/// How many steps of its calm the trace of an undecided wait has.
pub const SHOWN_OF_A_WAIT: usize = 24;

/// How many owed moves may be made before the system is expected to go quiet.
fn patience(executor: &Executor) -> usize {
    (256 + 16 * executor.model().processes()).min(4096)
}

/// Schedules the calm, for those who wait at its beginning.
///
/// Its choices depend only on the state, on whose turn it is and on its habit. So a finite system that never
/// serves them ends in a loop, and that loop is weakly fair.
pub struct Calm {
    pub unserved: Vec<u64>,
    /// How many timers have fired for free, and whether any has been set.
    pub fired: usize,
    pub is_timed: bool,
    turns: RoundRobin,
    /// The turns of the timers that have a duration, and how many of those have fired.
    timer_turns: RoundRobin,
    timed: usize,
    habit: u64,
    /// The steps since a timer fired, how many may be made, and when to ask whether they go round in a circle.
    busy: usize,
    patience: usize,
    next_question: usize,
}

impl Calm {
    /// `habit` is any number. It decides between a task's alternatives, and between the timers of a round.
    pub fn new(executor: &Executor, habit: u64) -> Self {
        let (unserved, turns, patience) =
            (executor.waiting.clone(), RoundRobin::new(habit), patience(executor));
        Self {
            unserved,
            fired: 0,
            is_timed: false,
            turns,
            timer_turns: RoundRobin::new(habit),
            timed: 0,
            habit,
            busy: 0,
            patience,
            next_question: 8,
        }
    }

    /// Fills `step`. False if nothing is owed, or the calm has had its time.
    #[inline]
    pub fn pick(&mut self, executor: &mut Executor, step: &mut Vec<u32>) -> bool {
        let full_circle = match executor.machine.offers().any_timer {
            true => self.pick_before_timers(&executor.menu(), step),
            false => self.turns.pick(&executor.menu(), step),
        };
        self.busy += 1;
        if executor.machine.offers().any_withheld {
            self.is_timed = true;
            if step.is_empty() || full_circle && self.busy >= self.next_question {
                self.let_time_pass(executor, step);
            }
        }
        !step.is_empty()
            && self.busy <= self.patience
            && self.fired <= FIRING_LIMIT
            && self.timed <= TIMED_LIMIT
    }

    /// Lets a timer that has a duration fire only when nothing else is owed, or the rest has had half of its time.
    #[inline(never)]
    fn pick_before_timers(&mut self, menu: &Menu, step: &mut Vec<u32>) -> bool {
        let only = |timers: bool| -> Vec<_> {
            let masked = |offer: &Offer| Offer {
                task: offer.task.filter(|_| offer.kind.has(Kind::TIMER) == timers),
                ..*offer
            };
            menu.offers.iter().map(masked).collect()
        };
        let full_circle = self.turns.pick(&Menu { offers: &only(false), ..*menu }, step);
        self.is_timed = true;
        if !step.is_empty() && self.busy < self.patience.min(4096) / 2 {
            return full_circle;
        }
        self.timer_turns.pick(&Menu { offers: &only(true), ..*menu }, step);
        (self.timed, self.busy, self.turns) = (self.timed + 1, 0, RoundRobin::new(self.habit));
        false
    }

    #[inline(never)]
    fn let_time_pass(&mut self, executor: &mut Executor, step: &mut Vec<u32>) {
        self.next_question = self.busy + self.busy / 2;
        let timers = if executor.time_passes() { executor.timers() } else { 0..0 };
        if !timers.is_empty() {
            step.clear();
            step.push(
                (timers.start as u64 + (stable_hash(&(self.habit, timers.len())) >> 8) % timers.len() as u64)
                    as u32,
            );
            (self.fired, self.busy, self.next_question, self.turns) =
                (self.fired + 1, 0, 8, RoundRobin::new(self.habit));
        }
    }
}

/// Whether the owed moves, made in turn, come back to the state that `executor` is in.
///
/// Then the network never drains, and every message that was only passing through has arrived. So time passes.
#[cold]
pub(super) fn goes_round(executor: &Executor) -> bool {
    let (home, mut away) =
        (executor.checkpoint(), Executor::new(executor.model(), Default::default(), Default::default()));
    let (mut turns, mut step) = (RoundRobin::new(0), Vec::new());
    let circle = || {
        away.rewind(&home);
        for made in 0..patience(executor) {
            let full_circle = turns.pick(&away.menu(), &mut step);
            if step.is_empty() || !away.machine.within_bounds() {
                break;
            } else if full_circle && made > 0 && away.machine.is_in(&home.state) {
                return Ok(true);
            }
            executor.pulse.renew();
            away.step(&step)?;
        }
        Ok(false)
    };
    guard(circle).unwrap_or(false)
}

/// Those who wait in the state of `executor`, and whom none of several long calms from there serves.
#[cold]
pub fn never_served(executor: &Executor) -> Vec<u64> {
    const TRIES: u64 = 8;
    let (here, mut never, mut step) = (executor.checkpoint(), executor.waiting.clone(), Vec::new());
    let most_steps = (4_000_000 / executor.model().processes()).min(20_000);
    for habit in 0..TRIES {
        let mut trial = executor.fork();
        // A failure on the way is for a run to find, and serves nobody.
        let _ = guard(|| {
            trial.rewind(&here);
            trial.check.dice.luck = habit;
            let mut calm = Calm { patience: most_steps, ..Calm::new(&trial, habit) };
            while trial.keep_waiting(&mut never) && trial.steps < most_steps && trial.machine.within_bounds()
            {
                // Half of the tries keep to no habit, as the goal may need the timers in a changing order.
                calm.habit = habit + (habit % 2) * TRIES * trial.steps as u64;
                if !calm.pick(&mut trial, &mut step) {
                    break;
                }
                executor.pulse.renew();
                trial.step(&step)?;
            }
            Ok(())
        });
    }
    never
}
