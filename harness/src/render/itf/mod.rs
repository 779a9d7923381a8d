//! A story in the Informal Trace Format (Apalache's ADR-015), written one state at a time.

mod expression;

use super::json::{self, Seq};
use super::phrases;
use crate::model::{Fate, Layout, Owner, Pid, Value};
use crate::trace::{Frame, Story, TransmissionId, Verdict};
use expression::{Expression, Form, field_name, integer};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

/// Writes every state of `story` as ITF, one on each line.
pub fn itf(story: &Story, out: &mut impl Write) -> io::Result<()> {
    let mut names = Names::default();
    let variables: Vec<_> =
        variables(story).into_iter().map(|(name, source)| (names.claim(name), source)).collect();
    let params: Vec<_> = story.params.iter().map(|(name, value)| (names.claim(name), value)).collect();

    out.write_all(b"{\"#meta\":")?;
    json::write(out, &meta(story))?;
    out.write_all(b",\n\"params\":")?;
    json::write(out, &Seq(params.iter().map(|(name, _)| name)))?;
    out.write_all(b",\n\"vars\":")?;
    json::write(out, &Seq(variables.iter().map(|(name, _)| name)))?;
    if let Some(start) = phrases::loop_start(story) {
        write!(out, ",\n\"loop\":{start}")?;
    }
    out.write_all(b",\n\"states\":[")?;
    let mut world = Position { parts: story.start.iter().cloned().collect(), ..Position::default() };
    // A model that fails while it starts has no state at all.
    for (index, frame) in story.frames.iter().enumerate().filter(|_| !story.start.is_empty()) {
        world.advance(story, frame);
        let acts = frame.acts.iter().map(|act| phrases::step(frame, &act.words));
        let action = acts.chain(phrases::effects(frame)).collect::<Vec<_>>().join("; ");
        let params = if index == 0 { &params[..] } else { &[] };
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        json::write(
            out,
            &ItfState { meta: StateMeta { index, action }, params, variables: &variables, world: &world },
        )?;
    }
    out.write_all(b"\n]}\n")
}

/// Readers take only strings here.
fn meta(story: &Story) -> BTreeMap<&'static str, String> {
    let status = match story.ending.outcome.verdict() {
        Verdict::Pass => "ok",
        Verdict::Violation => "violation",
        Verdict::Defect | Verdict::Incomplete => "error",
    };
    let mut meta = BTreeMap::from([
        ("format", "ITF".into()),
        ("source", story.trace.model.text.clone()),
        ("status", status.into()),
        ("description", phrases::verdict(&story.ending)),
    ]);
    meta.extend(story.ending.outcome.property().map(|name| ("property", name.into())));
    meta.extend(phrases::remarks(story));
    let names: Vec<_> = Pid::all(story.processes).filter_map(|process| story.names.get(process)).collect();
    meta.extend((!names.is_empty()).then(|| ("processes", names.join(", "))));
    meta
}

/// Where a variable's value comes from.
#[derive(Clone, Copy)]
enum Origin {
    Part(Owner),
    /// A field of a global state.
    Field(usize),
    Nodes,
    Disks,
    Messages,
}

fn variables(story: &Story) -> Vec<(&'static str, Origin)> {
    let mut found = Vec::new();
    if story.start.iter().any(|(owner, _)| matches!(owner, Owner::Process(_))) {
        found.push(("nodes", Origin::Nodes));
    }
    if story.start.iter().any(|(owner, _)| matches!(owner, Owner::Disk(_))) {
        found.push(("disks", Origin::Disks));
    }
    if story.layout == Layout::Network {
        found.push(("messages", Origin::Messages));
    }
    // Every state must have every variable, so a struct whose fields come and go stays whole.
    let mut changes = story.frames.iter().flat_map(|frame| &frame.changes);
    let reshaped = changes.any(|(owner, change)| *owner == Owner::System && change.path.is_empty());
    for (owner, value) in &story.start {
        match (owner, value) {
            (Owner::System, Value::Struct(_, fields)) if !reshaped => {
                found.extend(fields.iter().enumerate().map(|(at, (name, _))| (*name, Origin::Field(at))));
            }
            (Owner::System, _) => found.push(("state", Origin::Part(*owner))),
            (Owner::Named(name), _) => found.push((name, Origin::Part(*owner))),
            (Owner::Process(_) | Owner::Disk(_), _) => {}
        }
    }
    found
}

/// Parameters and variables share the keys of the first state.
#[derive(Default)]
struct Names(BTreeSet<String>);

impl Names {
    fn claim(&mut self, wanted: &str) -> String {
        let mut name = field_name(wanted).into_owned();
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// The state that the story has reached.
#[derive(Default)]
struct Position {
    parts: BTreeMap<Owner, Value>,
    /// The messages in transit as records, each channel oldest first.
    transit: BTreeMap<TransitKey, Value>,
    /// The place of each message so far.
    places: Vec<TransitKey>,
}

/// Sender, receiver, the message that was sent, and this copy of it.
type TransitKey = (Pid, Pid, TransmissionId, TransmissionId);

impl Position {
    fn advance(&mut self, story: &Story, frame: &Frame) {
        for (owner, change) in &frame.changes {
            self.parts.entry(*owner).and_modify(|part| change.apply(part));
        }
        let copied = frame.taken.filter(|(_, fate)| *fate == Fate::Duplicated);
        let original = copied.map(|(id, _)| self.places[id.0].2);
        if let (Some((id, _)), None) = (frame.taken, copied) {
            self.transit.remove(&self.places[id.0]);
        }
        let sent = frame.sent.iter().map(|id| (*id, &story.messages[id.0].envelope));
        self.places.extend(
            sent.clone().map(|(id, envelope)| (envelope.from, envelope.to, original.unwrap_or(id), id)),
        );
        for (id, envelope) in sent.chain(frame.renumbered.iter().map(|(id, envelope)| (*id, envelope))) {
            let fields = [
                ("from", Value::Process(envelope.from)),
                ("to", Value::Process(envelope.to)),
                ("body", envelope.msg.body.clone()),
            ];
            self.transit.insert(self.places[id.0], Value::Struct("Message", fields.into()));
        }
    }
}

#[derive(Serialize)]
struct StateMeta {
    index: usize,
    #[serde(skip_serializing_if = "String::is_empty")]
    action: String,
}

struct ItfState<'a> {
    meta: StateMeta,
    params: &'a [(String, &'a Value)],
    variables: &'a [(String, Origin)],
    world: &'a Position,
}

impl Serialize for ItfState<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Position { parts, transit, .. } = self.world;
        let nodes = parts.iter().filter_map(|(owner, value)| match owner {
            Owner::Process(process) => Some((integer(process.0), Expression(value))),
            _ => None,
        });
        let disks = parts.iter().filter_map(|(owner, value)| match owner {
            Owner::Disk(process) => Some((integer(process.0), Expression(value))),
            _ => None,
        });
        let mut state = serializer.serialize_map(None)?;
        state.serialize_entry("#meta", &self.meta)?;
        for (name, value) in self.params {
            state.serialize_entry(name, &Expression(value))?;
        }
        for (name, source) in self.variables {
            match (source, parts.get(&Owner::System)) {
                (Origin::Nodes, _) => state.serialize_entry(name, &Form("#map", Seq(nodes.clone()))),
                (Origin::Disks, _) => state.serialize_entry(name, &Form("#map", Seq(disks.clone()))),
                (Origin::Messages, _) => state.serialize_entry(name, &Seq(transit.values().map(Expression))),
                (Origin::Part(owner), _) => state.serialize_entry(name, &Expression(&parts[owner])),
                (Origin::Field(at), Some(Value::Struct(_, fields))) => {
                    state.serialize_entry(name, &Expression(&fields[*at].1))
                }
                (Origin::Field(_), _) => {
                    unreachable!("only a struct that keeps its shape is split into fields")
                }
            }?;
        }
        state.end()
    }
}
