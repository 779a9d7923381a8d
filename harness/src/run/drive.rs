//! One whole run under a scheduler.

use super::{Executor, Failure, Ledger, Rota, Tape, make_step};
use crate::model::{Check, Menu, Model, Moves};
use smallvec::SmallVec;

/// What a scheduler wants next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Move,
    /// A fault if one can strike, and otherwise a move.
    Fault,
    /// The step that `pick` gives is already one of all moves and faults.
    Recorded,
    /// No more choices: let the owed moves run.
    Finish,
}

/// Makes the choices of a run.
pub trait Scheduler {
    /// An index below `size`, for a choice of the start.
    fn answer(&mut self, size: u64) -> u64;

    /// `quiet` says that no move is enabled.
    fn turn(&mut self, quiet: bool) -> Turn;

    /// Fills `step` from a menu, which is not empty unless the turn is [`Turn::Recorded`].
    fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>);

    /// Any number: see [`Rota`].
    fn habit(&mut self) -> u64;
}

/// How a run that did not fail came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No move was enabled.
    Quiet,
    /// The scheduler stopped, and all who were waiting then have been served.
    Finished,
    /// It left the model's bounds.
    Pruned,
    /// Somebody was still waiting when the owed moves had had their time.
    Cut,
}

/// The most moves in one run, which bounds the memory of its tape.
const MOVE_LIMIT: usize = 1 << 23;

/// Starts `executor` and steps it, recording on `tape`. `observe` sees each step before it is made.
///
/// When the scheduler is done, the owed moves run in turn until all who wait at that point are served.
#[inline]
pub fn drive<M: Model>(
    executor: &mut Executor<M>,
    scheduler: &mut impl Scheduler,
    tape: &mut Tape,
    mut observe: impl FnMut(&Executor<M>, &[u32]),
) -> Result<Ending, Failure> {
    tape.clear();
    executor.guarded(|executor| {
        executor.start_recording(&mut tape.start, |question| scheduler.answer(question.size))?;
        let (mut step, mut loops) = (Vec::with_capacity(4), LoopWatch::default());
        // The rota, and the step at which it gives up.
        let mut finishing: Option<(Rota, usize)> = None;
        // Later waiters do not count: where processes take turns for ever, somebody always waits.
        let mut unserved = SmallVec::<[u64; 4]>::new();
        loop {
            if !executor.within_bounds() {
                return Ok(Ending::Pruned);
            }
            if tape.moves() >= MOVE_LIMIT {
                return Ok(Ending::Cut);
            }
            if finishing.is_none() && !choose_step(executor, scheduler, &mut step) {
                let patience = (256 + 16 * executor.model().processes()).min(4096);
                finishing =
                    Some((Rota::new(scheduler.habit()), (tape.len() + patience).min(super::STEP_LIMIT)));
                loops.restart(tape.len());
                unserved.extend_from_slice(&executor.waiting);
            }
            if let Some((rota, deadline)) = &mut finishing {
                if !executor.keep_waiting(&mut unserved) {
                    return Ok(if executor.menu().offers.is_empty() {
                        Ending::Quiet
                    } else {
                        Ending::Finished
                    });
                }
                rota.pick(&executor.menu(), &mut step);
                if step.is_empty() || tape.len() >= *deadline {
                    return Ok(Ending::Cut);
                }
            }
            tape.push(&step);
            observe(executor, &step);
            executor.step(&step)?;
            loops.observe(executor, tape)?;
        }
    })
}

/// Lets `scheduler` fill `step`. False if it is done, or has nothing to choose from.
#[inline(always)]
fn choose_step<M: Model>(
    executor: &mut Executor<M>,
    scheduler: &mut impl Scheduler,
    step: &mut Vec<u32>,
) -> bool {
    let regular = executor.menu().offers.len();
    match scheduler.turn(regular == 0) {
        Turn::Finish => false,
        Turn::Recorded => {
            scheduler.pick(&executor.menu(), step);
            executor.offers(step)
        }
        Turn::Fault if !executor.fault_menu().offers.is_empty() => {
            scheduler.pick(&executor.fault_menu(), step);
            step[0] += regular as u32;
            true
        }
        Turn::Move | Turn::Fault => {
            if regular > 0 {
                scheduler.pick(&executor.menu(), step);
            }
            regular > 0
        }
    }
}

/// Finds loops by Brent's method: it keeps one state, the anchor, and replaces it at doubling intervals.
struct LoopWatch {
    /// Whether the executor's spare state is an anchor since which somebody has waited.
    anchored: bool,
    anchored_at: usize,
    next_anchor: usize,
    interval: usize,
    /// Who has waited ever since the anchor.
    waited: Vec<u64>,
    /// Judging a loop costs its length, so only the first few returns to an anchor are judged.
    judgements_left: u8,
}

impl Default for LoopWatch {
    fn default() -> Self {
        Self {
            anchored: false,
            anchored_at: 0,
            next_anchor: 48,
            interval: 96,
            waited: Vec::new(),
            judgements_left: 0,
        }
    }
}

impl LoopWatch {
    /// The owed moves loop soon if they loop at all, so look again with short intervals.
    fn restart(&mut self, now: usize) {
        (self.next_anchor, self.interval) = (now + 16, 32);
    }

    #[cold]
    fn judge<M: Model>(&mut self, executor: &Executor<M>, tape: &Tape) -> Result<(), Failure> {
        let Some(left) = self.judgements_left.checked_sub(1) else { return Ok(()) };
        self.judgements_left = left;
        // Equal states may list their moves in different orders, and the tape is in the anchor's.
        let anchor = executor.spare.clone().expect("the run has come back to it");
        let fair = is_fair(executor.model(), anchor, tape.steps().skip(self.anchored_at));
        let starved = executor.first_waiting(&self.waited).filter(|_| fair);
        starved.map_or(Ok(()), |property| Err(Failure::Loop { property, start: self.anchored_at }))
    }

    #[inline(always)]
    fn observe<M: Model>(&mut self, executor: &mut Executor<M>, tape: &Tape) -> Result<(), Failure> {
        if self.anchored {
            if !executor.keep_waiting(&mut self.waited) {
                self.anchored = false;
            } else if executor.spare == executor.state {
                self.judge(executor, tape)?;
            }
        }
        if tape.len() >= self.next_anchor && executor.anyone_waits() {
            executor.spare.clone_from(&executor.state);
            self.anchored = true;
            self.waited.clone_from(&executor.waiting);
            (self.anchored_at, self.next_anchor, self.judgements_left) =
                (tape.len(), tape.len() + self.interval, 8);
            self.interval *= 2;
        }
        Ok(())
    }
}

/// Whether the loop that `steps` make from `state` starves no task.
#[cold]
fn is_fair<'a, M: Model>(model: &M, mut state: M::State, steps: impl Iterator<Item = &'a [u32]>) -> bool {
    let (mut ledger, mut moves, mut check) =
        (Ledger::default(), Moves::default(), Check::idle(M::PROPERTIES));
    for step in steps {
        moves.list(model, &state);
        if step[0] as usize >= moves.len() {
            moves.list_faults(model, &state);
        }
        ledger.enter(moves.tasks(), moves.credited(step));
        make_step(model, &mut state, &moves, step, &mut Vec::new(), &mut check);
    }
    ledger.is_fair()
}
