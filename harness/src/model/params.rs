//! Reading and setting the fields of a parameter struct by name.

use super::{Algorithm, Error, Fields, Pid, Value, syntax};
use heck::ToUpperCamelCase;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;

/// The serde name of a struct whose fields are parameter structs, to be listed as if they were one.
const ADAPTER: &str = "Adapter";

/// A parameter that is a number or `unbounded`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Limit {
    /// This many and no more.
    AtMost(u32),
    /// Any number.
    Unbounded,
}

impl Limit {
    const UNBOUNDED: &str = "unbounded";

    /// Whether `count` is within the limit.
    #[inline]
    pub fn allows(self, count: u32) -> bool {
        Self::AtMost(count) <= self
    }
}

impl Serialize for Limit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::AtMost(count) => count.serialize(serializer),
            Self::Unbounded => Self::UNBOUNDED.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Limit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Limit;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a number below 2^32 or \"unbounded\"")
            }
            fn visit_u64<E: de::Error>(self, count: u64) -> Result<Limit, E> {
                let too_large = |_| E::invalid_value(de::Unexpected::Unsigned(count), &self);
                u32::try_from(count).map(Limit::AtMost).map_err(too_large)
            }
            fn visit_str<E: de::Error>(self, word: &str) -> Result<Limit, E> {
                let other = || E::invalid_value(de::Unexpected::Str(word), &self);
                (word == Limit::UNBOUNDED).then_some(Limit::Unbounded).ok_or_else(other)
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

/// Every parameter of `algorithm`, an adapter's included.
pub(crate) fn fields<A: Algorithm>(algorithm: &A) -> Fields {
    flatten(Value::of(algorithm))
}

fn flatten(value: Value) -> Fields {
    match value {
        Value::Struct(ADAPTER, parts) => parts.into_iter().flat_map(|(_, part)| flatten(part)).collect(),
        Value::Struct(_, fields) => fields,
        _ => Vec::new(),
    }
}

/// The RON of `value`, with `text` in place of the parameter `name`.
fn replacing(value: &Value, name: &str, text: &str) -> String {
    let Value::Struct(kind, fields) = value else { return syntax::print(value) };
    let entries = fields.iter().map(|(key, field)| match *kind {
        ADAPTER => format!("r#{key}: {}", replacing(field, name, text)),
        // The line break ends a comment at the end of the text.
        _ if *key == name => format!("r#{key}: {text}\n"),
        _ => format!("r#{key}: {}", syntax::print(field)),
    });
    format!("({})", entries.collect::<Vec<_>>().join(","))
}

/// Sets one parameter from RON, or from a bare name such as `low-id`. Returns the field's own name.
pub(crate) fn set<A: Algorithm>(algorithm: &mut A, key: &str, text: &str) -> Result<&'static str, Error> {
    let tree = Value::of(algorithm);
    let names: Vec<_> = flatten(tree.clone()).into_iter().map(|(name, _)| name).collect();
    let Some(name) = names.iter().find(|name| syntax::typed_name(name) == syntax::typed_name(key)) else {
        return Err(Error::unknown("parameter", key, names.iter().map(|name| syntax::typed_name(name))));
    };
    let mut first_error = None;
    for spelling in spellings(text.trim()) {
        // One whole value, so that the text cannot reach into other fields.
        let whole = ron::value::RawValue::from_ron(&spelling).map_err(|error| syntax::explain(error.code));
        let all = replacing(&tree, name, &spelling);
        let is_bare = text.trim().starts_with(char::is_lowercase);
        match whole.and_then(|_| if is_bare { syntax::parse_typed(&all) } else { syntax::parse(&all) }) {
            Ok(changed) => {
                *algorithm = changed;
                return Ok(name);
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(Error::new(format!("bad value for `{key}`: {}", first_error.as_ref().map_or("", Error::cause))))
}

/// What `text` may stand for: a name can be a variant or a string.
fn spellings(text: &str) -> Vec<String> {
    let word = text.trim_matches('"');
    let is_name = word.starts_with(char::is_alphabetic)
        && word.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        && !matches!(text, "true" | "false");
    if is_name {
        vec![word.to_upper_camel_case(), format!("r#{word}"), format!("\"{word}\"")]
    } else {
        vec![text.to_owned()]
    }
}

/// Checks the limits that hold for every model, then lets `algorithm` check and derive the rest.
pub(crate) fn prepare<A: Algorithm>(algorithm: &mut A) -> Result<(), Error> {
    match algorithm.processes() {
        0 => Err(Error::new("there must be at least one process")),
        count if count > Pid::LIMIT => {
            Err(Error::new(format!("{count} processes; the limit is {}", Pid::LIMIT)))
        }
        _ => algorithm.prepare().map_err(Error::new),
    }
}

/// A parameter's value as it is typed after `-p key=`.
pub(crate) fn typed_value(value: &Value) -> String {
    match value {
        Value::Variant(name, inner) if inner.is_empty() => syntax::typed_name(name),
        Value::Option(None) => "none".into(),
        Value::Option(Some(inner)) => typed_value(inner),
        Value::Text(word) if word == Limit::UNBOUNDED => word.clone(),
        _ => syntax::print(value).replace(", ", ","),
    }
}
