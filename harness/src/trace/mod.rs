//! Traces: the RON format, strict replay, and the story that renderers tell.

mod explain;
mod files;
mod format;
mod notes;
mod player;
mod read;
mod replay;
mod schedule;
mod setup;
mod story;
mod teller;
mod verify;
mod write;

pub(crate) use files::{find_files, fingerprint, plain_text};
pub use files::{find_traces, save_as, save_in, write_atomically};
pub use format::{Entry, FORMAT, Outcome, Snippet, Trace};
pub use read::{FILE_LIMIT, VALUE_LIMIT};
pub(crate) use read::{read_limited, read_text};
pub use replay::Replayed;
pub(crate) use replay::{Replay, no_start, nothing_enabled, replay};
pub(crate) use schedule::{Labeller, Pick, Schedule, Step, load_model, parse_step};
pub(crate) use setup::Instance;
pub use setup::Setup;
pub use story::{Act, Frame, Message, MessageId, Story};
pub use teller::tell;
pub use verify::Verified;
pub(crate) use verify::{verify, was_slow};
