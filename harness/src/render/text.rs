//! A story as text: what `show` prints and what snapshots hold.

use super::phrases;
use crate::model::Owner;
use crate::trace::{Frame, Outcome, Replayed, Story, Transmission};
use anstyle::{AnsiColor, Style};
use std::fmt::{self, Display, Write};

/// Whether text carries terminal colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Styling {
    /// No escape codes.
    Plain,
    /// ANSI colours.
    Coloured,
}

const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const NOTICE: Style = AnsiColor::Yellow.on_default();
const TRAFFIC: Style = AnsiColor::Cyan.on_default();

/// `text` with every character that could steer a terminal, or begin a line, written as an escape.
pub fn printable(text: &str) -> std::borrow::Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

struct Transcript {
    text: String,
    styling: Styling,
    scratch: String,
}

impl Transcript {
    fn new(styling: Styling) -> Self {
        Self { text: String::new(), styling, scratch: String::new() }
    }

    fn line(&mut self, indent: usize, style: Style, content: fmt::Arguments) {
        let style = if self.styling == Styling::Coloured { style } else { Style::new() };
        self.scratch.clear();
        let _ = self.scratch.write_fmt(content);
        let _ = writeln!(self.text, "{:indent$}{style}{}{style:#}", "", printable(self.scratch.trim_end()));
    }

    fn frame(&mut self, story: &Story, frame: &Frame) {
        // The writes and syncs say all that becomes of a disk.
        for changes in
            frame.changes.chunk_by(|a, b| a.0 == b.0).filter(|it| !matches!(it[0].0, Owner::Disk(_)))
        {
            let each = changes.iter().map(|(_, change)| match change.path.is_empty() {
                true => format!("{} -> {}", change.old, change.new),
                false => format!("{} {} -> {}", change.path, change.old, change.new),
            });
            self.line(
                8,
                Style::new(),
                format_args!("{}{}", Heading(changes[0].0), each.collect::<Vec<_>>().join("; ")),
            );
        }
        let sent: Vec<_> =
            frame.sent.iter().map(|id| &story.messages[id.0]).filter(|m| m.copied.is_none()).collect();
        let mut told = 0;
        for (effect, words) in frame.effects.iter().zip(phrases::effects(frame)) {
            // At the start, each process has counted only its own.
            let earlier =
                sent.iter().take_while(|it| it.sent == 0 && it.envelope.from < effect.process).count();
            let before = (earlier + effect.sent_before).clamp(told, sent.len());
            self.sends(&sent[std::mem::replace(&mut told, before)..before]);
            self.line(8, FAINT, format_args!("{words}"));
        }
        self.sends(&sent[told..]);
        if !frame.reached.is_empty() {
            self.line(8, FAINT, format_args!("reaches {}", frame.reached.join(", ")));
        }
    }

    fn sends(&mut self, sent: &[&Transmission]) {
        for same in sent.chunk_by(|a, b| {
            (a.envelope.from, &a.envelope.msg.label) == (b.envelope.from, &b.envelope.msg.label)
        }) {
            let receivers: Vec<_> = same.iter().map(|message| message.envelope.to.to_string()).collect();
            let envelope = &same[0].envelope;
            self.line(
                8,
                TRAFFIC,
                format_args!("{} sends {} to {}", envelope.from, envelope.msg.label, receivers.join(", ")),
            );
        }
    }

    fn ending(&mut self, ending: &Replayed) {
        let verdict = phrases::verdict(ending);
        match ending.outcome {
            Outcome::Pass => {
                self.line(0, GOOD, format_args!("{verdict} over {}", count(ending.steps, "step")))
            }
            _ => self.line(0, BAD, format_args!("{verdict}")),
        }
        let (checked, vacuous) = phrases::coverage(ending);
        for (heading, text) in [
            ("claim", ending.claim),
            ("found", &ending.explanation),
            ("checked", &checked),
            (phrases::VACUOUS, &vacuous),
        ] {
            if !text.is_empty() {
                self.line(2, Style::new(), format_args!("{heading}: {text}"));
            }
        }
        if let Some(time) = ending.stabilization {
            let (steps, moves, rounds) =
                (count(time.steps, "step"), count(time.moves, "move"), count(time.rounds, "round"));
            self.line(2, Style::new(), format_args!("legitimate after {steps}, {moves}, {rounds}"));
        }
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// What stands before a part's variables.
struct Heading(Owner);

impl Display for Heading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Owner::System => Ok(()),
            named => write!(f, "{}: ", phrases::owner(named)),
        }
    }
}

/// Each step in the algorithm's words, what it changed, and how the story ends.
pub fn text(story: &Story, styling: Styling) -> String {
    let mut page = Transcript { text: steps(story, styling), ..Transcript::new(styling) };
    page.ending(&story.ending);
    if !story.ending.as_recorded {
        let steps = count(story.trace.steps.len(), "step");
        page.line(
            0,
            NOTICE,
            format_args!("but the trace records that after {steps} {}", story.trace.outcome),
        );
    }
    page.text
}

/// [`text`] without the ending.
pub fn steps(story: &Story, styling: Styling) -> String {
    story.names.shown(|| named_steps(story, styling))
}

fn named_steps(story: &Story, styling: Styling) -> String {
    let mut page = Transcript::new(styling);
    let settings: String = phrases::settings(story).map(|setting| format!(" {setting}")).collect();
    page.line(0, STRONG, format_args!("{}{settings}", story.trace.model.text));
    page.line(0, Style::new(), format_args!(""));
    page.line(0, STRONG, format_args!("start"));
    for (owner, value) in story.start.iter().filter(|(owner, _)| !matches!(owner, Owner::Disk(_))) {
        page.line(8, Style::new(), format_args!("{}{value}", Heading(*owner)));
    }
    for (number, frame) in story.frames.iter().enumerate() {
        let style = if frame.fault { NOTICE } else { STRONG };
        for (position, act) in frame.acts.iter().enumerate() {
            match position {
                0 => page.line(0, style, format_args!("{number:>5} {}", phrases::step(frame, &act.words))),
                _ => page.line(6, style, format_args!("{}", act.words)),
            }
        }
        page.frame(story, frame);
        if story.trace.loop_start == Some(number) {
            page.line(0, NOTICE, format_args!("loop"));
        }
    }
    page.line(0, Style::new(), format_args!(""));
    page.text
}

/// How a replay ends, in a line or three.
pub fn ending(replayed: &Replayed, styling: Styling) -> String {
    let mut page = Transcript::new(styling);
    page.ending(replayed);
    if let Some(location) = &replayed.location {
        page.line(2, Style::new(), format_args!("where: {location}"));
    }
    page.text
}
