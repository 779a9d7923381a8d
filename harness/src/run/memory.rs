//! How much memory this process holds.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// A rise of this many bytes is worth a look at the states.
const SURGE: u64 = 64 << 20;

/// Follows the resident memory of this process.
#[derive(Default)]
pub struct Gauge {
    /// Made at the first reading, which most replays end before.
    system: Option<System>,
    /// The lowest reading since the last surge.
    low: u64,
}

impl Gauge {
    /// The resident bytes, or 0 where the system does not tell.
    pub fn resident(&mut self) -> u64 {
        let (system, Ok(me)) = (self.system.get_or_insert_with(System::new), sysinfo::get_current_pid())
        else {
            return 0;
        };
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[me]), false, memory);
        system.process(me).map_or(0, sysinfo::Process::memory)
    }

    /// Whether memory has risen steeply since this last said so.
    pub fn surges(&mut self) -> bool {
        let resident = self.resident();
        let surges = resident > self.low + SURGE;
        self.low = if surges { resident } else { self.low.min(resident) };
        surges
    }
}
