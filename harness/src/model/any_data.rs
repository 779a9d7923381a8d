//! Plain data with its type erased, so that the code that holds it is compiled once.

use super::{Data, Value, stable_hash};
use serde::{Serialize, Serializer};
use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

trait Erased: Any + Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
    fn hash(&self) -> u64;
    fn value(&self) -> Value;
    fn bytes(&self) -> Option<Vec<u8>>;
}

impl<T: Data> Erased for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash(&self) -> u64 {
        stable_hash(self)
    }

    fn value(&self) -> Value {
        Value::of(self)
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        postcard::to_allocvec(self).ok()
    }
}

/// A state, a move, a message or the name of a task, with its type erased.
#[derive(Clone, Debug)]
pub(crate) struct AnyData(Arc<dyn Erased>);

impl AnyData {
    pub fn new(value: impl Data) -> Self {
        Self(Arc::new(value))
    }

    #[inline]
    pub fn downcast<T: Any>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// Whether this is equal to `other`, which need not be erased for that.
    pub fn is(&self, other: &dyn Any) -> bool {
        self.0.equals(other)
    }

    pub fn as_any(&self) -> &dyn Any {
        &*self.0
    }

    pub fn value(&self) -> Value {
        self.0.value()
    }

    /// Like [`get`](Self::get), of a copy if the value is shared.
    pub fn get_mut<T: Data>(&mut self) -> &mut T {
        if Arc::get_mut(&mut self.0).is_none() {
            *self = Self::new(self.get::<T>().clone());
        }
        let own: &mut dyn Any = Arc::get_mut(&mut self.0).expect("it is not shared");
        own.downcast_mut().expect("a value goes back to the model that it came from")
    }

    /// The value, where the caller has made it.
    #[inline]
    pub fn get<T: Any>(&self) -> &T {
        self.downcast().expect("a value goes back to the model that it came from")
    }
}

impl PartialEq for AnyData {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&*other.0)
    }
}

impl Eq for AnyData {}

impl Hash for AnyData {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(Erased::hash(&*self.0));
    }
}

impl Serialize for AnyData {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (!serializer.is_human_readable()).then(|| self.0.bytes()).flatten() {
            Some(bytes) => serializer.serialize_bytes(&bytes),
            None => self.value().serialize(serializer),
        }
    }
}

/// Goes along with a state, and is no part of its identity.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ignored<T>(pub T);

impl<T> PartialEq for Ignored<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Ignored<T> {}

impl<T> Hash for Ignored<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T> Serialize for Ignored<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}
