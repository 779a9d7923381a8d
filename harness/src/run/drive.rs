//! One whole run under a scheduler.

use super::{Calm, Checkpoint, Executor, FIRING_LIMIT, Failure, LoopJudge, Moment, Tape};
use crate::model::{Menu, PropertyId};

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

    /// The choices so far lead to no initial state. True to make others.
    fn start_again(&mut self) -> bool {
        false
    }

    /// `quiet` says that no move is enabled.
    fn turn(&mut self, quiet: bool) -> Turn;

    /// Fills `step` from a menu, which is not empty unless the turn is [`Turn::Recorded`].
    fn pick(&mut self, menu: &Menu, step: &mut Vec<u32>);

    /// Like [`pick`](Self::pick), from the faults. False to make a move after all.
    fn pick_fault(&mut self, faults: &Menu, step: &mut Vec<u32>) -> bool {
        self.pick(faults, step);
        true
    }

    /// Any number: see [`Calm`].
    fn habit(&mut self) -> u64;

    /// What decides the choices within steps: see [`Dice::luck`](crate::model::Dice::luck).
    fn luck(&self) -> u64;
}

/// How a run that did not fail came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No move was enabled.
    Quiet,
    /// The scheduler stopped, and all who were waiting then have been served.
    Finished,
    /// It left the model's bounds before the calm.
    Pruned,
    /// Somebody was still waiting when the calm had had its time, or left the bounds.
    Waiting(Wait),
}

/// A wait that the calm has not ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub property: PropertyId,
    /// The steps before the calm.
    pub since: usize,
    /// Whether a timer was set in the calm, and whether a bound ended it.
    pub is_timed: bool,
    pub is_pruned: bool,
}

/// The most moves in one run, which bounds the memory of its tape.
const MOVE_LIMIT: usize = 1 << 23;

/// Starts `executor` and steps it, recording on `tape`. `observe` sees each step before it is made.
///
/// When the scheduler is done, the calm lasts until all who wait at that point are served. Later waiters do not
/// count: where processes take turns for ever, somebody always waits.
#[inline]
pub fn drive(
    executor: &mut Executor,
    scheduler: &mut impl Scheduler,
    tape: &mut Tape,
    mut observe: impl FnMut(&Executor, &[u32]),
) -> Result<Ending, Failure> {
    tape.clear();
    executor.guarded(|executor| {
        executor.start_recording(&mut tape.start, |question| scheduler.answer(question.size))?;
        (tape.luck, executor.check.dice.luck) = (scheduler.luck(), scheduler.luck());
        let (mut step, mut loops, mut fired) = (Vec::with_capacity(4), LoopWatch::default(), 0);
        let mut calm: Option<(Calm, usize)> = None;
        loop {
            let (is_pruned, is_full) = (
                !executor.machine.within_bounds(),
                tape.moves() >= MOVE_LIMIT || tape.len() >= super::STEP_LIMIT,
            );
            if calm.is_none() && is_pruned {
                return Ok(Ending::Pruned);
            }
            // A recorded beginning may have calms of its own, and one run has room for only so many firings.
            let is_over = is_full || fired > FIRING_LIMIT / 2;
            if calm.is_none() && (is_over || !choose_step(executor, scheduler, &mut step, &mut fired)) {
                calm = Some((Calm::new(executor, scheduler.habit()), tape.len()));
                loops.restart(tape.len());
            }
            if let Some((calming, since)) = &mut calm {
                if !executor.keep_waiting(&mut calming.unserved) {
                    fired += calming.fired;
                    // What a timer has set going may leave somebody else waiting, so the run goes on.
                    if calming.fired > 0 && fired <= FIRING_LIMIT / 2 {
                        calm = None;
                        continue;
                    }
                    return Ok(if executor.regular() == 0 { Ending::Quiet } else { Ending::Finished });
                }
                if is_pruned || is_full || !calming.pick(executor, &mut step) {
                    let property =
                        executor.check.first_waiting(&calming.unserved).expect("somebody is unserved");
                    return Ok(Ending::Waiting(Wait {
                        property,
                        since: *since,
                        is_timed: calming.is_timed,
                        is_pruned,
                    }));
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
fn choose_step(
    executor: &mut Executor,
    scheduler: &mut impl Scheduler,
    step: &mut Vec<u32>,
    fired: &mut usize,
) -> bool {
    let regular = executor.regular();
    match scheduler.turn(regular == 0) {
        Turn::Finish => false,
        Turn::Recorded => {
            scheduler.pick(&executor.menu(), step);
            *fired += usize::from(step[0] as usize >= regular && step[0] as usize >= executor.faults().end);
            executor.lists(step)
        }
        Turn::Fault
            if !executor.faults().is_empty() && scheduler.pick_fault(&executor.fault_menu(), step) =>
        {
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
    /// It is kept only while somebody has waited ever since.
    anchor: Option<Checkpoint>,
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
            anchor: None,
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
    fn judge(&mut self, executor: &Executor, tape: &Tape) -> Result<(), Failure> {
        let (Some(left), Some(anchor)) = (self.judgements_left.checked_sub(1), &self.anchor) else {
            return Ok(());
        };
        self.judgements_left = left;
        // Equal states may list their moves in different orders, and the tape is in the anchor's.
        let (mut again, mut judge) = (executor.fork(), LoopJudge::default());
        again.rewind(anchor);
        (again.steps, again.check.dice.luck) = (self.anchored_at, tape.luck);
        for step in tape.steps().skip(self.anchored_at) {
            if !again.lists(step) {
                return Err(Failure::Nondeterminism("a move that was enabled once is not".into()));
            }
            executor.pulse.renew();
            judge.enter(&Moment::of(&again, step));
            again.step(step)?;
        }
        judge.verdict(executor, &self.waited, self.anchored_at)
    }

    #[inline(always)]
    fn observe(&mut self, executor: &Executor, tape: &Tape) -> Result<(), Failure> {
        if let Some(anchor) = &self.anchor {
            if !executor.keep_waiting(&mut self.waited) {
                self.anchor = None;
            } else if executor.machine.is_in(&anchor.state) {
                self.judge(executor, tape)?;
            }
        }
        if tape.len() >= self.next_anchor && executor.anyone_waits() {
            self.anchor = Some(executor.checkpoint());
            self.waited.clone_from(&executor.waiting);
            (self.anchored_at, self.next_anchor, self.judgements_left) =
                (tape.len(), tape.len() + self.interval, 8);
            self.interval *= 2;
        }
        Ok(())
    }
}
