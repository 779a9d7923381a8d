//! Process ids and sets of them.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, BitXor, Index, IndexMut, Sub};

/// A process, numbered from 0. It indexes slices and vectors.
///
/// Use it wherever a state or a move names a process: the shrinker renumbers these when it removes one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pid(pub u16);

impl Pid {
    /// The most processes that a model may have.
    pub const LIMIT: usize = 50_000;

    /// The process at `index`.
    #[inline]
    pub fn new(index: usize) -> Self {
        Self(u16::try_from(index).expect("process ids are below 65,536"))
    }

    /// This process's position in a list of all of them.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// The first `count` processes.
    #[inline]
    pub fn all(count: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        (0..Self::new(count).0).map(Self)
    }

    /// This process's id once `gone` is removed, or `None` for `gone` itself.
    pub fn without(self, gone: Self) -> Option<Self> {
        (self != gone).then(|| Self(self.0 - u16::from(self > gone)))
    }
}

impl fmt::Debug for Pid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

macro_rules! index_by_process {
    ($($list:ty),*) => {$(
        impl<T> Index<Pid> for $list {
            type Output = T;
            #[inline]
            fn index(&self, process: Pid) -> &T {
                &self[process.index()]
            }
        }

        impl<T> IndexMut<Pid> for $list {
            #[inline]
            fn index_mut(&mut self, process: Pid) -> &mut T {
                &mut self[process.index()]
            }
        }
    )*};
}
index_by_process!([T], Vec<T>);

/// A set of processes below 64, in one word. `|`, `&`, `^` and `-` work as on sets.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(u64);

impl Set {
    /// A set holds processes below this number.
    pub const CAPACITY: usize = 64;
    /// No process.
    pub const EMPTY: Self = Self(0);

    /// The first `count` processes.
    #[inline]
    pub fn all(count: usize) -> Self {
        assert!(count <= Self::CAPACITY, "a Set holds at most 64 processes");
        Self(u64::MAX.checked_shr((Self::CAPACITY - count) as u32).unwrap_or(0))
    }

    /// Just `process`.
    #[inline]
    pub fn of(process: Pid) -> Self {
        Self::when(true, process)
    }

    /// Just `process` if `condition` holds, and otherwise empty. It does not branch.
    #[inline]
    pub fn when(condition: bool, process: Pid) -> Self {
        if process.index() >= Self::CAPACITY {
            beyond_capacity();
        }
        Self(u64::from(condition) << process.0)
    }

    /// Whether `process` is a member.
    #[inline]
    pub fn contains(self, process: Pid) -> bool {
        (process.index() < Self::CAPACITY) & (self.0.wrapping_shr(process.0.into()) & 1 == 1)
    }

    /// Adds `process`.
    #[inline]
    pub fn insert(&mut self, process: Pid) {
        *self |= Self::of(process);
    }

    /// Removes `process`.
    #[inline]
    pub fn remove(&mut self, process: Pid) {
        *self = *self - Self::of(process);
    }

    /// The number of members.
    #[inline]
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether there is no member.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The lowest member.
    #[inline]
    pub fn first(self) -> Option<Pid> {
        (self.0 != 0).then(|| Pid(self.0.trailing_zeros() as u16))
    }

    /// The members, lowest first.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Pid> + Clone {
        std::iter::from_fn(move || {
            let first = self.first()?;
            self.0 &= self.0 - 1;
            Some(first)
        })
    }

    /// This set once `gone` is removed and the processes above it are numbered one lower.
    #[must_use]
    pub fn without(self, gone: Pid) -> Self {
        self.iter().filter_map(|member| member.without(gone)).collect()
    }

    #[inline]
    pub(crate) fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

#[cold]
#[inline(never)]
fn beyond_capacity() -> ! {
    panic!("a Set holds only processes below 64")
}

macro_rules! set_operator {
    ($($name:ident $method:ident |$a:ident, $b:ident| $bits:expr;)*) => {$(
        impl $name for Set {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($bits)
            }
        }
    )*};
}
set_operator! {
    BitOr bitor |a, b| a | b;
    BitAnd bitand |a, b| a & b;
    BitXor bitxor |a, b| a ^ b;
    Sub sub |a, b| a & !b;
}

impl BitOrAssign for Set {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl FromIterator<Pid> for Set {
    fn from_iter<I: IntoIterator<Item = Pid>>(members: I) -> Self {
        members.into_iter().fold(Self::EMPTY, |set, member| set | Self::of(member))
    }
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl fmt::Debug for Set {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A list of members for people, and one word for machines.
impl Serialize for Set {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer
                .serialize_newtype_struct(SET_NAME, &self.iter().map(|member| member.0).collect::<Vec<_>>())
        } else {
            self.0.serialize(serializer)
        }
    }
}

/// The name under which serializers meet a [`Set`]. RON wants an identifier.
pub(super) const SET_NAME: &str = "SchedfuzzSet";

/// A [`Set`] as people write it.
#[derive(Deserialize)]
#[serde(rename = "SchedfuzzSet")]
struct Members(Vec<u16>);

impl<'de> Deserialize<'de> for Set {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return u64::deserialize(deserializer).map(Self);
        }
        let Members(members) = Members::deserialize(deserializer)?;
        match members.iter().find(|&&member| usize::from(member) >= Self::CAPACITY) {
            Some(member) => Err(de::Error::custom(format!("process {member} is out of range"))),
            None => Ok(members.into_iter().map(Pid).collect()),
        }
    }
}
