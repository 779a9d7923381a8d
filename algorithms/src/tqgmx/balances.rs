//! Ghost state: the history that formulas (22) to (32) need.
//!
//! They use only differences of the totals S and R of sends and receipts. R is S less what is in
//! transit, so three differences of sends for each ordered pair are enough.

use super::Msg;
use schedfuzz_harness::Pid;
use schedfuzz_harness::network::Envelope;
use serde::{Deserialize, Serialize};

/// Differences of what a token holder `i` and another process `k` have sent each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Balance {
    /// `subtoken` less `release`.
    pub lent: i32,
    /// `acquired` less `leave`.
    pub told: i32,
    /// `leave` less `ack`.
    pub asked: i32,
}

/// Each `i` and `k` whose balance is not zero, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Balances(pub(super) Vec<(Pid, Pid, Balance)>);

/// The pair `(i, k)` that a message counts for. `release` and `ack` go from `k` to `i`.
pub(super) fn pair_of(Envelope { from, to, msg }: &Envelope<Msg>) -> (Pid, Pid) {
    if matches!(msg, Msg::Release | Msg::Ack) { (*to, *from) } else { (*from, *to) }
}

impl Balances {
    pub(super) fn record(&mut self, sent: &Envelope<Msg>) {
        let (lent, told, asked) = match sent.msg {
            Msg::Subtoken => (1, 0, 0),
            Msg::Release => (-1, 0, 0),
            Msg::Acquired => (0, 1, 0),
            Msg::Leave => (0, -1, 1),
            Msg::Ack => (0, 0, -1),
            _ => return,
        };
        let (i, k) = pair_of(sent);
        let at = self.0.binary_search_by_key(&(i, k), |(i, k, _)| (*i, *k)).unwrap_or_else(|at| {
            self.0.insert(at, (i, k, Balance::default()));
            at
        });
        let balance = &mut self.0[at].2;
        *balance =
            Balance { lent: balance.lent + lent, told: balance.told + told, asked: balance.asked + asked };
        if *balance == Balance::default() {
            self.0.remove(at);
        }
    }
}
