//! Ghost state: the history that formulas (22) to (32) need.
//!
//! They use only differences of the totals S and R of sends and receipts. R is S less what is in
//! transit, so three differences of sends for each ordered pair are enough.

use super::Msg;
use schedfuzz_harness::Pid;
use schedfuzz_harness::network::Envelope;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Differences of what a token holder `i` and another process `k` have sent each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Balance {
    /// `subtoken` less `release`.
    pub lent: i16,
    /// `acquired` less `leave`.
    pub told: i16,
    /// `leave` less `ack`.
    pub asked: i16,
}

/// The balances that are not zero, as `(i, k, balance)` in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Balances(pub(super) SmallVec<[(Pid, Pid, Balance); 8]>);

/// The pair `(i, k)` that a message counts for. `release` and `ack` go from `k` to `i`.
#[inline]
pub(super) fn pair_of(Envelope { from, to, msg }: &Envelope<Msg>) -> (Pid, Pid) {
    std::hint::select_unpredictable(matches!(msg, Msg::Release | Msg::Ack), (*to, *from), (*from, *to))
}

impl Balances {
    #[inline]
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
        match self.0.binary_search_by_key(&(i, k), |entry| (entry.0, entry.1)) {
            Err(at) => self.0.insert(at, (i, k, Balance { lent, told, asked })),
            Ok(at) => {
                let sum = &mut self.0[at].2;
                *sum = Balance { lent: sum.lent + lent, told: sum.told + told, asked: sum.asked + asked };
                if *sum == Balance::default() {
                    self.0.remove(at);
                }
            }
        }
    }
}
