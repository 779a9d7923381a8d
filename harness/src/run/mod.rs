//! Running a model: the one executor that every engine uses, and what keeps a faulty model in check.

mod audit;
mod control;
mod crew;
mod drive;
mod executor;
mod failure;
mod fairness;
mod guard;
mod memory;
mod stabilization;
mod tape;
mod watchdog;

pub(crate) use audit::Audit;
pub use control::Control;
pub(crate) use crew::{Crew, lock, thread_count};
pub(crate) use drive::{Ending, Scheduler, Turn, drive};
pub(crate) use executor::{Checkpoint, Executor, make_step};
pub(crate) use failure::Failure;
pub(crate) use fairness::{Ledger, Rota};
pub(crate) use guard::{blame, catch, guard, prepare, prepared};
pub(crate) use memory::Gauge;
pub use stabilization::Stabilization;
pub(crate) use stabilization::{Stopwatch, is_legitimate};
pub(crate) use tape::Tape;
pub(crate) use watchdog::{Pulse, Stall, Tick, Watchdog, aside, patience, supervise, watched};

/// The most steps that a run or a trace may have.
pub const STEP_LIMIT: usize = 2_000_000;
