//! A story as a Mermaid sequence diagram that is small enough for Mermaid to draw.

use super::{phrases, printable};
use crate::model::{Fate, Layout, Owner, Pid};
use crate::trace::{Frame, Story, Transmission};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

/// Mermaid draws an error instead of a longer text, unless its host raises `maxTextSize`.
const TEXT_LIMIT: usize = 50_000;
/// Room for the lines that hold no text of the model's: the header, the loop and the notice of a cut.
const MARGIN: usize = 2_000;
/// How many like things, such as the moves of one step, are drawn before the rest is counted.
const LISTED: usize = 16;
/// The characters that are kept of one text of a step, and of the title or the verdict.
const BRIEF: usize = 160;
const FULL: usize = 320;
/// Lines break at the first space after this many characters.
const WIDTH: usize = 40;

/// Writes `story` as a Mermaid sequence diagram. One that is too long loses its first steps, and says so.
pub fn mermaid(story: &Story, out: &mut impl Write) -> io::Result<()> {
    let settings = phrases::settings(story).collect::<Vec<_>>().join(" ");
    let title = escape(&format!("model {} {settings}", story.trace.model.text), FULL);
    let mut ending = Sketch::default();
    ending.ending(story);
    let (mut steps, mut cast) = (Vec::new(), ending.cast.clone());
    let mut size = MARGIN + title.len() + ending.size();
    for (number, frame) in story.frames.iter().enumerate().rev() {
        let mut step = Sketch::default();
        step.frame(story, number, frame);
        size += step.size()
            + step
                .cast
                .difference(&cast)
                .map(|it| "    participant p00000 as \n".len() + it.to_string().len())
                .sum::<usize>();
        if size > TEXT_LIMIT {
            break;
        }
        cast.append(&mut step.cast);
        steps.push((number, step));
    }
    if story.processes <= LISTED || cast.is_empty() {
        cast.extend(Pid::all(story.processes.clamp(1, LISTED)));
    }
    let mut ends = cast.iter().map(|process| id(*process));
    let everyone = ends.next().into_iter().chain(ends.next_back()).collect::<Vec<_>>().join(",");

    writeln!(out, "sequenceDiagram")?;
    for &process in &cast {
        let alias = story.names.get(process).map(|name| format!(" as {name}")).unwrap_or_default();
        writeln!(out, "    participant {}{alias}", id(process))?;
    }
    Line::Banner(title).write(out, &everyone)?;
    let first = story.frames.len() - steps.len();
    if first > 0 {
        let notice = format!("all before step {first} is left out<br/>to fit Mermaid's size limit");
        Line::Banner(notice).write(out, &everyone)?;
    }
    let opens = phrases::loop_start(story).map(|start| (start + 1, first.max(start + 1)));
    let mut is_open = false;
    for (number, step) in steps.iter().rev() {
        if let Some((start, _)) = opens.filter(|(_, shown)| shown == number) {
            writeln!(out, "    loop steps {start} to {} repeat for ever", story.ending.steps)?;
            is_open = true;
        }
        step.write(out, &everyone)?;
    }
    if is_open {
        writeln!(out, "    end")?;
    }
    ending.write(out, &everyone)
}

/// A role may begin with one of Mermaid's keywords, so statements know a process by its number.
fn id(process: Pid) -> String {
    format!("p{}", process.0)
}

/// A piece of the diagram, and the processes that appear in it.
#[derive(Default)]
struct Sketch {
    lines: Vec<Line>,
    cast: BTreeSet<Pid>,
}

enum Line {
    Statement(String),
    /// A note across all processes, which are known only at the end.
    Banner(String),
}

impl Line {
    fn write(&self, out: &mut impl Write, everyone: &str) -> io::Result<()> {
        match self {
            Self::Statement(text) => writeln!(out, "    {text}"),
            Self::Banner(text) => writeln!(out, "    Note over {everyone}: {text}"),
        }
    }
}

impl Sketch {
    fn size(&self) -> usize {
        let each = self.lines.iter().map(|line| match line {
            Line::Statement(text) => "    \n".len() + text.len(),
            Line::Banner(text) => "    Note over p00000,p00000: \n".len() + text.len(),
        });
        each.sum()
    }

    fn write(&self, out: &mut impl Write, everyone: &str) -> io::Result<()> {
        self.lines.iter().try_for_each(|line| line.write(out, everyone))
    }

    fn note(&mut self, place: Option<Pid>, text: String) {
        self.cast.extend(place);
        self.lines.push(match place {
            Some(process) => Line::Statement(format!("Note over {}: {text}", id(process))),
            None => Line::Banner(text),
        });
    }

    fn arrow(&mut self, message: &Transmission, arrow: &str, text: &str) {
        let (from, to) = (message.envelope.from, message.envelope.to);
        self.cast.extend([from, to]);
        self.lines.push(Line::Statement(format!("{}{arrow}{}: {}", id(from), id(to), escape(text, BRIEF))));
    }

    fn count_rest(&mut self, total: usize, what: &str) {
        if total > LISTED {
            self.note(None, format!("and {} more {what}", total - LISTED));
        }
    }

    fn frame(&mut self, story: &Story, number: usize, frame: &Frame) {
        let mut results = results(story, number, frame);
        if let Some((id, fate)) = frame.taken {
            let message = &story.messages[id.0];
            let what = format!("{number}. {}", phrases::step(frame, &message.envelope.msg.label));
            let sent = origin(message);
            match fate {
                Fate::Delivered => self.arrow(message, "->>", &format!("{what} ({sent})")),
                Fate::Lost => self.arrow(message, "--x", &format!("{what} is lost ({sent})")),
                Fate::Duplicated => self.arrow(message, "-->", &format!("{what} is duplicated ({sent})")),
            }
        } else {
            let together = frame.acts.len() > 1;
            self.lines.extend(together.then(|| Line::Statement(format!("par step {number}"))));
            for act in frame.acts.iter().take(LISTED) {
                let own = [Owner::Process(act.process), Owner::System].map(|owner| results.remove(&owner));
                let lines = [format!("{number}. {}", phrases::step(frame, &act.words))]
                    .into_iter()
                    .chain(own.into_iter().flatten().map(|text| format!("now {text}")));
                let lines: Vec<_> = lines.map(|line| escape(&line, BRIEF)).collect();
                self.note(phrases::actor(story, frame, act), lines.join("<br/>"));
            }
            self.count_rest(frame.acts.len(), "moves");
            self.lines.extend(together.then(|| Line::Statement("end".into())));
        }
        for effects in frame.effects.chunk_by(|a, b| a.process == b.process).take(LISTED) {
            let lines: Vec<_> =
                effects.iter().take(LISTED).map(|effect| escape(&effect.words, BRIEF)).collect();
            self.note(Some(effects[0].process), lines.join("<br/>"));
        }
        if frame.acts.len() <= LISTED {
            for (owner, text) in results.iter().take(LISTED) {
                let place = if let Owner::Process(process) = owner { Some(*process) } else { None };
                let word = if number == 0 { "starts as" } else { "now" };
                self.note(place, escape(&format!("{word} {text}"), BRIEF));
            }
            self.count_rest(results.len(), "processes");
        }
    }

    fn ending(&mut self, story: &Story) {
        let waiting = story.messages.iter().filter(|message| message.ended.is_none());
        for message in waiting.clone().take(LISTED) {
            let text = format!("in transit: {} ({})", message.envelope.msg.label, origin(message));
            self.arrow(message, "--)", &text);
        }
        self.count_rest(waiting.count(), "in transit");
        let remarks = phrases::remarks(story).into_iter().map(|(heading, text)| format!("{heading}: {text}"));
        let verdict: Vec<_> = [phrases::verdict(&story.ending)]
            .into_iter()
            .chain(remarks)
            .map(|line| escape(&line, FULL))
            .collect();
        self.note(None, verdict.join("<br/>"));
    }
}

/// Mermaid's arrows are level, so the text has to say how long a message was under way.
fn origin(message: &Transmission) -> String {
    match (message.copied, message.sent) {
        (Some(step), _) => format!("copied at {step}"),
        (None, 0) => "sent at the start".into(),
        (None, step) => format!("sent at {step}"),
    }
}

/// What `frame` leaves behind: a process's new label, or where no messages tell the story, its variables.
fn results(story: &Story, number: usize, frame: &Frame) -> BTreeMap<Owner, String> {
    let mut results = BTreeMap::new();
    if story.layout != Layout::Network {
        if number == 0 {
            results.extend(story.start.iter().map(|(owner, value)| (*owner, value.to_string())));
        }
        for changes in frame.changes.chunk_by(|a, b| a.0 == b.0) {
            let each: Vec<_> = changes.iter().map(|(_, change)| phrases::assignment(change)).collect();
            results.insert(changes[0].0, each.join(", "));
        }
    }
    let labels = frame.labels.iter().filter(|(_, label)| !label.is_empty());
    results.extend(labels.map(|(process, label)| (Owner::Process(*process), label.clone())));
    results
}

/// At most `limit` characters of `text`, in lines, with an entity for all that Mermaid, HTML or a Markdown
/// fence might read as syntax. The text must not begin a statement's text: there, `wrap:` is a keyword.
fn escape(text: &str, limit: usize) -> String {
    let text = printable(text);
    let (mut escaped, mut column, mut characters) = (String::new(), 0, text.chars().peekable());
    for _ in 0..limit {
        let Some(c) = characters.next() else { break };
        column += 1;
        // Mermaid takes `style...:x#1;` for a colour, and drops its semicolon.
        let plain_colon = c == ':' && characters.peek() == Some(&' ');
        if c == ' ' && column > WIDTH {
            escaped.push_str("<br/>");
            column = 0;
        } else if c.is_alphanumeric() || " .,()[]{}=+-_*/!?'|".contains(c) || plain_colon {
            escaped.push(c);
        } else {
            escaped.push_str(&format!("#{};", u32::from(c)));
        }
    }
    escaped + if characters.peek().is_some() { "..." } else { "" }
}
