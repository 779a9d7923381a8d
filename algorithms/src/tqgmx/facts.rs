//! What the formulas ask of each process by itself. The harness keeps, for each, the set of whom it holds.

use super::{Holding, Mode, Process};
use schedfuzz_harness::Pid;
use schedfuzz_harness::network::Facts;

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
    Parks,
}

#[inline(always)]
pub(super) fn report(me: Pid, process: &Process, facts: &mut Facts) {
    let mut set = |fact: Fact, holds: bool| facts.set(fact as usize, holds);
    set(Fact::Idle, process.mode == Mode::Idle);
    set(Fact::Trying, process.mode == Mode::Trying);
    set(Fact::InCs, process.mode == Mode::InCs);
    set(Fact::HasGroup, process.grp.is_some());
    set(Fact::Main, matches!(process.holding, Some(Holding::Main)));
    set(Fact::Sub, matches!(process.holding, Some(Holding::Sub)));
    set(Fact::HasToken, process.token.is_some());
    set(Fact::HasHome, process.home.is_some());
    set(Fact::OwnHome, process.home == Some(me));
    set(Fact::HasHolder, process.holder.is_some());
    set(Fact::HasAcqs, !process.acqs.is_empty());
    set(Fact::HasAcks, !process.acks.is_empty());
    set(Fact::Leaving, process.leaving);
    set(Fact::Parks, !process.tmp_q.is_empty());
}
