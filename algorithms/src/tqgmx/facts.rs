//! What the formulas ask of each process and each message by itself. The harness keeps the sums.

use super::balances::pair_of;
use super::{Holding, Mode, Msg, Process};
use schedfuzz_harness::Pid;
use schedfuzz_harness::network::{Envelope, Facts, MessageFacts};

#[derive(Clone, Copy)]
pub(super) enum Fact {
    Idle,
    Trying,
    InCs,
    HasGroup,
    Main,
    Sub,
    HasToken,
    HasHome,
    OwnHome,
    HasHolder,
    HasAcqs,
    HasAcks,
    Leaving,
}

#[inline(always)]
pub(super) fn of_process(me: Pid, process: &Process, facts: &mut Facts) {
    let mut set = |fact: Fact, holds: bool| facts.set(fact as usize, holds);
    set(Fact::Idle, process.mode == Mode::Idle);
    set(Fact::Trying, process.mode == Mode::Trying);
    set(Fact::InCs, process.mode == Mode::InCs);
    set(Fact::HasGroup, process.grp.is_some());
    let holding = process.holding.map_or(2, |holding| holding as u8);
    set(Fact::Main, holding == Holding::Main as u8);
    set(Fact::Sub, holding == Holding::Sub as u8);
    set(Fact::HasToken, process.token.is_some());
    set(Fact::HasHome, process.home.is_some());
    set(Fact::OwnHome, process.home == Some(me));
    set(Fact::HasHolder, process.holder.is_some());
    set(Fact::HasAcqs, !process.acqs.is_empty());
    set(Fact::HasAcks, !process.acks.is_empty());
    set(Fact::Leaving, process.leaving);
    process.tmp_q.iter().for_each(|request| facts.mention(request.process, request.ts.0));
}

/// How messages in transit are counted. All but the token count for a pair `(i, k)`.
#[derive(Clone, Copy)]
pub(super) enum Heading {
    TokenFrom,
    TokenTo,
    /// The `i` of each message under the headings below, which count its `k`.
    Lenders,
    Subtokens,
    Releases,
    Acquireds,
    Leaves,
    Acks,
}

#[inline(always)]
pub(super) fn of_message(letter: &Envelope<Msg>, facts: &mut MessageFacts) {
    let heading = match &letter.msg {
        Msg::RequestEvent(_) | Msg::ReleaseEvent => return,
        Msg::Request(request) => return facts.mention(request.process, request.ts.0),
        Msg::Token(_) => {
            facts.count(Heading::TokenFrom as usize, letter.from);
            return facts.count(Heading::TokenTo as usize, letter.to);
        }
        Msg::Subtoken => Heading::Subtokens,
        Msg::Release => Heading::Releases,
        Msg::Acquired => Heading::Acquireds,
        Msg::Leave => Heading::Leaves,
        Msg::Ack => Heading::Acks,
    };
    let (i, k) = pair_of(letter);
    facts.count(Heading::Lenders as usize, i);
    facts.count(heading as usize, k);
}
