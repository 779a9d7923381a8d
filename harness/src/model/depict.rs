//! How a model describes its states and steps to people.

use super::{Pid, Value};
use serde::{Deserialize, Serialize};

/// How diagrams lay out a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One state, with no processes to draw.
    Global,
    /// Processes that exchange messages.
    Network,
    /// Processes that read their [`neighbours`](super::Model::neighbours).
    Graph,
}

/// Whose variables a part of the state holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    /// The whole state of a model that does not split it.
    System,
    /// One process.
    Process(Pid),
    /// The disk of one process.
    Disk(Pid),
    /// Something beside the processes, such as ghost variables.
    Named(&'static str),
}

/// Collects the parts of a state.
#[derive(Debug, Default)]
pub struct Scene {
    pub(crate) parts: Vec<(Owner, Value)>,
    pub(crate) labels: Vec<(Pid, String)>,
}

impl Scene {
    /// The variables of `owner`.
    pub fn part(&mut self, owner: Owner, variables: &impl Serialize) {
        self.parts.push((owner, Value::of(variables)));
    }

    /// A word or two for diagrams to write on `process`.
    pub fn label(&mut self, process: Pid, label: String) {
        self.labels.push((process, label));
    }
}

/// A message with its sender and receiver.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Envelope<Msg> {
    /// The sender.
    pub from: Pid,
    /// The receiver.
    pub to: Pid,
    /// The message.
    pub msg: Msg,
}

/// A message as people see it, with its type erased.
#[derive(Clone, Debug, PartialEq)]
pub struct ShownMsg {
    /// All of it.
    pub body: Value,
    /// The same in a few words.
    pub label: String,
}

/// What a step does with a message in transit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Its receiver handles it.
    Delivered,
    /// It leaves the network unhandled.
    Lost,
    /// It stays, and so does a copy.
    Duplicated,
}

/// What one move does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Narration {
    /// The move in the algorithm's words.
    pub words: String,
    /// The message that it acts on.
    pub taken: Option<(Envelope<ShownMsg>, Fate)>,
}

impl Narration {
    /// A move that involves no message.
    pub fn saying(words: String) -> Self {
        Self { words, taken: None }
    }
}

/// What one move puts on the network.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traffic {
    /// The messages that it sends, in order.
    pub sent: Vec<Envelope<ShownMsg>>,
    /// Whether it also renumbers the messages in transit.
    pub renumbers: bool,
}
