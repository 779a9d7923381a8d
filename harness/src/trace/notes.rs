//! A story's frames and messages, as they are gathered.

use super::{Frame, Message, MessageId};
use crate::model::{Fate, Letter, Owner, Pid, Scene, Value, changes};
use std::collections::{BTreeMap, VecDeque};

/// The story so far, and the present state to compare the next with.
#[derive(Default)]
pub struct Notes {
    pub start: Vec<(Owner, Value)>,
    pub messages: Vec<Message>,
    pub frames: Vec<Frame>,
    parts: BTreeMap<Owner, Value>,
    labels: BTreeMap<Pid, String>,
    /// For each channel, its messages and their present bodies, oldest first.
    channels: BTreeMap<(Pid, Pid), VecDeque<(MessageId, Value)>>,
}

impl Notes {
    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a frame is open")
    }

    pub fn send(&mut self, letter: Letter) {
        let id = MessageId(self.messages.len());
        self.channels.entry((letter.from, letter.to)).or_default().push_back((id, letter.body.clone()));
        self.messages.push(Message { letter, sent: self.frames.len() - 1, copied: None, ended: None });
        self.frame().sent.push(id);
    }

    pub fn take(&mut self, letter: &Letter, fate: Fate) {
        let (now, channel) =
            (self.frames.len() - 1, self.channels.entry((letter.from, letter.to)).or_default());
        let Some(at) = channel.iter().position(|(_, body)| *body == letter.body) else { return };
        let id = channel[at].0;
        if fate == Fate::Duplicated {
            let copy = MessageId(self.messages.len());
            channel.insert(at + 1, (copy, letter.body.clone()));
            self.messages.push(Message {
                letter: letter.clone(),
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

    /// Matches the messages in transit with `letters`, which are what they have become.
    pub fn renumber(&mut self, letters: Vec<Letter>) {
        let mut renumbered = Vec::new();
        for letters in letters.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to)) {
            let channel = self.channels.entry((letters[0].from, letters[0].to)).or_default();
            let mut unmatched: Vec<&Letter> = letters.iter().collect();
            for (id, body) in channel {
                // An unordered channel lists by content, so position alone does not identify a message.
                let same_sort = |letter: &&Letter| letter.body.variant() == body.variant();
                let Some(at) = unmatched.iter().position(same_sort) else { continue };
                let letter = unmatched.remove(at);
                if *body != letter.body {
                    body.clone_from(&letter.body);
                    renumbered.push((*id, letter.clone()));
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
