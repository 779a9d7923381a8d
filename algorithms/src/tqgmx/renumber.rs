//! Keeping timestamps finite when requests are unbounded.

use super::{Group, Msg, Process, Request, Token};
use schedfuzz_harness::network::Renumbering;

/// Lowers every timestamp of the process that has just asked, so that 1 is current and 0 is stale.
///
/// While formulas (3) to (7) hold this is exact: `tsReq` is at most one behind, so a stale request is
/// dropped by whoever holds the token. Nothing reads its group on the way, so that is erased too.
pub(super) fn age_timestamps(state: &mut Renumbering<Process, Msg>) {
    let asker = state.by;
    let age = |request: &mut Request| {
        if request.process == asker {
            request.ts.0 = request.ts.0.saturating_sub(1);
            request.group = if request.ts.0 == 0 { Group(0) } else { request.group };
        }
    };
    let age_token = |token: &mut Token| {
        token.ts_req[asker.index()].0 = token.ts_req[asker.index()].0.saturating_sub(1);
        token.req_q.iter_mut().for_each(age);
    };
    state.nodes[asker].ts.0 -= 1;
    for process in &mut *state.nodes {
        process.tmp_q.iter_mut().for_each(age);
        process.token.as_deref_mut().map(age_token);
    }
    for msg in state.messages() {
        match msg {
            Msg::Request(request) => age(request),
            Msg::Token(token) => age_token(token),
            _ => {}
        }
    }
}
