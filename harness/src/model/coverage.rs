//! What a search has put to the test, so that a pass can be told from an empty one.

use super::{Check, Property, PropertyKind, PropertySet};
use std::fmt;

/// Which properties were on, and which of those had a chance to fail.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Coverage {
    pub on: PropertySet,
    /// Evaluated, triggered or reached.
    pub used: PropertySet,
}

impl Coverage {
    /// What `check` has been told since this was last called.
    pub fn take(check: &mut Check, all: &'static [Property]) -> Self {
        // A state that reports no proper end is judged too.
        let is_used = |id: super::PropertyId, it: &Property| {
            check.used[id.index()] || it.kind == PropertyKind::DeadlockFree
        };
        let coverage = Self { on: check.on(), used: check.on().filter(all, is_used) };
        check.used[..all.len()].fill(false);
        coverage
    }

    pub fn add(&mut self, other: &Self) {
        self.on.add_all(&other.on);
        self.used.add_all(&other.used);
    }

    /// The properties that could give a verdict: those that can fail and were on, and those that are `named`.
    pub fn checked(&self, all: &'static [Property], named: PropertySet) -> PropertySet {
        let mut checked = self.on.filter(all, |_, property| property.kind.can_fail());
        checked.add_all(&named.filter(all, |_, property| property.kind != PropertyKind::Measure));
        checked
    }

    /// Those of the checked ones that were never evaluated or never triggered.
    pub fn vacuous(&self, all: &'static [Property], named: PropertySet) -> PropertySet {
        self.checked(all, named)
            .filter(all, |id, property| property.kind.can_fail() && !self.used.contains(id))
    }

    /// The witnesses that were on and never reached.
    pub fn unreached(&self, all: &'static [Property]) -> PropertySet {
        self.on
            .filter(all, |id, property| property.kind == PropertyKind::Sometimes && !self.used.contains(id))
    }
}

/// Why a search that has found no violation is no pass either.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// This property, which `--only` names, was never evaluated or never triggered.
    Vacuous(String),
    /// No property had a chance to fail.
    NothingChecked,
    /// No run reached this witness, which `--only` names.
    Unreached(String),
    /// Somebody waits for this property, and no way to its goal was found.
    Undecided(String),
    /// No run made a step.
    NoStep,
    /// The runs were interrupted.
    Interrupted,
}

impl Gap {
    /// The gap, if any, in a search that was to check `only` these properties, or the defaults.
    pub(crate) fn among<S: AsRef<str>>(
        only: &[String],
        checked: &[S],
        vacuous: &[S],
        unreached: &[S],
    ) -> Option<Self> {
        let named =
            |names: &[S]| only.iter().find(|name| names.iter().any(|it| it.as_ref() == *name)).cloned();
        let nothing = (checked.len() == vacuous.len()).then_some(Self::NothingChecked);
        named(vacuous).map(Self::Vacuous).or(named(unreached).map(Self::Unreached)).or(nothing)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Vacuous(name) => {
                write!(f, "{name} was never evaluated or never triggered, so it could not have failed")
            }
            Self::NothingChecked => {
                f.write_str("no property was evaluated or triggered, so none could have failed")
            }
            Self::Unreached(name) => write!(f, "no run reached {name}"),
            Self::Undecided(name) => {
                write!(f, "{name} is undecided: somebody waits, and no way to the goal was found")
            }
            Self::NoStep => f.write_str("no run made a step"),
            Self::Interrupted => f.write_str("it was interrupted"),
        }
    }
}
