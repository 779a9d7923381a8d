//! The ways in which a run can fail.

use crate::model::{Error, PropertyId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// An invariant, a precondition or a closure is false.
    Violation(PropertyId),
    /// Somebody waits, and no owed move is enabled.
    DeadEnd(PropertyId),
    /// Somebody waits all along a fair loop, which begins after `start` steps.
    Loop {
        property: PropertyId,
        start: usize,
    },
    /// There is no move, and the state is no proper end.
    Deadlock(PropertyId),
    /// Somebody waits, and the owed moves and the timers were not seen to end that. It proves nothing.
    Undecided(PropertyId),
    Panic {
        message: String,
        location: Option<String>,
    },
    /// Model code did not return.
    Hang,
    /// It had not returned when it had taken more memory than one step may.
    Runaway,
    /// The same step gave two results; the text says how they differ.
    Nondeterminism(String),
    /// The state is too large to go on with.
    Growth,
    /// The choice with this name has no options, so these choices make no run.
    NoStart(&'static str),
    /// The model cannot be searched.
    Refused(Error),
}

impl Failure {
    /// The property that is broken, unless the model itself is.
    pub fn property(&self) -> Option<PropertyId> {
        match self {
            Self::Violation(property)
            | Self::DeadEnd(property)
            | Self::Loop { property, .. }
            | Self::Deadlock(property)
            | Self::Undecided(property) => Some(*property),
            _ => None,
        }
    }

    pub fn loop_start(&self) -> Option<usize> {
        if let Self::Loop { start, .. } = self { Some(*start) } else { None }
    }

    /// Whether `other` is the same bug, as far as one can tell.
    pub fn same_bug(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Panic { location, .. }, Self::Panic { location: same, .. }) => location == same,
            _ if self.property().is_some() => self.property() == other.property(),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}
