//! A trace as it stands in a file, before a model gives it types.

use crate::model::Property;
use crate::run::Failure;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The version of the format that this release writes. It reads every earlier one.
pub const FORMAT: u32 = 2;

/// A run of a model, complete in itself. `Display` gives its RON text.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// The model's name.
    pub model: Snippet,
    /// Every parameter, with its value in RON.
    pub params: Vec<Entry>,
    /// The names of the properties that were checked.
    pub properties: Vec<Snippet>,
    /// The choices that made the initial state, with their values in RON.
    pub start: Vec<Entry>,
    /// Each step in RON: a move, or a list of moves.
    pub steps: Vec<Snippet>,
    /// How many steps come before the loop, if the trace ends in one.
    pub loop_start: Option<usize>,
    /// How the run ended.
    pub outcome: Outcome,
}

/// A piece of a trace, and the line on which it was read. Lines do not count for equality.
#[derive(Clone, Debug)]
pub struct Snippet {
    /// The text.
    pub text: String,
    /// The line in the file, counted from 1.
    pub line: Option<usize>,
}

impl PartialEq for Snippet {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl<T: Into<String>> From<T> for Snippet {
    fn from(text: T) -> Self {
        Self { text: text.into(), line: None }
    }
}

/// A parameter, or a choice of the start.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Its name.
    pub name: String,
    /// Its value in RON.
    pub value: Snippet,
}

/// How a run ends. A string is the name of the property that is broken, or a panic's message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// Nothing fails.
    Pass,
    /// The last step or state breaks the property.
    Violation(String),
    /// In the last state somebody waits, and no owed move is enabled.
    DeadEnd(String),
    /// Somebody waits all along a fair loop.
    Loop(String),
    /// The last state has no move, and is no proper end.
    Deadlock(String),
    /// Somebody waits in the last state, and the owed moves and the timers were not seen to end that.
    Undecided(String),
    /// The model panics in the last step.
    Panic(String),
    /// The last step does not return.
    Hang,
    /// The last step gives different results from one time to the next.
    Nondeterminism,
    /// After the last step the state has grown so large that a search stopped.
    Growth,
}

/// The sorts of [`Outcome`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing fails.
    Pass,
    /// The algorithm breaks a property.
    Violation,
    /// The model's own code is at fault.
    Defect,
    /// Nothing was decided.
    Incomplete,
}

impl Outcome {
    pub(crate) fn of(failure: Option<&Failure>, properties: &[Property]) -> Self {
        let name = || failure.and_then(Failure::property).map_or("", |id| properties[id.index()].name).into();
        match failure {
            None => Self::Pass,
            Some(Failure::Violation(_)) => Self::Violation(name()),
            Some(Failure::DeadEnd(_)) => Self::DeadEnd(name()),
            Some(Failure::Loop { .. }) => Self::Loop(name()),
            Some(Failure::Deadlock(_)) => Self::Deadlock(name()),
            Some(Failure::Undecided(_)) => Self::Undecided(name()),
            Some(Failure::Refused(error)) => Self::Panic(error.to_string()),
            Some(Failure::Panic { message, .. }) => Self::Panic(message.clone()),
            Some(Failure::NoStart(choice)) => Self::Panic(format!("`{choice}` has no options")),
            Some(Failure::Hang | Failure::Runaway) => Self::Hang,
            Some(Failure::Nondeterminism(_)) => Self::Nondeterminism,
            Some(Failure::Growth) => Self::Growth,
        }
    }

    /// The broken property, or a word for what is wrong with the model. `None` for a pass.
    pub fn property(&self) -> Option<&str> {
        match self {
            Self::Pass => None,
            Self::Violation(name)
            | Self::DeadEnd(name)
            | Self::Loop(name)
            | Self::Deadlock(name)
            | Self::Undecided(name) => Some(name),
            Self::Panic(_) => Some("panic"),
            Self::Hang => Some("hang"),
            Self::Nondeterminism => Some("nondeterminism"),
            Self::Growth => Some("growth"),
        }
    }

    /// What the outcome says of the algorithm.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Pass => Verdict::Pass,
            Self::Violation(_) | Self::DeadEnd(_) | Self::Loop(_) | Self::Deadlock(_) => Verdict::Violation,
            Self::Panic(_) | Self::Hang | Self::Nondeterminism => Verdict::Defect,
            Self::Undecided(_) | Self::Growth => Verdict::Incomplete,
        }
    }

    /// Whether a shorter trace is worth a search. Each try at a hang would cost the watchdog's patience,
    /// and the other defects of a model prove nothing when they repeat.
    pub(crate) fn can_shrink(&self) -> bool {
        self.verdict() == Verdict::Violation || matches!(self, Self::Panic(_))
    }

    /// Whether the two are the same, but for the wording of a panic.
    pub fn matches(&self, other: &Self) -> bool {
        self == other || matches!((self, other), (Self::Panic(_), Self::Panic(_)))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pass => f.write_str("every checked property holds"),
            Self::Violation(name) => write!(f, "{name} is violated"),
            Self::DeadEnd(name) => write!(f, "{name} is violated by a dead end"),
            Self::Loop(name) => write!(f, "{name} is violated by a fair loop"),
            Self::Deadlock(name) => write!(f, "{name} is violated by a deadlock"),
            Self::Undecided(name) => write!(f, "{name} is undecided"),
            Self::Panic(message) => write!(f, "the model panics: {message}"),
            Self::Hang => f.write_str("the model does not return"),
            Self::Nondeterminism => f.write_str("the model is not deterministic"),
            Self::Growth => f.write_str("the state has grown too large to go on"),
        }
    }
}
