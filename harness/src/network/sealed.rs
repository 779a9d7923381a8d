//! An environment, or none, with all of its code in the harness.
//!
//! Derived traits are inline or generic, so every user's crate would compile them at every edit.

use super::environment::Environment;
use crate::linearizability::Report;
use crate::model::{Check, Overflow, Pid, Value, stable_hash};
use serde::{Serialize, Serializer};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;

#[derive(Default)]
pub(super) struct Sealed(ManuallyDrop<Option<Box<Environment>>>);

/// A search keeps an environment in shares, each an environment with just that in it.
#[derive(Clone, Copy)]
pub(super) enum Share {
    Disk(Pid),
    Histories,
    /// With the late copies.
    Time,
}

impl Sealed {
    #[inline(always)]
    pub fn get(&self) -> Option<&Environment> {
        self.0.as_deref()
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> Option<&mut Environment> {
        self.0.as_deref_mut()
    }

    /// The environment, which from now on is there.
    #[inline(never)]
    pub fn open(&mut self) -> &mut Environment {
        self.0.get_or_insert_default()
    }

    #[inline(never)]
    pub fn share(&self, share: Share) -> Self {
        let mut part = Self::default();
        part.add(self, share);
        part
    }

    /// Takes in that `share` of `other`, if it has it.
    #[inline(never)]
    pub fn add(&mut self, other: &Self, share: Share) {
        let Some(Environment { disks, histories, time, kept, .. }) = other.get() else { return };
        match share {
            Share::Disk(me) if disks.get(me.index()).is_some_and(Option::is_some) => {
                self.open().disks.resize(disks.len(), None);
                self.open().disks[me].clone_from(&disks[me]);
            }
            Share::Histories if !histories.is_empty() => self.open().histories.clone_from(histories),
            Share::Time if time.is_on => (self.open().time, self.open().kept) = (time.clone(), kept.clone()),
            _ => {}
        }
    }

    /// Carries out a handler of `me` for a memo. Gives its disk, and its calls and returns for [`watch`](Self::watch).
    #[inline(never)]
    pub fn split(mut self, me: Pid, check: &mut Check) -> (Self, Self) {
        let mut reports = Self::default();
        if let Some(environment) = self.get_mut() {
            environment.carry_out(me, check);
            if environment.time.is_on {
                std::panic::resume_unwind(Box::new(Overflow::Timed));
            }
            if !environment.reports.is_empty() {
                reports.open().reports = std::mem::take(&mut environment.reports);
            }
        }
        (self.share(Share::Disk(me)), reports)
    }

    #[inline(never)]
    pub fn watch(&mut self, reports: &Self, check: &mut Check) {
        let reports: &[Report] = reports.get().map_or(&[], |it| &it.reports);
        reports.iter().for_each(|report| self.open().histories.take(report, check));
    }

    #[inline(never)]
    fn discard(&mut self) {
        *self.0 = None;
    }

    #[inline(never)]
    fn fingerprint(&self) -> u64 {
        stable_hash(&*self.0)
    }

    #[inline(never)]
    fn text(&self) -> String {
        Value::of(&*self.0).to_string()
    }

    #[inline(never)]
    fn bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(&*self.0).unwrap_or_else(|_| self.text().into_bytes())
    }
}

impl Drop for Sealed {
    #[inline]
    fn drop(&mut self) {
        if self.0.is_some() {
            self.discard();
        }
    }
}

impl Clone for Sealed {
    #[inline(never)]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl PartialEq for Sealed {
    #[inline(never)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Sealed {}

impl Hash for Sealed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.0.is_some() {
            state.write_u64(self.fingerprint());
        }
    }
}

impl fmt::Debug for Sealed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl Serialize for Sealed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.get() {
            None => serializer.serialize_none(),
            Some(_) if serializer.is_human_readable() => serializer.serialize_str(&self.text()),
            Some(_) => serializer.serialize_bytes(&self.bytes()),
        }
    }
}
