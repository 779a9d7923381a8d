//! Formulas (1) to (37) of the supplement, and Theorems 2 and 3.

use super::census::{Column, Roll, Standing, Traffic};
use super::properties::*;
use super::{Global, Holding, Msg, Token};
use schedfuzz_harness::model::Value;
use schedfuzz_harness::{Check, Pid, PropertyId, Set};
use smallvec::{SmallVec, smallvec};

type Columns = SmallVec<[Column; 8]>;

#[inline]
pub(super) fn check(view: &Global, check: &mut Check) {
    let mut columns: Columns = smallvec![Column::default(); view.nodes.len()];
    let (roll, traffic) = (Roll::of(view), Traffic::of(view, &mut columns, |_| true));
    let token =
        roll.has_token.first().and_then(|holder| view.nodes[holder].token.as_deref()).or(traffic.token);
    let mut judge = Judge { view, token, check };

    judge.theorems(&roll);
    judge.processes(&roll, &traffic);
    if let Some(token) = token {
        judge.token(token, &roll, &traffic);
    }
    let (lenders, borrowers) = (roll.pairs.i | traffic.pairs.i, roll.pairs.k | traffic.pairs.k);
    for i in lenders.iter() {
        // While the formulas hold only the token's holder is an i, and the first count was its own.
        if lenders != Set::of(i) {
            columns = columns_of(view, i);
        }
        borrowers.iter().for_each(|k| judge.pair(i, k, &columns[k.index()]));
    }
    if judge.check.wants(INV23_PRINTED) {
        judge.printed_23();
    }
}

#[cold]
fn columns_of(view: &Global, i: Pid) -> Columns {
    let mut columns: Columns = smallvec![Column::default(); view.nodes.len()];
    Traffic::of(view, &mut columns, |other| other == i);
    columns
}

struct Judge<'a> {
    view: &'a Global<'a>,
    token: Option<&'a Token>,
    check: &'a mut Check,
}

impl Judge<'_> {
    /// `formula` holds for every process but the `offenders`.
    #[inline]
    fn none(&mut self, formula: PropertyId, offenders: Set) {
        let (view, token) = (self.view, self.token);
        self.check.holds(formula, offenders.is_empty(), move || describe(view, token, offenders));
    }

    #[inline]
    fn theorems(&mut self, roll: &Roll) {
        let nodes = self.view.nodes;
        let mut groups = roll.in_cs.iter().map(|p| nodes[p].grp);
        let in_cs = roll.in_cs;
        self.check.holds(
            SAFETY,
            groups.next().is_none_or(|first| groups.all(|group| group == first)),
            move || {
                let each = in_cs.iter().map(|p| format!("{p} is in group {}", Value::of(&nodes[p].grp)));
                each.collect::<Vec<_>>().join(", and ")
            },
        );
        self.check.each_leads_to(LIVENESS, Set::all(nodes.len()) - roll.idle - roll.in_cs, roll.in_cs);
    }

    /// The formulas that do not look inside the token.
    #[inline]
    fn processes(&mut self, roll: &Roll, traffic: &Traffic) {
        let Roll {
            idle, in_cs, has_group, main, sub, has_token, has_home, has_acqs, has_acks, leaving, ..
        } = *roll;
        let (everyone, tokens) = (Set::all(self.view.nodes.len()), traffic.tokens);
        let if_in_transit = |set: Set| if tokens == 1 { set } else { Set::EMPTY };
        self.check.holds(INV1, has_token.len() + tokens == 1, move || {
            format!("held by {has_token}, and {tokens} in transit")
        });
        self.none(INV6, traffic.ahead);
        self.none(INV7, roll.ahead);
        self.none(INV10, (everyone - idle) ^ has_group);
        self.none(INV14, in_cs ^ (main | sub));
        self.none(INV15, main - (has_token - has_home));
        self.none(INV16, sub & has_token);
        self.none(INV17, sub ^ has_home);
        self.none(INV18, roll.own_home);
        self.none(INV20, if_in_transit(has_acqs));
        self.none(INV21, if_in_transit(has_acks));
        self.none(INV30, (has_acqs | has_acks) - has_token);
        self.none(INV33, leaving - has_token);
        self.none(INV34, has_acks - has_token);
        self.none(INV35, has_acks & has_acqs);
        self.none(INV36, leaving ^ has_acks);
    }

    /// The formulas about the token's variables.
    #[inline]
    fn token(&mut self, token: &Token, roll: &Roll, traffic: &Traffic) {
        let Standing { seen, unseen, in_group, queued, misqueued } = Standing::of(self.view, token);
        let (tokens, subtokens, size) = (traffic.tokens_to, traffic.subtokens_to, token.g_size);
        let trying = Set::all(self.view.nodes.len()) - roll.idle - roll.in_cs;
        let granted = queued.some | tokens.some | subtokens.some;
        let granted_twice = tokens.many
            | subtokens.many
            | queued.some & (tokens.some | subtokens.some)
            | tokens.some & subtokens.some;
        let (users, on_loan) = (roll.main | roll.sub, traffic.on_loan);
        let shown = move || format!("the token is {}", Value::of(token));

        self.check.holds(INV2, users.len() + on_loan == size as usize, move || {
            format!(
                "gSize is {size}, but {users} use a token and {on_loan} subtokens and releases are in transit"
            )
        });
        self.none(INV3, roll.idle - (seen - granted));
        self.none(INV4, trying - (unseen - granted) - (seen & (granted - granted_twice)));
        self.none(INV5, roll.in_cs - (seen - granted));
        self.none(INV8, queued.many);
        self.check.holds(INV9, (size == 0) == token.g_name.is_none(), shown);
        self.none(INV11, misqueued);
        self.none(INV12, subtokens.some - subtokens.many - in_group);
        self.none(INV13, roll.in_cs - in_group);
        self.check.holds(INV19, u32::from(traffic.tokens == 1) * size == 0, shown);
        self.none(INV37, if size == 0 { Set::EMPTY } else { roll.leaving });
    }

    /// InvG to InvI, for what `i` has lent and announced to `k`.
    #[inline]
    fn pair(&mut self, i: Pid, k: Pid, column: &Column) {
        let (lender, borrower) = (self.view.nodes[i], self.view.nodes[k]);
        let (lent, told, asked) =
            (i32::from(column.balance.lent), i32::from(column.balance.told), i32::from(column.balance.asked));
        // Each is a difference of the supplement's totals, from i to k or back.
        let out = lent + column.count(&Msg::Release); // S subtoken - R release
        let held = lent - column.count(&Msg::Subtoken); // R subtoken - S release
        let unanswered = asked + column.count(&Msg::Ack); // S leave - R ack
        let unacknowledged = asked - column.count(&Msg::Leave); // R leave - S ack
        let known = told - column.count(&Msg::Acquired) + column.count(&Msg::Leave); // R acquired - R leave
        let is_home = borrower.home == Some(i);

        let view = self.view;
        let mut holds = |formula, condition| {
            self.check.holds(formula, condition, move || describe_pair(view, i, k, column))
        };
        holds(INV22, 0 <= out);
        holds(INV23, accounts_for_subtokens(column, (borrower.holding == Some(Holding::Sub)) & is_home));
        holds(INV24, lender.token.is_some() | (out <= 0));
        holds(INV25, (0..=1).contains(&held));
        holds(INV26, (held == 1) == is_home);
        holds(INV27, (0 <= told) & (0 <= unanswered) & (told + unanswered <= 1));
        holds(INV28, told == i32::from(lender.acqs.contains(k)));
        holds(INV29, unanswered == i32::from(lender.acks.contains(k)));
        holds(INV31, unacknowledged == 0);
        holds(INV32, (known == 1) == (borrower.holder == Some(i)));
    }

    #[cold]
    fn printed_23(&mut self) {
        for (i, _) in self.view.processes() {
            let columns = columns_of(self.view, i);
            for ((k, borrower), column) in self.view.processes().zip(&columns).filter(|((k, _), _)| *k != i) {
                let holds = accounts_for_subtokens(column, borrower.holding == Some(Holding::Sub));
                self.check.holds(INV23_PRINTED, holds, || describe_pair(self.view, i, k, column));
            }
        }
    }
}

/// Formula (23), with `in_use` for its B.
#[inline]
fn accounts_for_subtokens(column: &Column, in_use: bool) -> bool {
    let (subtokens, releases) = (column.count(&Msg::Subtoken), column.count(&Msg::Release));
    subtokens + i32::from(in_use) + releases == i32::from(column.balance.lent) + releases
}

#[cold]
fn describe(view: &Global, token: Option<&Token>, offenders: Set) -> String {
    let p = offenders.first().unwrap_or_default();
    let inbound = view.messages().filter(|envelope| match &envelope.msg {
        Msg::Request(request) => request.process == p,
        _ => envelope.to == p,
    });
    let inbound: Vec<_> = inbound.map(|envelope| format!("{} to {}", envelope.msg, envelope.to)).collect();
    let variables = Value::of(&super::Process { token: None, ..view.nodes[p].clone() });
    let holders = view.those(|process| process.token.is_some());
    format!(
        "false for {offenders}. {p} has {}; the token, held by {holders}, is {}; in transit for {p}: [{}]",
        variables.to_string().replace(" token: none,", ""),
        Value::of(&token),
        inbound.join(", ")
    )
}

#[cold]
fn describe_pair(view: &Global, i: Pid, k: Pid, column: &Column) -> String {
    let (lender, borrower) = (view.nodes[i], view.nodes[k]);
    let kinds = [Msg::Subtoken, Msg::Release, Msg::Acquired, Msg::Leave, Msg::Ack];
    let counts = kinds.map(|kind| format!("{} {kind}", column.count(&kind))).join(", ");
    format!(
        "i = {i} and k = {k}. Sent: subtoken - release = {}, acquired - leave = {}, leave - ack = {}. In transit: {counts}. \
         {i} has {} token, acqs {} and acks {}; {k} has type {}, home {} and holder {}",
        column.balance.lent,
        column.balance.told,
        column.balance.asked,
        if lender.token.is_some() { "the" } else { "no" },
        lender.acqs,
        lender.acks,
        Value::of(&borrower.holding),
        Value::of(&borrower.home),
        Value::of(&borrower.holder),
    )
}
