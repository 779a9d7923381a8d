//! The differences of totals that formulas (22) to (32) speak of.

use super::balances::{Balance, pair_of};
use super::{Global, Msg};
use schedfuzz_harness::Pid;

/// Those of a lender `i` and a borrower `k`. S counts sends and R receipts, from `i` to `k` or back.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ledger {
    /// S subtoken - R release.
    pub out: i32,
    /// R subtoken - S release.
    pub held: i32,
    /// S acquired - S leave.
    pub told: i32,
    /// S leave - R ack.
    pub unanswered: i32,
    /// R leave - S ack.
    pub unacknowledged: i32,
    /// R acquired - R leave.
    pub known: i32,
    /// The subtokens and releases in transit.
    pub on_the_way: i32,
}

impl Ledger {
    /// The ledger of `i` with each process.
    pub fn all_of(view: &Global, i: Pid) -> Vec<Self> {
        let mut ledgers: Vec<_> = Pid::all(view.nodes.len()).map(|k| Self::of(view.ghost.of(i, k))).collect();
        for envelope in view.messages().filter(|envelope| pair_of(envelope).0 == i) {
            ledgers[pair_of(envelope).1].less_receipt_of(&envelope.msg);
        }
        ledgers
    }

    /// Takes every message that has been sent as received.
    fn of(Balance { lent, told, asked }: Balance) -> Self {
        Self {
            out: lent,
            held: lent,
            told,
            unanswered: asked,
            unacknowledged: asked,
            known: told,
            on_the_way: 0,
        }
    }

    /// Corrects that for one message that is still in transit.
    fn less_receipt_of(&mut self, msg: &Msg) {
        match msg {
            Msg::Subtoken => (self.held, self.on_the_way) = (self.held - 1, self.on_the_way + 1),
            Msg::Release => (self.out, self.on_the_way) = (self.out + 1, self.on_the_way + 1),
            Msg::Acquired => self.known -= 1,
            Msg::Leave => (self.unacknowledged, self.known) = (self.unacknowledged - 1, self.known + 1),
            Msg::Ack => self.unanswered += 1,
            _ => {}
        }
    }
}
