//! How much memory this process holds, and how much more it can have.

use std::path::Path;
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
    pub fn surges(&mut self, resident: u64) -> bool {
        let surges = resident > self.low + SURGE;
        self.low = if surges { resident } else { self.low.min(resident) };
        surges
    }
}

/// The bytes that are free, on the machine and in every control group that this process is in.
pub fn free_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    // A system that counts its caches as used may report nothing free.
    let free = system.available_memory().max(system.total_memory() / 16);
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    free_in_groups(Path::new("/sys/fs/cgroup"), &groups).map_or(free, |limited| limited.min(free))
}

/// The least room in the listed `groups` and those above them. sysinfo reads only the root, and a job of Slurm or
/// systemd has its limit further down. Page cache counts as free.
fn free_in_groups(root: &Path, groups: &str) -> Option<u64> {
    let of_group = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        let (root, limit, used) = match controllers {
            "" => (root.to_owned(), "memory.max", "anon "),
            "memory" => (root.join("memory"), "memory.limit_in_bytes", "total_rss "),
            _ => return None,
        };
        let room = |group: &Path| {
            let read = |file| std::fs::read_to_string(root.join(group).join(file)).ok();
            let used = read("memory.stat")
                .and_then(|stat| stat.lines().find_map(|it| it.strip_prefix(used)?.parse().ok()));
            Some(read(limit)?.trim().parse::<u64>().ok()?.saturating_sub(used.unwrap_or(0)))
        };
        Path::new(path).ancestors().filter_map(room).min()
    };
    groups.lines().filter_map(of_group).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_above_this_process_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("slurm/memory.max", "9000\n"),
            ("slurm/job/memory.max", "1000\n"),
            ("slurm/job/memory.stat", "file 700\nanon 100\nanon_thp 0\n"),
            ("slurm/job/task/memory.max", "max\n"),
            ("other/memory.max", "5\n"),
            ("memory/job/memory.limit_in_bytes", "500\n"),
            ("memory/job/memory.stat", "rss 1\ntotal_rss 20\n"),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        assert_eq!(free_in_groups(root.path(), "0::/slurm/job/task\n"), Some(900));
        assert_eq!(free_in_groups(root.path(), "5:cpu:/other\n4:memory:/job\n"), Some(480));
        assert_eq!(free_in_groups(root.path(), "0::/\n"), None);
    }
}
