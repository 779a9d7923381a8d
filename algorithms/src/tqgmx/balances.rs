//! Ghost state: the history that formulas (22) to (32) need.
//!
//! They use only differences of the totals S and R of sends and receipts. R is S less what is in
//! transit, so three differences of sends for each ordered pair are enough.

use super::Msg;
use schedfuzz_harness::network::Envelope;
use schedfuzz_harness::{Pid, Set};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Differences of what a token holder `i` and another process `k` have sent each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Balance<T = i32> {
    /// `subtoken` less `release`.
    pub lent: T,
    /// `acquired` less `leave`.
    pub told: T,
    /// `leave` less `ack`.
    pub asked: T,
}

impl Balance<Set> {
    /// Adds `change` to the bits of `k`, and gives the even part of each sum.
    #[inline(always)]
    fn add_lowest_bits(&mut self, k: Pid, change: Balance) -> Balance {
        let add = |odd: &mut Set, change: i32| {
            let sum = change.wrapping_add(odd.contains(k).into());
            *odd = *odd ^ Set::when(change & 1 == 1, k);
            sum & !1
        };
        Balance {
            lent: add(&mut self.lent, change.lent),
            told: add(&mut self.told, change.told),
            asked: add(&mut self.asked, change.asked),
        }
    }

    #[inline(always)]
    fn partners(self) -> Set {
        self.lent | self.told | self.asked
    }
}

/// The balance of every pair. It is written as a list of `(i, k, balance)` for those that are not zero.
///
/// While the formulas hold, every difference is 0 or 1, and only one `i` has any that is 1. So the lowest
/// bits are kept as sets, which the formulas can compare at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Listed", into = "Listed")]
pub struct Balances {
    /// Each `i` that has an odd difference.
    lenders: Set,
    /// For the lowest of them, the `k` with which it has.
    first: Balance<Set>,
    /// The same for the others.
    others: BTreeMap<Pid, Balance<Set>>,
    /// What is left of each balance without its lowest bits, unless that is zero.
    even: BTreeMap<(Pid, Pid), Balance>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Balances")]
struct Listed(Vec<(Pid, Pid, Balance)>);

/// The pair `(i, k)` that a message counts for. `release` and `ack` go from `k` to `i`.
#[inline(always)]
pub(super) fn pair_of(Envelope { from, to, msg }: &Envelope<Msg>) -> (Pid, Pid) {
    std::hint::select_unpredictable(matches!(msg, Msg::Release | Msg::Ack), (*to, *from), (*from, *to))
}

impl Balances {
    #[inline(always)]
    pub(super) fn record(&mut self, sent: &Envelope<Msg>) {
        let (pair, zero) = (pair_of(sent), Balance::default());
        match sent.msg {
            Msg::Subtoken => self.add(pair, Balance { lent: 1, ..zero }),
            Msg::Release => self.add(pair, Balance { lent: -1, ..zero }),
            Msg::Acquired => self.add(pair, Balance { told: 1, ..zero }),
            Msg::Leave => self.add(pair, Balance { told: -1, asked: 1, ..zero }),
            Msg::Ack => self.add(pair, Balance { asked: -1, ..zero }),
            _ => {}
        }
    }

    #[inline(always)]
    fn add(&mut self, (i, k): (Pid, Pid), change: Balance) {
        let carry = if (self.lenders - Set::of(i)).is_empty() {
            let carry = self.first.add_lowest_bits(k, change);
            self.lenders = Set::when(!self.first.partners().is_empty(), i);
            carry
        } else {
            self.add_among_others((i, k), change)
        };
        if carry.lent | carry.told | carry.asked != 0 {
            self.carry((i, k), carry);
        }
    }

    fn odd(&self, i: Pid) -> Balance<Set> {
        if self.lenders.first() == Some(i) {
            self.first
        } else {
            self.others.get(&i).copied().unwrap_or_default()
        }
    }

    #[cold]
    fn add_among_others(&mut self, (i, k): (Pid, Pid), change: Balance) -> Balance {
        self.others.extend(self.lenders.first().map(|first| (first, self.first)));
        let carry = self.others.entry(i).or_default().add_lowest_bits(k, change);
        self.others.retain(|_, odd| !odd.partners().is_empty());
        self.lenders = self.others.keys().copied().collect();
        self.first = self.others.pop_first().map(|(_, odd)| odd).unwrap_or_default();
        carry
    }

    #[cold]
    fn carry(&mut self, pair: (Pid, Pid), carry: Balance) {
        let Balance { lent, told, asked } = self.even.remove(&pair).unwrap_or_default();
        let sum = Balance { lent: lent + carry.lent, told: told + carry.told, asked: asked + carry.asked };
        self.even.extend((sum != Balance::default()).then_some((pair, sum)));
    }

    pub(super) fn of(&self, i: Pid, k: Pid) -> Balance {
        let odd = self.odd(i);
        let even = self.even.get(&(i, k)).copied().unwrap_or_default();
        Balance {
            lent: even.lent + i32::from(odd.lent.contains(k)),
            told: even.told + i32::from(odd.told.contains(k)),
            asked: even.asked + i32::from(odd.asked.contains(k)),
        }
    }

    /// If every difference is 0 or 1 and one `i` at most has a 1: that `i`, and the `k` with which it has.
    #[inline(always)]
    pub(super) fn as_sets(&self) -> Option<(Set, Balance<Set>)> {
        (self.others.is_empty() && self.even.is_empty()).then_some((self.lenders, self.first))
    }
}

impl From<Balances> for Listed {
    fn from(balances: Balances) -> Self {
        let partners = |i| balances.odd(i).partners().iter().map(move |k| (i, k));
        let pairs: BTreeSet<_> =
            balances.lenders.iter().flat_map(partners).chain(balances.even.keys().copied()).collect();
        Self(pairs.into_iter().map(|(i, k)| (i, k, balances.of(i, k))).collect())
    }
}

impl From<Listed> for Balances {
    fn from(Listed(entries): Listed) -> Self {
        let mut balances = Self::default();
        entries.into_iter().for_each(|(i, k, balance)| balances.add((i, k), balance));
        balances
    }
}
