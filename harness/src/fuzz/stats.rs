//! What a search did, so that a clean run can be told from an empty one.

use crate::model::{Coverage, Gap, Kind, PropertySet};
use crate::run::{Ending, Wait};
use crate::trace::Instance;
use indicatif::HumanCount;
use rustc_hash::FxHashMap;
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
    /// The moves of each plain kind, and of each nested one.
    kinds: Box<[u64; 256]>,
    nested: FxHashMap<Kind, u64>,
    pub coverage: Coverage,
    /// The properties for which some wait has ended.
    pub served: PropertySet,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            runs: 0,
            steps: 0,
            pruned: 0,
            cut: 0,
            kinds: Box::new([0; 256]),
            nested: FxHashMap::default(),
            coverage: Coverage::default(),
            served: PropertySet::default(),
        }
    }
}

impl Tally {
    #[inline(always)]
    pub fn count_move(&mut self, kind: Kind) {
        match self.kinds.get_mut(kind.unmarked().0 as usize) {
            Some(count) => *count += 1,
            None => self.count_nested(kind.unmarked(), 1),
        }
    }

    #[inline(never)]
    fn count_nested(&mut self, kind: Kind, more: u64) {
        *self.nested.entry(kind).or_default() += more;
    }

    fn moves(&self, kind: Kind) -> u64 {
        let nested = self.nested.iter().filter(|(inner, _)| inner.is_within(kind)).map(|(_, count)| count);
        self.kinds.get(kind.0 as usize).into_iter().chain(nested).sum()
    }

    pub fn count_run(&mut self, steps: usize, ending: Option<Ending>) {
        self.runs += 1;
        self.steps += steps as u64;
        self.pruned +=
            u64::from(matches!(ending, Some(Ending::Pruned | Ending::Waiting(Wait { is_pruned: true, .. }))));
        self.cut += u64::from(matches!(ending, Some(Ending::Waiting(_))));
    }

    pub fn add(&mut self, other: &Self) {
        self.runs += other.runs;
        self.steps += other.steps;
        self.pruned += other.pruned;
        self.cut += other.cut;
        self.kinds.iter_mut().zip(&*other.kinds).for_each(|(count, more)| *count += more);
        other.nested.iter().for_each(|(kind, more)| self.count_nested(*kind, *more));
        self.coverage.add(&other.coverage);
        self.served.add_all(&other.served);
    }

    pub fn named(&self, instance: &Instance) -> Statistics {
        let (kinds, all, named) =
            (instance.model.kinds().into_iter(), instance.model.properties(), instance.selection.named);
        Statistics {
            runs: self.runs,
            steps: self.steps,
            pruned: self.pruned,
            undecided: self.cut,
            moves: kinds.map(|(kind, name)| (name, self.moves(kind))).collect(),
            checked: self.coverage.checked(all, named).names(all),
            vacuous: self.coverage.vacuous(all, named).names(all),
            unreached: self.coverage.unreached(all).names(all),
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
    /// The properties that were on in some run and can fail, and the witnesses that `--only` names.
    pub checked: Vec<String>,
    /// Those of them that were never evaluated or never triggered.
    pub vacuous: Vec<String>,
    /// The witnesses that no run reached.
    pub unreached: Vec<String>,
}

impl Statistics {
    /// What keeps these runs from being a pass, if they were to check `only` these properties or the defaults.
    pub fn gap(&self, only: &[String]) -> Option<Gap> {
        (self.steps == 0)
            .then_some(Gap::NoStep)
            .or_else(|| Gap::among(only, &self.checked, &self.vacuous, &self.unreached))
    }

    /// Adds the runs of `other`.
    pub(crate) fn add(&mut self, other: Self) {
        let add = |count: &mut u64, more: u64| *count = count.saturating_add(more);
        add(&mut self.runs, other.runs);
        add(&mut self.steps, other.steps);
        add(&mut self.pruned, other.pruned);
        add(&mut self.undecided, other.undecided);
        let is_used = |it: &Self, name: &String| it.checked.contains(name) && !it.vacuous.contains(name);
        let new: Vec<_> = other.checked.iter().filter(|name| !self.checked.contains(name)).cloned().collect();
        self.vacuous = self
            .checked
            .iter()
            .chain(&new)
            .filter(|name| !is_used(self, name) && !is_used(&other, name))
            .cloned()
            .collect();
        self.checked.extend(new);
        self.unreached.retain(|witness| other.unreached.contains(witness));
        other.moves.into_iter().for_each(|(kind, count)| add(self.moves.entry(kind).or_default(), count));
    }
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
        write!(
            f,
            "\nchecked: {}",
            if self.checked.is_empty() { "nothing".into() } else { self.checked.join(", ") }
        )?;
        if !self.vacuous.is_empty() {
            write!(f, "\nnever evaluated or never triggered: {}", self.vacuous.join(", "))?;
        }
        match &self.unreached[..] {
            [] => write!(f, "\nnever reached: none"),
            names => write!(f, "\nnever reached: {}", names.join(", ")),
        }
    }
}
