//! Kinds of move, read off an enum's serde derives.

use super::sample::Sample;
use super::{Kind, Value};
use heck::ToKebabCase;
use serde::de::DeserializeOwned;
use serde::ser::{self, Impossible, Serialize, Serializer};
use std::cell::Cell;
use std::fmt;

/// How many enums, one inside the other, tell kinds apart.
const LEVELS: u8 = 3;

/// The position of `value`'s variant in its enum, and of the variant inside it if it holds just another enum.
/// Anything else is of one kind.
#[inline]
pub fn kind_of<T: Serialize>(value: &T) -> Kind {
    Kind(Probe(LEVELS).path(value).saturating_sub(1))
}

/// The kinds that [`kind_of`] gives for `T`, with their names in kebab case, such as `append` or `peer/vote`.
pub fn kind_names<T: Serialize + DeserializeOwned>() -> Vec<(Kind, String)> {
    let sample = |path: &[&'static str]| {
        let inner = Cell::default();
        let sample = T::deserialize(Sample::along(path, &inner)).ok();
        (sample.map(|sample| (kind_of(&sample), Value::of(&sample))), inner.get())
    };
    let mut kinds = Vec::new();
    name_kinds(&sample, &mut Vec::new(), (0, String::new()), &mut kinds);
    kinds
}

/// A value with some variants, one inside the other, and the spellings of the variants that can come next.
type Sampler<'a> = &'a dyn Fn(&[&'static str]) -> (Option<(Kind, Value)>, &'static [&'static str]);

/// Adds the kinds within the one that `path` spells, which has this number and name.
fn name_kinds(
    sample: Sampler,
    path: &mut Vec<&'static str>,
    (kind, name): (u32, String),
    kinds: &mut Vec<(Kind, String)>,
) {
    let (level, spellings) = (path.len(), sample(path).1);
    if spellings.is_empty() || level == usize::from(LEVELS) {
        return kinds.push((Kind(kind), if level == 0 { "move".into() } else { name }));
    }
    let mut last = None;
    for spelling in spellings {
        path.push(spelling);
        // serde lists aliases among the names, so a sample is asked what it is. A variant that refuses the sample
        // comes after the one before it.
        let asked = sample(path).0.and_then(|(Kind(found), value)| {
            let inner = (0..level).try_fold(&value, |value, _| match value {
                Value::Variant(_, items) => items.first(),
                _ => None,
            });
            Some((found >> (8 * level) & 0xff, inner?.variant()?))
        });
        let (position, variant) =
            asked.unwrap_or((last.map_or(u32::from(level > 0), |last| last + 1), spelling));
        if last.replace(position) != Some(position) {
            let name = format!("{name}{}{}", if level == 0 { "" } else { "/" }, variant.to_kebab_case());
            name_kinds(sample, path, (kind | position << (8 * level), name), kinds);
        }
        path.pop();
    }
}

/// Follows this many more variants, and returns their positions as the error.
#[derive(Clone, Copy)]
struct Probe(u8);

impl Probe {
    /// A byte for each variant: its position plus one.
    #[inline(always)]
    fn path<T: Serialize + ?Sized>(self, value: &T) -> u32 {
        if self.0 == 0 {
            return NO_VARIANT;
        }
        let Err(Found(path)) = value.serialize(self);
        path
    }
}

#[inline(always)]
fn byte(position: u32) -> u32 {
    position.min(254) + 1
}

#[derive(Debug)]
struct Found(u32);

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("probed")
    }
}

impl std::error::Error for Found {}

impl ser::Error for Found {
    fn custom<M>(_: M) -> Self {
        Self(NO_VARIANT)
    }
}

const NO_VARIANT: u32 = 0;

type Never = std::convert::Infallible;
type Stopped = Impossible<Never, Found>;

macro_rules! stop {
    ($($method:ident $(<$t:ident>)? ($($argument:pat => $type:ty),*) -> $ok:ty = $found:expr;)*) => {$(
        #[inline]
        fn $method $(<$t: Serialize + ?Sized>)? (self, $($argument: $type),*) -> Result<$ok, Found> {
            Err(Found($found))
        }
    )*};
    ($($method:ident $type:ty),*) => { stop!($($method(_ => $type) -> Never = NO_VARIANT;)*); };
}

impl Serializer for Probe {
    type Ok = Never;
    type Error = Found;
    type SerializeSeq = Stopped;
    type SerializeTuple = Stopped;
    type SerializeTupleStruct = Stopped;
    type SerializeTupleVariant = Stopped;
    type SerializeMap = Stopped;
    type SerializeStruct = Stopped;
    type SerializeStructVariant = Stopped;

    fn is_human_readable(&self) -> bool {
        false
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        inner: &T,
    ) -> Result<Never, Found> {
        Err(Found(self.path(inner)))
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        at: u32,
        _: &'static str,
        inner: &T,
    ) -> Result<Never, Found> {
        Err(Found(byte(at) | Self(self.0 - 1).path(inner) << 8))
    }

    stop!(
        serialize_bool bool, serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_f32 f32,
        serialize_f64 f64, serialize_char char, serialize_str &str, serialize_bytes &[u8],
        serialize_unit_struct &'static str
    );
    stop! {
        serialize_none() -> Never = NO_VARIANT;
        serialize_unit() -> Never = NO_VARIANT;
        serialize_some<T>(_ => &T) -> Never = NO_VARIANT;
        serialize_seq(_ => Option<usize>) -> Stopped = NO_VARIANT;
        serialize_map(_ => Option<usize>) -> Stopped = NO_VARIANT;
        serialize_tuple(_ => usize) -> Stopped = NO_VARIANT;
        serialize_tuple_struct(_ => &'static str, _ => usize) -> Stopped = NO_VARIANT;
        serialize_struct(_ => &'static str, _ => usize) -> Stopped = NO_VARIANT;
        serialize_unit_variant(_ => &'static str, at => u32, _ => &'static str) -> Never = byte(at);
        serialize_tuple_variant(_ => &'static str, at => u32, _ => &'static str, _ => usize) -> Stopped = byte(at);
        serialize_struct_variant(_ => &'static str, at => u32, _ => &'static str, _ => usize) -> Stopped = byte(at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde::{Deserialize, Serialize};

    #[derive(Serialize, Deserialize)]
    enum Outer {
        Tick,
        #[serde(alias = "Another")]
        Peer(Inner),
        Count(Option<Inner>),
    }

    #[derive(Serialize, Deserialize)]
    enum Inner {
        #[serde(alias = "Ask")]
        RequestVote {
            term: u8,
        },
        Again(Box<Inner>),
    }

    #[test]
    fn nested_variants_are_kinds_of_their_own() {
        let vote = || Inner::RequestVote { term: 7 };
        let again = |inner| Inner::Again(Box::new(inner));
        let expected = [
            (Outer::Tick, "tick"),
            (Outer::Peer(vote()), "peer/request-vote"),
            (Outer::Peer(again(vote())), "peer/again/request-vote"),
            (Outer::Peer(again(again(vote()))), "peer/again/again"),
            (Outer::Count(Some(vote())), "count"),
        ];
        assert_eq!(kind_names::<Outer>(), expected.map(|(value, name)| (kind_of(&value), name.to_owned())));
    }
}
