//! Checking the calls of one part of an object as they happen.
//!
//! It keeps the open calls, and every way in which the calls so far can have been ordered, by what that leaves behind.
//! A call is put in order no earlier than some return forces it to be, as in Lowe's just-in-time linearization.
//! A read is not put in order at all: each order has all that it could have seen.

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
    /// The calls that may write and those that only read, each in order of caller.
    open: Vec<(usize, S::Call)>,
    reads: Vec<(usize, S::Call)>,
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
    /// What the open reads can return, with their callers. It is in order of hash.
    seen: SmallVec<[(usize, S::Return); 2]>,
    /// For each abandoned call, how many times it may yet take effect.
    spare: SmallVec<[u32; 4]>,
}

impl<S: Specification> Order<S> {
    fn key(&self) -> u64 {
        stable_hash(&(&self.state, &self.results))
    }

    /// Lets `reads` see the present state.
    fn show(&mut self, reads: &[(usize, S::Call)]) {
        for (caller, read) in reads {
            let mut state = self.state.clone();
            let seen = (*caller, state.apply(read));
            assert!(
                state == self.state,
                "`only_reads` is true of {}, which changes {}",
                Value::of(read),
                Value::of(&self.state)
            );
            if !self.seen.contains(&seen) {
                self.seen
                    .insert(self.seen.partition_point(|other| stable_hash(other) < stable_hash(&seen)), seen);
            }
        }
    }

    /// This order with `call` after it, and what that returns.
    fn then(&self, call: &S::Call, reads: &[(usize, S::Call)]) -> (Self, S::Return) {
        let mut next = self.clone();
        let result = next.state.apply(call);
        next.show(reads);
        (next, result)
    }

    /// Whether this explains every future that `other` does.
    fn covers(&self, other: &Self) -> bool {
        let mut seen = self.seen.iter();
        self.spare.iter().zip(&other.spare).all(|(own, other)| own >= other)
            && self.results == other.results
            && self.state == other.state
            && other.seen.iter().all(|it| seen.any(|own| own == it))
    }
}

/// Orders of which none is covered by an earlier one.
struct Orders<S: Specification> {
    list: Vec<Order<S>>,
    index: HashTable<(u64, usize)>,
    /// How many orders have been offered or compared.
    looks: usize,
}

impl<S: Specification> Orders<S> {
    fn new() -> Self {
        Self { list: Vec::new(), index: HashTable::new(), looks: 0 }
    }

    fn add(&mut self, order: Order<S>) {
        let (key, mut alike) = (order.key(), 1);
        let mut others = self.index.iter_hash(key).filter(|(other, _)| *other == key).inspect(|_| alike += 1);
        let is_covered = others.any(|(_, at)| self.list[*at].covers(&order));
        self.looks += alike + order.seen.len() * (2 + alike / 8);
        if !is_covered {
            self.index.insert_unique(key, (key, self.list.len()), |(key, _)| *key);
            self.list.push(order);
        }
    }
}

impl<S: Specification> Default for Part<S> {
    fn default() -> Self {
        Self {
            open: Vec::new(),
            reads: Vec::new(),
            abandoned: Vec::new(),
            orders: vec![Order {
                state: S::default(),
                results: SmallVec::new(),
                seen: SmallVec::new(),
                spare: SmallVec::new(),
            }],
        }
    }
}

impl<S: Specification> Part<S> {
    pub fn state(&self) -> &S {
        &self.orders[0].state
    }

    pub fn is_as_at_first(&self) -> bool {
        self.unreturned() == 0 && self.orders.len() == 1 && *self.state() == S::default()
    }

    pub fn unreturned(&self) -> usize {
        self.open.len() + self.reads.len() + self.abandoned.len()
    }

    /// `caller` has no other call open.
    pub fn call(&mut self, caller: usize, call: S::Call) {
        let is_read = S::only_reads(&call);
        let calls = if is_read { &mut self.reads } else { &mut self.open };
        let at = calls.partition_point(|(other, _)| *other < caller);
        calls.insert(at, (caller, call));
        for order in &mut self.orders {
            if is_read { order.show(&calls[at..=at]) } else { order.results.insert(at, None) }
        }
        self.orders.sort_by_cached_key(stable_hash);
    }

    /// Says that the open call of `caller` never returns.
    pub fn abandon(&mut self, caller: usize) {
        let mut orders = std::mem::take(&mut self.orders);
        if let Some(at) = self.open.iter().position(|(other, _)| *other == caller) {
            let call = self.open.remove(at).1;

            let place = self.abandoned.iter().position(|other| *other == call).unwrap_or_else(|| {
                let place = self.abandoned.partition_point(|other| stable_hash(other) < stable_hash(&call));
                self.abandoned.insert(place, call);
                orders.iter_mut().for_each(|order| order.spare.insert(place, 0));
                place
            });
            orders
                .iter_mut()
                .for_each(|order| order.spare[place] += u32::from(order.results.remove(at).is_none()));
        }
        self.keep(caller, orders);
    }

    /// Ends the call of `caller`. `None` if that takes more than the `most` looks at an order.
    pub fn try_returns(&mut self, caller: usize, result: &S::Return, most: usize) -> Option<Outcome<S>> {
        let write = self.open.iter().position(|(other, _)| *other == caller);
        let (mut reached, mut fitting, mut possible) = (Orders::new(), Vec::new(), Vec::new());
        self.orders.iter().for_each(|order| reached.add(order.clone()));
        // Breadth first, so that an order comes before those that have spent more to the same end.
        let mut next = 0;
        while let Some(mut order) = reached.list.get(next).cloned() {
            next += 1;
            if reached.looks > most {
                return None;
            }
            let mut fits = |own: &S::Return| {
                possible.extend(
                    (own != result && possible.len() < 64 && !possible.contains(own)).then(|| own.clone()),
                );
                own == result
            };
            let fits = match write {
                // Whatever else could come first can as well come later.
                None if order.seen.iter().any(|(other, seen)| *other == caller && fits(seen)) => true,
                None => {
                    self.extend(&order, caller, &mut reached);
                    false
                }
                Some(at) => {
                    if order.results[at].is_none() {
                        self.extend(&order, caller, &mut reached);
                        let (after, own) = order.then(&self.open[at].1, &self.reads);
                        order = after;
                        order.results[at] = Some(own);
                    }
                    order.results.remove(at).is_some_and(|own| fits(&own))
                }
            };
            fitting.extend(fits.then_some(order));
        }
        if fitting.is_empty() {
            return Some(Err(NotLinearizable { possible }));
        }
        self.keep(caller, fitting);
        Some(Ok(()))
    }

    /// Adds to `reached` each way in which one more call, but that of `caller`, can take effect after `order`.
    fn extend(&self, order: &Order<S>, caller: usize, reached: &mut Orders<S>) {
        for (at, (other, call)) in self.open.iter().enumerate() {
            if *other != caller && order.results[at].is_none() {
                let (mut next, result) = order.then(call, &self.reads);
                next.results[at] = Some(result);
                reached.add(next);
            }
        }
        for (at, call) in self.abandoned.iter().enumerate().filter(|(at, _)| order.spare[*at] > 0) {
            let mut next = order.then(call, &self.reads).0;
            next.spare[at] -= 1;
            reached.add(next);
        }
    }

    /// Closes the call of `caller`. Keeps those of `orders` that no other covers, and forgets the abandoned calls that
    /// all of them have spent.
    fn keep(&mut self, caller: usize, mut orders: Vec<Order<S>>) {
        [&mut self.open, &mut self.reads]
            .into_iter()
            .for_each(|calls| calls.retain(|(other, _)| *other != caller));
        orders.iter_mut().for_each(|order| order.seen.retain(|(other, _)| *other != caller));
        if orders.len() > 1 {
            orders.sort_by_key(|order| {
                std::cmp::Reverse(order.spare.iter().sum::<u32>() + order.seen.len() as u32)
            });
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
