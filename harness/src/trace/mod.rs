//! Traces: the RON format, strict replay, and the story that renderers tell.

mod explain;
mod files;
mod format;
mod narrator;
mod notes;
mod parse;
mod player;
mod read;
mod recording;
mod replay;
mod setup;
mod story;
mod timetable;
mod verify;
mod write;

pub use files::find_traces;
pub(crate) use files::{
    check_writable, find_files, fingerprint, plain_text, save_as, save_in, write_atomically,
};
pub use format::{Entry, FORMAT, Outcome, Snippet, Trace, Verdict};
pub(crate) use narrator::tell;
pub(crate) use parse::{NamedMove, load_model, parse_step};
pub use read::{FILE_LIMIT, VALUE_LIMIT};
pub(crate) use read::{read_limited, read_text};
pub(crate) use recording::Recording;
pub use replay::Replayed;
pub(crate) use replay::{Replay, no_start, nothing_enabled, replay};
pub use setup::Setup;
pub(crate) use setup::{Instance, Purpose};
pub use story::{Act, Effect, Frame, Story, Transmission, TransmissionId};
pub use verify::Verified;
pub(crate) use verify::was_slow;
