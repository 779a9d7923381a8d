//! Traces: the RON format, strict replay, and the story that renderers tell.

mod files;
mod format;
mod read;
mod replay;
mod schedule;
mod setup;
mod story;
mod write;

pub use files::{find_traces, save_as, save_in, write_atomically};
pub use format::{Entry, FORMAT, Outcome, Snippet, Trace};
pub use read::FILE_LIMIT;
pub(crate) use read::read_limited;
pub(crate) use replay::{Replay, no_start, nothing_enabled, replay, verify};
pub use replay::{Replayed, Verified};
pub(crate) use schedule::{Labeller, Pick, Schedule, Step, load_model, parse_step};
pub(crate) use setup::Instance;
pub use setup::Setup;
pub use story::{Act, Frame, Message, MessageId, Story, tell};
