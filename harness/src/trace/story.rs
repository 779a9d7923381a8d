//! A replay with its types erased: everything that a renderer needs.

use super::replay::{Observer, run};
use super::{Replayed, Trace};
use crate::model::{
    Change, Error, Fate, Fields, Layout, Letter, Model, Owner, Pid, PropertySet, Scene, Value, changes,
    params,
};
use crate::run::{Audit, Executor, watched};
use std::collections::{BTreeMap, VecDeque};

/// A trace as it played out.
#[derive(Clone, Debug)]
pub struct Story {
    /// The trace itself.
    pub trace: Trace,
    /// The parameters.
    pub params: Fields,
    /// How to draw it.
    pub layout: Layout,
    /// How many processes there are.
    pub processes: usize,
    /// The pairs of neighbours, each once, with the lower process first.
    pub edges: Vec<(Pid, Pid)>,
    /// The initial state, part by part. It is empty if the start failed.
    pub start: Vec<(Owner, Value)>,
    /// Every message that was ever in transit, in the order of sending.
    pub messages: Vec<Message>,
    /// Frame 0 is the start, and frame n is step n.
    pub frames: Vec<Frame>,
    /// How it ended.
    pub ending: Replayed,
}

/// A position in [`Story::messages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MessageId(pub usize);

/// One message's time in transit.
#[derive(Clone, Debug)]
pub struct Message {
    /// The message as it was sent.
    pub letter: Letter,
    /// The frame that sent it. A duplicate has its original's.
    pub sent: usize,
    /// The frame that made it as a duplicate, if one did.
    pub copied: Option<usize>,
    /// The frame in which it was delivered or lost.
    pub ended: Option<(usize, Fate)>,
}

/// One move of a step.
#[derive(Clone, Debug)]
pub struct Act {
    /// Who moves.
    pub process: Pid,
    /// The move in the algorithm's words.
    pub words: String,
    /// The move itself.
    pub value: Value,
}

/// What happened in one step, or at the start.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The moves. The start has none.
    pub acts: Vec<Act>,
    /// Whether the step is a fault.
    pub fault: bool,
    /// The message that was delivered, lost or duplicated.
    pub taken: Option<(MessageId, Fate)>,
    /// The messages that entered the network, a duplicate included.
    pub sent: Vec<MessageId>,
    /// Messages in transit that the model has renumbered, as they now are.
    pub renumbered: Vec<(MessageId, Letter)>,
    /// What changed. Applied in order to [`Story::start`], these give every state.
    pub changes: Vec<(Owner, Change)>,
    /// The short labels of processes, where they are new.
    pub labels: Vec<(Pid, String)>,
    /// The witnesses that were reached.
    pub reached: Vec<&'static str>,
}

/// Replays `trace` under the watchdog, and notes all that happens.
pub fn tell<M: Model>(trace: &Trace) -> Result<Story, Error> {
    let trace = trace.clone();
    watched(move |pulse, halt_at| {
        let mut teller = Teller::<M> { notes: Notes::default(), before: None, renumbers: false };
        let mut replay = run(&trace, Audit::Sampled, pulse, halt_at, &mut teller)?;
        let (model, Notes { start, messages, mut frames, .. }) = (&replay.schedule.model, teller.notes);
        frames.resize_with(replay.ending.steps + 1, Frame::default);
        replay.ending.reached = frames.iter().flat_map(|frame| &frame.reached).copied().collect();
        replay.ending.reached.sort_unstable();
        replay.ending.reached.dedup();
        let pairs = Pid::all(model.processes())
            .flat_map(|a| model.neighbours(a).iter().map(move |&b| (a.min(b), a.max(b))));
        Ok(Story {
            trace: trace.clone(),
            params: params::fields(model),
            layout: model.layout(),
            processes: model.processes(),
            edges: pairs.collect::<std::collections::BTreeSet<_>>().into_iter().collect(),
            start,
            messages,
            frames,
            ending: replay.ending,
        })
    })?
}

struct Teller<M: Model> {
    notes: Notes,
    before: Option<M::State>,
    renumbers: bool,
}

impl<M: Model> Observer<M> for Teller<M> {
    fn before(&mut self, executor: &Executor<M>, step: &[u32]) {
        let (model, state) = (executor.model(), executor.state());
        self.notes.frames.push(Frame { fault: executor.is_fault(step), ..Frame::default() });
        for &at in step {
            let (chosen, process) =
                (&executor.moves.items[at as usize], executor.moves.offers[at as usize].process);
            let narration = model.narrate(state, chosen);
            self.notes.frame().acts.push(Act { process, words: narration.words, value: Value::of(chosen) });
            if let Some((letter, fate)) = narration.taken {
                self.notes.take(&letter, fate);
            }
            // Finding the traffic runs the handler, which must not be one that hangs.
            if !executor.halts_next() {
                let traffic = model.traffic(state, chosen);
                traffic.sent.into_iter().for_each(|letter| self.notes.send(letter));
                self.renumbers |= traffic.renumbers;
            }
        }
    }

    fn after(&mut self, executor: &mut Executor<M>) {
        if !executor.has_started() {
            return;
        }
        let reached = std::mem::replace(&mut executor.check.reached, PropertySet::default());
        let (model, state, mut scene) = (executor.model(), executor.state(), Scene::default());
        model.depict(state, self.before.as_ref(), &mut scene);
        if self.before.replace(state.clone()).is_none() {
            self.notes.frames.push(Frame::default());
            self.notes.start.clone_from(&scene.parts);
            model.letters(state).into_iter().for_each(|letter| self.notes.send(letter));
        }
        if std::mem::take(&mut self.renumbers) {
            self.notes.renumber(model.letters(state));
        }
        self.notes.update(scene);
        self.notes.frame().reached = reached.among(M::PROPERTIES).map(|(_, witness)| witness.name).collect();
    }
}

/// The story so far, and the present state to compare the next with.
#[derive(Default)]
struct Notes {
    start: Vec<(Owner, Value)>,
    messages: Vec<Message>,
    frames: Vec<Frame>,
    parts: BTreeMap<Owner, Value>,
    labels: BTreeMap<Pid, String>,
    /// For each channel, its messages and their present bodies, oldest first.
    channels: BTreeMap<(Pid, Pid), VecDeque<(MessageId, Value)>>,
}

impl Notes {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a frame is open")
    }

    fn send(&mut self, letter: Letter) {
        let id = MessageId(self.messages.len());
        self.channels.entry((letter.from, letter.to)).or_default().push_back((id, letter.body.clone()));
        self.messages.push(Message { letter, sent: self.frames.len() - 1, copied: None, ended: None });
        self.frame().sent.push(id);
    }

    fn take(&mut self, letter: &Letter, fate: Fate) {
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
    fn renumber(&mut self, letters: Vec<Letter>) {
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

    fn update(&mut self, scene: Scene) {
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
