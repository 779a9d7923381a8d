//! Formulas (1) to (37) of the supplement, and Theorems 2 and 3.

use super::Holding::{Main, Sub};
use super::Mode::{Idle, InCs, Trying};
use super::properties::*;
use super::symbols::Type::{Ack, Acquired, Leave, Release, Subtoken};
use super::symbols::{Granted, Pair, Symbols};
use super::{Global, Msg, Request, Token, explain};
use schedfuzz_harness::{Check, Pid, PropertyId, Set};

fn implies(antecedent: bool, consequent: bool) -> bool {
    !antecedent | consequent
}

pub(super) fn check(view: &Global, check: &mut Check) {
    let in_cs = view.those(|p| p.mode == InCs);
    let group = in_cs.first().map(|first| view.nodes[first].grp);
    check.holds(SAFETY, in_cs.iter().all(|i| Some(view.nodes[i].grp) == group), || {
        explain::groups(view, in_cs)
    });
    check.each_leads_to(LIVENESS, view.those(|p| p.mode == Trying), in_cs);

    // The symbols cost a pass over every message, and a trace or `--only` often wants no formula.
    let mut formulas = (INV1.index()..=INV37.index()).map(PropertyId::new);
    if !formulas.any(|formula| check.wants(formula)) && !check.wants(INV23_PRINTED) {
        return;
    }
    let symbols = Symbols::of(view);
    of_the_system(view, &symbols, check);
    of_each_process(view, &symbols, check);
    if let Some(tok) = symbols.tok {
        of_the_token(view, &symbols, tok, check);
    }
    symbols.pairs().iter().for_each(|pair| of_a_pair(view, pair, check));
    if check.wants(INV23_PRINTED) {
        as_printed(view, &symbols, check);
    }
}

fn of_the_system(view: &Global, symbols: &Symbols, check: &mut Check) {
    let v_tok = view.nodes.iter().filter(|p| p.token.is_some()).count();
    check.holds(INV1, v_tok + symbols.c_token == 1, || explain::tokens(view));

    let mut not_ahead = |formula, request: &Request| {
        check.holds(formula, request.ts <= view.nodes[request.process].ts, || {
            explain::process(view, request.process)
        });
    };
    view.messages().for_each(|sent| {
        if let Msg::Request(request) = &sent.msg {
            not_ahead(INV6, request);
        }
    });
    view.nodes.iter().flat_map(|p| &p.tmp_q).for_each(|request| not_ahead(INV7, request));
}

fn of_each_process(view: &Global, symbols: &Symbols, check: &mut Check) {
    for (i, p) in view.processes() {
        let mut holds = |formula, condition| check.holds(formula, condition, || explain::process(view, i));
        holds(INV10, (p.mode != Idle) == p.grp.is_some());
        holds(INV14, (p.mode == InCs) == matches!(p.holding, Some(Main | Sub)));
        holds(INV15, implies(p.holding == Some(Main), p.token.is_some() & p.home.is_none()));
        holds(INV16, implies(p.holding == Some(Sub), p.token.is_none()));
        holds(INV17, (p.holding == Some(Sub)) == p.home.is_some());
        holds(INV18, p.home != Some(i));
        holds(INV20, implies(symbols.c_token == 1, p.acqs.is_empty()));
        holds(INV21, implies(symbols.c_token == 1, p.acks.is_empty()));
        holds(INV30, implies(p.token.is_none(), p.acqs.is_empty() & p.acks.is_empty()));
        holds(INV33, implies(p.token.is_none(), !p.leaving));
        holds(INV34, implies(p.token.is_none(), p.acks.is_empty()));
        holds(INV35, implies(!p.acks.is_empty(), p.acqs.is_empty()));
        holds(INV36, p.leaving != p.acks.is_empty());
    }
}

fn of_the_token(view: &Global, symbols: &Symbols, tok: &Token, check: &mut Check) {
    let mut holds = |formula, condition| check.holds(formula, condition, || explain::tokens(view));
    let in_use = view.nodes.iter().filter(|p| matches!(p.holding, Some(Main | Sub))).count();
    holds(INV2, in_use + symbols.c_subtoken + symbols.c_release == tok.g_size as usize);
    holds(INV9, (tok.g_size == 0) == tok.g_name.is_none());
    holds(INV19, implies(symbols.c_token == 1, tok.g_size == 0));

    let mut queued = Set::EMPTY;
    for &Request { process: i, group, .. } in &tok.req_q {
        let mut holds = |formula, condition| check.holds(formula, condition, || explain::process(view, i));
        holds(INV8, !queued.contains(i));
        holds(INV11, Some(group) == view.nodes[i].grp);
        queued.insert(i);
    }

    for (i, p) in view.processes() {
        let mut holds = |formula, condition| check.holds(formula, condition, || explain::process(view, i));
        // How far ts is ahead of tsReq, whether reqQ has the process, and what is on its way to it.
        let (ahead, Granted { token, subtoken }) =
            (i64::from(p.ts.0) - i64::from(tok.ts_req[i.index()].0), symbols.granted[i.index()]);
        let standing = (ahead, queued.contains(i), token, subtoken);
        holds(INV3, implies(p.mode == Idle, standing == (0, false, 0, 0)));
        holds(
            INV4,
            implies(
                p.mode == Trying,
                matches!(standing, (1, false, 0, 0) | (0, true, 0, 0) | (0, false, 1, 0) | (0, false, 0, 1)),
            ),
        );
        holds(INV5, implies(p.mode == InCs, standing == (0, false, 0, 0)));
        holds(INV12, implies(subtoken == 1, tok.g_name == p.grp));
        holds(INV13, implies(p.mode == InCs, tok.g_name == p.grp));
        holds(INV37, implies(p.leaving, tok.g_size == 0));
    }
}

/// InvG to InvI, for what `i` has lent and announced to `k`.
fn of_a_pair(view: &Global, pair: &Pair, check: &mut Check) {
    let mut holds = |formula, condition| check.holds(formula, condition, || explain::pair(view, pair));
    let (s, r, c) = (|of| pair.s(of), |of| pair.r(of), |of| pair.c(of));
    let (i, k, p_i, p_k) = (pair.i, pair.k, view.nodes[pair.i], view.nodes[pair.k]);
    let b = i32::from(p_k.holding == Some(Sub) && p_k.home == Some(i));
    holds(INV22, 0 <= s(Subtoken) - r(Release));
    holds(INV23, c(Subtoken) + b + c(Release) == s(Subtoken) - r(Release));
    holds(INV24, implies(s(Subtoken) - r(Release) > 0, p_i.token.is_some()));
    holds(INV25, (0..=1).contains(&(r(Subtoken) - s(Release))));
    holds(INV26, (r(Subtoken) - s(Release) == 1) == (p_k.home == Some(i)));
    holds(INV27, [0, s(Acquired) - s(Leave), s(Acquired) - r(Ack), 1].is_sorted());
    holds(INV28, s(Acquired) - s(Leave) == i32::from(p_i.acqs.contains(k)));
    holds(INV29, s(Leave) - r(Ack) == i32::from(p_i.acks.contains(k)));
    holds(INV31, r(Leave) == s(Ack));
    holds(INV32, (r(Acquired) - r(Leave) == 1) == (p_k.holder == Some(i)));
}

/// Formula (23) as it is printed, whose B does not ask who has lent the sub-token.
fn as_printed(view: &Global, symbols: &Symbols, check: &mut Check) {
    for i in Pid::all(view.nodes.len()) {
        for (k, p_k) in view.processes().filter(|(k, _)| *k != i) {
            let (pair, b) = (symbols.pair(i, k), i32::from(p_k.holding == Some(Sub)));
            let accounts = pair.c(Subtoken) + b + pair.c(Release) == pair.s(Subtoken) - pair.r(Release);
            check.holds(INV23_PRINTED, accounts, || explain::pair(view, &pair));
        }
    }
}
