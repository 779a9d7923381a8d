//! Named properties, and which of them a search checks.

use super::{Error, PropertyId};

/// Declares a model's properties: a [typed constant](crate::model::ids) for each, and the list `PROPERTIES`.
///
/// Each line calls one of [`Property`]'s constructors. Its doc comment is what `schedfuzz list`
/// prints, so state there the assumptions under which the property is claimed.
///
/// ```
/// schedfuzz_harness::properties! {
///     /// No two processes decide differently.
///     AGREEMENT = invariant("agreement");
///     /// Every process decides, if no message is lost.
///     TERMINATION = leads_to("termination").off_by_default();
/// }
/// assert_eq!(PROPERTIES[TERMINATION.index()].name, "termination");
/// ```
#[macro_export]
macro_rules! properties {
    ($($(#[doc = $doc:literal])* $id:ident = $kind:ident($name:literal) $(.$option:ident())*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum PropertyPosition { $($id),* }
        $(
            $(#[doc = $doc])*
            pub const $id: $crate::model::ids::declared::$kind =
                $crate::model::ids::declared::$kind::declared_at(PropertyPosition::$id as usize);
        )*
        /// Every property, in the order of declaration.
        pub const PROPERTIES: &[$crate::Property] =
            &[$($crate::Property::$kind($name, concat!($($doc),*)) $(.$option())*),*];
    };
}

/// How a property is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PropertyKind {
    /// Holds in every state, or on every step: [`Check::holds`](super::Check::holds).
    Invariant,
    /// An invariant of steps that `--only` leaves on, because the step means nothing without it.
    Precondition,
    /// One condition leads to another under weak fairness: [`Check::leads_to`](super::Check::leads_to).
    LeadsTo,
    /// Every run reaches a set of states: [`Check::converges`](super::Check::converges).
    Convergence,
    /// No step but a fault leaves a set of states: [`Check::closed`](super::Check::closed).
    Closure,
    /// Every state with no move is a proper end: [`Check::proper_end`](super::Check::proper_end).
    DeadlockFree,
    /// A witness that some case is reached: [`Check::sometimes`](super::Check::sometimes).
    Sometimes,
    /// A number for `fuzz --maximize`: [`Check::measure`](super::Check::measure).
    Measure,
}

impl PropertyKind {
    /// Whether a failure is a dead end or a loop.
    pub fn is_liveness(self) -> bool {
        matches!(self, Self::LeadsTo | Self::Convergence)
    }

    /// Whether a trace can violate it.
    pub fn can_fail(self) -> bool {
        !matches!(self, Self::Sometimes | Self::Measure)
    }
}

/// A named claim about a model. Declare these with [`properties!`](crate::properties).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    /// The name in `--only`, in reports and in traces.
    pub name: &'static str,
    /// What it claims, and under which assumptions.
    pub about: &'static str,
    /// How it is checked.
    pub kind: PropertyKind,
    /// Whether it is checked without being named in `--only`.
    pub on_by_default: bool,
}

macro_rules! constructors {
    ($($method:ident $kind:ident),*) => {$(
        #[doc = concat!("A property of the kind [`PropertyKind::", stringify!($kind), "`].")]
        pub const fn $method(name: &'static str, about: &'static str) -> Self {
            Self { name, about: about.trim_ascii(), kind: PropertyKind::$kind, on_by_default: true }
        }
    )*};
}

impl Property {
    constructors!(
        invariant Invariant, precondition Precondition, leads_to LeadsTo, convergence Convergence,
        closure Closure, deadlock_free DeadlockFree, sometimes Sometimes, measure Measure
    );

    /// Checks it only when `--only` names it.
    #[must_use]
    pub const fn off_by_default(mut self) -> Self {
        self.on_by_default = false;
        self
    }
}

/// Some of a model's properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PropertySet([u64; PropertyId::LIMIT / 64]);

impl PropertySet {
    #[inline]
    pub fn contains(&self, id: PropertyId) -> bool {
        self.0[id.index() / 64] >> (id.index() % 64) & 1 == 1
    }

    #[inline]
    pub fn insert_if(&mut self, id: PropertyId, condition: bool) {
        self.0[id.index() / 64] |= u64::from(condition) << (id.index() % 64);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, more)| *word |= more);
    }

    /// The members that are `wanted`.
    pub fn filter(self, all: &'static [Property], wanted: impl Fn(PropertyId, &Property) -> bool) -> Self {
        self.among(all).filter(|(id, property)| wanted(*id, property)).map(|(id, _)| id).collect()
    }

    /// The names of the members, in the order of declaration.
    pub fn names<S: From<&'static str>>(self, all: &'static [Property]) -> Vec<S> {
        self.among(all).map(|(_, property)| property.name.into()).collect()
    }

    pub fn of_kind(self, all: &'static [Property], kind: PropertyKind) -> Self {
        self.filter(all, |_, property| property.kind == kind)
    }

    #[inline]
    pub fn first_outside(&self, other: &Self) -> Option<PropertyId> {
        let mut words = self.0.iter().zip(other.0).map(|(word, other)| word & !other).enumerate();
        let (at, word) = words.find(|(_, word)| *word != 0)?;
        Some(PropertyId::new(64 * at + word.trailing_zeros() as usize))
    }

    /// The members, with their declarations.
    pub fn among(self, all: &'static [Property]) -> impl Iterator<Item = (PropertyId, &'static Property)> {
        numbered(all).filter(move |(id, _)| self.contains(*id))
    }
}

impl FromIterator<PropertyId> for PropertySet {
    fn from_iter<I: IntoIterator<Item = PropertyId>>(ids: I) -> Self {
        let mut set = Self::default();
        ids.into_iter().for_each(|id| set.insert_if(id, true));
        set
    }
}

fn numbered(all: &'static [Property]) -> impl Iterator<Item = (PropertyId, &'static Property)> {
    all.iter().enumerate().map(|(index, property)| (PropertyId::new(index), property))
}

impl PropertyId {
    /// The property of `all` that is called `name`.
    pub(crate) fn named(all: &'static [Property], name: &str) -> Result<Self, Error> {
        let found = all.iter().position(|property| property.name == name).map(Self::new);
        found.ok_or_else(|| Error::unknown("property", name, all.iter().map(|property| property.name)))
    }
}

/// The properties that a search is asked for, before it is known which of them apply.
#[derive(Clone, Copy, Default)]
pub(crate) struct Selection {
    /// The defaults; or else those that are named, the preconditions and the witnesses.
    pub wanted: PropertySet,
    /// Those that `--only` names.
    pub named: PropertySet,
}

impl Selection {
    pub fn new(model: &str, all: &'static [Property], only: &[String]) -> Result<Self, Error> {
        for (id, property) in numbered(all) {
            if PropertyId::named(all, property.name)? != id {
                return Err(Error::new(format!("two properties are named `{}`", property.name)).within(model));
            }
        }
        let named: PropertySet =
            only.iter().map(|name| PropertyId::named(all, name)).collect::<Result<_, _>>()?;
        let mut wanted = named;
        for (id, property) in numbered(all) {
            // Witnesses come along, so that every report can say what was never reached.
            let stays = matches!(property.kind, PropertyKind::Precondition | PropertyKind::Sometimes);
            wanted.insert_if(id, property.on_by_default && (only.is_empty() || stays));
        }
        Ok(Self { wanted, named })
    }
}
