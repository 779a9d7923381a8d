//! The values behind a formula that fails.

use super::symbols::Pair;
use super::symbols::Type::{Ack, Acquired, Leave, Release, Subtoken};
use super::{Global, Msg, Process};
use schedfuzz_harness::model::Value;
use schedfuzz_harness::network::Envelope;
use schedfuzz_harness::{Pid, Set};

fn in_transit(view: &Global, wanted: impl Fn(&Envelope<Msg>) -> bool) -> String {
    let each = view.messages().filter(|envelope| wanted(envelope));
    let each = each.map(|Envelope { from, to, msg }| format!("{msg} from {from} to {to}"));
    format!("in transit: [{}]", each.collect::<Vec<_>>().join(", "))
}

fn token(view: &Global) -> String {
    let sent = view
        .messages()
        .filter_map(|envelope| if let Msg::Token(token) = &envelope.msg { Some(token) } else { None });
    let token = view.nodes.iter().find_map(|process| process.token.as_ref()).or(sent.last());
    format!("the token, held by {}, is {}", view.those(|process| process.token.is_some()), Value::of(&token))
}

pub(super) fn groups(view: &Global, in_cs: Set) -> String {
    let each = in_cs.iter().map(|p| format!("{p} is inside with group {}", Value::of(&view.nodes[p].grp)));
    each.collect::<Vec<_>>().join(", and ")
}

pub(super) fn tokens(view: &Global) -> String {
    let users = view.those(|process| process.holding.is_some());
    let messages =
        in_transit(view, |envelope| matches!(envelope.msg, Msg::Token(_) | Msg::Subtoken | Msg::Release));
    format!("{}; of type Main or Sub: {users}; {messages}", token(view))
}

pub(super) fn process(view: &Global, p: Pid) -> String {
    let Process { mode, ts, grp, holding, home, acqs, acks, leaving, .. } = view.nodes[p];
    let (ts, grp, holding, home) = (ts.0, Value::of(grp), Value::of(holding), Value::of(home));
    let messages = in_transit(view, |envelope| match &envelope.msg {
        Msg::Request(request) => request.process == p,
        msg => envelope.to == p && matches!(msg, Msg::Token(_) | Msg::Subtoken),
    });
    let parked = view.nodes.iter().flat_map(|process| &process.tmp_q).filter(|request| request.process == p);
    format!(
        "false for {{{p}}}. {p} has mode {mode:?}, ts {ts}, grp {grp}, type {holding}, home {home}, acqs {acqs}, \
         acks {acks}, leaving {leaving}; {}; {messages}; parked: [{}]",
        token(view),
        parked.map(ToString::to_string).collect::<Vec<_>>().join(", "),
    )
}

pub(super) fn pair(view: &Global, pair: &Pair) -> String {
    let (i, k, s, r) = (pair.i, pair.k, |of| pair.s(of), |of| pair.r(of));
    let (lender, borrower) = (view.nodes[i], view.nodes[k]);
    let totals = format!(
        "S subtoken - R release = {}, R subtoken - S release = {}, S acquired - S leave = {}, \
         S leave - R ack = {}, R leave - S ack = {}, R acquired - R leave = {}",
        s(Subtoken) - r(Release),
        r(Subtoken) - s(Release),
        s(Acquired) - s(Leave),
        s(Leave) - r(Ack),
        r(Leave) - s(Ack),
        r(Acquired) - r(Leave)
    );
    let has = if lender.token.is_some() { "the" } else { "no" };
    let (holding, home, holder) =
        (Value::of(&borrower.holding), Value::of(&borrower.home), Value::of(&borrower.holder));
    format!(
        "i = {i} has {has} token, acqs {} and acks {}; k = {k} has type {holding}, home {home} and holder {holder}; \
         {totals}; {}",
        lender.acqs,
        lender.acks,
        in_transit(view, |envelope| [(i, k), (k, i)].contains(&(envelope.from, envelope.to))),
    )
}
