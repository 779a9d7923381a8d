//! The dialect of RON in which parameters, starts and moves are written.

use super::Error;
use heck::ToKebabCase;
use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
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
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    read(text).map_err(explain)
}

/// [`parse`], with RON's own error.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, ron::Error> {
    // The first reading only finds what the second would ignore. It fails on a map whose keys are no strings.
    let mut ignored = None;
    let _: Result<T, _> =
        serde_ignored::deserialize(&mut reader_of(text)?, |path| ignored = Some(last_name(&path)));
    if let Some(name) = ignored {
        return Err(ron::Error::Message(format!("unknown field `{name}`")));
    }
    let mut reader = reader_of(text)?;
    let value = T::deserialize(&mut reader)?;
    reader.end().map(|()| value)
}

fn reader_of(text: &str) -> Result<ron::Deserializer<'_>, ron::Error> {
    ron::Deserializer::from_str_with_options(text, &dialect()).map_err(|error| error.code)
}

fn last_name(path: &serde_ignored::Path) -> String {
    path.to_string().rsplit('.').next().unwrap_or_default().into()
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

/// A field or variant name as it is typed on the command line.
pub fn typed_name(name: &str) -> String {
    name.to_kebab_case()
}
