//! The one loop over all processes that the formulas need.

use super::facts::Fact::HasToken;
use super::{Global, Process, Timestamp, Token};
use schedfuzz_harness::{Pid, Set};

/// What one pass over the processes shows.
pub(super) struct Survey {
    /// The first that has the token, or else any.
    pub lender: Pid,
    /// Whether one of them has another for its `home` or `holder`.
    pub others_named: bool,
    /// Whether a request may be later than its maker's `ts`.
    pub maybe_ahead: bool,
    /// Those whose `ts` is ahead of `tsReq` by an odd number, and whether any is by more than 1 or behind.
    pub odd_leads: Set,
    pub any_long_lead: bool,
}

impl Survey {
    #[inline(always)]
    pub fn of(view: &Global, token: Option<&Token>) -> Self {
        let lender = view.facts()[HasToken as usize].first().unwrap_or_default();
        let ts_req =
            &token.map_or(&[Timestamp(0); Set::CAPACITY][..], |token| &token.ts_req)[..view.nodes.len()];
        let (mut strange_bits, mut maybe_ahead, mut odd_leads, mut lead_bits) = (0, false, Set::EMPTY, 0);
        for ((process, ceiling), ts_req) in view.nodes.iter().zip(view.ceilings()).zip(ts_req).rev() {
            strange_bits |=
                (or(process.home, lender).0 ^ lender.0) | (or(process.holder, lender).0 ^ lender.0);
            maybe_ahead |= process.ts.0 < *ceiling;
            odd_leads = odd_leads.after(lead(process, *ts_req) & 1 == 1);
            lead_bits |= lead(process, *ts_req);
        }
        Self { lender, others_named: strange_bits != 0, maybe_ahead, odd_leads, any_long_lead: lead_bits > 1 }
    }
}

/// How far `ts` is ahead of `tsReq`. It is huge if `ts` is behind.
#[inline(always)]
pub(super) fn lead(process: &Process, ts_req: Timestamp) -> u32 {
    process.ts.0.wrapping_sub(ts_req.0)
}

/// Like `Option::unwrap_or`, but with no branch to mispredict.
#[inline(always)]
fn or(name: Option<Pid>, fallback: Pid) -> Pid {
    std::hint::select_unpredictable(name.is_some(), name, Some(fallback)).unwrap_or(fallback)
}
