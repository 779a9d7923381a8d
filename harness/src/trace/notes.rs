//! A story's frames and messages, as they are gathered.

use super::{Frame, Transmission, TransmissionId};
use crate::model::{Envelope, Fate, Owner, Pid, Scene, ShownMsg, Value, changes};
use std::collections::{BTreeMap, VecDeque};

type Queue = VecDeque<(TransmissionId, Value)>;

/// The story so far, and the present state to compare the next with.
#[derive(Default)]
pub struct Notes {
    pub start: Vec<(Owner, Value)>,
    pub messages: Vec<Transmission>,
    pub frames: Vec<Frame>,
    parts: BTreeMap<Owner, Value>,
    labels: BTreeMap<Pid, String>,
    /// For each channel, its messages and their present bodies, oldest first.
    channels: BTreeMap<(Pid, Pid), Queue>,
    /// The same for the copies that are kept for later.
    kept: BTreeMap<(Pid, Pid), Queue>,
}

impl Notes {
    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a frame is open")
    }

    pub fn send(&mut self, envelope: Envelope<ShownMsg>) {
        let id = TransmissionId(self.messages.len());
        self.channels
            .entry((envelope.from, envelope.to))
            .or_default()
            .push_back((id, envelope.msg.body.clone()));
        self.messages.push(Transmission { envelope, sent: self.frames.len() - 1, copied: None, ended: None });
        self.frame().sent.push(id);
    }

    /// The copy that `fate` makes, or the message that it ends, may be `late`.
    pub fn take(&mut self, envelope: &Envelope<ShownMsg>, fate: Fate, late: bool) {
        let (now, route) = (self.frames.len() - 1, (envelope.from, envelope.to));
        let (channel, kept) = (self.channels.entry(route).or_default(), self.kept.entry(route).or_default());
        let (channel, copies) =
            if late && fate == Fate::Delivered { (kept, None) } else { (channel, late.then_some(kept)) };
        // A late copy is not followed through a renumbering.
        let found = channel.iter().position(|(_, body)| *body == envelope.msg.body);
        let Some(at) = found.or((late && !channel.is_empty()).then_some(0)) else { return };
        let id = channel[at].0;
        if fate == Fate::Duplicated {
            let copy = TransmissionId(self.messages.len());
            match copies {
                Some(kept) => kept.push_back((copy, envelope.msg.body.clone())),
                None => channel.insert(at + 1, (copy, envelope.msg.body.clone())),
            }
            self.messages.push(Transmission {
                envelope: envelope.clone(),
                copied: Some(now),
                ..self.messages[id.0].clone()
            });
            self.frame().sent.push(copy);
        } else {
            channel.remove(at);
            self.messages[id.0].ended = Some((now, fate));
        }
        self.frame().taken = Some((id, fate));
    }

    /// Matches the messages in transit with `envelopes`, which are what they have become.
    pub fn renumber(&mut self, envelopes: Vec<Envelope<ShownMsg>>) {
        let mut renumbered = Vec::new();
        for envelopes in envelopes.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to)) {
            let channel = self.channels.entry((envelopes[0].from, envelopes[0].to)).or_default();
            let mut unmatched: Vec<&Envelope<ShownMsg>> = envelopes.iter().collect();
            for (id, body) in channel {
                // An unordered channel lists by content, so position alone does not identify a message.
                let same_sort =
                    |envelope: &&Envelope<ShownMsg>| envelope.msg.body.variant() == body.variant();
                let Some(at) = unmatched.iter().position(same_sort) else { continue };
                let envelope = unmatched.remove(at);
                if *body != envelope.msg.body {
                    body.clone_from(&envelope.msg.body);
                    renumbered.push((*id, envelope.clone()));
                }
            }
        }
        self.frame().renumbered = renumbered;
    }

    pub fn update(&mut self, scene: Scene) {
        for (owner, new) in scene.parts {
            let found = self.parts.get(&owner).map(|old| changes(old, &new)).unwrap_or_default();
            self.frame().changes.extend(found.into_iter().map(|change| (owner, change)));
            self.parts.insert(owner, new);
        }
        for (process, label) in scene.labels {
            if self.labels.insert(process, label.clone()).unwrap_or_default() != label {
                self.frame().labels.push((process, label));
            }
        }
    }
}
