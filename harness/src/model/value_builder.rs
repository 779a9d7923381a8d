//! The serializer that builds a [`Value`].

use super::process::SET_NAME;
use super::{Fields, Pid, Value};
use serde::de::value::Error;
use serde::ser::{self, Serialize, Serializer};

/// It keeps at most this many items of a list, or bytes of a text.
#[derive(Clone, Copy)]
pub(super) struct Builder(usize);

type Built<T = Value> = Result<T, Error>;

/// A compound value in the making. `finish` wraps its parts.
pub(super) struct Parts<T> {
    builder: Builder,
    name: &'static str,
    parts: Vec<T>,
    omitted: usize,
    finish: fn(&'static str, Vec<T>) -> Value,
}

impl Builder {
    pub const WHOLE: Self = Self(usize::MAX);
    pub const SKETCH: Self = Self(256);

    pub fn build<T: Serialize + ?Sized>(self, value: &T) -> Built {
        value.serialize(self).map(|built| in_order(built, std::any::type_name::<T>()))
    }

    fn begin<T>(self, name: &'static str, finish: fn(&'static str, Vec<T>) -> Value) -> Built<Parts<T>> {
        Ok(Parts { builder: self, name, parts: Vec::new(), omitted: 0, finish })
    }
}

/// Sorts a hash set or a hash map, whose order is no part of its value. Only its type's name tells it from a list.
fn in_order(mut value: Value, type_name: &str) -> Value {
    let is_hashed = || {
        let mut layers = type_name.split('<').filter_map(|path| path.rsplit("::").next());
        let outermost = layers.find(|name| !matches!(*name, "Box" | "Arc" | "Rc"));
        outermost.is_some_and(|name| name.ends_with("HashSet") || name.ends_with("HashMap"))
    };
    match &mut value {
        Value::List(items) if items.len() > 1 && is_hashed() => items.sort_by_cached_key(Value::to_string),
        Value::Map(entries) if is_hashed() => entries.sort_by_cached_key(|(key, _)| key.to_string()),
        _ => {}
    }
    value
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
        serialize_bool bool => Bool, serialize_char char => Char,
        serialize_i8 i8 => Int, serialize_i16 i16 => Int, serialize_i32 i32 => Int, serialize_i64 i64 => Int,
        serialize_u8 u8 => Int, serialize_u16 u16 => Int, serialize_u32 u32 => Int, serialize_u64 u64 => Int,
        serialize_i128 i128 => Int, serialize_f32 f32 => Float, serialize_f64 f64 => Float
    );

    fn serialize_str(self, text: &str) -> Built {
        Ok(if text.len() > self.0 { Value::Omitted(text.len()) } else { Value::Text(text.into()) })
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
        Ok(Value::Option(Some(Box::new(self.build(value)?))))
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
        Ok(match (name, self.build(value)?) {
            ("Pid", Value::Int(id @ 0..=0xffff)) => Value::Process(Pid(id as u16)),
            (SET_NAME, Value::List(members)) => {
                let member =
                    |item: &Value| if let Value::Int(id) = item { Some(Pid(*id as u16)) } else { None };
                Value::Processes(members.iter().filter_map(member).collect())
            }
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
        Ok(Value::Variant(variant, vec![self.build(value)?]))
    }

    fn serialize_seq(self, _: Option<usize>) -> Built<Parts<Value>> {
        self.begin("", |_, items| Value::List(items))
    }

    fn serialize_tuple(self, _: usize) -> Built<Parts<Value>> {
        self.begin("", |_, items| Value::Tuple(items))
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
        self.begin(name, Value::Variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Built<Parts<Value>> {
        self.begin("", |_, keys_and_values| {
            let mut parts = keys_and_values.into_iter();
            Value::Map(std::iter::from_fn(|| parts.next().zip(parts.next())).collect())
        })
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Built<Self::SerializeStruct> {
        self.begin(name, Value::Struct)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Built<Self::SerializeStruct> {
        self.begin(name, |name, fields: Fields| Value::StructVariant(name, fields))
    }
}

impl Parts<Value> {
    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Built<()> {
        if self.parts.len() < self.builder.0 {
            self.parts.push(self.builder.build(value)?);
        } else {
            self.omitted += 1;
        }
        Ok(())
    }

    fn close(mut self) -> Built {
        if self.omitted == 0 {
            return Ok((self.finish)(self.name, self.parts));
        }
        self.parts.push(Value::Omitted(self.omitted));
        Ok(Value::List(self.parts))
    }
}

macro_rules! unnamed_parts {
    ($($trait:ident { $($method:ident),* })*) => {$(
        impl ser::$trait for Parts<Value> {
            type Ok = Value;
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Built<()> {
                self.push(value)
            })*

            fn end(self) -> Built {
                self.close()
            }
        }
    )*};
}

unnamed_parts! {
    SerializeSeq { serialize_element }
    SerializeTuple { serialize_element }
    SerializeTupleStruct { serialize_field }
    SerializeTupleVariant { serialize_field }
    SerializeMap { serialize_key, serialize_value }
}

impl ser::SerializeStruct for Parts<(&'static str, Value)> {
    type Ok = Value;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Built<()> {
        self.builder.build(value).map(|value| self.parts.push((key, value)))
    }

    /// A parameter that is left out must still be known by name.
    fn skip_field(&mut self, key: &'static str) -> Built<()> {
        self.parts.push((key, Value::Omitted(0)));
        Ok(())
    }

    fn end(self) -> Built {
        Ok((self.finish)(self.name, self.parts))
    }
}

impl ser::SerializeStructVariant for Parts<(&'static str, Value)> {
    type Ok = Value;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Built<()> {
        ser::SerializeStruct::serialize_field(self, key, value)
    }

    fn end(self) -> Built {
        ser::SerializeStruct::end(self)
    }
}
