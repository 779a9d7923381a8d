//! Any serializable value as a tree, so that it can be shown, compared and renumbered without its type.

use super::value_builder::Builder;
use super::{Pid, Set};
use serde::ser::{SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleVariant};
use serde::{Serialize, Serializer};
use std::fmt;

/// The named fields of a struct, in order.
pub type Fields = Vec<(&'static str, Value)>;

/// A value with its type erased. `Display` gives the short form for people; `Serialize` gives back
/// what the original would, except that newtype structs are unwrapped.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `()`, or a struct without fields.
    Unit,
    /// A truth value.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A floating-point number. Only parameters can have one.
    Float(f64),
    /// A character.
    Char(char),
    /// A string.
    Text(String),
    /// A [`Pid`].
    Process(Pid),
    /// A [`Set`].
    Processes(Set),
    /// An `Option`.
    Option(Option<Box<Value>>),
    /// A sequence or a set.
    List(Vec<Value>),
    /// A tuple, a tuple struct or an array.
    Tuple(Vec<Value>),
    /// A map's entries.
    Map(Vec<(Value, Value)>),
    /// A struct's name and fields.
    Struct(&'static str, Fields),
    /// A variant and what it holds: nothing, one value or several.
    Variant(&'static str, Vec<Value>),
    /// A variant with named fields.
    StructVariant(&'static str, Fields),
    /// A field that serde leaves out when it has its default, or so many more items of a long list.
    Omitted(usize),
}

impl Value {
    /// The tree of `value`.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        Builder::WHOLE.build(value).unwrap_or_else(|error| Self::Text(format!("<{error}>")))
    }

    /// The tree of a value that may be huge: long lists and texts are counted, not copied.
    pub(crate) fn sketch<T: Serialize + ?Sized>(value: &T) -> Self {
        Builder::SKETCH.build(value).unwrap_or(Self::Unit)
    }

    /// The name of the variant, if this is one.
    pub fn variant(&self) -> Option<&'static str> {
        match self {
            Self::Variant(name, _) | Self::StructVariant(name, _) => Some(name),
            _ => None,
        }
    }

    /// Calls `visit` on this value and on everything inside it.
    pub(crate) fn walk(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match self {
            Self::Option(Some(inner)) => inner.walk(visit),
            Self::List(items) | Self::Tuple(items) | Self::Variant(_, items) => {
                items.iter_mut().for_each(|item| item.walk(visit));
            }
            Self::Map(entries) => {
                entries.iter_mut().flat_map(|(k, v)| [k, v]).for_each(|item| item.walk(visit))
            }
            Self::Struct(_, fields) | Self::StructVariant(_, fields) => {
                fields.iter_mut().for_each(|(_, field)| field.walk(visit));
            }
            _ => {}
        }
    }

    /// This value once `gone` is removed, or `None` if it names `gone` outside a set.
    pub(crate) fn without(mut self, gone: Pid) -> Option<Self> {
        let mut survives = true;
        self.walk(&mut |value| match value {
            Self::Process(process) => match process.without(gone) {
                Some(renumbered) => *process = renumbered,
                None => survives = false,
            },
            Self::Processes(set) => *set = set.without(gone),
            _ => {}
        });
        survives.then_some(self)
    }
}

fn write_all<T>(
    f: &mut fmt::Formatter,
    [open, close]: [&str; 2],
    items: &[T],
    write: impl Fn(&mut fmt::Formatter, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (at, item) in items.iter().enumerate() {
        f.write_str(if at == 0 { "" } else { ", " })?;
        write(f, item)?;
    }
    f.write_str(close)
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plain = |f: &mut fmt::Formatter, item: &Self| item.fmt(f);
        let named = |f: &mut fmt::Formatter, (name, value): &(&str, Self)| write!(f, "{name}: {value}");
        match self {
            Self::Unit => f.write_str("()"),
            Self::Omitted(_) => f.write_str("default"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Char(value) => write!(f, "{value:?}"),
            Self::Text(value) => write!(f, "{value:?}"),
            Self::Process(process) => process.fmt(f),
            Self::Processes(set) => set.fmt(f),
            Self::Option(None) => f.write_str("none"),
            Self::Option(Some(inner)) if matches!(**inner, Self::Option(_)) => write!(f, "Some({inner})"),
            Self::Option(Some(inner)) => inner.fmt(f),
            Self::List(items) => write_all(f, ["[", "]"], items, plain),
            Self::Tuple(items) => write_all(f, ["(", ")"], items, plain),
            Self::Map(entries) => write_all(f, ["{", "}"], entries, |f, (k, v)| write!(f, "{k}: {v}")),
            Self::Struct(_, fields) => write_all(f, ["(", ")"], fields, named),
            Self::StructVariant(name, fields) => {
                name.fmt(f).and_then(|()| write_all(f, ["(", ")"], fields, named))
            }
            Self::Variant(name, items) => match &items[..] {
                [] => name.fmt(f),
                [inner @ Self::Struct(..)] => write!(f, "{name}{inner}"),
                _ => name.fmt(f).and_then(|()| write_all(f, ["(", ")"], items, plain)),
            },
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        /// Serializes the parts of a compound value and ends it.
        macro_rules! compound {
            ($begin:expr, $method:ident, $parts:expr, |$part:pat_param| $($argument:expr),*) => {{
                let mut compound = $begin?;
                $parts.iter().try_for_each(|$part| compound.$method($($argument),*))?;
                compound.end()
            }};
        }
        // RON shows a variant's own name, but wants the enum to have a valid one too.
        const ENUM: &str = "Enum";
        let is_identifier = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match self {
            Self::Unit | Self::Omitted(_) => serializer.serialize_unit(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Int(value) => value.serialize(serializer),
            Self::Float(value) => value.serialize(serializer),
            Self::Char(value) => value.serialize(serializer),
            Self::Text(value) => value.serialize(serializer),
            Self::Process(process) => process.0.serialize(serializer),
            Self::Processes(set) => set.serialize(serializer),
            Self::Option(inner) => inner.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
            Self::Tuple(items) => {
                compound!(serializer.serialize_tuple(items.len()), serialize_element, items, |item| item)
            }
            Self::Struct(name, fields) => {
                let fields: Vec<_> =
                    fields.iter().filter(|(_, field)| !matches!(field, Self::Omitted(_))).collect();
                let begin =
                    serializer.serialize_struct(if is_identifier(name) { name } else { ENUM }, fields.len());
                compound!(begin, serialize_field, fields, |(key, value)| key, value)
            }
            Self::StructVariant(name, fields) => {
                let begin = serializer.serialize_struct_variant(ENUM, 0, name, fields.len());
                compound!(begin, serialize_field, fields, |(key, value)| key, value)
            }
            Self::Variant(name, items) => match &items[..] {
                [] => serializer.serialize_unit_variant(ENUM, 0, name),
                [inner] => serializer.serialize_newtype_variant(ENUM, 0, name, inner),
                _ => {
                    let begin = serializer.serialize_tuple_variant(ENUM, 0, name, items.len());
                    compound!(begin, serialize_field, items, |item| item)
                }
            },
        }
    }
}
