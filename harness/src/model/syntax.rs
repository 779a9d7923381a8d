//! The dialect of RON in which parameters, starts and moves are written.

use super::Error;
use heck::ToKebabCase;
use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::{Deserialize, Serialize};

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
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    parse_explaining(text, explain)
}

/// Like [`parse`], for a value that was typed as a bare name. An error spells names the same way.
pub fn parse_typed<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    parse_explaining(text, |error| match error {
        ron::Error::NoSuchEnumVariant { expected, found, .. } => {
            Error::unknown("name", &typed_name(&found), expected.iter().map(|name| typed_name(name)))
        }
        other => explain(other),
    })
}

fn parse_explaining<'a, T: Deserialize<'a>>(
    text: &'a str,
    explain: fn(ron::Error) -> Error,
) -> Result<T, Error> {
    let mut reader =
        ron::Deserializer::from_str_with_options(text, &dialect()).map_err(|e| explain(e.code))?;
    let mut ignored = None;
    let value = serde_ignored::deserialize(&mut reader, |path| ignored = Some(path.to_string()));
    let value = value.and_then(|value| reader.end().map(|()| value));
    match ignored {
        Some(path) => {
            Err(Error::new(format!("unknown field `{}`", path.rsplit('.').next().unwrap_or(&path))))
        }
        None => value.map_err(explain),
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

/// A field or variant name as it is typed on the command line.
pub fn typed_name(name: &str) -> String {
    name.to_kebab_case()
}
