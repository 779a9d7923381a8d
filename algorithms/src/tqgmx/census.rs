//! One pass over the state that gathers what the formulas speak of.
//!
//! Every formula is checked after every step, so this is the hot loop of a search. Facts about
//! processes are gathered as sets, which lets a formula be decided for all of them without a branch.

use super::balances::{Balance, pair_of};
use super::{Global, Holding, Mode, Msg, Token};
use schedfuzz_harness::model::kind_of;
use schedfuzz_harness::network::Envelope;
use schedfuzz_harness::{Pid, Set};

/// The processes that something has happened to at least once, and more than once.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub some: Set,
    pub many: Set,
}

impl Count {
    #[inline]
    fn add(&mut self, more: Set) {
        self.many |= self.some & more;
        self.some |= more;
    }
}

/// What is in transit between `i` and `k`, by kind of message, and their balance of sends.
#[derive(Clone, Copy, Default)]
pub(super) struct Column {
    in_transit: [u8; 10],
    pub balance: Balance,
}

impl Column {
    /// The formulas' C. It stops at 255, which only releases can reach while they hold, and those cancel.
    #[inline]
    pub fn count(&self, kind: &Msg) -> i32 {
        self.in_transit[usize::from(kind_of(kind).0)].into()
    }

    #[inline]
    fn add(&mut self, msg: &Msg) {
        let count = &mut self.in_transit[usize::from(kind_of(msg).0)];
        *count = count.saturating_add(1);
    }
}

/// The pairs `(i, k)` about which there is anything to say. For all others, every count is zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Pairs {
    pub i: Set,
    pub k: Set,
}

impl Pairs {
    #[inline]
    fn add(&mut self, condition: bool, i: Pid, k: Pid) {
        self.i |= Set::when(condition, i);
        self.k |= Set::when(condition, k);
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
    pub pairs: Pairs,
}

impl<'a> Traffic<'a> {
    /// Also fills `columns`, by `k`, for the pairs whose `i` is `wanted`.
    #[inline]
    pub fn of(view: &Global<'a>, columns: &mut [Column], wanted: impl Fn(Pid) -> bool) -> Self {
        let mut traffic = Self::default();
        view.messages().for_each(|envelope @ Envelope { to, msg, .. }| {
            match msg {
                Msg::Request(request) => {
                    return traffic.ahead |=
                        Set::when(request.ts > view.nodes[request.process].ts, request.process);
                }
                Msg::Token(token) => {
                    (traffic.token, traffic.tokens) = (Some(&**token), traffic.tokens + 1);
                    return traffic.tokens_to.add(Set::of(*to));
                }
                _ => {}
            }
            traffic.subtokens_to.add(Set::when(matches!(msg, Msg::Subtoken), *to));
            traffic.on_loan += usize::from(matches!(msg, Msg::Subtoken | Msg::Release));
            let (i, k) = pair_of(envelope);
            traffic.pairs.add(true, i, k);
            if wanted(i) {
                columns[k].add(msg);
            }
        });
        for &(i, k, balance) in &view.ghost.0 {
            traffic.pairs.add(true, i, k);
            if wanted(i) {
                columns[k].balance = balance;
            }
        }
        traffic
    }
}

/// The processes for which each simple fact is true.
#[derive(Default)]
pub(super) struct Roll {
    pub idle: Set,
    pub in_cs: Set,
    pub has_group: Set,
    pub main: Set,
    pub sub: Set,
    pub has_token: Set,
    pub has_home: Set,
    pub own_home: Set,
    pub has_acqs: Set,
    pub has_acks: Set,
    pub leaving: Set,
    /// The processes with a parked request that is later than their `ts`.
    pub ahead: Set,
    pub pairs: Pairs,
}

impl Roll {
    #[inline]
    pub fn of(view: &Global) -> Self {
        let (mut roll, mut parks) = (Self::default(), Set::EMPTY);
        for (p, process) in view.processes() {
            roll.idle |= Set::when(process.mode == Mode::Idle, p);
            roll.in_cs |= Set::when(process.mode == Mode::InCs, p);
            roll.has_group |= Set::when(process.grp.is_some(), p);
            roll.main |= Set::when(process.holding == Some(Holding::Main), p);
            roll.sub |= Set::when(process.holding == Some(Holding::Sub), p);
            roll.has_token |= Set::when(process.token.is_some(), p);
            roll.has_home |= Set::when(process.home.is_some(), p);
            roll.own_home |= Set::when(process.home == Some(p), p);
            roll.has_acqs |= Set::when(!process.acqs.is_empty(), p);
            roll.has_acks |= Set::when(!process.acks.is_empty(), p);
            roll.leaving |= Set::when(process.leaving, p);
            roll.pairs.add(process.home.is_some(), process.home.unwrap_or(p), p);
            roll.pairs.add(process.holder.is_some(), process.holder.unwrap_or(p), p);
            roll.pairs.k |= process.acqs | process.acks;
            parks |= Set::when(!process.tmp_q.is_empty(), p);
        }
        roll.pairs.i |= roll.has_acqs | roll.has_acks;
        for request in parks.iter().flat_map(|p| &view.nodes[p].tmp_q) {
            roll.ahead |= Set::when(request.ts > view.nodes[request.process].ts, request.process);
        }
        roll
    }
}

/// How each process stands with the main token.
#[derive(Default)]
pub(super) struct Standing {
    /// `ts = tsReq`.
    pub seen: Set,
    /// `ts = tsReq + 1`.
    pub unseen: Set,
    /// `grp = gName`.
    pub in_group: Set,
    pub queued: Count,
    /// Queued for another group than its own.
    pub misqueued: Set,
}

impl Standing {
    #[inline]
    pub fn of(view: &Global, token: &Token) -> Self {
        let mut standing = Self::default();
        for ((p, process), ts_req) in view.processes().zip(&token.ts_req) {
            standing.seen |= Set::when(process.ts == *ts_req, p);
            standing.unseen |= Set::when(process.ts.0.wrapping_sub(ts_req.0) == 1, p);
            standing.in_group |= Set::when(process.grp == token.g_name, p);
        }
        for request in &token.req_q {
            standing.queued.add(Set::of(request.process));
            standing.misqueued |=
                Set::when(view.nodes[request.process].grp != Some(request.group), request.process);
        }
        standing
    }
}
