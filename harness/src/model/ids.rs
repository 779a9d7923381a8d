//! The constants that name properties. Each kind has a type, so a report of the wrong kind does not compile.
//!
//! ```
//! # use schedfuzz_harness::prelude::*;
//! properties! { SMALL = invariant("small"); }
//! fn report(check: &mut Check) { check.holds(SMALL, true, String::new) }
//! ```
//!
//! ```compile_fail,E0308
//! # use schedfuzz_harness::prelude::*;
//! properties! { SMALL = invariant("small"); }
//! fn report(check: &mut Check) { check.sometimes(SMALL, true) }
//! ```
//!
//! ```compile_fail,E0308
//! # use schedfuzz_harness::prelude::*;
//! properties! { STAYS = invariant("stays"); }
//! fn report(check: &mut Check) { check.closed(STAYS, true, String::new) }
//! ```
//!
//! ```compile_fail,E0308
//! # use schedfuzz_harness::prelude::*;
//! properties! { SEEN = sometimes("seen"); }
//! fn report(check: &mut Check) { check.holds(SEEN, true, String::new) }
//! ```

/// A property of any kind: its position in its model's list. When several fail at once, the first is reported.
///
/// It compares with the constants of [`properties!`](crate::properties), and their `id` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PropertyId(u8);

impl PropertyId {
    /// The most properties that a model may declare.
    pub const LIMIT: usize = 256;

    /// The property at `index`.
    pub const fn new(index: usize) -> Self {
        assert!(index < Self::LIMIT, "a model has at most 256 properties");
        Self(index as u8)
    }

    /// The position in the model's list.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

macro_rules! typed_ids {
    ($($name:ident: $($constructor:ident),*;)*) => {
        $(
            #[doc = concat!("Names a property that is declared as: `", stringify!($($constructor),*), "`.")]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct $name(PropertyId);

            impl $name {
                #[doc(hidden)]
                pub const fn declared_at(index: usize) -> Self {
                    Self(PropertyId::new(index))
                }

                /// The same property, without its kind.
                #[inline]
                pub const fn id(self) -> PropertyId {
                    self.0
                }

                /// The position in the model's list.
                #[inline]
                pub const fn index(self) -> usize {
                    self.0.index()
                }
            }

            impl From<$name> for PropertyId {
                #[inline]
                fn from(property: $name) -> Self {
                    property.0
                }
            }

            impl PartialEq<$name> for PropertyId {
                fn eq(&self, other: &$name) -> bool {
                    *self == other.0
                }
            }

            impl PartialEq<PropertyId> for $name {
                fn eq(&self, other: &PropertyId) -> bool {
                    self.0 == *other
                }
            }
        )*

        /// The type that goes with each constructor, for `properties!`.
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        pub mod declared {
            $($(pub type $constructor = super::$name;)*)*
        }
    };
}

typed_ids! {
    Invariant: invariant, precondition;
    LeadsTo: leads_to;
    Convergence: convergence;
    Closure: closure;
    DeadlockFreedom: deadlock_free;
    Witness: sometimes;
    Measure: measure;
}
