//! What a process can do in a step, and which steps it can begin.

use super::environment::{Effect, Environment};
use super::sealed::Sealed;
use super::{Envelope, File, NetworkMove, Window};
use crate::linearizability::{Object, Specification};
use crate::model::ids::Witness;
use crate::model::{AnyData, Check, Choose, Data, Moves, Offer, Options, Pid, Question, Set, Value, kind_of};
use std::ops::Range;

/// Where the effects of a handler go.
pub(super) struct Outlets<'a, Msg> {
    pub check: &'a mut Check,
    pub sent: &'a mut Vec<Envelope<Msg>>,
    pub environment: &'a mut Sealed,
}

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
    pub(super) environment: &'a mut Sealed,
    /// In a start or a restart, what answers its choices.
    pub(super) start: Option<&'a dyn Fn(&Question) -> u64>,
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

    fn choose<T>(&mut self, ask: impl FnOnce(&mut Choose, &mut Sealed) -> T) -> T {
        let Self { start, check, environment, .. } = self;
        let mut answer =
            |question: &Question| start.map_or_else(|| check.dice.answer(question), |start| start(question));
        ask(&mut Choose::new(&mut answer), environment)
    }

    /// One of `options`. `check` tries each, a trace records it under `name`, and the shrinker prefers earlier ones.
    ///
    /// It is no fair coin: a liveness property must hold even if the same option comes every time.
    pub fn pick<O: Options>(&mut self, name: &'static str, options: O) -> O::Item {
        if options.size() == 0 && self.start.is_none() {
            misuse(format_args!("`{name}` has no options"));
        }
        self.choose(|choose, _| choose.pick(name, options))
    }

    /// False or true.
    pub fn flag(&mut self, name: &'static str) -> bool {
        self.pick(name, [false, true])
    }

    fn emit(&mut self, effect: Effect) {
        self.environment.open().effects.0.push((self.sent.len(), effect));
    }

    /// Has `timer` handled after so many ticks of this process's clock, or at any time in a range of them.
    /// An equal timer that is set begins again. A crash cancels it.
    pub fn set_timer(&mut self, timer: Msg, after: impl Into<Window>) {
        let window = after.into();
        if window.least > window.most {
            misuse(format_args!("{} is set to {window}, which is empty", Value::of(&timer)));
        }
        self.emit(Effect::SetTimer(AnyData::new(timer), window));
    }

    /// Keeps `timer` from firing, if [`set_timer`](Self::set_timer) has set it.
    pub fn cancel_timer(&mut self, timer: Msg) {
        if self.environment.get().is_some() {
            self.emit(Effect::CancelTimer(AnyData::new(timer)));
        }
    }

    /// The ticks of this process's clock since it was first read. It runs on through a crash.
    ///
    /// It never comes back to a value, so `check` ends only if the model bounds the time.
    pub fn now(&mut self) -> u64 {
        let me = self.me;
        self.choose(|choose, environment| environment.open().time.read(me, choose))
    }

    fn open_disk(&mut self) -> &Environment {
        let environment = self.environment.open();
        environment.open_disk(self.me, self.processes, self.start.is_some());
        environment
    }

    /// What this process's disk has in `file`, synced or not.
    ///
    /// A process has a disk once its `start` has used it. After a crash, `start` runs again and has only the disk.
    pub fn read<T: Data>(&mut self, file: File<T>) -> Option<T> {
        let me = self.me;
        match self.open_disk().read(me, file.0)?.downcast::<T>() {
            Some(value) => Some(value.clone()),
            None => misuse(format_args!("two files of different types are named `{}`", file.0)),
        }
    }

    /// Puts `value` in `file`. Until the next [`sync`](Self::sync), a crash may keep it or not.
    pub fn write<T: Data>(&mut self, file: File<T>, value: T) {
        self.open_disk();
        self.emit(Effect::Write(file.0, Some(AnyData::new(value))));
    }

    /// Like [`write`](Self::write), and leaves `file` empty.
    pub fn erase<T: Data>(&mut self, file: File<T>) {
        self.open_disk();
        self.emit(Effect::Write(file.0, None));
    }

    /// Makes every write so far durable, before anything that follows.
    pub fn sync(&mut self) {
        self.open_disk();
        self.emit(Effect::Sync);
    }

    /// Reports that this process calls `object`. An earlier call that is still open never returns, and may take
    /// effect at any time or not at all.
    pub fn call<S: Specification>(&mut self, object: Object<S>, call: S::Call) {
        if self.check.wants(object.property) {
            self.emit(Effect::Report(object.called(self.me, call)));
        }
    }

    /// Reports that this process's call of `object` returns `result`.
    pub fn returns<S: Specification>(&mut self, object: Object<S>, result: S::Return) {
        if self.check.wants(object.property) {
            self.emit(Effect::Report(object.returned(self.me, result)));
        }
    }
}

/// Panics for what the model has done, in a file whose panics are blamed on it.
#[cold]
pub(super) fn misuse(what: std::fmt::Arguments) -> ! {
    panic!("{what}")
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
