//! Long lists of invariants, written once and run two ways.

use super::{Check, PropertyId};

/// Receives invariants one by one.
///
/// Code that reports dozens of invariants runs faster if it is generic over this, with `?` after each:
/// run it with [`AllHold`] first, and with the [`Check`] only if that gives `None`. The first run then
/// contains no call, so its values stay in registers.
pub trait Verdicts {
    /// Like [`Check::holds`]. `None` says that there is no need to go on.
    fn require(&mut self, property: PropertyId, condition: bool, why: impl FnOnce() -> String) -> Option<()>;

    /// Put this before a rare and costly case, to leave it to the run with the [`Check`].
    fn in_full(&self) -> Option<()>;
}

/// Stops at the first invariant that is false, whether or not it is being checked.
pub struct AllHold;

impl Verdicts for AllHold {
    #[inline(always)]
    fn require(&mut self, _: PropertyId, condition: bool, _: impl FnOnce() -> String) -> Option<()> {
        condition.then_some(())
    }

    #[inline(always)]
    fn in_full(&self) -> Option<()> {
        None
    }
}

impl Verdicts for Check {
    fn require(&mut self, property: PropertyId, condition: bool, why: impl FnOnce() -> String) -> Option<()> {
        self.holds(property, condition, why);
        Some(())
    }

    fn in_full(&self) -> Option<()> {
        Some(())
    }
}
