//! What a step does that the states before and after it do not show. It is kept only to tell a story.

use super::{AnyData, Envelope, Pid};
use std::fmt;

/// A time or a duration, in hundredths of a tick: a clock drifts by whole percents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticks(pub(crate) i64);

impl Ticks {
    pub(crate) const PARTS: i64 = 100;
}

impl fmt::Display for Ticks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.0 / Self::PARTS, self.0 % Self::PARTS) {
            (whole, 0) => whole.fmt(f),
            (whole, rest) => f.write_str(format!("{whole}.{rest:02}").trim_end_matches('0')),
        }
    }
}

/// Something that a process does beside sending, such as a write.
#[derive(Clone, Debug)]
pub(crate) struct Deed {
    pub process: Pid,
    /// How many messages the step had sent by then.
    pub sent_before: usize,
    /// The words that stand before the timer, if it is about one, and after it.
    pub words: [String; 2],
    pub timer: Option<AnyData>,
}

/// The time of a step is at most that of each of some others, plus so much.
#[derive(Clone, Debug)]
pub(crate) struct Latest {
    pub step: usize,
    pub bounds: Vec<(usize, Ticks)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    pub sent: Vec<Envelope<AnyData>>,
    pub renumbers: bool,
    pub deeds: Vec<Deed>,
    /// The steps whose times no longer matter, each against those that still do; and then those against each other.
    pub settled: Vec<Latest>,
    pub open: Vec<Latest>,
}

/// One of the calls that cannot be put in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShownCall {
    /// The caller.
    pub process: Pid,
    /// The call and what it returned.
    pub words: String,
    /// The step that made it.
    pub began: usize,
    /// The step in which it returned.
    pub ended: usize,
}
