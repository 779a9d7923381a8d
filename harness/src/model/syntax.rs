//! The dialect of RON in which parameters, starts and moves are written.

use super::{Error, Value};
use heck::ToKebabCase;
use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A process is `2`, not `(2)`, and `Some` may be left out.
fn dialect() -> ron::Options {
    ron::Options::default().with_default_extension(Extensions::UNWRAP_NEWTYPES | Extensions::IMPLICIT_SOME)
}

/// `value` on one line.
pub fn print<T: Serialize + ?Sized>(value: &T) -> String {
    let one_line = PrettyConfig::new().depth_limit(0).new_line("\n");
    dialect().to_string_pretty(value, one_line).unwrap_or_else(|error| format!("{:?}", error.to_string()))
}

/// Reads a value, and refuses fields that its type would ignore.
pub fn parse<T: DeserializeOwned + Serialize>(text: &str) -> Result<T, Error> {
    read(text).map_err(explain)
}

/// [`parse`], with RON's own error.
pub fn read<T: DeserializeOwned + Serialize>(text: &str) -> Result<T, ron::Error> {
    let lenient = |text: &str| {
        let mut reader = reader_of(text)?;
        let value = T::deserialize(&mut reader)?;
        reader.end().map(|()| value)
    };
    let value = lenient(text);
    if text.contains(':') {
        refuse_ignored(text, value.as_ref().map(Value::of), &|text| lenient(text).map(|it| Value::of(&it)))?;
    }
    value
}

fn reader_of(text: &str) -> Result<ron::Deserializer<'_>, ron::Error> {
    ron::Deserializer::from_str_with_options(text, &dialect()).map_err(|error| error.code)
}

/// Each word that stands before a colon, with its position.
fn keys(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices(':').filter_map(|(colon, _)| {
        let end = text[..colon].trim_end();
        let start = end.trim_end_matches(|c: char| c.is_alphanumeric() || "_-#".contains(c)).len();
        let word = end[start..].trim_start_matches("r#");
        word.starts_with(|c: char| c.is_alphabetic() || c == '_').then_some((start, word))
    })
}

/// An error if `read`, which makes `value` of `text`, passes over a field.
///
/// serde refuses a field that it knows if that comes twice, so each doubtful one is tried twice. A second
/// deserializer such as `serde_ignored` would be a third of the code that a model's crate compiles.
fn refuse_ignored(
    text: &str,
    value: Result<Value, &ron::Error>,
    read: &dyn Fn(&str) -> Result<Value, ron::Error>,
) -> Result<(), ron::Error> {
    const MOST_TRIED: usize = 256;
    // A misspelt field is the likeliest cause of a missing one. Other errors are as they are.
    if value.as_ref().is_err_and(|error| !matches!(error, ron::Error::MissingStructField { .. })) {
        return Ok(());
    }
    let shown = value.as_ref().map(ToString::to_string).unwrap_or_default();
    if keys(text).map(|key| key.1).eq(keys(&shown).map(|key| key.1)) {
        return Ok(());
    }
    let known: FxHashSet<_> = keys(&shown).map(|key| key.1).collect();
    let (likely, unlikely): (Vec<_>, Vec<_>) = keys(text).partition(|key| !known.contains(key.1));
    let is_ignored = |&(at, name): &(usize, &str)| {
        let changes_nothing = |extra: &str| {
            read(&[&text[..at], extra, &text[at..]].concat()).as_ref() == value.as_ref().map_err(|it| *it)
        };
        // A map takes a key twice but no made-up one, and only a comment or a string takes anything.
        changes_nothing(&format!("r#{name}:0,")) && changes_nothing("made_up_:0,") && !changes_nothing("@")
    };
    let ignored = likely.into_iter().chain(unlikely).take(MOST_TRIED).find(is_ignored);
    ignored.map_or(Ok(()), |(_, name)| Err(ron::Error::Message(format!("unknown field `{name}`"))))
}

/// Like [`explain`], for a value that was typed as a bare name. The error spells names the same way.
pub fn explain_typed(error: ron::Error) -> Error {
    match error {
        ron::Error::NoSuchEnumVariant { expected, found, .. } => {
            Error::unknown("name", &typed_name(&found), expected.iter().map(|name| typed_name(name)))
        }
        other => explain(other),
    }
}

/// RON's error in this project's words.
pub fn explain(error: ron::Error) -> Error {
    match error {
        ron::Error::NoSuchEnumVariant { expected, found, .. } => Error::unknown("name", &found, expected),
        ron::Error::NoSuchStructField { expected, found, .. } => Error::unknown("field", &found, expected),
        ron::Error::MissingStructField { field, .. } => Error::new(format!("the field `{field}` is missing")),
        ron::Error::IntegerOutOfBounds => Error::new("a number is out of range"),
        ron::Error::ExceededRecursionLimit => Error::new("values are nested too deeply"),
        other => Error::new(other),
    }
}

/// The length of the block comment that `text` begins with. RON's nest.
pub fn block_comment_length(text: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        let change = i32::from(pair == b"/*") - i32::from(pair == b"*/");
        (depth, at) = (depth + change, at + if change == 0 { 1 } else { 2 });
        if depth == 0 {
            return at;
        }
    }
    text.len()
}

/// The length of the string or the character that `text` begins with, quotation marks included.
pub fn quoted_length(text: &str) -> usize {
    let (quote, mut escaped) = (char::from(text.as_bytes()[0]), false);
    let closes = |c: char| {
        !std::mem::replace(&mut escaped, false) && {
            escaped = c == '\\';
            c == quote
        }
    };
    text[1..].find(closes).map_or(text.len(), |at| at + 2)
}

/// A field or variant name as it is typed on the command line.
pub fn typed_name(name: &str) -> String {
    name.to_kebab_case()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde::Deserialize;
    use std::collections::BTreeMap;

    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    enum Side {
        Left,
    }

    #[derive(Debug, Default, Serialize, Deserialize)]
    #[serde(default)]
    struct Outer {
        #[serde(alias = "former")]
        count: u8,
        note: String,
        sides: BTreeMap<Side, ()>,
        inner: Option<Inner>,
    }

    #[derive(Debug, Serialize, Deserialize)]
    struct Inner {
        depth: u8,
    }

    #[test]
    fn what_only_looks_like_an_unknown_field_is_read() {
        for text in
            ["(former: 1)", "(note: \"a: b\")", "(/* why: */ count: 1) // so: 2", "(sides: {Left: ()})"]
        {
            assert!(parse::<Outer>(text).is_ok(), "{text}");
        }
    }

    #[test]
    fn an_unknown_field_is_named_wherever_it_stands() {
        for (text, name) in [
            ("(cont: 1)", "cont"),
            ("(sides: {Left: ()}, r#odd-one : [1])", "odd-one"),
            ("(count: 1, inner: (depth: 1, count: 2))", "count"),
            ("(inner: (dept: 1))", "dept"),
        ] {
            assert_eq!(
                parse::<Outer>(text).unwrap_err().cause(),
                format!("unknown field `{name}`"),
                "{text}"
            );
        }
    }
}
