//! Traces: the RON format, strict replay, and the story that renderers tell.

mod files;
mod format;
mod read;
mod replay;
mod schedule;
mod story;
mod write;

pub use files::{find_traces, save_as, save_in, write_atomically};
pub use format::{Entry, FORMAT, Outcome, Snippet, Trace};
pub use read::FILE_LIMIT;
pub(crate) use read::read_limited;
pub(crate) use replay::{Replay, no_start, replay, verify};
pub use replay::{Replayed, Verified};
pub(crate) use schedule::{Pick, Schedule, Step, load_model};
pub use story::{Act, Frame, Message, MessageId, Story, tell};
