//! A replay with its types erased: everything that a renderer needs.

use super::{Replayed, Trace};
use crate::model::{Change, Envelope, Fate, Fields, Layout, Names, Owner, Pid, ShownMsg, Ticks, Value};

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
    /// What they are called.
    pub names: Names,
    /// The pairs of neighbours, each once, with the lower process first.
    pub edges: Vec<(Pid, Pid)>,
    /// The initial state, part by part. It is empty if the start failed.
    pub start: Vec<(Owner, Value)>,
    /// Every message that was ever in transit, in the order of sending.
    pub messages: Vec<Transmission>,
    /// Frame 0 is the start, and frame n is step n.
    pub frames: Vec<Frame>,
    /// How it ended.
    pub ending: Replayed,
}

/// A position in [`Story::messages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TransmissionId(pub usize);

/// One message's time in transit.
#[derive(Clone, Debug)]
pub struct Transmission {
    /// The message as it was sent.
    pub envelope: Envelope<ShownMsg>,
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

/// Something that a process does beside sending: it uses its disk or a timer, or reports a call or a return.
#[derive(Clone, Debug)]
pub struct Effect {
    /// Who does it.
    pub process: Pid,
    /// How many of the frame's messages were sent before it.
    pub sent_before: usize,
    /// What it does, such as "syncs".
    pub words: String,
}

/// What happened in one step, or at the start.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The moves. The start has none.
    pub acts: Vec<Act>,
    /// What the step has chosen, with each value in RON.
    pub choices: Vec<(String, String)>,
    /// What else it has done, in order.
    pub effects: Vec<Effect>,
    /// When it happens, in a story with timers. Where other times would do as well, these are the tightest.
    pub time: Option<Ticks>,
    /// Whether the step is a fault.
    pub fault: bool,
    /// The message that was delivered, lost or duplicated.
    pub taken: Option<(TransmissionId, Fate)>,
    /// The messages that entered the network, a duplicate included.
    pub sent: Vec<TransmissionId>,
    /// Messages in transit that the model has renumbered, as they now are.
    pub renumbered: Vec<(TransmissionId, Envelope<ShownMsg>)>,
    /// What changed. Applied in order to [`Story::start`], these give every state.
    pub changes: Vec<(Owner, Change)>,
    /// The short labels of processes, where they are new.
    pub labels: Vec<(Pid, String)>,
    /// The witnesses that were reached.
    pub reached: Vec<&'static str>,
}
