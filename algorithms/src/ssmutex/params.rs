//! The parameters of SSMutex.

use super::properties::*;
use schedfuzz_harness::shared_memory::Tree;
use schedfuzz_harness::{Algorithm, Draw, Limit, Pid, Property, PropertyId, Set};
use serde::{Deserialize, Serialize};

/// Which form of the algorithm runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variant {
    /// Algorithms 1 and 2 as printed.
    Paper,
    /// Our repair for asynchrony: a process answers a wave only when all its children have.
    FullWave,
    /// Section 5, first extension: tokens carry a copy of everyone's data, on which `active` depends.
    Snapshot,
    /// Section 5, second extension: full waves that choose the active process with the highest metric.
    Metric,
}

/// The parameters beside the tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Options {
    /// Which form of the algorithm runs.
    pub variant: Variant,
    /// How often in a row the root may execute. Lemma 5 assumes a bound.
    pub root_burst: Limit,
    /// How many values a metric has, under [`Variant::Metric`].
    pub metrics: u8,
}

impl Default for Options {
    fn default() -> Self {
        Self { variant: Variant::Paper, root_burst: Limit::AtMost(1), metrics: 2 }
    }
}

/// The model `ssmutex`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename = "Adapter")]
pub struct SsMutex {
    /// The tree.
    pub tree: Tree,
    /// The other parameters.
    pub options: Options,
    /// Each process with all below it, under [`Variant::Snapshot`].
    #[serde(skip)]
    pub(super) subtrees: Vec<Set>,
}

impl SsMutex {
    /// The most processes that the fuzzer draws.
    pub(super) const MOST_DRAWN: u64 = 12;

    /// Whether waves go all the way down and are answered only when all children have answered.
    #[inline]
    pub(super) fn waits_for_all(&self) -> bool {
        matches!(self.options.variant, Variant::FullWave | Variant::Metric)
    }
}

impl Algorithm for SsMutex {
    const NAME: &str = "ssmutex";
    const ABOUT: &str = "Self-stabilizing mutual exclusion on trees (Jubran, Theel)";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        self.tree.processes()
    }

    fn prepare(&mut self) -> Result<(), String> {
        self.tree.prepare()?;
        if self.options.metrics == 0 {
            return Err("`metrics` must be at least 1".into());
        }
        if self.options.variant == Variant::Snapshot {
            self.subtrees = subtrees(&self.tree.parents)?;
        }
        Ok(())
    }

    fn draw(&mut self, draw: &mut Draw) {
        self.tree.draw(draw, Self::MOST_DRAWN);
        if let Limit::AtMost(burst) = &mut self.options.root_burst {
            draw.size("root_burst", burst, 1..=3);
        }
        if self.options.variant == Variant::Metric {
            draw.size("metrics", &mut self.options.metrics, 1..=4);
        }
    }

    fn applies(&self, property: PropertyId) -> bool {
        applies(property, self.options.variant)
    }

    fn outside_assumptions(&self) -> Option<String> {
        (self.options.root_burst == Limit::Unbounded)
            .then(|| "Lemma 5 assumes that the root executes finitely often in a row".into())
    }

    fn without(&self, gone: Pid) -> Option<Self> {
        Some(Self { tree: self.tree.without(gone)?, options: self.options, subtrees: Vec::new() })
    }
}

fn applies(property: PropertyId, variant: Variant) -> bool {
    let of_every_variant = [
        MUTEX.id(),
        SINGLE_PRIVILEGE.id(),
        PROGRESS.id(),
        CLOSURE.id(),
        CONVERGENCE.id(),
        LEMMA4.id(),
        LEMMA5.id(),
        NO_STARVATION.id(),
        EXECUTION.id(),
        ROOT_EXECUTION.id(),
        EMPTY_SEARCH.id(),
    ];
    if property == BEST_METRIC {
        variant == Variant::Metric
    } else if property == FRESH_SNAPSHOT || property == ONE_HOLDER || property == SNAPSHOT_RECOVERS {
        variant == Variant::Snapshot
    } else {
        // The rest are about the printed waves.
        of_every_variant.contains(&property) || matches!(variant, Variant::Paper | Variant::Snapshot)
    }
}

/// Each process with all below it.
fn subtrees(parents: &[Pid]) -> Result<Vec<Set>, String> {
    if parents.len() + 1 >= Set::CAPACITY {
        return Err(format!("a snapshot holds at most {} processes", Set::CAPACITY - 1));
    }
    let mut subtrees: Vec<Set> = Pid::all(parents.len() + 1).map(Set::of).collect();
    for (at, &parent) in parents.iter().enumerate().rev() {
        subtrees[parent] = subtrees[parent] | subtrees[at + 1];
    }
    Ok(subtrees)
}
