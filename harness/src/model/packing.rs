//! A state as words: its serde encoding, where that gives the state back.

use super::Data;
use postcard::ser_flavors::Flavor;

/// Appends bytes to a list of words.
struct WordWriter<'a> {
    words: &'a mut Vec<u64>,
    word: u64,
    shift: u32,
}

impl Flavor for WordWriter<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        if self.shift == 64 {
            self.words.push(std::mem::take(&mut self.word).to_le());
            self.shift = 0;
        }
        self.word |= u64::from(byte) << self.shift;
        self.shift += 8;
        Ok(())
    }

    #[inline]
    fn finalize(self) -> postcard::Result<()> {
        self.words.push(self.word.to_le());
        Ok(())
    }
}

/// Whether the words that a state was packed into give that very state back.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub(crate) enum Packing {
    Exact,
    Lossy,
}

/// Appends the words of `state`. False if serde cannot write it so.
#[inline]
pub(super) fn pack<T: Data>(state: &T, words: &mut Vec<u64>) -> bool {
    postcard::serialize_with_flavor(state, WordWriter { words, word: 0, shift: 0 }).is_ok()
}

/// Reads `words` into `state`, whose memory it reuses where it can.
#[inline]
pub(super) fn unpack<T: Data>(words: &[u64], state: &mut Option<T>) -> bool {
    let mut reader = postcard::Deserializer::from_bytes(bytemuck::cast_slice(words));
    match state {
        Some(state) => T::deserialize_in_place(&mut reader, state).is_ok(),
        None => T::deserialize(&mut reader).map(|read| *state = Some(read)).is_ok(),
    }
}
