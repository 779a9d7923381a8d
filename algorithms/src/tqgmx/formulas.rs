//! Formulas (1) to (37) of the supplement, and Theorems 2 and 3.
//!
//! They are checked after every step, so this is the hot loop of a search. A formula about every process
//! is written over sets, as the set of its offenders, which takes no branch.

use super::balances::pair_of;
use super::facts::Fact::{self, *};
use super::ledger::Ledger;
use super::properties::*;
use super::{Global, Holding, Msg, Request, Token, explain};
use schedfuzz_harness::{Check, Pid, PropertyId, Set, Verdicts};

#[inline(always)]
pub(super) fn check(view: &Global, check: &mut Check) {
    check.each_leads_to(LIVENESS, view.facts[Trying as usize], view.facts[InCs as usize]);
    if formulas(view, &mut schedfuzz_harness::AllHold).is_none() {
        report(view, check);
    }
    if check.wants(INV23_PRINTED) {
        printed_23(view, check);
    }
}

#[cold]
#[inline(never)]
fn report(view: &Global, check: &mut Check) {
    formulas(view, check);
}

#[inline(always)]
fn formulas(view: &Global, verdicts: &mut impl Verdicts) -> Option<()> {
    let (mut few, mut many);
    let ledgers: &mut [Ledger] = if view.nodes.len() <= 6 {
        few = [Ledger::ZERO; 6];
        &mut few
    } else {
        many = vec![Ledger::ZERO; view.nodes.len()];
        &mut many
    };
    let mut judge = Judge { view, verdicts };
    judge.processes()?;
    let traffic = judge.traffic(ledgers)?;
    judge.pairs(traffic.lenders, traffic.borrowers, ledgers)?;
    judge.token(&traffic)
}

/// The processes that something has happened to at least once, and more than once.
#[derive(Clone, Copy, Default)]
struct Count {
    some: Set,
    many: Set,
}

impl Count {
    #[inline(always)]
    fn add(&mut self, process: Pid) {
        self.many |= self.some & Set::of(process);
        self.some.insert(process);
    }
}

/// What is in the channels.
#[derive(Default)]
struct Traffic<'a> {
    token: Option<&'a Token>,
    tokens: usize,
    /// Subtoken and release messages.
    on_loan: usize,
    tokens_to: Count,
    subtokens_to: Count,
    /// The `i` and the `k` of every ledger that is not all zero.
    lenders: Set,
    borrowers: Set,
}

struct Judge<'a, V> {
    view: &'a Global<'a>,
    verdicts: &'a mut V,
}

impl<'a, V: Verdicts> Judge<'a, V> {
    #[inline(always)]
    fn is(&self, fact: Fact) -> Set {
        self.view.facts[fact as usize]
    }

    /// `formula` holds for every process but the `offenders`.
    #[inline(always)]
    fn none(&mut self, formula: PropertyId, offenders: Set) -> Option<()> {
        self.verdicts.require(formula, offenders.is_empty(), || explain::processes(self.view, offenders))
    }

    /// `formula` holds of the token and of what is in transit.
    #[inline(always)]
    fn whole(&mut self, formula: PropertyId, condition: bool) -> Option<()> {
        self.verdicts.require(formula, condition, || explain::tokens(self.view))
    }

    /// `formula` says that `request` is no later than its maker's `ts`.
    #[inline(always)]
    fn not_ahead(&mut self, formula: PropertyId, request: &Request) -> Option<()> {
        let condition = request.ts <= self.view.nodes[request.process].ts;
        self.verdicts.require(formula, condition, || explain::processes(self.view, Set::of(request.process)))
    }

    /// The formulas about the processes alone.
    #[inline(always)]
    fn processes(&mut self) -> Option<()> {
        self.none(INV10, (self.is(Trying) | self.is(InCs)) ^ self.is(HasGroup))?;
        self.none(INV14, self.is(InCs) ^ (self.is(Main) | self.is(Sub)))?;
        self.none(INV15, self.is(Main) - (self.is(HasToken) - self.is(HasHome)))?;
        self.none(INV16, self.is(Sub) & self.is(HasToken))?;
        self.none(INV17, self.is(Sub) ^ self.is(HasHome))?;
        self.none(INV18, self.is(OwnHome))?;
        self.none(INV30, (self.is(HasAcqs) | self.is(HasAcks)) - self.is(HasToken))?;
        self.none(INV33, self.is(Leaving) - self.is(HasToken))?;
        self.none(INV34, self.is(HasAcks) - self.is(HasToken))?;
        self.none(INV35, self.is(HasAcks) & self.is(HasAcqs))?;
        self.none(INV36, self.is(Leaving) ^ self.is(HasAcks))?;
        for p in self.is(Parks).iter() {
            for request in &self.view.nodes[p].tmp_q {
                self.not_ahead(INV7, request)?;
            }
        }
        Some(())
    }

    /// Goes through the channels once, and fills `ledgers` by `k` as if there were one lender.
    #[inline(always)]
    fn traffic(&mut self, ledgers: &mut [Ledger]) -> Option<Traffic<'a>> {
        let mut traffic = Traffic::default();
        for &(i, k, balance) in &self.view.ghost.0 {
            traffic.lenders.insert(i);
            traffic.borrowers.insert(k);
            ledgers[k] = Ledger::of(balance);
        }
        self.view.try_each_message(
            #[inline(always)]
            |envelope| {
                match &envelope.msg {
                    Msg::Request(request) => return self.not_ahead(INV6, request),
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
                        ledgers[k].less_receipt_of(msg);
                    }
                }
                Some(())
            },
        )?;
        Some(traffic)
    }

    /// The formulas about the main token, and Theorem 2.
    #[inline(always)]
    fn token(&mut self, traffic: &Traffic) -> Option<()> {
        let (view, holder) = (self.view, self.is(HasToken).first());
        let held = holder.map_or(0, |first| 1 + usize::from(self.is(HasToken) != Set::of(first)));
        self.whole(INV1, held + traffic.tokens == 1)?;
        if traffic.tokens == 1 {
            self.none(INV20, self.is(HasAcqs))?;
            self.none(INV21, self.is(HasAcks))?;
        }
        let Some(token) = holder.and_then(|holder| view.nodes[holder].token.as_deref()).or(traffic.token)
        else {
            return self.safety();
        };
        let size = token.g_size as usize;
        self.whole(INV2, (self.is(Main) | self.is(Sub)).len() + traffic.on_loan == size)?;
        self.whole(INV9, (size == 0) == token.g_name.is_none())?;
        self.whole(INV19, traffic.tokens != 1 || size == 0)?;
        self.none(INV37, std::hint::select_unpredictable(size == 0, Set::EMPTY, self.is(Leaving)))?;

        let (tokens, subtokens, mut queued) = (traffic.tokens_to, traffic.subtokens_to, Count::default());
        for request in &token.req_q {
            queued.add(request.process);
            let for_its_group = view.nodes[request.process].grp == Some(request.group);
            self.verdicts
                .require(INV11, for_its_group, || explain::processes(view, Set::of(request.process)))?;
        }
        self.none(INV8, queued.many)?;
        let (nodes, mut seen, mut unseen) = (view.nodes, Set::EMPTY, Set::EMPTY);
        for (process, ts_req) in nodes.iter().zip(&token.ts_req).rev() {
            let lead = process.ts.0.wrapping_sub(ts_req.0);
            (seen, unseen) = (seen.after(lead == 0), unseen.after(lead == 1));
        }
        let (sent, granted) = (tokens.some | subtokens.some, queued.some | tokens.some | subtokens.some);
        let granted_twice =
            tokens.many | subtokens.many | (queued.some & sent) | (tokens.some & subtokens.some);
        self.none(INV3, self.is(Idle) - (seen - granted))?;
        self.none(INV4, self.is(Trying) - (unseen - granted) - (seen & (granted - granted_twice)))?;
        self.none(INV5, self.is(InCs) - (seen - granted))?;

        let awaiting = subtokens.some - subtokens.many;
        for p in (awaiting | self.is(InCs)).iter() {
            if nodes[p].grp == token.g_name {
                continue;
            }
            self.none(INV12, awaiting & Set::of(p))?;
            self.none(INV13, self.is(InCs) & Set::of(p))?;
            // Processes that all have the token's group have one group, so only here can Theorem 2 fail.
            self.safety()?;
        }
        Some(())
    }

    #[inline(always)]
    fn safety(&mut self) -> Option<()> {
        let (view, in_cs) = (self.view, self.is(InCs));
        let mut groups = in_cs.iter().map(|p| view.nodes[p].grp);
        let agree = groups.next().is_none_or(|first| groups.all(|other| other == first));
        self.verdicts.require(SAFETY, agree, || explain::groups(view, in_cs))
    }

    /// InvG to InvI. They hold for a pair whose ledger is zero, unless one of the two names the other.
    #[inline(always)]
    fn pairs(&mut self, lenders: Set, borrowers: Set, ledgers: &[Ledger]) -> Option<()> {
        let (nodes, lenders) = (self.view.nodes, lenders | self.is(HasAcqs) | self.is(HasAcks));
        let i = lenders.first().unwrap_or_default();
        // While the formulas hold only the token's holder lends, so `ledgers` are all its own.
        if !(lenders - Set::of(i)).is_empty() {
            return self.all_pairs();
        }
        for k in (borrowers | self.is(HasHome) | self.is(HasHolder) | nodes[i].acqs | nodes[i].acks).iter() {
            let (is_home, is_holder) = self.pair(i, k, &ledgers[k])?;
            if (is_home != nodes[k].home.is_some()) | (is_holder != nodes[k].holder.is_some()) {
                return self.all_pairs();
            }
        }
        Some(())
    }

    #[inline(always)]
    fn all_pairs(&mut self) -> Option<()> {
        self.verdicts.in_full()?;
        each_pair(self.view, |i, k, ledger| _ = self.pair(i, k, ledger));
        Some(())
    }

    /// InvG to InvI, for what `i` has lent and announced to `k`. Says whether `i` is its home and its holder.
    #[inline(always)]
    fn pair(&mut self, i: Pid, k: Pid, ledger: &Ledger) -> Option<(bool, bool)> {
        let (lender, borrower) = (self.view.nodes[i], self.view.nodes[k]);
        let (is_home, is_holder) = (borrower.home == Some(i), borrower.holder == Some(i));
        let mut holds =
            |formula, condition| self.verdicts.require(formula, condition, || explain::pair(self.view, i, k));
        holds(INV22, 0 <= ledger.out)?;
        holds(
            INV23,
            accounts_for_subtokens(ledger, matches!(borrower.holding, Some(Holding::Sub)) & is_home),
        )?;
        holds(INV24, lender.token.is_some() || ledger.out <= 0)?;
        holds(INV25, (0..=1).contains(&ledger.held))?;
        holds(INV26, (ledger.held == 1) == is_home)?;
        holds(INV27, 0 <= ledger.told && 0 <= ledger.unanswered && ledger.told + ledger.unanswered <= 1)?;
        holds(INV28, ledger.told == i32::from(lender.acqs.contains(k)))?;
        holds(INV29, ledger.unanswered == i32::from(lender.acks.contains(k)))?;
        holds(INV31, ledger.unacknowledged == 0)?;
        holds(INV32, (ledger.known == 1) == is_holder)?;
        Some((is_home, is_holder))
    }
}

/// Formula (23), with `in_use` for its B.
#[inline(always)]
fn accounts_for_subtokens(ledger: &Ledger, in_use: bool) -> bool {
    ledger.on_the_way + i32::from(in_use) == ledger.out
}

#[cold]
#[inline(never)]
fn printed_23(view: &Global, check: &mut Check) {
    each_pair(view, |i, k, ledger| {
        let holds = i == k || accounts_for_subtokens(ledger, view.nodes[k].holding == Some(Holding::Sub));
        check.holds(INV23_PRINTED, holds, || explain::pair(view, i, k));
    });
}

fn each_pair(view: &Global, mut visit: impl FnMut(Pid, Pid, &Ledger)) {
    for i in Pid::all(view.nodes.len()) {
        Pid::all(view.nodes.len()).zip(&Ledger::all_of(view, i)).for_each(|(k, ledger)| visit(i, k, ledger));
    }
}
