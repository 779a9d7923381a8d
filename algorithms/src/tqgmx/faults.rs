//! The seeded faults. Each replaces one procedure, in one handler or in all of them.

use super::handlers::{Handler, Paper, Parked, Procedures};
use super::properties::PARKED_REPLACED;
use super::{Msg, Request, Timestamp, Token};
use serde::{Deserialize, Serialize};

/// One line of the algorithm, left out or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The algorithm as it should be.
    None,
    /// 4.19 grants the head of the queue whatever its group.
    NoGroupCheck,
    /// A request is queued whatever its timestamp.
    NoStaleCheck,
    /// Start-up does not announce the holder.
    NoInitialAnnounce,
    /// `acquired` leaves `tmpQ` alone.
    NoForward,
    /// A process never parks its own request.
    NoSelfPark,
    /// `token` leaves `tmpQ` alone.
    NoTokenDrain,
    /// 12.7 and 12.8 are left out. Only `low-id` reaches them.
    NoReannounce,
    /// `park` keeps a process's older request and drops the new one.
    KeepOlderParked,
    /// Only a request with the very same timestamp counts as stale, and an older one does not.
    StaleIfEqual,
    /// A process parks only the first of its own requests.
    SelfParkOnce,
    /// `token` offers the first entry of `tmpQ` and loses the rest.
    DrainOne,
    /// `acquired` forwards three entries of `tmpQ` and loses the rest.
    ForwardThree,
}

impl Fault {
    /// The procedures with which a process handles `msg`, or starts if there is none.
    pub(super) fn procedures(self, msg: Option<&Msg>, ts: Timestamp) -> &'static dyn Procedures {
        match (self, msg) {
            (Self::NoGroupCheck, _) => &AnyGroup,
            (Self::NoStaleCheck, _) => &NeverStale,
            (Self::StaleIfEqual, _) => &StaleIfEqual,
            (Self::KeepOlderParked, _) => &KeepsOlder,
            (Self::NoInitialAnnounce, None) | (Self::NoReannounce, Some(Msg::Ack)) => &Silent,
            (Self::NoForward, Some(Msg::Acquired)) | (Self::NoTokenDrain, Some(Msg::Token(_))) => {
                &LeavesParked
            }
            (Self::NoSelfPark, Some(Msg::RequestEvent(_))) => &NeverParks,
            (Self::SelfParkOnce, Some(Msg::RequestEvent(_))) if ts != Timestamp(0) => &NeverParks,
            (Self::DrainOne, Some(Msg::Token(_))) => &TakesOnly(1),
            (Self::ForwardThree, Some(Msg::Acquired)) => &TakesOnly(3),
            _ => &Paper,
        }
    }
}

struct AnyGroup;

impl Procedures for AnyGroup {
    fn may_join(&self, _: &Token, _: Request) -> bool {
        true
    }
}

struct NeverStale;

impl Procedures for NeverStale {
    fn is_stale(&self, _: Request, _: Timestamp) -> bool {
        false
    }
}

struct StaleIfEqual;

impl Procedures for StaleIfEqual {
    fn is_stale(&self, request: Request, ts_req: Timestamp) -> bool {
        request.ts == ts_req
    }
}

struct KeepsOlder;

impl Procedures for KeepsOlder {
    fn park(&self, at: &mut Handler, request: Request) {
        if at.me.tmp_q.iter().any(|parked| parked.process == request.process) {
            at.io.reach(PARKED_REPLACED);
        } else {
            Paper.park(at, request);
        }
    }
}

struct Silent;

impl Procedures for Silent {
    fn announce(&self, _: &mut Handler) {}
}

struct LeavesParked;

impl Procedures for LeavesParked {
    fn take_parked(&self, _: &mut Handler) -> Parked {
        Parked::new()
    }
}

struct NeverParks;

impl Procedures for NeverParks {
    fn park(&self, _: &mut Handler, _: Request) {}
}

struct TakesOnly(usize);

impl Procedures for TakesOnly {
    fn take_parked(&self, at: &mut Handler) -> Parked {
        Paper.take_parked(at).into_iter().take(self.0).collect()
    }
}
