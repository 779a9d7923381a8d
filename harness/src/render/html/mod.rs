//! A story as one interactive page. The story goes in as JSON, and the page's scripts make only text of it.

mod data;
mod outline;

use super::json;
use crate::trace::Story;
use std::io::{self, Write};

/// The page up to its style sheet, and from there to its data.
const HEAD: &str = include_str!("head.html");
const BODY: &str = include_str!("body.html");
const STYLES: [&str; 2] = [include_str!("page.css"), include_str!("diagram.css")];
/// They share one scope, and each uses only those before it.
const SCRIPTS: [&str; 12] = [
    include_str!("dom.js"),
    include_str!("story.js"),
    include_str!("values.js"),
    include_str!("process.js"),
    include_str!("steps.js"),
    include_str!("sequence.js"),
    include_str!("placement.js"),
    include_str!("graph.js"),
    include_str!("panel.js"),
    include_str!("calls.js"),
    include_str!("surround.js"),
    include_str!("main.js"),
];

/// Writes `story` as an HTML page that loads nothing else.
pub fn html(story: &Story, out: &mut impl Write) -> io::Result<()> {
    write!(out, "{HEAD}<style>\n{}</style>\n{BODY}", STYLES.concat())?;
    out.write_all(b"<script type=\"application/json\" id=\"story\">")?;
    json::write(out, &data::PageData::of(story))?;
    write!(out, "</script>\n<script>\n\"use strict\";\n{}</script>\n", SCRIPTS.join("\n"))
}
