//! The supplement's formulas, symbol by symbol and with no care for speed.

use super::system::System;
use crate::tqgmx::Holding::{Main, Sub};
use crate::tqgmx::Mode::{Idle, InCs, Trying};
use crate::tqgmx::Msg::{self, Ack, Acquired, Leave, Release, Subtoken};
use crate::tqgmx::{Process, Request};
use schedfuzz_harness::Pid;
use schedfuzz_harness::network::Envelope;
use std::mem::discriminant;

fn implies(antecedent: bool, consequent: bool) -> bool {
    !antecedent || consequent
}

fn count<T>(items: &[T], wanted: impl Fn(&T) -> bool) -> i64 {
    items.iter().filter(|item| wanted(item)).count() as i64
}

/// Whether the invariant `name` holds. `None` if it speaks of "the" token and there is not exactly one.
pub fn holds(system: &System, name: &str) -> Option<bool> {
    let System { nodes, transit, received, .. } = system;
    let everyone = || Pid::all(nodes.len());
    let each = |formula: &dyn Fn(Pid, &Process) -> bool| everyone().all(|i| formula(i, &nodes[i.index()]));
    let pairs = |formula: &dyn Fn(Pid, Pid) -> bool| everyone().all(|i| everyone().all(|k| formula(i, k)));
    let node = |i: Pid| &nodes[i.index()];

    let among = |messages: &[Envelope<Msg>], t: &Msg, i, k| {
        count(messages, |it| discriminant(&it.msg) == discriminant(t) && (it.from, it.to) == (i, k))
    };
    let c = |t: Msg, i, k| among(transit, &t, i, k);
    let r = |t: Msg, i, k| among(received, &t, i, k);
    let s = |t: Msg, i, k| r(t.clone(), i, k) + c(t, i, k);
    let c_token_to = |i| count(transit, |it| matches!(it.msg, Msg::Token(_)) && it.to == i);
    let c_subtoken_to = |i| count(transit, |it| it.msg == Subtoken && it.to == i);
    let c_token: i64 = everyone().map(c_token_to).sum();
    let v_tok = count(nodes, |p| p.token.is_some());

    let carried =
        transit.iter().filter_map(|it| if let Msg::Token(token) = &it.msg { Some(token) } else { None });
    let tok = nodes.iter().flat_map(|p| &p.token).chain(carried).next().filter(|_| v_tok + c_token == 1);
    // How far ts is ahead of tsReq, whether reqQ has the process, and what is on its way to it.
    let standing = |i: Pid| {
        let ahead = i64::from(node(i).ts.0) - i64::from(tok?.ts_req[i.index()].0);
        Some((ahead, tok?.req_q.iter().any(|it| it.process == i), c_token_to(i), c_subtoken_to(i)))
    };
    let in_mode = |mode, allowed: &[(i64, bool, i64, i64)]| {
        everyone().try_fold(true, |all, i| {
            Some(all & implies(node(i).mode == mode, allowed.contains(&standing(i)?)))
        })
    };
    let not_ahead = |request: &Request| request.ts <= node(request.process).ts;
    let accounts = |i, k, b: bool| {
        c(Subtoken, i, k) + i64::from(b) + c(Release, k, i) == s(Subtoken, i, k) - r(Release, k, i)
    };

    Some(match name.trim_start_matches("inv") {
        "safety" => {
            pairs(&|i, k| implies(node(i).mode == InCs && node(k).mode == InCs, node(i).grp == node(k).grp))
        }
        "1" => v_tok + c_token == 1,
        "2" => {
            let in_transit = count(transit, |it| it.msg == Subtoken) + count(transit, |it| it.msg == Release);
            let in_use = count(nodes, |p| p.holding == Some(Main)) + count(nodes, |p| p.holding == Some(Sub));
            in_use + in_transit == i64::from(tok?.g_size)
        }
        "3" => in_mode(Idle, &[(0, false, 0, 0)])?,
        "4" => in_mode(Trying, &[(1, false, 0, 0), (0, true, 0, 0), (0, false, 1, 0), (0, false, 0, 1)])?,
        "5" => in_mode(InCs, &[(0, false, 0, 0)])?,
        "6" => transit
            .iter()
            .all(|it| if let Msg::Request(request) = &it.msg { not_ahead(request) } else { true }),
        "7" => nodes.iter().flat_map(|p| &p.tmp_q).all(not_ahead),
        "8" => tok.map(|tok| each(&|i, _| count(&tok.req_q, |it| it.process == i) <= 1))?,
        "9" => (tok?.g_size == 0) == tok?.g_name.is_none(),
        "10" => each(&|_, p| (p.mode != Idle) == p.grp.is_some()),
        "11" => tok?.req_q.iter().all(|it| Some(it.group) == node(it.process).grp),
        "12" => tok.map(|tok| each(&|i, p| implies(c_subtoken_to(i) == 1, tok.g_name == p.grp)))?,
        "13" => tok.map(|tok| each(&|_, p| implies(p.mode == InCs, tok.g_name == p.grp)))?,
        "14" => each(&|_, p| (p.mode == InCs) == (p.holding == Some(Main) || p.holding == Some(Sub))),
        "15" => each(&|_, p| implies(p.holding == Some(Main), p.token.is_some() && p.home.is_none())),
        "16" => each(&|_, p| implies(p.holding == Some(Sub), p.token.is_none())),
        "17" => each(&|_, p| (p.holding == Some(Sub)) == p.home.is_some()),
        "18" => each(&|i, p| p.home != Some(i)),
        "19" => implies(c_token == 1, tok?.g_size == 0),
        "20" => implies(c_token == 1, each(&|_, p| p.acqs.is_empty())),
        "21" => implies(c_token == 1, each(&|_, p| p.acks.is_empty())),
        "22" => pairs(&|i, k| 0 <= s(Subtoken, i, k) - r(Release, k, i)),
        "23" => pairs(&|i, k| accounts(i, k, node(k).holding == Some(Sub) && node(k).home == Some(i))),
        "23-printed" => pairs(&|i, k| i == k || accounts(i, k, node(k).holding == Some(Sub))),
        "24" => pairs(&|i, k| implies(s(Subtoken, i, k) - r(Release, k, i) > 0, node(i).token.is_some())),
        "25" => pairs(&|i, k| (0..=1).contains(&(r(Subtoken, k, i) - s(Release, i, k)))),
        "26" => pairs(&|i, k| (r(Subtoken, k, i) - s(Release, i, k) == 1) == (node(i).home == Some(k))),
        "27" => pairs(&|i, k| {
            [0, s(Acquired, i, k) - s(Leave, i, k), s(Acquired, i, k) - r(Ack, k, i), 1].is_sorted()
        }),
        "28" => pairs(&|i, k| s(Acquired, i, k) - s(Leave, i, k) == i64::from(node(i).acqs.contains(k))),
        "29" => pairs(&|i, k| s(Leave, i, k) - r(Ack, k, i) == i64::from(node(i).acks.contains(k))),
        "30" => each(&|_, p| implies(p.token.is_none(), p.acqs.is_empty() && p.acks.is_empty())),
        "31" => pairs(&|i, k| r(Leave, k, i) == s(Ack, i, k)),
        "32" => pairs(&|i, k| (r(Acquired, k, i) - r(Leave, k, i) == 1) == (node(i).holder == Some(k))),
        "33" => each(&|_, p| implies(p.token.is_none(), !p.leaving)),
        "34" => each(&|_, p| implies(p.token.is_none(), p.acks.is_empty())),
        "35" => each(&|_, p| implies(!p.acks.is_empty(), p.acqs.is_empty())),
        "36" => each(&|_, p| p.leaving != p.acks.is_empty()),
        "37" => tok.map(|tok| each(&|_, p| implies(p.leaving, tok.g_size == 0)))?,
        _ => panic!("{name} has no transcription"),
    })
}
