//! The variables of a process (Figure 1), and every value that a fault can leave in them.

use super::{SsMutex, Variant};
use schedfuzz_harness::model::Options;
use schedfuzz_harness::shared_memory::Place;
use schedfuzz_harness::{Algorithm, Choose, Pid, Set};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The variables of one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Local {
    /// True in a Search wave, false in an Execute wave.
    pub x: bool,
    /// Whether the wave is yet to be answered. Always true at the root and false at a leaf.
    pub up: bool,
    /// Whether the process wants to execute.
    pub active: bool,
    /// The way to an active process.
    pub rdy_child: Pointer,
    /// How often the root has executed in a row, less one. It is kept only to enforce `root-burst`.
    pub repeats: u32,
    /// What a variant adds.
    pub extension: Extension,
}

/// A value of `rdyChild`. The rules cannot tell apart the ids that `Stray` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Pointer {
    /// The paper's -1.
    Nobody,
    /// The id of the process itself.
    Itself,
    /// Any other number that is not the id of a child.
    Stray,
    /// The id of a child.
    Child(Pid),
}

/// The variables that a variant adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Extension {
    /// The paper's algorithm and `full-wave` add none.
    None,
    /// Those of [`Variant::Snapshot`].
    Snapshot {
        /// The data of this process: whether it holds a shared resource. Executing takes or returns it.
        holds: bool,
        /// Its copy of everyone's data: who holds the resource.
        seen: Set,
    },
    /// Those of [`Variant::Metric`].
    Metric {
        /// The metric of this process, while it is active.
        own: u8,
        /// The metric of the process that `rdy_child` leads to.
        best: u8,
    },
}

/// What `x` and `up` mean together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// Asks the children for an active process.
    Search,
    /// Answers a Search.
    Ready,
    /// Lets the chosen process execute.
    Execute,
    /// Answers an Execute.
    Complete,
}

impl Local {
    /// The token that this process shows.
    #[inline]
    pub fn token(&self) -> Token {
        match (self.x, self.up) {
            (true, true) => Token::Search,
            (true, false) => Token::Ready,
            (false, true) => Token::Execute,
            (false, false) => Token::Complete,
        }
    }

    /// Whether `rdyChild` is other than -1.
    #[inline]
    pub(super) fn points(&self) -> bool {
        self.rdy_child != Pointer::Nobody
    }

    /// Whether this process has answered the wave of `parent`.
    #[inline]
    pub(super) fn answers(&self, parent: &Self) -> bool {
        self.x == parent.x && !self.up
    }

    /// The first option of each choice makes the clean start: the root Search, the others Complete.
    pub(super) fn arbitrary(algorithm: &SsMutex, place: Place, choose: &mut Choose) -> Self {
        let (root, leaf) = (place.parent().is_none(), place.children().is_empty());
        let metrics = 0..algorithm.options.metrics;
        Self {
            x: choose.pick("x", [root, !root]),
            up: root || (!leaf && choose.flag("up")),
            active: choose.flag("active"),
            rdy_child: choose.pick("rdy_child", Pointers(place.children())),
            repeats: 0,
            extension: match algorithm.options.variant {
                Variant::Paper | Variant::FullWave => Extension::None,
                Variant::Snapshot => Extension::Snapshot {
                    holds: choose.flag("holds"),
                    seen: choose.pick("seen", AnySet(algorithm.processes())),
                },
                // The root is never chosen by a search, so it has no use for a metric.
                Variant::Metric if root => Extension::None,
                Variant::Metric => Extension::Metric {
                    own: choose.pick("metric", metrics.clone()),
                    best: choose.pick("best", metrics),
                },
            },
        }
    }
}

impl fmt::Display for Local {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}{}", self.token(), if self.active { "*" } else { "" })?;
        match self.rdy_child {
            Pointer::Nobody => Ok(()),
            Pointer::Itself => f.write_str(" →self"),
            Pointer::Stray => f.write_str(" →?"),
            Pointer::Child(child) => write!(f, " →{child}"),
        }
    }
}

/// Every pointer of a process with these children.
struct Pointers<'a>(&'a [Pid]);

impl Pointers<'_> {
    const FIXED: [Pointer; 3] = [Pointer::Nobody, Pointer::Itself, Pointer::Stray];
}

impl Options for Pointers<'_> {
    type Item = Pointer;

    fn size(&self) -> u64 {
        Self::FIXED.size() + self.0.size()
    }

    fn at(&self, index: u64) -> Pointer {
        match index.checked_sub(Self::FIXED.size()) {
            None => Self::FIXED.at(index),
            Some(nth) => Pointer::Child(self.0.at(nth)),
        }
    }

    fn index_of(&self, pointer: &Pointer) -> Option<u64> {
        match pointer {
            Pointer::Child(child) => Some(Self::FIXED.size() + self.0.index_of(child)?),
            fixed => Self::FIXED.index_of(fixed),
        }
    }
}

/// Any set of this many processes. They must be countable in a word.
struct AnySet(usize);

impl Options for AnySet {
    type Item = Set;

    fn size(&self) -> u64 {
        1 << self.0
    }

    fn at(&self, index: u64) -> Set {
        Pid::all(self.0).filter(|process| index >> process.0 & 1 == 1).collect()
    }

    fn index_of(&self, set: &Set) -> Option<u64> {
        (*set - Set::all(self.0)).is_empty().then(|| set.iter().map(|member| 1 << member.0).sum())
    }
}
