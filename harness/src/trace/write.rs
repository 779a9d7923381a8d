//! A trace's text: one parameter, choice or step on each line, and the same bytes on every machine.

use super::{FORMAT, Trace};
use crate::model::syntax::{block_comment_length, print, quoted_length};
use std::fmt;

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "(\n    format: {FORMAT},\n    model: {},", print(&self.model.text))?;
        let params =
            self.params.iter().map(|entry| format!("{}: {}", identifier(&entry.name), entry.value.text));
        block(f, "params", ['(', ')'], params)?;
        let names: Vec<_> = self.properties.iter().map(|name| print(&name.text)).collect();
        block(f, "properties", ['[', ']'], wrapped(&names).into_iter())?;
        let start = self.start.iter().map(|entry| format!("{}: {}", print(&entry.name), entry.value.text));
        block(f, "start", ['{', '}'], start)?;
        block(f, "steps", ['[', ']'], self.steps.iter().map(|step| &step.text))?;
        if let Some(steps) = self.loop_start {
            writeln!(f, "    loop_start: {steps},")?;
        }
        writeln!(f, "    outcome: {},\n)", print(&self.outcome))
    }
}

impl Trace {
    /// This trace's text, under every comment of the `older` text that it replaces.
    pub fn with_comments_of(&self, older: &str) -> String {
        let mut rest = older;
        let mut text = String::new();
        while let Some(at) = rest.find(['"', '/']) {
            rest = &rest[at..];
            let length = if rest.starts_with("//") {
                rest.lines().next().map_or(0, str::len)
            } else if rest.starts_with("/*") {
                block_comment_length(rest)
            } else {
                rest = &rest[if rest.starts_with('"') { quoted_length(rest) } else { 1 }..];
                continue;
            };
            text.extend([&rest[..length], "\n"]);
            rest = &rest[length..];
        }
        text + &self.to_string()
    }
}

fn block(
    f: &mut fmt::Formatter,
    name: &str,
    [open, close]: [char; 2],
    lines: impl ExactSizeIterator<Item = impl fmt::Display>,
) -> fmt::Result {
    if lines.len() == 0 {
        return writeln!(f, "    {name}: {open}{close},");
    }
    writeln!(f, "    {name}: {open}")?;
    lines.into_iter().try_for_each(|line| writeln!(f, "        {line},"))?;
    writeln!(f, "    {close},")
}

/// `words` joined into lines of about 90 characters.
fn wrapped(words: &[String]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < 90) {
            Some(line) => line.extend([", ", word]),
            None => lines.push(word.clone()),
        }
    }
    lines
}

/// A field that serde has renamed to kebab case needs RON's raw form.
fn identifier(name: &str) -> String {
    if name.contains(['-', '.', '+']) { format!("r#{name}") } else { name.to_owned() }
}
