//! Reading a trace's text, with the line of every piece.

use super::{Entry, FORMAT, Outcome, Snippet, Trace};
use crate::model::{Error, syntax};
use crate::run::STEP_LIMIT;
use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use std::fmt;
use std::io::Read;
use std::path::Path;

/// The most bytes that a trace file may have.
pub const FILE_LIMIT: u64 = 256 << 20;

/// The most bytes that one parameter, choice or step may have. Typed, it takes many times as much.
pub const VALUE_LIMIT: usize = 4 << 20;

/// Line ends are counted ahead for blocks of this many bytes, so that a file of them needs no large index.
const BLOCK: usize = 128;

#[derive(Deserialize)]
#[serde(rename = "Trace")]
struct Header<'a> {
    #[serde(borrow)]
    format: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename = "Trace", deny_unknown_fields)]
struct File<'a> {
    #[serde(borrow)]
    format: &'a RawValue,
    model: &'a RawValue,
    params: Entries<'a>,
    properties: Items<'a>,
    start: Entries<'a>,
    steps: Items<'a>,
    #[serde(default)]
    loop_start: Option<&'a RawValue>,
    outcome: &'a RawValue,
}

/// The fields of a struct or the entries of a map, in order and unparsed.
pub(super) struct Entries<'a>(pub Vec<(String, &'a RawValue)>);

/// The items of a list, unparsed.
struct Items<'a>(Vec<&'a RawValue>);

fn within_limit<E: de::Error>(count: usize) -> Result<(), E> {
    if count > STEP_LIMIT {
        Err(E::custom(format!("more than {STEP_LIMIT} entries, which is the limit")))
    } else {
        Ok(())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Entries<'de>;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("names with values")
            }
            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(Entries(Vec::new()))
            }
            // RON takes `()` for a list, and so it does a struct that is cut off before its first colon.
            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                match list.next_element::<de::IgnoredAny>()? {
                    None => Ok(Entries(Vec::new())),
                    Some(_) => Err(de::Error::invalid_type(de::Unexpected::Seq, &self)),
                }
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some(entry) = map.next_entry()? {
                    entries.push(entry);
                    within_limit(entries.len())?;
                }
                Ok(Entries(entries))
            }
        }
        deserializer.deserialize_any(Collect)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Items<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Items<'de>;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a list")
            }
            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                let mut items = Vec::new();
                while let Some(item) = list.next_element()? {
                    items.push(item);
                    within_limit(items.len())?;
                }
                Ok(Items(items))
            }
        }
        deserializer.deserialize_seq(Collect)
    }
}

/// The text of a file, which every raw value is a slice of.
struct FileText<'a> {
    text: &'a str,
    /// The line in which each block begins.
    lines: Vec<usize>,
}

/// As much of `text` as an error has room for.
pub(super) fn excerpt(text: &str) -> String {
    text.char_indices().nth(80).map_or_else(|| text.into(), |(end, _)| format!("{}...", &text[..end]))
}

fn line_ends(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

impl<'a> FileText<'a> {
    fn new(text: &'a str) -> Self {
        let later = text.as_bytes().chunks(BLOCK).scan(1, |line, block| {
            *line += line_ends(block);
            Some(*line)
        });
        Self { text, lines: std::iter::once(1).chain(later).collect() }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.lines[offset / BLOCK] + line_ends(&self.text.as_bytes()[offset - offset % BLOCK..offset])
    }

    fn snippet(&self, raw: &RawValue) -> Result<Snippet, Error> {
        let text = raw.trim().get_ron();
        let line = Some(self.line_at(text.as_ptr().addr() - self.text.as_ptr().addr()));
        if text.len() > VALUE_LIMIT {
            let cause = format!("this value is larger than {} MiB, which is the limit", VALUE_LIMIT >> 20);
            return Err(Error::new(cause).on_line(line));
        }
        Ok(Snippet { text: text.into(), line })
    }

    /// The error for a file that is not RON, or not of a trace's shape.
    fn malformed(&self, error: ron::error::SpannedError) -> Error {
        let (content, stop) = (self.text.trim_end(), error.span.end);
        let last_line = self.line_at(content.len());
        let last_columns = content.rsplit('\n').next().map_or(0, |line| line.chars().count());
        let cause = match error.code {
            _ if content.is_empty() => Error::new("the file is empty"),
            code @ (ron::Error::MissingStructField { .. } | ron::Error::ExceededRecursionLimit) => {
                syntax::explain(code)
            }
            ron::Error::Eof | ron::Error::ExpectedStringEnd | ron::Error::UnclosedBlockComment => {
                Error::new("the file ends too soon")
            }
            _ if (stop.line, stop.col) > (last_line, last_columns) => Error::new("the file ends too soon"),
            code => syntax::explain(code),
        };
        cause.on_line(Some(stop.line.min(last_line)))
    }

    fn value<T: de::DeserializeOwned + serde::Serialize>(
        &self,
        raw: &RawValue,
    ) -> Result<(T, Option<usize>), Error> {
        let Snippet { text, line } = self.snippet(raw)?;
        Ok((syntax::parse(&text).map_err(|error| error.on_line(line))?, line))
    }

    fn name(&self, raw: &RawValue) -> Result<Snippet, Error> {
        self.value(raw).map(|(text, line)| Snippet { text, line })
    }

    fn entries(&self, Entries(entries): Entries) -> Result<Vec<Entry>, Error> {
        let mut seen = rustc_hash::FxHashSet::default();
        let entries = entries.into_iter().map(|(name, raw)| match self.snippet(raw)? {
            value if seen.insert(name.clone()) => Ok(Entry { name, value }),
            value => Err(Error::new(format!("`{name}` is given twice")).on_line(value.line)),
        });
        entries.collect()
    }

    fn check_version(&self, raw: &RawValue) -> Result<(), Error> {
        let (format, line) = self.value::<u32>(raw)?;
        let advice = if format > FORMAT { "; a newer schedfuzz wrote this trace" } else { "" };
        let error = || {
            Error::new(format!("format {format} is not supported, only 1 to {FORMAT}{advice}")).on_line(line)
        };
        (1..=FORMAT).contains(&format).then_some(()).ok_or_else(error)
    }
}

impl Trace {
    /// Reads the text of a trace. It may have a byte-order mark, CRLF line ends and comments.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let source = FileText::new(text);
        let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        let file: File = options.from_str(text).or_else(|error| {
            // What looks like a mistake may be a newer format.
            let header = options.from_str::<Header>(text);
            header.map_or(Ok(()), |header| source.check_version(header.format))?;
            Err(source.malformed(error))
        })?;
        source.check_version(file.format)?;
        let (outcome, outcome_line) = source.value(file.outcome)?;
        let loop_start = file.loop_start.map(|raw| source.value::<usize>(raw)).transpose()?;
        match loop_start {
            Some((start, line)) if start >= file.steps.0.len() => {
                let cause = format!("a loop after step {start} has no step in it");
                return Err(Error::new(cause).on_line(line));
            }
            None if matches!(outcome, Outcome::Loop(_)) => {
                return Err(
                    Error::new("the outcome is a loop, but `loop_start` is missing").on_line(outcome_line)
                );
            }
            _ => {}
        }
        let properties: Vec<_> =
            file.properties.0.iter().map(|raw| source.name(raw)).collect::<Result<_, _>>()?;
        if let Outcome::Violation(name)
        | Outcome::DeadEnd(name)
        | Outcome::Loop(name)
        | Outcome::Deadlock(name)
        | Outcome::Undecided(name) = &outcome
            && !properties.iter().any(|listed| listed.text == *name)
        {
            let cause = format!("the outcome names `{}`, which is not among the `properties`", excerpt(name));
            return Err(Error::new(cause).on_line(outcome_line));
        }
        Ok(Self {
            model: source.name(file.model)?,
            params: source.entries(file.params)?,
            properties,
            start: source.entries(file.start)?,
            steps: file.steps.0.iter().map(|raw| source.snippet(raw)).collect::<Result<_, _>>()?,
            loop_start: loop_start.map(|(start, _)| start),
            outcome,
        })
    }

    /// Reads a trace file. Errors name the file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::parse(&read_text(path)?).map_err(|error| error.within(path.display()))
    }
}

/// The text of a trace file. Errors name the file.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let text = read_limited(path).and_then(|bytes| {
        String::from_utf8(bytes).map_err(|error| {
            let line = line_ends(&error.as_bytes()[..error.utf8_error().valid_up_to()]) + 1;
            Error::new("this is not UTF-8 text; for a libFuzzer artifact, give --model").on_line(Some(line))
        })
    });
    text.map_err(|error| error.within(path.display()))
}

/// The bytes of a file, unless there are more than [`FILE_LIMIT`].
pub fn read_limited(path: &Path) -> Result<Vec<u8>, Error> {
    let file = std::fs::File::open(path).map_err(Error::new)?;
    let mut bytes = Vec::new();
    // A pipe or a device has no length to go by, so the read is capped too.
    let length = file.metadata().map_err(Error::new)?.len();
    if length > FILE_LIMIT
        || file.take(FILE_LIMIT + 1).read_to_end(&mut bytes).map_err(Error::new)? as u64 > FILE_LIMIT
    {
        return Err(Error::new(format!(
            "the file is larger than {} MiB, which is the limit",
            FILE_LIMIT >> 20
        )));
    }
    Ok(bytes)
}
