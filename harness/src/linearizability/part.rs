//! Checking the calls of one part of an object as they happen.
//!
//! It keeps the open calls, and every way in which the calls so far can have been ordered, by what that leaves behind.
//! A call is put in order no earlier than some return forces it to be, as in Lowe's just-in-time linearization.

use super::history::Outcome;
use super::{NotLinearizable, Specification};
use crate::model::{Value, stable_hash};
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The calls of one [part](Specification::part) of an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Part<S: Specification> {
    /// In order of caller.
    open: Vec<(usize, S::Call)>,
    /// The distinct calls that never return, and that may yet take effect in some order.
    abandoned: Vec<S::Call>,
    orders: Vec<Order<S>>,
}

/// What one order of the calls leaves behind.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "")]
struct Order<S: Specification> {
    state: S,
    /// For each open call that has taken effect, what it must return.
    results: SmallVec<[Option<S::Return>; 4]>,
    /// For each abandoned call, how many times it may yet take effect.
    spare: SmallVec<[u32; 4]>,
}

impl<S: Specification> Order<S> {
    fn key(&self) -> u64 {
        stable_hash(&(&self.state, &self.results))
    }

    /// Whether this explains every future that `other` does.
    fn covers(&self, other: &Self) -> bool {
        self.spare.iter().zip(&other.spare).all(|(own, other)| own >= other)
            && self.results == other.results
            && self.state == other.state
    }
}

/// Orders of which none is covered by an earlier one.
struct Orders<S: Specification> {
    list: Vec<Order<S>>,
    index: HashTable<(u64, usize)>,
}

impl<S: Specification> Orders<S> {
    fn new() -> Self {
        Self { list: Vec::new(), index: HashTable::new() }
    }

    fn add(&mut self, order: Order<S>) {
        let key = order.key();
        if self.index.find(key, |(other, at)| *other == key && self.list[*at].covers(&order)).is_none() {
            self.index.insert_unique(key, (key, self.list.len()), |(key, _)| *key);
            self.list.push(order);
        }
    }
}

impl<S: Specification> Default for Part<S> {
    fn default() -> Self {
        Self {
            open: Vec::new(),
            abandoned: Vec::new(),
            orders: vec![Order { state: S::default(), results: SmallVec::new(), spare: SmallVec::new() }],
        }
    }
}

impl<S: Specification> Part<S> {
    fn place(&self, caller: usize) -> Result<usize, usize> {
        self.open.binary_search_by_key(&caller, |(other, _)| *other)
    }

    pub fn state(&self) -> &S {
        &self.orders[0].state
    }

    pub fn is_as_at_first(&self) -> bool {
        self.unreturned() == 0 && self.orders.len() == 1 && *self.state() == S::default()
    }

    pub fn unreturned(&self) -> usize {
        self.open.len() + self.abandoned.len()
    }

    /// `caller` has no other call open.
    pub fn call(&mut self, caller: usize, call: S::Call) {
        let (Ok(at) | Err(at)) = self.place(caller);
        self.open.insert(at, (caller, call));
        self.orders.iter_mut().for_each(|order| order.results.insert(at, None));
        self.orders.sort_by_cached_key(stable_hash);
    }

    /// Says that the open call of `caller`, if there is one, never returns. It may take effect at any time, or never.
    pub fn abandon(&mut self, caller: usize) {
        let Ok(at) = self.place(caller) else { return };
        let call = self.open.remove(at).1;
        let known = self.abandoned.iter().position(|other| *other == call);
        let place = known.unwrap_or_else(|| {
            self.abandoned.partition_point(|other| stable_hash(other) < stable_hash(&call))
        });
        for order in &mut self.orders {
            if known.is_none() {
                order.spare.insert(place, 0);
            }
            if order.results.remove(at).is_none() {
                order.spare[place] += u32::from(!S::only_reads(&call));
                Self::after(&order.state, &call);
            }
        }
        if known.is_none() {
            self.abandoned.insert(place, call);
        }
        let orders = std::mem::take(&mut self.orders);
        self.keep(orders);
    }

    fn after(state: &S, call: &S::Call) -> (S, S::Return) {
        let mut next = state.clone();
        let result = next.apply(call);
        assert!(
            !S::only_reads(call) || next == *state,
            "`only_reads` is true of {}, which changes {}",
            Value::of(call),
            Value::of(state)
        );
        (next, result)
    }

    /// Ends the call of `caller`. `None` if that takes more than the `most` orders.
    pub fn try_returns(&mut self, caller: usize, result: &S::Return, most: usize) -> Option<Outcome<S>> {
        let at = self.place(caller).expect("a return needs an open call");
        let (mut reached, mut fitting, mut possible) = (Orders::new(), Vec::new(), Vec::new());
        self.orders.iter().for_each(|order| reached.add(order.clone()));
        // Breadth first, so that an order comes before those that have spent more to the same end.
        let mut next = 0;
        while let Some(order) = reached.list.get(next).cloned() {
            next += 1;
            if reached.list.len() > most {
                return None;
            }
            let (state, own) = match &order.results[at] {
                Some(own) => (order.state.clone(), own.clone()),
                None => {
                    self.extend(&order, at, &mut reached);
                    Self::after(&order.state, &self.open[at].1)
                }
            };
            if own == *result {
                let mut order = Order { state, ..order };
                order.results.remove(at);
                fitting.push(order);
            } else if fitting.is_empty() && possible.len() < 64 && !possible.contains(&own) {
                possible.push(own);
            }
        }
        if fitting.is_empty() {
            return Some(Err(NotLinearizable { possible }));
        }
        self.open.remove(at);
        self.keep(fitting);
        Some(Ok(()))
    }

    /// Adds to `reached` each way in which one more call, but the open one at `except`, can take effect after `order`.
    fn extend(&self, order: &Order<S>, except: usize, reached: &mut Orders<S>) {
        let with = |state| Order { state, results: order.results.clone(), spare: order.spare.clone() };
        for (at, (_, call)) in
            self.open.iter().enumerate().filter(|(at, _)| *at != except && order.results[*at].is_none())
        {
            let (state, result) = Self::after(&order.state, call);
            let mut next = with(state);
            next.results[at] = Some(result);
            reached.add(next);
        }
        for (at, call) in self.abandoned.iter().enumerate().filter(|(at, _)| order.spare[*at] > 0) {
            let mut next = with(Self::after(&order.state, call).0);
            next.spare[at] -= 1;
            reached.add(next);
        }
    }

    /// Keeps those of `orders` that no other covers, and forgets the abandoned calls that all of them have spent.
    fn keep(&mut self, mut orders: Vec<Order<S>>) {
        if orders.len() > 1 {
            orders.sort_by_key(|order| std::cmp::Reverse(order.spare.iter().sum::<u32>()));
            let mut best = Orders::new();
            orders.into_iter().for_each(|order| best.add(order));
            orders = best.list;
        }
        for at in (0..self.abandoned.len()).rev() {
            if orders.iter().all(|order| order.spare[at] == 0) {
                self.abandoned.remove(at);
                orders.iter_mut().for_each(|order| _ = order.spare.remove(at));
            }
        }
        orders.sort_by_cached_key(stable_hash);
        self.orders = orders;
    }
}
