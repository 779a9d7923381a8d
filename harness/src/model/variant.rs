//! Kinds of move, read off an enum's serde derives.

use super::Kind;
use heck::ToKebabCase;
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};
use serde::ser::{self, Impossible, Serialize, Serializer};
use std::fmt;

/// The position of `value`'s variant in its enum. Anything else is of one kind.
#[inline]
pub fn kind_of<T: Serialize>(value: &T) -> Kind {
    let Err(Found(position)) = value.serialize(Probe);
    Kind(position as u8)
}

/// The kinds that [`kind_of`] gives for `T`, with their names in kebab case.
pub fn kind_names<T: DeserializeOwned>() -> Vec<(Kind, String)> {
    let names = match T::deserialize(Probe) {
        Err(Found(names)) if !names.is_empty() => names,
        _ => &["move"],
    };
    (0..=u8::MAX).map(Kind).zip(names.iter().map(|name| name.to_kebab_case())).collect()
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

impl ser::Error for Found<u32> {
    fn custom<M>(_: M) -> Self {
        Self(0)
    }
}

impl de::Error for Found<&'static [&'static str]> {
    fn custom<M>(_: M) -> Self {
        Self(&[])
    }
}

type Never = std::convert::Infallible;
type Stopped = Impossible<Never, Found<u32>>;

macro_rules! stop {
    ($($method:ident $(<$t:ident>)? ($($argument:pat => $type:ty),*) -> $ok:ty = $found:expr;)*) => {$(
        #[inline]
        fn $method $(<$t: Serialize + ?Sized>)? (self, $($argument: $type),*) -> Result<$ok, Found<u32>> {
            Err(Found($found))
        }
    )*};
    ($($method:ident $type:ty),*) => { stop!($($method(_ => $type) -> Never = 0;)*); };
}

impl Serializer for Probe {
    type Ok = Never;
    type Error = Found<u32>;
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
        serialize_none() -> Never = 0;
        serialize_unit() -> Never = 0;
        serialize_some<T>(_ => &T) -> Never = 0;
        serialize_newtype_struct<T>(_ => &'static str, _ => &T) -> Never = 0;
        serialize_seq(_ => Option<usize>) -> Stopped = 0;
        serialize_map(_ => Option<usize>) -> Stopped = 0;
        serialize_tuple(_ => usize) -> Stopped = 0;
        serialize_tuple_struct(_ => &'static str, _ => usize) -> Stopped = 0;
        serialize_struct(_ => &'static str, _ => usize) -> Stopped = 0;
        serialize_unit_variant(_ => &'static str, at => u32, _ => &'static str) -> Never = at;
        serialize_newtype_variant<T>(_ => &'static str, at => u32, _ => &'static str, _ => &T) -> Never = at;
        serialize_tuple_variant(_ => &'static str, at => u32, _ => &'static str, _ => usize) -> Stopped = at;
        serialize_struct_variant(_ => &'static str, at => u32, _ => &'static str, _ => usize) -> Stopped = at;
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
