//! One pass over the state that gathers what the formulas speak of.
//!
//! Every formula is checked after every step, so this is the hot loop of a search. Facts about
//! processes are gathered as sets, which lets a formula be decided for all of them without a branch.

use super::balances::{Balance, pair_of};
use super::{Global, Holding, Mode, Msg, Request, Timestamp, Token};
use schedfuzz_harness::{Pid, Set};

/// The processes that something has happened to at least once, and more than once.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub some: Set,
    pub many: Set,
}

impl Count {
    #[inline]
    fn add(&mut self, process: Pid) {
        self.many |= self.some & Set::of(process);
        self.some.insert(process);
    }
}

/// The differences of totals that formulas (22) to (32) use, for a lender `i` and a borrower `k`.
/// S counts sends and R receipts, from `i` to `k` or back.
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
    const ZERO: Self =
        Self { out: 0, held: 0, told: 0, unanswered: 0, unacknowledged: 0, known: 0, on_the_way: 0 };

    /// Takes every message that has been sent as received.
    #[inline]
    fn of(Balance { lent, told, asked }: Balance) -> Self {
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
    #[inline]
    fn less_receipt_of(&mut self, msg: &Msg) {
        let change = match msg {
            Msg::Subtoken => &Self { held: -1, on_the_way: 1, ..Self::ZERO },
            Msg::Release => &Self { out: 1, on_the_way: 1, ..Self::ZERO },
            Msg::Acquired => &Self { known: -1, ..Self::ZERO },
            Msg::Leave => &Self { unacknowledged: -1, known: 1, ..Self::ZERO },
            Msg::Ack => &Self { unanswered: 1, ..Self::ZERO },
            _ => &Self::ZERO,
        };
        // No channel holds 2^31 messages, and without overflow checks these sums are two instructions.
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
}

/// What is in the channels.
#[derive(Default)]
pub(super) struct Traffic<'a> {
    pub token: Option<&'a Token>,
    pub tokens: usize,
    /// Subtoken and release messages.
    pub on_loan: usize,
    pub tokens_to: Count,
    pub subtokens_to: Count,
    /// The processes with a request in transit that is later than their `ts`.
    pub ahead: Set,
    /// The `i` and the `k` of every ledger that is not all zero.
    pub lenders: Set,
    pub borrowers: Set,
}

/// The maker of `request`, if that is later than its `ts`.
#[inline]
pub(super) fn ahead(view: &Global, request: &Request) -> Option<Pid> {
    (request.ts > view.nodes[request.process].ts).then_some(request.process)
}

impl<'a> Traffic<'a> {
    /// Also fills `ledgers`, by `k`, for the pairs whose `i` is `wanted`.
    #[inline(always)]
    pub fn of(view: &Global<'a>, ledgers: &mut [Ledger], wanted: impl Fn(Pid) -> bool) -> Self {
        let mut traffic = Self::default();
        for &(i, k, balance) in &view.ghost.0 {
            traffic.lenders.insert(i);
            traffic.borrowers.insert(k);
            if wanted(i) {
                ledgers[k] = Ledger::of(balance);
            }
        }
        for envelope in view.messages() {
            match &envelope.msg {
                Msg::Request(request) => {
                    ahead(view, request).into_iter().for_each(|p| traffic.ahead.insert(p))
                }
                Msg::Token(token) => {
                    (traffic.token, traffic.tokens) = (Some(&**token), traffic.tokens + 1);
                    traffic.tokens_to.add(envelope.to);
                }
                msg => {
                    if matches!(msg, Msg::Subtoken | Msg::Release) {
                        traffic.on_loan += 1;
                        matches!(msg, Msg::Subtoken).then(|| traffic.subtokens_to.add(envelope.to));
                    }
                    let (i, k) = pair_of(envelope);
                    traffic.lenders.insert(i);
                    traffic.borrowers.insert(k);
                    if wanted(i) {
                        ledgers[k].less_receipt_of(msg);
                    }
                }
            }
        }
        traffic
    }
}

/// The processes of which each fact is true.
#[derive(Clone, Copy)]
pub(super) struct Roll {
    pub idle: Set,
    pub in_cs: Set,
    pub has_group: Set,
    pub main: Set,
    pub sub: Set,
    pub has_token: Set,
    pub has_home: Set,
    pub own_home: Set,
    pub has_holder: Set,
    pub has_acqs: Set,
    pub has_acks: Set,
    pub leaving: Set,
    pub parks: Set,
    /// `ts = tsReq`.
    pub seen: Set,
    /// `ts = tsReq + 1`.
    pub unseen: Set,
    /// `grp = gName`.
    pub in_group: Set,
}

impl Roll {
    /// Without a `token`, the last three facts mean nothing.
    #[inline(always)]
    pub fn of(view: &Global, token: Option<&Token>) -> Self {
        let (ts_req, g_name) =
            token.map_or((&[Timestamp(0); Set::CAPACITY][..], None), |it| (&it.ts_req, it.g_name));
        let [
            idle,
            in_cs,
            has_group,
            main,
            sub,
            has_token,
            has_home,
            own_home,
            has_holder,
            has_acqs,
            has_acks,
            leaving,
            parks,
            seen,
            unseen,
            in_group,
        ] = view.classify(|p, process| {
            let unqueued = process.ts.0.wrapping_sub(ts_req[p].0);
            [
                process.mode == Mode::Idle,
                process.mode == Mode::InCs,
                process.grp.is_some(),
                matches!(process.holding, Some(Holding::Main)),
                matches!(process.holding, Some(Holding::Sub)),
                process.token.is_some(),
                process.home.is_some(),
                process.home == Some(p),
                process.holder.is_some(),
                !process.acqs.is_empty(),
                !process.acks.is_empty(),
                process.leaving,
                !process.tmp_q.is_empty(),
                unqueued == 0,
                unqueued == 1,
                process.grp == g_name,
            ]
        });
        Self {
            idle,
            in_cs,
            has_group,
            main,
            sub,
            has_token,
            has_home,
            own_home,
            has_holder,
            has_acqs,
            has_acks,
            leaving,
            parks,
            seen,
            unseen,
            in_group,
        }
    }
}

/// Who is in `reqQ`, and who is there for another group than its own.
#[inline(always)]
pub(super) fn queued(view: &Global, token: &Token) -> (Count, Set) {
    let (mut queued, mut misqueued) = (Count::default(), Set::EMPTY);
    for request in &token.req_q {
        queued.add(request.process);
        if view.nodes[request.process].grp != Some(request.group) {
            misqueued.insert(request.process);
        }
    }
    (queued, misqueued)
}

/// The ledger of `i` with each process.
pub(super) fn ledgers_of(view: &Global, i: Pid) -> Vec<Ledger> {
    let mut ledgers = vec![Ledger::default(); view.nodes.len()];
    Traffic::of(view, &mut ledgers, |lender| lender == i);
    ledgers
}

/// The token of the first process that has one.
#[inline(always)]
pub(super) fn held_token<'a>(view: &Global<'a>) -> Option<&'a Token> {
    view.nodes.iter().rev().fold(None, |later, process| process.token.as_deref().or(later))
}
