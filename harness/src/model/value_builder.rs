//! The serializer that builds a [`Value`].

use super::process::SET_NAME;
use super::{Fields, Pid, Set, Value};
use serde::de::value::Error;
use serde::ser::{self, Serialize, Serializer};

pub(super) struct Builder;

type Built<T = Value> = Result<T, Error>;

/// A compound value in the making. `finish` wraps its parts.
pub(super) struct Parts<T> {
    name: &'static str,
    parts: Vec<T>,
    finish: fn(&'static str, Vec<T>) -> Value,
}

fn begin<T>(name: &'static str, finish: fn(&'static str, Vec<T>) -> Value) -> Built<Parts<T>> {
    Ok(Parts { name, parts: Vec::new(), finish })
}

macro_rules! leaves {
    ($($method:ident $type:ty => $variant:ident),*) => {$(
        fn $method(self, value: $type) -> Built {
            Ok(Value::$variant(value.into()))
        }
    )*};
}

impl Serializer for Builder {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Parts<Value>;
    type SerializeTuple = Parts<Value>;
    type SerializeTupleStruct = Parts<Value>;
    type SerializeTupleVariant = Parts<Value>;
    type SerializeMap = Parts<Value>;
    type SerializeStruct = Parts<(&'static str, Value)>;
    type SerializeStructVariant = Parts<(&'static str, Value)>;

    leaves!(
        serialize_bool bool => Bool, serialize_char char => Char, serialize_str &str => Text,
        serialize_i8 i8 => Int, serialize_i16 i16 => Int, serialize_i32 i32 => Int, serialize_i64 i64 => Int,
        serialize_u8 u8 => Int, serialize_u16 u16 => Int, serialize_u32 u32 => Int, serialize_u64 u64 => Int,
        serialize_i128 i128 => Int, serialize_f32 f32 => Float, serialize_f64 f64 => Float
    );

    /// Makes a [`Set`] announce itself.
    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_u128(self, value: u128) -> Built {
        Ok(i128::try_from(value).map_or_else(|_| Value::Text(value.to_string()), Value::Int))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Built {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Built {
        Ok(Value::Option(None))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Built {
        Ok(Value::Option(Some(Box::new(value.serialize(self)?))))
    }

    fn serialize_unit(self) -> Built {
        Ok(Value::Unit)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Built {
        Ok(Value::Unit)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Built {
        Ok(Value::Variant(variant, Vec::new()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Built {
        Ok(match (name, value.serialize(self)?) {
            ("Pid", Value::Int(id @ 0..=0xffff)) => Value::Process(Pid(id as u16)),
            (SET_NAME, Value::Int(bits)) => Value::Processes(Set::from_bits(bits as u64)),
            (_, inner) => inner,
        })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Built {
        Ok(Value::Variant(variant, vec![value.serialize(self)?]))
    }

    fn serialize_seq(self, _: Option<usize>) -> Built<Parts<Value>> {
        begin("", |_, items| Value::List(items))
    }

    fn serialize_tuple(self, _: usize) -> Built<Parts<Value>> {
        begin("", |_, items| Value::Tuple(items))
    }

    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Built<Parts<Value>> {
        self.serialize_tuple(length)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Built<Parts<Value>> {
        begin(name, Value::Variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Built<Parts<Value>> {
        begin("", |_, keys_and_values| {
            let mut parts = keys_and_values.into_iter();
            Value::Map(std::iter::from_fn(|| parts.next().zip(parts.next())).collect())
        })
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Built<Self::SerializeStruct> {
        begin(name, Value::Struct)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Built<Self::SerializeStruct> {
        begin(name, |name, fields: Fields| Value::StructVariant(name, fields))
    }
}

macro_rules! compounds {
    ($($trait:ident for $part:ty { $($method:ident($($key:ident)?)),* })*) => {$(
        impl ser::$trait for Parts<$part> {
            type Ok = Value;
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Built<()> {
                #[allow(unused_parens)]
                self.parts.push(($($key,)? value.serialize(Builder)?));
                Ok(())
            })*

            fn end(self) -> Built {
                Ok((self.finish)(self.name, self.parts))
            }
        }
    )*};
}

compounds! {
    SerializeSeq for Value { serialize_element() }
    SerializeTuple for Value { serialize_element() }
    SerializeTupleStruct for Value { serialize_field() }
    SerializeTupleVariant for Value { serialize_field() }
    SerializeMap for Value { serialize_key(), serialize_value() }
    SerializeStruct for (&'static str, Value) { serialize_field(key) }
    SerializeStructVariant for (&'static str, Value) { serialize_field(key) }
}
