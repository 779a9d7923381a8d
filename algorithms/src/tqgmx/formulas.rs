//! Formulas (1) to (37) of the supplement, and Theorems 2 and 3.

use super::census::{Ledger, Roll, Traffic, ahead, held_token, ledgers_of, queued};
use super::explain;
use super::properties::*;
use super::{Global, Holding, Token};
use schedfuzz_harness::{Check, Pid, PropertyId, Set};

#[inline]
pub(super) fn check(view: &Global, check: &mut Check) {
    let (mut few, mut many);
    let ledgers: &mut [Ledger] = if view.nodes.len() <= 6 {
        few = [Ledger::default(); 6];
        &mut few
    } else {
        many = vec![Ledger::default(); view.nodes.len()];
        &mut many
    };
    let traffic = Traffic::of(view, ledgers, |_| true);
    let token = held_token(view).or(traffic.token);
    let roll = Roll::of(view, token);
    let mut judge = Judge { view, check };

    judge.theorems(roll);
    judge.processes(roll, &traffic);
    if let Some(token) = token {
        judge.token(token, roll, &traffic);
    }
    judge.pairs(roll, &traffic, ledgers);
    if judge.check.wants(INV23_PRINTED) {
        printed_23(view, judge.check);
    }
}

struct Judge<'a> {
    view: &'a Global<'a>,
    check: &'a mut Check,
}

impl Judge<'_> {
    /// `formula` holds for every process but the `offenders`.
    #[inline(always)]
    fn none(&mut self, formula: PropertyId, offenders: Set) {
        let view = self.view;
        self.check.holds(formula, offenders.is_empty(), move || explain::processes(view, offenders));
    }

    /// `formula` holds of the token and of what is in transit.
    #[inline(always)]
    fn whole(&mut self, formula: PropertyId, condition: bool) {
        let view = self.view;
        self.check.holds(formula, condition, move || explain::tokens(view));
    }

    #[inline(always)]
    fn theorems(&mut self, Roll { idle, in_cs, in_group, .. }: Roll) {
        let view = self.view;
        let mut groups = in_cs.iter().map(|p| view.nodes[p].grp);
        // Processes that all have the token's group have one group.
        let agree = (in_cs - in_group).is_empty()
            || groups.next().is_none_or(|first| groups.all(|other| other == first));
        self.check.holds(SAFETY, agree, move || explain::groups(view, in_cs));
        self.check.each_leads_to(LIVENESS, Set::all(view.nodes.len()) - idle - in_cs, in_cs);
    }

    /// The formulas that do not look inside the token.
    #[inline(always)]
    fn processes(&mut self, roll: Roll, traffic: &Traffic) {
        let Roll {
            idle, in_cs, has_group, main, sub, has_token, has_home, has_acqs, has_acks, leaving, ..
        } = roll;
        let view = self.view;
        self.whole(INV1, has_token.len() + traffic.tokens == 1);
        self.none(INV6, traffic.ahead);
        for request in roll.parks.iter().flat_map(|p| &view.nodes[p].tmp_q) {
            self.none(INV7, ahead(view, request).map_or(Set::EMPTY, Set::of));
        }
        self.none(INV10, (Set::all(view.nodes.len()) - idle) ^ has_group);
        self.none(INV14, in_cs ^ (main | sub));
        self.none(INV15, main - (has_token - has_home));
        self.none(INV16, sub & has_token);
        self.none(INV17, sub ^ has_home);
        self.none(INV18, roll.own_home);
        if traffic.tokens == 1 {
            self.none(INV20, has_acqs);
            self.none(INV21, has_acks);
        }
        self.none(INV30, (has_acqs | has_acks) - has_token);
        self.none(INV33, leaving - has_token);
        self.none(INV34, has_acks - has_token);
        self.none(INV35, has_acks & has_acqs);
        self.none(INV36, leaving ^ has_acks);
    }

    /// The formulas about the token's variables.
    #[inline(always)]
    fn token(&mut self, token: &Token, roll: Roll, traffic: &Traffic) {
        let (Roll { idle, in_cs, seen, unseen, in_group, .. }, (queued, misqueued)) =
            (roll, queued(self.view, token));
        let (tokens, subtokens, size) = (traffic.tokens_to, traffic.subtokens_to, token.g_size);
        let (trying, sent) = (Set::all(self.view.nodes.len()) - idle - in_cs, tokens.some | subtokens.some);
        let granted = queued.some | sent;
        let granted_twice =
            tokens.many | subtokens.many | (queued.some & sent) | (tokens.some & subtokens.some);

        self.whole(INV2, (roll.main | roll.sub).len() + traffic.on_loan == size as usize);
        self.none(INV3, idle - (seen - granted));
        self.none(INV4, trying - (unseen - granted) - (seen & (granted - granted_twice)));
        self.none(INV5, in_cs - (seen - granted));
        self.none(INV8, queued.many);
        self.whole(INV9, (size == 0) == token.g_name.is_none());
        self.none(INV11, misqueued);
        self.none(INV12, subtokens.some - subtokens.many - in_group);
        self.none(INV13, in_cs - in_group);
        self.whole(INV19, traffic.tokens != 1 || size == 0);
        self.none(INV37, std::hint::select_unpredictable(size == 0, Set::EMPTY, roll.leaving));
    }

    /// InvG to InvI. They hold for a pair whose ledger is zero, unless one of the two names the other.
    #[inline(always)]
    fn pairs(&mut self, roll: Roll, traffic: &Traffic, ledgers: &[Ledger]) {
        let view = self.view;
        let lenders = traffic.lenders | roll.has_acqs | roll.has_acks;
        let i = lenders.first().unwrap_or_default();
        let borrowers =
            traffic.borrowers | roll.has_home | roll.has_holder | view.nodes[i].acqs | view.nodes[i].acks;
        let names_only_i =
            |k: Pid| (view.nodes[k].home.unwrap_or(i) == i) & (view.nodes[k].holder.unwrap_or(i) == i);
        // While the formulas hold only the token's holder lends, so `ledgers` are all its own.
        let is_sole_lender = (lenders - Set::of(i)).is_empty()
            && borrowers.iter().all(|k| {
                pair(view, self.check, i, k, &ledgers[k]);
                names_only_i(k)
            });
        if !is_sole_lender {
            each_pair(view, |i, k, ledger| pair(view, self.check, i, k, ledger));
        }
    }
}

/// InvG to InvI, for what `i` has lent and announced to `k`.
#[inline(always)]
fn pair(view: &Global, check: &mut Check, i: Pid, k: Pid, ledger: &Ledger) {
    let Ledger { out, held, told, unanswered, unacknowledged, known, .. } = *ledger;
    let (lender, borrower) = (view.nodes[i], view.nodes[k]);
    let is_home = borrower.home == Some(i);
    let mut holds = |formula, condition| check.holds(formula, condition, move || explain::pair(view, i, k));
    holds(INV22, 0 <= out);
    holds(INV23, accounts_for_subtokens(ledger, matches!(borrower.holding, Some(Holding::Sub)) & is_home));
    holds(INV24, lender.token.is_some() || out <= 0);
    holds(INV25, (0..=1).contains(&held));
    holds(INV26, (held == 1) == is_home);
    holds(INV27, 0 <= told && 0 <= unanswered && told + unanswered <= 1);
    holds(INV28, told == i32::from(lender.acqs.contains(k)));
    holds(INV29, unanswered == i32::from(lender.acks.contains(k)));
    holds(INV31, unacknowledged == 0);
    holds(INV32, (known == 1) == (borrower.holder == Some(i)));
}

/// Formula (23), with `in_use` for its B.
#[inline(always)]
fn accounts_for_subtokens(ledger: &Ledger, in_use: bool) -> bool {
    ledger.on_the_way + i32::from(in_use) == ledger.out
}

#[cold]
fn printed_23(view: &Global, check: &mut Check) {
    each_pair(view, |i, k, ledger| {
        let holds = i == k || accounts_for_subtokens(ledger, view.nodes[k].holding == Some(Holding::Sub));
        check.holds(INV23_PRINTED, holds, || explain::pair(view, i, k));
    });
}

#[cold]
#[inline(never)]
fn each_pair(view: &Global, mut visit: impl FnMut(Pid, Pid, &Ledger)) {
    for i in Pid::all(view.nodes.len()) {
        let ledgers = ledgers_of(view, i);
        Pid::all(ledgers.len()).zip(&ledgers).for_each(|(k, ledger)| visit(i, k, ledger));
    }
}
