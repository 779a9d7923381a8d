//! Parameters.

use super::{Coterie, Fault, Timestamp, properties};
use schedfuzz_harness::{Algorithm, Choose, Draw, Limit, Pid, Property, Set};
use serde::{Deserialize, Serialize};

/// The order of `reqQ`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Priority {
    /// First come, first served.
    Fcfs,
    /// The lowest process first. With unbounded requests this can starve.
    LowId,
}

/// The parameters of TQGMX.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tqgmx {
    /// By default as many as there are `quorums`, or 3.
    pub processes: Option<u32>,
    /// How many groups there are.
    pub groups: u8,
    /// How many requests each process may make.
    pub requests: Limit,
    /// What each process picks its quorum from, unless `quorums` is given.
    pub coterie: Coterie,
    /// The quorum of each process, or nothing.
    pub quorums: Vec<Set>,
    /// The order of the token's queue.
    pub priority: Priority,
    /// A seeded fault.
    pub fault: Fault,
}

impl Default for Tqgmx {
    fn default() -> Self {
        Self {
            processes: None,
            groups: 2,
            requests: Limit::AtMost(1),
            coterie: Coterie::Majority,
            quorums: Vec::new(),
            priority: Priority::Fcfs,
            fault: Fault::None,
        }
    }
}

impl Tqgmx {
    pub(super) fn choose_quorum(&self, process: Pid, choose: &mut Choose) -> Set {
        let given = self.quorums.get(process.index()).copied();
        given.unwrap_or_else(|| self.coterie.choose(self.processes(), choose))
    }

    /// Renumbered timestamps stand at 1 between requests, so they start there too.
    pub(super) fn first_timestamp(&self) -> Timestamp {
        Timestamp((self.requests == Limit::Unbounded).into())
    }

    fn check_quorums(&self) -> Result<(), String> {
        let (count, processes) = (self.quorums.len(), self.processes());
        if count != 0 && count != processes {
            return Err(format!("{count} quorums for {processes} processes; give one for each"));
        }
        for (index, &quorum) in self.quorums.iter().enumerate() {
            if let Some(stranger) = (quorum - Set::all(processes)).first() {
                return Err(format!("quorums name {stranger}, which is out of range"));
            }
            if let Some(other) = self.quorums[..=index].iter().find(|other| (**other & quorum).is_empty()) {
                return Err(format!("the quorums {other} and {quorum} do not intersect"));
            }
        }
        Ok(())
    }
}

impl Algorithm for Tqgmx {
    const NAME: &str = "tqgmx";
    const ABOUT: &str = "Group mutual exclusion with a token and quorums (Kakugawa, Kamei, Masuzawa)";
    const PROPERTIES: &[Property] = properties::PROPERTIES;

    #[inline]
    fn processes(&self) -> usize {
        let implied = if self.quorums.is_empty() { 3 } else { self.quorums.len() };
        self.processes.map_or(implied, |count| count as usize)
    }

    fn prepare(&mut self) -> Result<(), String> {
        self.processes = Some(self.processes() as u32);
        if self.groups == 0 { Err("groups must be at least 1".into()) } else { self.check_quorums() }
    }

    fn draw(&mut self, draw: &mut Draw) {
        if self.quorums.is_empty() {
            draw.processes("processes", self.processes.get_or_insert(3), 1..=7);
            draw.pick("coterie", &mut self.coterie, Coterie::ALL);
        }
        draw.size("groups", &mut self.groups, 1..=3);
        if let Limit::AtMost(requests) = &mut self.requests {
            draw.size("requests", requests, 1..=4);
            // While requests are bounded, no order can starve.
            draw.pick("priority", &mut self.priority, [Priority::Fcfs, Priority::LowId]);
        }
    }

    fn outside_assumptions(&self) -> Option<String> {
        let starves = self.priority == Priority::LowId && self.requests == Limit::Unbounded;
        let fault = (self.fault != Fault::None).then_some("a seeded fault has changed the algorithm");
        fault.or(starves.then_some("liveness is claimed only for a queue that cannot starve")).map(Into::into)
    }

    fn without(&self, gone: Pid) -> Option<Self> {
        let others = Pid::all(self.quorums.len()).filter(|process| *process != gone);
        let quorums = others.map(|process| self.quorums[process].without(gone)).collect();
        Some(Self { processes: Some(self.processes() as u32 - 1), quorums, ..*self })
    }
}
