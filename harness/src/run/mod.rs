//! Running a model: the one executor that every engine uses, and what keeps a faulty model in check.

mod audit;
mod calm;
mod control;
mod drive;
mod executor;
mod failure;
mod fairness;
mod guard;
mod memory;
mod phases;
mod pool;
mod pulse;
mod round_robin;
mod signals;
mod stabilization;
mod tape;
mod time;
mod watchdog;

pub(crate) use audit::Audit;
pub(crate) use calm::{Calm, FIRING_LIMIT, SHOWN_OF_A_WAIT, never_served};
pub use control::Control;
pub(crate) use drive::{Ending, Scheduler, Turn, Wait, drive};
pub(crate) use executor::{Checkpoint, Executor};
pub(crate) use failure::Failure;
pub(crate) use fairness::{LoopJudge, Moment};
pub(crate) use guard::{blame, catch, guard, internal_error, prepare, prepared};
pub(crate) use memory::{Gauge, free_memory};
pub(crate) use phases::{Kinds, Phases};
pub(crate) use pool::{Pool, lock, thread_count};
pub(crate) use pulse::{Pulse, Tick, aside};
pub use stabilization::Stabilization;
pub(crate) use stabilization::{Stopwatch, is_legitimate};
pub(crate) use tape::Tape;
pub(crate) use time::parse_time;
pub(crate) use watchdog::{Halt, RUNAWAY, Stall, Watchdog, patience, supervise, watched, watched_with};

/// The most steps that a run or a trace may have.
pub const STEP_LIMIT: usize = 2_000_000;
