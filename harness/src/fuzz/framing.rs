//! The layout of a fuzzer's input: a header, and then a frame of fixed size for each step.
//!
//! The header is one byte of habit, the parameters and the start; or else [`SEEDED`] and a seed that draws them.

use std::ops::Range;

/// The first byte of a header that is a seed.
pub const SEEDED: u8 = u8::MAX;
pub const SEED_BYTES: usize = 8;

/// A frame whose first byte is at least this is a fault, if one can strike.
pub const FAULT: u8 = 232;

/// A frame with this first byte hands over to a strategy. The next byte says for how many steps, in 256ths of the
/// usual depth or 0 for as long as the mix would, and two more are its seed.
pub const STRATEGY: u8 = FAULT - 1;

/// Where steps can choose, the rest of a frame with this first byte is a word that answers a choice of the next step.
pub const CHOICE: u8 = STRATEGY - 1;

/// Where the frames stand in an input.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    /// The bytes before the first frame.
    pub header: usize,
    /// The bytes of each frame.
    pub frame: usize,
    /// Whether a frame has a slot for each process.
    pub subsets: bool,
}

impl Framing {
    /// How many whole frames `input` has.
    pub fn frames(self, input: &[u8]) -> usize {
        (input.len() - self.header) / self.frame
    }

    pub fn bytes(self, frames: Range<usize>) -> Range<usize> {
        self.header + frames.start * self.frame..self.header + frames.end * self.frame
    }
}
