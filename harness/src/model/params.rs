//! Reading and setting the fields of a parameter struct by name.

use super::{Draw, DynModel, Error, Fields, Knob, Names, Pid, Value, changes, syntax};
use heck::ToUpperCamelCase;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// The serde name of a struct whose fields are parameter structs, to be listed as if they were one.
const ADAPTER: &str = "Adapter";

/// Stands for the value that serde leaves out, by `skip_serializing_if`.
const OMITTED: &str = "default";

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

/// Every parameter of `model`, an adapter's included.
pub(crate) fn fields(model: &DynModel) -> Fields {
    flatten(model.params())
}

/// The parameters that a trace has: all but those of the parts of the environment that are not in use.
pub(crate) fn recorded(model: &DynModel) -> Fields {
    let unused = model.unused_params();
    fields(model).into_iter().filter(|(name, _)| !unused.contains(name)).collect()
}

fn flatten(value: Value) -> Fields {
    match value {
        Value::Struct(ADAPTER, parts) => parts.into_iter().flat_map(|(_, part)| flatten(part)).collect(),
        Value::Struct(_, fields) => fields,
        // serde writes a struct with a `flatten` field as a map.
        Value::Map(entries) => {
            let named =
                |(key, value)| if let Value::Text(key) = key { Some((lasting(key), value)) } else { None };
            entries.into_iter().filter_map(named).collect()
        }
        _ => Vec::new(),
    }
}

/// A name that is not known at compile time. Each is allocated once.
pub(super) fn lasting(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}

/// The RON of `value`, with `text` in place of the parameter `name`.
fn replacing(value: &Value, name: &str, text: &str) -> String {
    let written = |(key, field): &(&'static str, Value)| match field {
        _ if matches!(value, Value::Struct(ADAPTER, _)) => Some((*key, replacing(field, name, text))),
        // The line break ends a comment at the end of the text.
        _ if *key == name && text == OMITTED => None,
        _ if *key == name => Some((*key, format!("{text}\n"))),
        Value::Omitted(_) => None,
        _ => Some((*key, syntax::print(field))),
    };
    let list = |fields: &Fields, entry: fn((&str, String)) -> String| {
        fields.iter().filter_map(written).map(entry).collect::<Vec<_>>().join(",")
    };
    match value {
        Value::Struct(_, fields) => format!("({})", list(fields, |(key, text)| format!("r#{key}: {text}"))),
        Value::Map(_) => {
            format!("{{{}}}", list(&flatten(value.clone()), |(key, text)| format!("{key:?}: {text}")))
        }
        _ => syntax::print(value),
    }
}

/// Sets one parameter from RON, or from a bare name such as `low-id`. Returns the field's own name.
pub(crate) fn set(model: &mut DynModel, key: &str, text: &str) -> Result<&'static str, Error> {
    let tree = model.params();
    let names: Vec<_> = flatten(tree.clone()).into_iter().map(|(name, _)| name).collect();
    let Some(name) = names.iter().find(|name| syntax::typed_name(name) == syntax::typed_name(key)) else {
        return Err(Error::unknown("parameter", key, names.iter().map(|name| syntax::typed_name(name))));
    };
    let is_bare = text.trim().starts_with(char::is_lowercase);
    let (explain, mut first_error) = ([syntax::explain, syntax::explain_typed][usize::from(is_bare)], None);
    for spelling in spellings(text.trim()) {
        // One whole value, so that the text cannot reach into other fields.
        let whole = ron::value::RawValue::from_ron(&spelling).map_err(|error| error.code);
        match whole.and_then(|_| model.with_params(&replacing(&tree, name, &spelling))) {
            Ok(changed) => {
                *model = changed;
                return Ok(name);
            }
            Err(error) => first_error = first_error.or(Some(explain(error))),
        }
    }
    Err(Error::new(format!("bad value for `{key}`: {}", first_error.as_ref().map_or("", Error::cause))))
}

/// Refuses parameters that a trace could not hold, as a failure found under them would be lost.
pub(crate) fn check_recordable(model: &DynModel) -> Result<(), Error> {
    Names::check(model)?;
    let (tree, all) = (model.params(), fields(model));
    let mut names = BTreeSet::new();
    if let Some((name, _)) = all.iter().find(|(name, _)| !names.insert(syntax::typed_name(name))) {
        let advice = "the harness has one of that name too, so rename the field";
        return Err(Error::new(format!("two parameters are named `{name}`: {advice}")));
    }
    let lost =
        |what: String| Error::new(format!("the parameters do not come back from serde as they were: {what}"));
    let again = model
        .with_params(&replacing(&tree, "", ""))
        .map_err(|error| lost(syntax::explain(error).to_string()))?;
    if let Some(change) = changes(&tree, &again.params()).first() {
        return Err(lost(format!("`{}` is {} and then {}", change.path, change.old, change.new)));
    }
    let mut unnamed = BTreeSet::new();
    model.drawn(&mut Draw::new(&|_| false, &mut |knob| {
        let varies = knob.size().is_some_and(|size| size > 1);
        unnamed.extend(Some(knob.name).filter(|name| varies && !names.contains(&syntax::typed_name(name))));
        None
    }));
    let turned = |name: &str, end: fn(&Knob) -> u64| {
        model.drawn(&mut Draw::new(&|_| false, &mut |knob| (knob.name == name).then(|| end(knob)))).params()
    };
    let is_lost =
        |name: &&str| turned(name, |knob| *knob.range.start()) == turned(name, |knob| *knob.range.end());
    let error =
        |name| Error::new(format!("`draw` varies `{name}`, which serde skips, so no trace could record it"));
    unnamed.into_iter().find(is_lost).map_or(Ok(()), |name| Err(error(name)))
}

/// What `text` may stand for: a name can be a variant or a string.
fn spellings(text: &str) -> Vec<String> {
    let word = text.trim_matches('"');
    let is_name = word.starts_with(char::is_alphabetic)
        && word.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        && !matches!(text, "true" | "false");
    if is_name {
        vec![word.to_upper_camel_case(), format!("r#{word}"), format!("\"{word}\""), word.into()]
    } else {
        vec![text.to_owned()]
    }
}

/// Checks the limits that hold for every model, then lets `model` check and derive the rest.
pub(crate) fn prepare(model: &DynModel) -> Result<DynModel, Error> {
    match model.processes() {
        0 => Err(Error::new("there must be at least one process")),
        count if count > Pid::LIMIT => {
            Err(Error::new(format!("{count} processes; the limit is {}", Pid::LIMIT)))
        }
        _ => model.prepared().map_err(Error::new),
    }
}

/// A parameter's value as it is typed after `-p key=`.
pub(crate) fn typed_value(value: &Value) -> String {
    match value {
        Value::Variant(name, inner) if inner.is_empty() => syntax::typed_name(name),
        Value::Option(None) => "none".into(),
        Value::Option(Some(inner)) => typed_value(inner),
        Value::Text(word) if word == Limit::UNBOUNDED => word.clone(),
        _ => print(value).replace(", ", ","),
    }
}

/// A parameter's value as a trace has it.
pub(crate) fn print(value: &Value) -> String {
    if matches!(value, Value::Omitted(_)) { OMITTED.into() } else { syntax::print(value) }
}
