//! The differences of totals that formulas (22) to (32) speak of.

use super::balances::{Balance, pair_of};
use super::{Global, Msg};
use schedfuzz_harness::Pid;

/// Those of a lender `i` and a borrower `k`. S counts sends and R receipts, from `i` to `k` or back.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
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
    pub const ZERO: Self =
        Self { out: 0, held: 0, told: 0, unanswered: 0, unacknowledged: 0, known: 0, on_the_way: 0 };

    /// Takes every message that has been sent as received.
    #[inline(always)]
    pub fn of(Balance { lent, told, asked }: Balance) -> Self {
        let (lent, told, asked) = (lent.into(), told.into(), asked.into());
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
    #[inline(always)]
    pub fn less_receipt_of(&mut self, msg: &Msg) {
        let change = match msg {
            Msg::Subtoken => &Self { held: -1, on_the_way: 1, ..Self::ZERO },
            Msg::Release => &Self { out: 1, on_the_way: 1, ..Self::ZERO },
            Msg::Acquired => &Self { known: -1, ..Self::ZERO },
            Msg::Leave => &Self { unacknowledged: -1, known: 1, ..Self::ZERO },
            Msg::Ack => &Self { unanswered: 1, ..Self::ZERO },
            _ => &Self::ZERO,
        };
        // No channel holds 2^31 messages, and without overflow checks these are two vector sums.
        *self = Self {
            out: self.out.wrapping_add(change.out),
            held: self.held.wrapping_add(change.held),
            told: self.told.wrapping_add(change.told),
            unanswered: self.unanswered.wrapping_add(change.unanswered),
            unacknowledged: self.unacknowledged.wrapping_add(change.unacknowledged),
            known: self.known.wrapping_add(change.known),
            on_the_way: self.on_the_way.wrapping_add(change.on_the_way),
        };
    }

    /// The ledger of `i` with each process.
    pub fn all_of(view: &Global, i: Pid) -> Vec<Self> {
        let mut ledgers = vec![Self::ZERO; view.nodes.len()];
        view.ghost
            .0
            .iter()
            .filter(|entry| entry.0 == i)
            .for_each(|&(_, k, balance)| ledgers[k] = Self::of(balance));
        for envelope in view.messages().filter(|envelope| pair_of(envelope).0 == i) {
            ledgers[pair_of(envelope).1].less_receipt_of(&envelope.msg);
        }
        ledgers
    }
}
