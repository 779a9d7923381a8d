//! Formulas (1) to (37) of the supplement, and Theorems 2 and 3.
//!
//! They are checked after every step, so this is the hot loop of a search. A formula about every process
//! is written over sets, as the set of its offenders, which takes no branch.

use super::balances::Balance;
use super::facts::Fact::{self, *};
use super::facts::Heading::{self, *};
use super::ledger::Ledger;
use super::properties::*;
use super::survey::{Survey, lead};
use super::{Global, Holding, Msg, Request, Token, explain};
use schedfuzz_harness::network::Count;
use schedfuzz_harness::{Check, Pid, PropertyId, Set, Verdicts};

#[inline(always)]
pub(super) fn check(view: &Global, check: &mut Check) {
    check.each_leads_to(LIVENESS, view.facts()[Trying as usize], view.facts()[InCs as usize]);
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
    let mut judge = Judge { view, verdicts };
    judge.processes()?;
    let token = judge.main_token();
    let survey = Survey::of(view, token);
    judge.requests(&survey)?;
    judge.pairs(&survey)?;
    judge.token(token, &survey)
}

struct Judge<'a, V> {
    view: &'a Global<'a>,
    verdicts: &'a mut V,
}

impl<'a, V: Verdicts> Judge<'a, V> {
    #[inline(always)]
    fn is(&self, fact: Fact) -> Set {
        self.view.facts()[fact as usize]
    }

    #[inline(always)]
    fn in_transit(&self, heading: Heading) -> Count {
        self.view.count(heading as usize)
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
        self.none(INV36, self.is(Leaving) ^ self.is(HasAcks))
    }

    /// Formulas (6) and (7).
    #[inline(always)]
    fn requests(&mut self, survey: &Survey) -> Option<()> {
        let view = self.view;
        if !survey.maybe_ahead {
            return Some(());
        }
        self.verdicts.in_full()?;
        for request in view.nodes.iter().flat_map(|process| &process.tmp_q) {
            self.not_ahead(INV7, request)?;
        }
        view.messages().try_for_each(|letter| match &letter.msg {
            Msg::Request(request) => self.not_ahead(INV6, request),
            _ => Some(()),
        })
    }

    #[inline(always)]
    fn main_token(&self) -> Option<&'a Token> {
        match self.is(HasToken).first() {
            Some(holder) => self.view.nodes[holder].token.as_deref(),
            None => {
                let (from, to) =
                    (self.in_transit(TokenFrom).some.first()?, self.in_transit(TokenTo).some.first()?);
                self.view.find_between(from, to, |msg| {
                    if let Msg::Token(token) = msg { Some(&**token) } else { None }
                })
            }
        }
    }

    /// The formulas about the main token, and Theorem 2.
    #[inline(always)]
    fn token(&mut self, token: Option<&Token>, survey: &Survey) -> Option<()> {
        let (view, tokens, subtokens) = (self.view, self.in_transit(TokenTo), self.in_transit(Subtokens));
        let holders = self.is(HasToken);
        self.whole(INV1, !holders.has_several() & (u32::from(!holders.is_empty()) + tokens.total == 1))?;
        self.none(INV20, self.is(HasAcqs).only_if(tokens.total == 1))?;
        self.none(INV21, self.is(HasAcks).only_if(tokens.total == 1))?;
        let Some(token) = token else { return self.safety() };
        self.group(token)?;

        let (mut queued, mut queued_twice) = (Set::EMPTY, Set::EMPTY);
        for request in &token.req_q {
            queued_twice |= queued & Set::of(request.process);
            queued.insert(request.process);
            let for_its_group = view.nodes[request.process].grp == Some(request.group);
            self.verdicts
                .require(INV11, for_its_group, || explain::processes(view, Set::of(request.process)))?;
        }
        self.none(INV8, queued_twice)?;
        let mut astray = Set::EMPTY;
        if survey.any_long_lead {
            self.verdicts.in_full()?;
            let far = view.processes().filter(|(p, process)| lead(process, token.ts_req[p.index()]) > 1);
            astray = far.map(|(p, _)| p).collect();
        }
        let (seen, unseen) =
            (Set::all(view.nodes.len()) - survey.odd_leads - astray, survey.odd_leads - astray);
        let (sent, granted) = (tokens.some | subtokens.some, queued | tokens.some | subtokens.some);
        let granted_twice = tokens.many | subtokens.many | (queued & sent) | (tokens.some & subtokens.some);
        self.none(INV3, self.is(Idle) - (seen - granted))?;
        self.none(INV4, self.is(Trying) - (unseen - granted) - (seen & (granted - granted_twice)))?;
        self.none(INV5, self.is(InCs) - (seen - granted))
    }

    /// The formulas about the token's group and its size.
    #[inline(always)]
    fn group(&mut self, token: &Token) -> Option<()> {
        let (size, subtokens, users) =
            (token.g_size as usize, self.in_transit(Subtokens), self.is(Main) | self.is(Sub));
        let on_loan = subtokens.total as usize + self.in_transit(Releases).total as usize;
        self.whole(INV9, (size == 0) == token.g_name.is_none())?;
        // Most of the time no group is open, and the rest then holds as it stands.
        if (size | on_loan == 0) & (users | self.is(InCs)).is_empty() {
            return Some(());
        }
        self.whole(INV2, users.len() + on_loan == size)?;
        self.whole(INV19, (self.in_transit(TokenTo).total != 1) | (size == 0))?;
        self.none(INV37, self.is(Leaving).only_if(size != 0))?;
        let awaiting = subtokens.some - subtokens.many;
        let members = (awaiting | self.is(InCs)).iter();
        let strangers: Set = members.filter(|p| self.view.nodes[*p].grp != token.g_name).collect();
        self.none(INV12, awaiting & strangers)?;
        self.none(INV13, self.is(InCs) & strangers)?;
        // Processes that all have the token's group have one group, so only otherwise can Theorem 2 fail.
        if strangers.is_empty() { Some(()) } else { self.safety() }
    }

    #[inline(always)]
    fn safety(&mut self) -> Option<()> {
        let (view, in_cs) = (self.view, self.is(InCs));
        let mut groups = in_cs.iter().map(|p| view.nodes[p].grp);
        let agree = groups.next().is_none_or(|first| groups.all(|other| other == first));
        self.verdicts.require(SAFETY, agree, || explain::groups(view, in_cs))
    }

    /// InvG to InvI. The ledgers are written out unless the sets show that all of them balance.
    #[inline(always)]
    fn pairs(&mut self, survey: &Survey) -> Option<()> {
        if self.view.ghost.as_sets().is_some_and(|(lenders, balance)| self.balances(survey, lenders, balance))
        {
            return Some(());
        }
        self.verdicts.in_full()?;
        each_pair(self.view, |i, k, ledger| _ = self.pair(i, k, ledger));
        Some(())
    }

    /// Whether only the token's holder has dealings, and with each `k` these are at a regular stage.
    /// That is enough for every formula of [`Self::pair`].
    #[inline(always)]
    fn balances(&self, survey: &Survey, lenders: Set, Balance { lent, told, asked }: Balance<Set>) -> bool {
        let (nodes, i) = (self.view.nodes, survey.lender);
        let lenders = lenders | self.in_transit(Lenders).some | self.is(HasAcqs) | self.is(HasAcks);
        // The `k` for which `sum` is not `part` plus the messages in transit under `heading`.
        let unlike = |sum: Set, part: Set, heading| {
            let Count { some, many, .. } = self.in_transit(heading);
            (sum ^ (part | some)) | (part & some) | many
        };
        let irregular = (lenders - (self.is(HasToken) & Set::of(i)))
            | unlike(lent, self.is(HasHome), Subtokens)
            | (self.is(HasHome) - self.is(Sub))
            | (told ^ nodes[i].acqs)
            | (told & nodes[i].acks)
            | unlike(asked, Set::EMPTY, Leaves)
            | unlike(nodes[i].acks, asked, Acks)
            | unlike(told | asked, self.is(HasHolder), Acquireds);
        irregular.is_empty() & !survey.others_named
    }

    /// InvG to InvI, for what `i` has lent and announced to `k`.
    fn pair(&mut self, i: Pid, k: Pid, ledger: &Ledger) -> Option<()> {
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
        holds(INV32, (ledger.known == 1) == is_holder)
    }
}

/// Formula (23), with `in_use` for its B.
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
