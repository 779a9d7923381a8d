//! What a search did, so that a clean run can be told from an empty one.

use crate::model::{Model, PropertySet};
use crate::run::Ending;
use crate::trace::Instance;
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Counts as the hot loop keeps them.
#[derive(Clone)]
pub struct Tally {
    pub runs: u64,
    pub steps: u64,
    pub pruned: u64,
    pub cut: u64,
    /// The runs that were stopped while moves were enabled.
    pub stopped: u64,
    pub kinds: Box<[u64; 256]>,
    pub reached: PropertySet,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            runs: 0,
            steps: 0,
            pruned: 0,
            cut: 0,
            stopped: 0,
            kinds: Box::new([0; 256]),
            reached: PropertySet::default(),
        }
    }
}

impl Tally {
    pub fn count_run(&mut self, steps: usize, ending: Option<Ending>, reached: PropertySet) {
        self.runs += 1;
        self.steps += steps as u64;
        self.pruned += u64::from(ending == Some(Ending::Pruned));
        self.cut += u64::from(ending == Some(Ending::Cut));
        self.stopped += u64::from(ending == Some(Ending::Finished));
        self.reached.add_all(&reached);
    }

    pub fn add(&mut self, other: &Self) {
        self.runs += other.runs;
        self.steps += other.steps;
        self.pruned += other.pruned;
        self.cut += other.cut;
        self.stopped += other.stopped;
        self.kinds.iter_mut().zip(&*other.kinds).for_each(|(count, more)| *count += more);
        self.reached.add_all(&other.reached);
    }

    pub fn named<M: Model>(&self, instance: &Instance<M>) -> Statistics {
        let kinds = instance.model.kinds().into_iter();
        Statistics {
            runs: self.runs,
            steps: self.steps,
            pruned: self.pruned,
            undecided: self.cut,
            moves: kinds.map(|(kind, name)| (name, self.kinds[usize::from(kind.0)])).collect(),
            unreached: instance
                .checked
                .unreached(M::PROPERTIES, self.reached)
                .into_iter()
                .map(Into::into)
                .collect(),
        }
    }
}

/// What a search did. `Display` gives the report that follows every run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// The runs.
    pub runs: u64,
    /// The steps of all runs.
    pub steps: u64,
    /// The runs that ended by leaving the model's bounds.
    pub pruned: u64,
    /// The runs that ended while somebody still waited, with neither a dead end nor a loop.
    pub undecided: u64,
    /// How often each kind of move fired.
    pub moves: BTreeMap<String, u64>,
    /// The witnesses that no run reached.
    pub unreached: Vec<String>,
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} runs, {} steps", HumanCount(self.runs), HumanCount(self.steps))?;
        for (count, how) in
            [(self.pruned, "left the bounds"), (self.undecided, "ended with somebody waiting")]
        {
            if count > 0 {
                write!(f, "; {} runs {how}", HumanCount(count))?;
            }
        }
        let moves: Vec<_> =
            self.moves.iter().map(|(kind, count)| format!("{kind} {}", HumanCount(*count))).collect();
        write!(f, "\nmoves: {}", moves.join(", "))?;
        match &self.unreached[..] {
            [] => write!(f, "\nnever reached: none"),
            names => write!(f, "\nnever reached: {}", names.join(", ")),
        }
    }
}
