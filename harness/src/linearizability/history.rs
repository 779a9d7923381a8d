//! The history of one object. It is linearizable if that of each part is.

use super::Specification;
use super::part::Part;
use crate::model::{Error, Value};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The most looks at an order for one return, which take well under the watchdog's patience.
const MOST_LOOKS: usize = 1 << 22;

/// The calls of one object, as far as they can still matter. Two histories with the same future are usually equal.
///
/// A caller is any number, and has one call open at a time.
///
/// ```
/// use schedfuzz_harness::linearizability::{History, Register, RegisterCall, Reply};
///
/// let mut history = History::<Register<u8>>::default();
/// history.call(0, RegisterCall::Write(7));
/// history.returns(0, &Reply::Done).unwrap();
/// history.call(1, RegisterCall::Read);
/// let stale = history.returns(1, &Reply::Found(None)).unwrap_err();
/// assert_eq!(stale.possible, [Reply::Found(Some(7))]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct History<S: Specification> {
    /// The part that each open call is to.
    callers: BTreeMap<usize, u64>,
    /// Those that are not as they were at first.
    parts: BTreeMap<u64, Part<S>>,
}

/// A return that no order of the calls explains.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotLinearizable<Return> {
    /// What the call could have returned: up to 64 values.
    pub possible: Vec<Return>,
}

pub(super) type Outcome<S> = Result<(), NotLinearizable<<S as Specification>::Return>>;

impl<S: Specification> Default for History<S> {
    fn default() -> Self {
        Self { callers: BTreeMap::new(), parts: BTreeMap::new() }
    }
}

impl<S: Specification> History<S> {
    pub(super) fn is_open(&self, caller: usize) -> bool {
        self.callers.contains_key(&caller)
    }

    /// Begins a call. An open one of the same caller is [abandoned](Self::abandon).
    pub fn call(&mut self, caller: usize, call: S::Call) {
        self.abandon(caller);
        let part = S::part(&call);
        for (_, other) in self
            .parts
            .range(..part)
            .next_back()
            .into_iter()
            .chain(self.parts.range(part..).find(|it| *it.0 != part))
        {
            let (state, is_apart) =
                (other.state(), other.state().clone().apply(&call) == S::default().apply(&call));
            assert!(
                is_apart,
                "what {} returns depends on calls of another `part`, which have left {}",
                Value::of(&call),
                Value::of(state)
            );
        }
        self.callers.insert(caller, part);
        self.parts.entry(part).or_default().call(caller, call);
    }

    /// Says that the open call of `caller`, if there is one, never returns. It may take effect at any time, or never.
    pub fn abandon(&mut self, caller: usize) {
        if let Some(part) = self.callers.get(&caller).and_then(|part| self.parts.get_mut(part)) {
            part.abandon(caller);
            self.close(caller);
        }
    }

    /// Ends the call of `caller`. After an error the history is as it was.
    ///
    /// # Panics
    ///
    /// If `caller` has no open call, or the calls that have not returned have millions of orders that differ.
    pub fn returns(&mut self, caller: usize, result: &S::Return) -> Result<(), NotLinearizable<S::Return>> {
        self.within_limit(caller, result).unwrap_or_else(|error| panic!("{error}"))
    }

    pub(super) fn within_limit(&mut self, caller: usize, result: &S::Return) -> Result<Outcome<S>, Error> {
        self.try_returns(caller, result, MOST_LOOKS).ok_or_else(|| {
            let open = self.parts[&self.callers[&caller]].unreturned();
            Error::new(format!("{open} calls that have not returned have too many orders to check for linearizability; use fewer clients, or more keys"))
        })
    }

    /// `None` if that takes more than the `most` looks at an order.
    pub(super) fn try_returns(
        &mut self,
        caller: usize,
        result: &S::Return,
        most: usize,
    ) -> Option<Outcome<S>> {
        let part = self.callers.get(&caller).and_then(|part| self.parts.get_mut(part));
        let outcome = part.expect("a return needs an open call").try_returns(caller, result, most)?;
        Some(outcome.map(|()| self.close(caller)))
    }

    fn close(&mut self, caller: usize) {
        if let Some(part) = self.callers.remove(&caller).filter(|part| self.parts[part].is_as_at_first()) {
            self.parts.remove(&part);
        }
    }
}
