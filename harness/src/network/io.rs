//! What a process can do in a step, and which steps it can begin.

use super::{Envelope, NetworkMove};
use crate::model::ids::Witness;
use crate::model::{Check, Choose, Data, Moves, Offer, Pid, Set, Value, kind_of};
use std::ops::Range;

/// A handler's view of the outside.
pub struct Io<'a, Msg> {
    /// The process that is running.
    pub me: Pid,
    /// The sender of the message; `me` for an input or a timer.
    pub sender: Pid,
    /// Where preconditions, witnesses and other properties of the step are reported.
    pub check: &'a mut Check,
    pub(super) processes: usize,
    /// Sent messages are appended here.
    pub(super) sent: &'a mut Vec<Envelope<Msg>>,
    pub(super) renumbers: bool,
    /// In a restart, what makes the choices of starting afresh.
    pub(super) choose: Option<Choose<'a>>,
}

impl<Msg: Data> Io<'_, Msg> {
    /// Every process.
    pub fn everyone(&self) -> Set {
        Set::all(self.processes)
    }

    /// Every process but this one.
    pub fn others(&self) -> Set {
        self.everyone() - Set::of(self.me)
    }

    /// Sends `msg`. A process may send to itself.
    #[inline]
    #[track_caller]
    pub fn send(&mut self, to: Pid, msg: Msg) {
        if to.index() >= self.processes {
            no_such_process(self.me, msg, to, self.processes);
        }
        self.sent.push(Envelope { from: self.me, to, msg });
    }

    /// Sends `msg` to the sender of the message being handled.
    #[inline]
    pub fn reply(&mut self, msg: Msg) {
        self.send(self.sender, msg);
    }

    /// Sends `msg` to each of `receivers`.
    #[inline(always)]
    #[track_caller]
    pub fn multicast(&mut self, receivers: Set, msg: Msg) {
        for to in receivers.iter() {
            self.send(to, msg.clone());
        }
    }

    /// Reports that a branch of a handler ran.
    #[inline]
    pub fn reach(&mut self, witness: Witness) {
        self.check.sometimes(witness, true);
    }

    /// Asks for [`Protocol::renumber`](super::Protocol::renumber) at the end of this step.
    pub fn renumber(&mut self) {
        self.renumbers = true;
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn no_such_process(me: Pid, msg: impl Data, to: Pid, processes: usize) -> ! {
    let msg = Value::of(&msg);
    panic!("{me} sends {msg} to {to}, which does not exist: there are {processes} processes")
}

/// Collects what one process can do by itself.
pub struct Inputs<'a, Msg> {
    /// The process in question.
    pub me: Pid,
    pub(super) timers_may_fire: bool,
    pub(super) moves: &'a mut Moves<NetworkMove<Msg>>,
    /// The places of its earlier inputs that are still to be overwritten. Any more inputs are appended.
    pub(super) stale: Range<usize>,
    pub(super) any_owed: bool,
    pub(super) any_withheld: bool,
}

impl<Msg: Data> Inputs<'_, Msg> {
    /// An owed input is a task by itself, and its move is its name.
    #[inline(always)]
    fn offer(&mut self, owed: bool, input: Msg, make: impl FnOnce(Pid, Msg) -> NetworkMove<Msg>) {
        let (kind, item, place) = (kind_of(&input), make(self.me, input), self.stale.next());
        let task = owed.then(|| self.moves.name(&item, false, place.or(Some(self.moves.len()))));
        self.any_owed |= owed;
        match place {
            Some(at) => self.moves.replace_with(at, Offer::local(self.me, task, kind), || item),
            None => self.moves.push_with(Offer::local(self.me, task, kind), || item),
        }
    }

    /// An input that may come or never come, such as a request.
    #[inline(always)]
    pub fn may(&mut self, input: Msg) {
        self.offer(false, input, NetworkMove::Input);
    }

    /// An input that comes in the end, such as a release, if it stays listed. Each is owed by itself.
    #[inline(always)]
    pub fn must(&mut self, input: Msg) {
        self.offer(true, input, NetworkMove::Input);
    }

    /// A timer that is set. It can fire at any moment while the `timeouts` budget lasts, and after that in
    /// its turn, when nothing else is owed.
    #[inline]
    pub fn timer(&mut self, timer: Msg) {
        if self.timers_may_fire {
            return self.offer(true, timer, NetworkMove::Timeout);
        }
        self.any_withheld = true;
        if self.moves.names.is_some() {
            self.moves.name(&NetworkMove::Timeout(self.me, timer), false, None);
        }
    }
}
