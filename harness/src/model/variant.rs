//! Kinds of move, read off an enum's serde derives.

use super::Kind;
use super::sample::Sample;
use heck::ToKebabCase;
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};
use serde::ser::{self, Impossible, Serialize, Serializer};
use std::fmt;

/// The position of `value`'s variant in its enum. Anything else is of one kind.
#[inline]
pub fn kind_of<T: Serialize>(value: &T) -> Kind {
    let Err(Found((position, _))) = value.serialize(Probe);
    Kind(position as u8)
}

/// The kinds that [`kind_of`] gives for `T`, with their names in kebab case.
pub fn kind_names<T: Serialize + DeserializeOwned>() -> Vec<(Kind, String)> {
    let spellings = match T::deserialize(Probe) {
        Err(Found(spellings)) => spellings,
        Ok(_) => &[],
    };
    // serde lists aliases among the names, so a sample of each variant is asked what it is.
    name_kinds(spellings, &|spelling| {
        let Err(Found(variant)) = T::deserialize(Sample::of_variant(spelling)).ok()?.serialize(Probe);
        Some(variant)
    })
}

/// A variant's position and name.
type VariantName = (u32, &'static str);

fn name_kinds(
    spellings: &[&'static str],
    variant: &dyn Fn(&'static str) -> Option<VariantName>,
) -> Vec<(Kind, String)> {
    let mut named: Vec<VariantName> = Vec::new();
    for spelling in spellings {
        // A variant that refuses the sample comes after the one before it.
        named.push(variant(spelling).unwrap_or((named.last().map_or(0, |last| last.0 + 1), spelling)));
    }
    named.dedup();
    named.extend(named.is_empty().then_some((0, "move")));
    named.into_iter().map(|(position, name)| (Kind(position as u8), name.to_kebab_case())).collect()
}

/// Stops at the first thing that serde tells it, and returns that as the error.
struct Probe;

#[derive(Debug)]
struct Found<T>(T);

impl<T> fmt::Display for Found<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("probed")
    }
}

impl<T: fmt::Debug> std::error::Error for Found<T> {}

impl ser::Error for Found<VariantName> {
    fn custom<M>(_: M) -> Self {
        Self(NO_VARIANT)
    }
}

impl de::Error for Found<&'static [&'static str]> {
    fn custom<M>(_: M) -> Self {
        Self(&[])
    }
}

const NO_VARIANT: VariantName = (0, "");

type Never = std::convert::Infallible;
type Stopped = Impossible<Never, Found<VariantName>>;

macro_rules! stop {
    ($($method:ident $(<$t:ident>)? ($($argument:pat => $type:ty),*) -> $ok:ty = $found:expr;)*) => {$(
        #[inline]
        fn $method $(<$t: Serialize + ?Sized>)? (self, $($argument: $type),*) -> Result<$ok, Found<VariantName>> {
            Err(Found($found))
        }
    )*};
    ($($method:ident $type:ty),*) => { stop!($($method(_ => $type) -> Never = NO_VARIANT;)*); };
}

impl Serializer for Probe {
    type Ok = Never;
    type Error = Found<VariantName>;
    type SerializeSeq = Stopped;
    type SerializeTuple = Stopped;
    type SerializeTupleStruct = Stopped;
    type SerializeTupleVariant = Stopped;
    type SerializeMap = Stopped;
    type SerializeStruct = Stopped;
    type SerializeStructVariant = Stopped;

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
        serialize_newtype_struct<T>(_ => &'static str, _ => &T) -> Never = NO_VARIANT;
        serialize_seq(_ => Option<usize>) -> Stopped = NO_VARIANT;
        serialize_map(_ => Option<usize>) -> Stopped = NO_VARIANT;
        serialize_tuple(_ => usize) -> Stopped = NO_VARIANT;
        serialize_tuple_struct(_ => &'static str, _ => usize) -> Stopped = NO_VARIANT;
        serialize_struct(_ => &'static str, _ => usize) -> Stopped = NO_VARIANT;
        serialize_unit_variant(_ => &'static str, at => u32, name => &'static str) -> Never = (at, name);
        serialize_newtype_variant<T>(_ => &'static str, at => u32, name => &'static str, _ => &T) -> Never = (at, name);
        serialize_tuple_variant(_ => &'static str, at => u32, name => &'static str, _ => usize) -> Stopped = (at, name);
        serialize_struct_variant(_ => &'static str, at => u32, name => &'static str, _ => usize) -> Stopped = (at, name);
    }
}

impl<'de> Deserializer<'de> for Probe {
    type Error = Found<&'static [&'static str]>;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(Found(&[]))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Self::Error> {
        Err(Found(variants))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
