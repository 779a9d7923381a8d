//! What the page knows of a story: the start and each step's changes. `story.js` declares the same types.

use super::outline::Outline;
use crate::model::{Fate, Layout, Owner, Pid};
use crate::render::{phrases, printable};
use crate::trace::{Outcome, Story};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use std::hash::Hash;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageData<'a> {
    model: Words<&'a str>,
    settings: Vec<String>,
    layout: &'static str,
    processes: usize,
    /// It is empty if no process has a role.
    names: Vec<&'static str>,
    /// Each caller and its words, and the steps of the call and of the return.
    calls: Vec<(Pid, Words<&'a str>, usize, usize)>,
    edges: &'a [(Pid, Pid)],
    fails: bool,
    verdict: Words<String>,
    remarks: Vec<(&'static str, Words<String>)>,
    loop_start: Option<usize>,
    parts: Vec<Part>,
    frames: Vec<PageFrame>,
    messages: Vec<PageTransmission>,
    texts: Distinct<Words<&'a str>>,
    acts: Distinct<PageAct>,
    effects: Distinct<Words<String>>,
    changes: Distinct<PageChange>,
    ron: String,
}

#[derive(Serialize)]
struct Part {
    name: String,
    process: Option<Pid>,
    value: Outline,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct PageAct {
    process: Option<Pid>,
    words: Words<String>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct PageChange {
    part: usize,
    positions: Vec<usize>,
    path: String,
    value: Outline,
}

/// Its numbers are positions in the pools and among the messages.
#[derive(Serialize)]
struct PageFrame {
    acts: Vec<usize>,
    changes: Vec<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    fault: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    taken: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    labels: Vec<(Pid, usize)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    renumbered: Vec<(usize, usize)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reached: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    effects: Vec<usize>,
}

/// Sender, receiver, label, and the steps that sent, copied and ended it; then whether it was lost.
#[derive(Serialize)]
struct PageTransmission(Pid, Pid, usize, usize, Option<usize>, Option<usize>, bool);

impl<'a> PageData<'a> {
    pub fn of(story: &'a Story) -> Self {
        let (mut texts, mut acts, mut changes) =
            (Distinct::default(), Distinct::default(), Distinct::default());
        let mut effects = Distinct::default();
        let places: FxHashMap<Owner, usize> = story.start.iter().map(|(owner, _)| *owner).zip(0..).collect();
        let frames = story.frames.iter().map(|frame| PageFrame {
            acts: (frame.acts.iter())
                .map(|act| {
                    acts.add(PageAct {
                        process: phrases::actor(story, frame, act),
                        words: Words(phrases::step(frame, &act.words)),
                    })
                })
                .collect(),
            changes: (frame.changes.iter())
                .filter_map(|(owner, change)| {
                    Some(changes.add(PageChange {
                        part: *places.get(owner)?,
                        positions: change.path.positions().collect(),
                        path: change.path.to_string(),
                        value: Outline::of(&change.new),
                    }))
                })
                .collect(),
            fault: frame.fault,
            effects: phrases::effects(frame).map(|words| effects.add(Words(words))).collect(),
            taken: frame.taken.map(|(id, _)| id.0),
            labels: frame
                .labels
                .iter()
                .map(|(process, label)| (*process, texts.add(Words(&**label))))
                .collect(),
            renumbered: frame
                .renumbered
                .iter()
                .map(|(id, envelope)| (id.0, texts.add(Words(&envelope.msg.label))))
                .collect(),
            reached: frame.reached.iter().map(|witness| texts.add(Words(witness))).collect(),
        });
        let frames = frames.collect();
        let messages = story.messages.iter().map(|message| {
            let (envelope, (ended, fate)) = (&message.envelope, message.ended.unzip());
            let label = texts.add(Words(&envelope.msg.label));
            PageTransmission(
                envelope.from,
                envelope.to,
                label,
                message.sent,
                message.copied,
                ended,
                fate == Some(Fate::Lost),
            )
        });
        let parts = story.start.iter().map(|(owner, value)| Part {
            name: phrases::owner(*owner),
            process: if let Owner::Process(process) = owner { Some(*process) } else { None },
            value: Outline::of(value),
        });
        Self {
            model: Words(&story.trace.model.text),
            settings: phrases::settings(story).collect(),
            layout: match story.layout {
                Layout::Global => "global",
                Layout::Network => "network",
                Layout::Graph => "graph",
            },
            processes: story.processes,
            names: Pid::all(story.processes).filter_map(|process| story.names.get(process)).collect(),
            calls: story
                .ending
                .calls
                .iter()
                .map(|call| (call.process, Words(&*call.words), call.began, call.ended))
                .collect(),
            effects,
            edges: &story.edges,
            fails: story.ending.outcome != Outcome::Pass,
            verdict: Words(phrases::verdict(&story.ending)),
            remarks: phrases::remarks(story)
                .into_iter()
                .map(|(heading, text)| (heading, Words(text)))
                .collect(),
            loop_start: phrases::loop_start(story),
            parts: parts.collect(),
            frames,
            messages: messages.collect(),
            texts,
            acts,
            changes,
            ron: story.trace.to_string(),
        }
    }
}

/// A model's own words. A right-to-left override among them would turn the page's words round too.
#[derive(PartialEq, Eq, Hash)]
struct Words<T>(T);

impl<T: AsRef<str>> Serialize for Words<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&printable(self.0.as_ref()))
    }
}

/// Distinct items, in the order in which they first came. Long runs repeat a few moves and changes.
struct Distinct<T>(FxHashMap<T, usize>);

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Eq + Hash> Distinct<T> {
    fn add(&mut self, item: T) -> usize {
        let next = self.0.len();
        *self.0.entry(item).or_insert(next)
    }
}

impl<T: Serialize> Serialize for Distinct<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items: Vec<_> = self.0.iter().collect();
        items.sort_unstable_by_key(|(_, position)| **position);
        serializer.collect_seq(items.into_iter().map(|(item, _)| item))
    }
}
