//! Values as ITF expressions.

use crate::model::Value;
use crate::render::json::Seq;
use serde::{Serialize, Serializer};
use std::borrow::Cow;

/// A value as ITF writes it.
pub(super) struct Expression<'a>(pub &'a Value);

impl Serialize for Expression<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Unit | Value::Omitted(_) => tuple(&[]).serialize(serializer),
            Value::Bool(_) | Value::Char(_) | Value::Text(_) => self.0.serialize(serializer),
            Value::Int(number) => integer(*number).serialize(serializer),
            // ITF has no fractions.
            Value::Float(number) => serializer.collect_str(number),
            Value::Process(process) => integer(process.0).serialize(serializer),
            Value::Processes(set) => {
                let members: Vec<_> = set.iter().map(|process| integer(process.0)).collect();
                Form("#set", members).serialize(serializer)
            }
            Value::List(items) => serializer.collect_seq(items.iter().map(Expression)),
            Value::Tuple(items) => tuple(items).serialize(serializer),
            Value::Map(entries) => {
                let pairs = entries.iter().map(|(key, value)| [Expression(key), Expression(value)]);
                Form("#map", Seq(pairs)).serialize(serializer)
            }
            Value::Struct(_, fields) => Record(fields).serialize(serializer),
            Value::Option(None) => Tagged { tag: "None", value: tuple(&[]) }.serialize(serializer),
            Value::Option(Some(inner)) => {
                Tagged { tag: "Some", value: Expression(inner) }.serialize(serializer)
            }
            Value::StructVariant(tag, fields) => Tagged { tag, value: Record(fields) }.serialize(serializer),
            Value::Variant(tag, items) => match &items[..] {
                [only] => Tagged { tag, value: Expression(only) }.serialize(serializer),
                _ => Tagged { tag, value: tuple(items) }.serialize(serializer),
            },
        }
    }
}

/// Small integers too are written as big ones.
pub(super) fn integer(number: impl Into<i128>) -> impl Serialize {
    Form("#bigint", Decimal(number.into()))
}

fn tuple(items: &[Value]) -> impl Serialize {
    Form("#tup", Seq(items.iter().map(Expression)))
}

#[derive(Serialize)]
struct Tagged<T> {
    tag: &'static str,
    value: T,
}

struct Record<'a>(&'a [(&'static str, Value)]);

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (field_name(name), Expression(value))))
    }
}

/// An object whose only key says how to read its value.
pub(super) struct Form<T>(pub &'static str, pub T);

impl<T: Serialize> Serialize for Form<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, &self.1)])
    }
}

struct Decimal(i128);

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// ITF keeps names that begin with `#` for itself.
pub(super) fn field_name(name: &str) -> Cow<'_, str> {
    if name.starts_with('#') { format!("_{name}").into() } else { name.into() }
}
