//! JSON that is inert wherever it lands: inside a `<script>` element, or on a terminal.

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use std::io::{self, Write};

/// Writes `value` on one line of printable ASCII that has no `<`.
pub(super) fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Inert))?)
}

struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        let mut written = 0;
        for (at, risky) in fragment.match_indices(|c| c == '<' || c > '~') {
            out.write_all(&fragment.as_bytes()[written..at])?;
            risky.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
            written = at + risky.len();
        }
        out.write_all(&fragment.as_bytes()[written..])
    }
}

/// An array that is written as its items are made.
pub(super) struct Seq<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Seq<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}
