//! What lies around the processes beside the channels: disks, time, client histories and late copies.
//!
//! A state has none of this until a protocol first uses it. Its values have their types erased, so it is compiled once.

use super::disk::{Block, Disk};
use super::io::misuse;
use super::time::{Time, Window};
use crate::linearizability::{Histories, Report};
use crate::model::{AnyData, Check, Deed, Envelope, Ignored, Pid, Set, stable_hash};
use serde::Serialize;

/// What a handler does beside sending.
#[derive(Clone, Debug)]
pub(super) enum Effect {
    /// `None` erases.
    Write(Block, Option<AnyData>),
    Sync,
    SetTimer(AnyData, Window),
    CancelTimer(AnyData),
    Report(Report),
}

impl Effect {
    /// Whether a crash undoes it anyway.
    fn is_volatile(&self) -> bool {
        matches!(self, Self::SetTimer(..) | Self::CancelTimer(_))
    }

    fn deed(&self, process: Pid, sent_before: usize) -> Deed {
        let (before, timer, after) = match self {
            Self::Write(block, Some(value)) => {
                (format!("writes {block} = {}", value.value()), None, String::new())
            }
            Self::Write(block, None) => (format!("erases {block}"), None, String::new()),
            Self::Sync => ("syncs".into(), None, String::new()),
            Self::SetTimer(timer, window) => ("sets ".into(), Some(timer), format!(" to {window}")),
            Self::CancelTimer(timer) => ("cancels ".into(), Some(timer), String::new()),
            Self::Report(report) => (report.to_string(), None, String::new()),
        };
        Deed { process, sent_before, words: [before, after], timer: timer.cloned() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Environment {
    /// By process, once any has one.
    pub disks: Vec<Option<Box<Disk>>>,
    pub histories: Histories,
    pub time: Time,
    /// The copies that may arrive late, in an order that depends on nothing else.
    pub kept: Vec<Envelope<AnyData>>,
    /// Those of the handler that is running, each after so many sends. It is empty between steps.
    pub effects: Ignored<Vec<(usize, Effect)>>,
    /// Its calls and returns, on their way to the histories.
    pub reports: Vec<Report>,
}

impl Environment {
    pub fn disk(&self, process: Pid) -> Option<&Disk> {
        self.disks.get(process.index())?.as_deref()
    }

    pub fn have_disks(&self) -> Set {
        Pid::all(self.disks.len()).filter(|process| self.disks[*process].is_some()).collect()
    }

    /// Gives `me`, one of so many `processes`, a disk if it `is_starting`. Otherwise it must have one.
    pub fn open_disk(&mut self, me: Pid, processes: usize, is_starting: bool) {
        if self.disk(me).is_none() {
            if !is_starting {
                misuse(format_args!(
                    "{me} uses a disk that its `start` has not read. `start` is what runs after a crash"
                ));
            }
            self.disks.resize(processes, None);
            self.disks[me] = Some(Box::default());
        }
    }

    /// What the handler of `me` that is running finds in `block`.
    pub fn read(&self, me: Pid, block: Block) -> Option<&AnyData> {
        let own = self.effects.0.iter().rev().find_map(|(_, effect)| match effect {
            Effect::Write(other, value) if *other == block => Some(value.as_ref()),
            _ => None,
        });
        own.unwrap_or_else(|| self.disk(me)?.read(block))
    }

    pub fn keep(&mut self, copy: Envelope<AnyData>) {
        self.kept.push(copy);
        self.sort();
    }

    /// Every message and timer that waits here. [`sort`](Self::sort) must follow a change.
    #[inline(never)]
    pub fn carried(&mut self) -> Vec<Envelope<&mut AnyData>> {
        let kept =
            self.kept.iter_mut().map(|Envelope { from, to, msg }| Envelope { from: *from, to: *to, msg });
        kept.chain(self.time.carried()).collect()
    }

    /// Removes a copy that is kept.
    pub fn release(&mut self, from: Pid, to: Pid, msg: &dyn std::any::Any) {
        let at = self.kept.iter().position(|it| (it.from, it.to) == (from, to) && it.msg.is(msg));
        self.kept.remove(at.expect("a move names a copy that is kept"));
    }

    pub fn sort(&mut self) {
        self.kept.sort_by_key(|copy| (copy.from, copy.to, stable_hash(&copy.msg)));
        self.time.sort();
    }

    /// Carries out what the handler of `me` has done, but for its calls and returns, which go to `reports`.
    pub fn carry_out(&mut self, me: Pid, check: &mut Check) {
        if let Some(journal) = &mut check.journal {
            let deeds = self.effects.0.iter().map(|(sent_before, effect)| effect.deed(me, *sent_before));
            check.names.shown(|| journal.deeds.extend(deeds));
        }
        let Self { disks, time, effects, reports, .. } = self;
        let mut disk = disks.get_mut(me.index()).and_then(Option::as_mut);
        for (_, effect) in effects.0.drain(..) {
            match (effect, &mut disk) {
                (Effect::Write(block, value), Some(disk)) => disk.write(block, value),
                (Effect::Sync, Some(disk)) => disk.sync(),
                (Effect::SetTimer(timer, window), _) => time.set(me, timer, window),
                (Effect::CancelTimer(timer), _) => time.cancel(me, &timer),
                (Effect::Report(report), _) => reports.push(report),
                (Effect::Write(..) | Effect::Sync, None) => unreachable!("a process that writes has a disk"),
            }
        }
    }

    /// Carries out all that the handler of `me` has done.
    pub fn absorb(&mut self, me: Pid, check: &mut Check) {
        if !self.effects.0.is_empty() {
            self.carry_out(me, check);
            self.reports.drain(..).for_each(|report| self.histories.take(&report, check));
        }
    }
}

/// Cuts a handler short that has made so many `sends`, where `choose` says. Gives how many of those come about.
///
/// A crash before the first effect, or after the last, is one between two steps. So it is offered only if the
/// process `keeps` its variables, or there is nothing else to offer.
pub(super) fn tear(
    environment: Option<&mut Environment>,
    sends: usize,
    keeps: bool,
    check: &mut Check,
) -> usize {
    let mut none = Vec::new();
    let effects = environment.map_or(&mut none, |environment| &mut environment.effects.0);
    effects.retain(|(_, effect)| !effect.is_volatile());
    let all = sends + effects.len();
    let options = usize::from(!keeps && all > 1)..all.max(1);
    let done =
        crate::model::Choose::new(&mut |question| check.dice.answer(question)).pick("effects done", options);
    effects.truncate(effects.iter().enumerate().take_while(|(nth, (sends, _))| nth + sends < done).count());
    done - effects.len()
}
