//! Whether what clients see could have come from one object that takes their calls one at a time.
//!
//! Write the object as a [`Specification`], or take [`Register`], [`Map`] or [`Log`]. Name it with an [`Object`], and
//! have each client report its [calls](crate::Io::call) and their [returns](crate::Io::returns).

mod culprits;
mod history;
mod monitor;
mod objects;
mod part;

pub use history::{History, NotLinearizable};
pub use monitor::Object;
pub(crate) use monitor::{Histories, Report};
pub use objects::{Log, LogCall, Map, MapCall, Register, RegisterCall, Reply};

use crate::model::Data;

/// An object that takes one call at a time. `Self` is its state, which begins as the default.
///
/// ```
/// # use schedfuzz_harness::{linearizability::Specification, prelude::*};
/// #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
/// struct Tickets(u8);
///
/// impl Specification for Tickets {
///     type Call = ();
///     type Return = u8;
///
///     fn apply(&mut self, _: &()) -> u8 {
///         self.0 += 1;
///         self.0
///     }
/// }
/// ```
pub trait Specification: Data + Default {
    /// What a client asks.
    type Call: Data;
    /// What it is told.
    type Return: Data;

    /// Takes one call, in any state.
    fn apply(&mut self, call: &Self::Call) -> Self::Return;

    /// Whether `call` leaves every state as it is. Such calls are much cheaper to check, and one that never returns is
    /// forgotten. It is tested on each state that such a call is applied to.
    fn only_reads(_call: &Self::Call) -> bool {
        false
    }

    /// A number for what `call` is about, such as a hash of its key. Calls with different numbers must have no effect on
    /// each other. They are then checked apart, which can be exponentially faster. Each call is tested on the states of
    /// two other parts.
    fn part(_call: &Self::Call) -> u64 {
        0
    }
}
