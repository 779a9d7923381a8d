//! A value as a tree of text, which the page can patch. No number reaches JavaScript, so none is rounded.

use crate::model::Value;
use serde::Serialize;

/// It reads as the value's `Display` does, and has a child wherever a [`Path`](crate::model::Path) can lead.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub(super) enum Outline {
    Leaf(String),
    /// What stands before the children and after them, the children, and their names if they have any.
    Branch(String, &'static str, Vec<Outline>, Vec<&'static str>),
}

impl Outline {
    pub fn of(value: &Value) -> Self {
        let unnamed = |open: &str, close, items: &[Value]| {
            Self::Branch(open.into(), close, items.iter().map(Self::of).collect(), Vec::new())
        };
        let named = |prefix: &str, fields: &[(&'static str, Value)]| {
            let (names, items) = fields.iter().map(|(name, value)| (*name, Self::of(value))).unzip();
            Self::Branch(format!("{prefix}("), ")", items, names)
        };
        match value {
            Value::Struct(_, fields) => named("", fields),
            Value::StructVariant(name, fields) => named(name, fields),
            Value::List(items) => unnamed("[", "]", items),
            Value::Tuple(items) => unnamed("(", ")", items),
            Value::Variant(name, items) if matches!(items[..], [Value::Struct(..)]) => {
                unnamed(name, "", items)
            }
            Value::Option(Some(inner)) => match std::slice::from_ref(&**inner) {
                nested @ [Value::Option(_)] => unnamed("Some(", ")", nested),
                plain => unnamed("", "", plain),
            },
            _ => Self::Leaf(value.to_string()),
        }
    }
}
