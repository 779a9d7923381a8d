//! A story in the forms that people share.

mod html;
mod itf;
mod json;
mod mermaid;
mod phrases;
mod shiviz;
mod status_line;
mod text;

use html::html;
use itf::itf;
use mermaid::mermaid;
use shiviz::shiviz;
pub(crate) use status_line::StatusLine;
pub use text::{Styling, printable};
pub(crate) use text::{ending, steps, text};

use crate::trace::Story;
use std::io::{self, BufWriter, Write};

/// A form in which to show a story.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each step and what it changed
    #[default]
    Text,
    /// One interactive page that needs no network
    Html,
    /// A sequence diagram, to paste into an issue
    Mermaid,
    /// Every state, in the Informal Trace Format of Apalache and Quint
    Itf,
    /// A log with vector clocks, for ShiViz
    Shiviz,
}

impl Format {
    /// Writes `story` in this format. Only text has a `styling`.
    pub fn write(self, story: &Story, styling: Styling, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        story.names.shown(|| match self {
            Self::Text => out.write_all(text(story, styling).as_bytes()),
            Self::Html => html(story, &mut out),
            Self::Mermaid => mermaid(story, &mut out),
            Self::Itf => itf(story, &mut out),
            Self::Shiviz => shiviz(story, &mut out),
        })?;
        out.flush()
    }
}
