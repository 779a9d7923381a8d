//! Plain data, and when two values of it are the same.

use super::Value;
use postcard::ser_flavors::Flavor;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use std::hash::{BuildHasher, Hash};

/// Plain data, as states, moves and messages are. Deriving the listed traits is all it takes.
pub trait Data: Clone + Debug + Eq + Hash + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + Eq + Hash + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// The most bytes that one state may have, serialized. A search holds many copies.
pub(crate) const STATE_LIMIT: usize = 256 << 20;

/// The one hash of the harness. The standard library's may change with a release of Rust.
#[inline]
pub(crate) fn stable_hash(value: &(impl Hash + ?Sized)) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Scrambles `value`, so that neighbouring numbers give unrelated ones.
#[inline]
pub(crate) fn scramble(value: u64) -> u64 {
    let product = u128::from(value ^ 0xa076_1d64_78bd_642f) * 0xe703_7ed1_a0b4_28db;
    product as u64 ^ (product >> 64) as u64
}

/// A summary of serialized bytes that does not depend on their order, and so not on that of a hash set.
#[derive(Clone, Copy, Default)]
pub(crate) struct Digest {
    pub hash: u64,
    pub size: usize,
}

impl Flavor for &mut Digest {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        (self.hash, self.size) = (self.hash.wrapping_add(u64::from(byte).pow(3)), self.size + 1);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        (self.hash, self.size) = (self.hash.wrapping_add(stable_hash(&bytes)), self.size + bytes.len());
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Two values are one state only if both `Eq` and serde say so: either may leave out a field that a
/// property reads.
pub(crate) trait Identity {
    fn is_same(&self, other: &Self) -> bool;

    /// Values that are the same have the same.
    fn digest(&self) -> Digest;
}

impl<T: Eq + Hash + Serialize> Identity for T {
    #[inline]
    fn is_same(&self, other: &Self) -> bool {
        self == other && is_written_alike(self, other)
    }

    fn digest(&self) -> Digest {
        let mut digest = Digest { hash: stable_hash(self), size: 0 };
        // postcard stops at a flattened struct, and does so at the same place for equal values.
        let _ = postcard::serialize_with_flavor(self, &mut digest);
        Digest { hash: stable_hash(&digest.hash), ..digest }
    }
}

#[inline(never)]
fn is_written_alike<T: Serialize>(one: &T, other: &T) -> bool {
    let bytes = |value| postcard::to_allocvec(value).ok();
    bytes(one).is_some_and(|one| Some(one) == bytes(other)) || Value::of(one) == Value::of(other)
}
