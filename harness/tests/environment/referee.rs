//! Every order in which a script's tags can be handled, found tick by tick with no code of the harness.
//!
//! Every bound on a time includes its ends, so whole ticks give each order that any real times do.

use crate::script::{Op, Script, Tag};
use std::collections::{BTreeMap, BTreeSet, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    Loss,
    Duplicate,
    LateDuplicate,
    Crash,
    Stop,
    Pause,
    Partition,
    OneWay,
    Holding,
}

pub struct Rules<'a> {
    pub script: &'a Script,
    pub faults: Vec<Fault>,
    pub is_fifo: bool,
    pub max_delay: Option<u32>,
    /// By a half.
    pub drifts: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Health {
    #[default]
    Up,
    Paused,
    Down,
    Stopped,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Process {
    health: Health,
    tick: u32,
    /// The least and the most time that is left, or `None` if it has run out in a pause.
    timers: BTreeMap<Tag, Option<(u32, u32)>>,
    has_disk: bool,
    synced: [u8; 2],
    unsynced: Vec<(usize, u8)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Message {
    from: usize,
    to: usize,
    tag: Tag,
    age: u32,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    handled: Vec<Tag>,
    processes: [Process; 2],
    messages: Vec<Message>,
    kept: Option<Message>,
    unspent: Vec<Fault>,
    /// The fault, and whose messages it loses if it is one-way.
    partition: Option<(Fault, usize)>,
}

impl State {
    fn holds(&self, it: &Message) -> bool {
        self.processes[it.to].health == Health::Paused
            || it.from != it.to && matches!(self.partition, Some((Fault::Holding, _)))
    }

    fn drops(&self, it: &Message) -> bool {
        let is_cut =
            self.partition.is_some_and(|cut| cut.0 == Fault::Partition || cut == (Fault::OneWay, it.from));
        matches!(self.processes[it.to].health, Health::Down | Health::Stopped) || it.from != it.to && is_cut
    }

    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut next = self.clone();
        change(&mut next);
        next
    }

    fn spend(&self, fault: Fault, change: impl FnOnce(&mut Self)) -> Option<Self> {
        let at = self.unspent.iter().position(|other| *other == fault)?;
        Some(self.with(|next| {
            next.unspent.remove(at);
            change(next);
        }))
    }

    fn fell(&self, me: usize, fault: Fault) -> Option<Self> {
        self.spend(fault, |next| {
            next.processes[me].health = if fault == Fault::Crash { Health::Down } else { Health::Stopped };
            next.processes[me].timers.clear();
        })
    }
}

impl Rules<'_> {
    pub fn orders(&self) -> BTreeSet<Vec<Tag>> {
        let ticks: &[u32] = if self.drifts { &[1, 2, 3] } else { &[1] };
        let mut todo = vec![State { unspent: self.faults.clone(), ..State::default() }];
        for me in 0..2 {
            let paced = todo
                .iter()
                .flat_map(|state| ticks.iter().map(|tick| state.with(|it| it.processes[me].tick = *tick)));
            todo = paced.flat_map(|state| self.run(&state, me, self.ops(me as Tag))).collect();
        }
        let mut seen = HashSet::new();
        while let Some(mut state) = todo.pop() {
            state.messages.sort_by_key(|it| (it.from, it.to, (!self.is_fifo).then_some(*it)));
            if seen.insert(state.clone()) && Some(state.handled.len()) < self.script.longest {
                todo.extend(self.next(&state));
            }
        }
        seen.into_iter().map(|state| state.handled).collect()
    }

    fn ops(&self, tag: Tag) -> &[Op] {
        self.script.rules.get(&tag).map_or(&[], |ops| ops)
    }

    fn run(&self, state: &State, me: usize, ops: &[Op]) -> Vec<State> {
        let Some((op, rest)) = ops.split_first() else { return vec![state.clone()] };
        let mut next = state.clone();
        let own = &mut next.processes[me];
        own.has_disk |= matches!(op, Op::Read(..) | Op::Write(..) | Op::Sync);
        let sent = match *op {
            Op::Send(to, tag) => Some((to, tag..tag + 1)),
            Op::Pick(size, to, tag) => Some((to, tag..tag + size as u8)),
            Op::Read(at, to, tag) => {
                let value = own.unsynced.iter().rfind(|it| it.0 == at).map_or(own.synced[at], |it| it.1);
                Some((to, tag + value..tag + value + 1))
            }
            Op::Set(tag, least, most) => {
                own.timers.insert(tag, Some((least * own.tick, most * own.tick))).and(None)
            }
            Op::Cancel(tag) => own.timers.remove(&tag).and(None),
            Op::Write(at, value) => {
                own.unsynced.push((at, value));
                None
            }
            _ => {
                own.unsynced.drain(..).for_each(|(at, value)| own.synced[at] = value);
                None
            }
        };
        let Some((to, tags)) = sent else { return self.run(&next, me, rest) };
        let sending =
            |tag| next.with(|it| it.messages.push(Message { from: me, to: to.into(), tag, age: 0 }));
        tags.flat_map(|tag| self.run(&sending(tag), me, rest)).collect()
    }

    /// The rule of `tag` as a whole, and each beginning of it with a crash or a stop.
    fn react(&self, state: &State, me: usize, tag: Tag, is_start: bool) -> Vec<State> {
        let (ops, has_disk) = (self.ops(tag), state.processes[me].has_disk);
        let noted = state.with(|it| it.handled.extend((!is_start).then_some(tag)));
        let last_effect = ops.iter().rposition(|op| !matches!(op, Op::Set(..) | Op::Cancel(_))).unwrap_or(0);
        let begun = (0..=last_effect)
            .flat_map(|done| self.run(if has_disk { state } else { &noted }, me, &ops[..done]));
        let torn = begun
            .flat_map(|it| [it.fell(me, Fault::Stop), it.fell(me, Fault::Crash).filter(|_| has_disk)])
            .flatten();
        torn.chain(self.run(&noted, me, ops)).collect()
    }

    fn next(&self, state: &State) -> Vec<State> {
        let mut next: Vec<_> =
            self.tick(state).into_iter().chain([state.with(|it| it.partition = None)]).collect();
        for (at, message) in state.messages.iter().enumerate() {
            let is_behind =
                state.messages[..at].iter().any(|it| (it.from, it.to) == (message.from, message.to));
            if state.holds(message) || self.is_fifo && is_behind {
                continue;
            }
            let taken = state.with(|it| _ = it.messages.remove(at));
            next.extend(taken.spend(Fault::Loss, |_| ()));
            next.extend(state.spend(Fault::Duplicate, |it| it.messages.insert(at, *message)));
            next.extend(
                state.spend(Fault::LateDuplicate, |it| it.kept = Some(Message { age: 0, ..*message })),
            );
            next.extend(if state.drops(message) {
                vec![taken]
            } else {
                self.react(&taken, message.to, message.tag, false)
            });
        }
        if let Some(copy) = state.kept.filter(|it| !state.holds(it) && !state.drops(it)) {
            let taken = state.with(|it| {
                it.kept = None;
                it.handled.push(copy.tag);
            });
            next.extend(self.run(&taken, copy.to, self.ops(copy.tag)));
        }
        for me in 0..2 {
            for fault in [Fault::Partition, Fault::OneWay, Fault::Holding]
                .into_iter()
                .filter(|_| state.partition.is_none())
            {
                next.extend(state.spend(fault, |it| it.partition = Some((fault, me))));
            }
            next.extend(self.of_process(state, me));
        }
        for state in &mut next {
            let held: Vec<_> = state.messages.iter().map(|it| state.holds(it)).collect();
            state.messages.iter_mut().zip(held).filter(|it| it.1).for_each(|it| it.0.age = 0);
        }
        next
    }

    fn of_process(&self, state: &State, me: usize) -> Vec<State> {
        let (own, mut next) = (&state.processes[me], Vec::new());
        let due =
            own.timers.iter().filter(|(_, left)| left.is_none_or(|left| left.0 == 0)).map(|(tag, _)| *tag);
        let up = state.with(|it| it.processes[me].health = Health::Up);
        match own.health {
            Health::Up => {
                next.extend(due.flat_map(|tag| {
                    self.react(&state.with(|it| _ = it.processes[me].timers.remove(&tag)), me, tag, false)
                }));
                next.extend(state.spend(Fault::Pause, |it| it.processes[me].health = Health::Paused));
            }
            Health::Paused => {
                next.extend(due.map(|tag| state.with(|it| _ = it.processes[me].timers.insert(tag, None))));
                next.push(up.with(|it| {
                    it.processes[me].timers.values_mut().for_each(|left| _ = left.get_or_insert((0, 0)))
                }));
            }
            Health::Down => {
                let recovered = |subset: usize| {
                    up.with(|it| {
                        let Process { synced, unsynced, .. } = &mut it.processes[me];
                        unsynced
                            .drain(..)
                            .enumerate()
                            .filter(|(nth, _)| subset >> nth & 1 == 1)
                            .for_each(|(_, (at, value))| synced[at] = value);
                    })
                };
                return (0..1 << own.unsynced.len())
                    .flat_map(|subset| self.react(&recovered(subset), me, me as Tag, true))
                    .collect();
            }
            Health::Stopped => return next,
        }
        next.extend([Fault::Crash, Fault::Stop].into_iter().flat_map(|fault| state.fell(me, fault)));
        next
    }

    fn tick(&self, state: &State) -> Option<State> {
        let mut next = state.clone();
        for (least, most) in next.processes.iter_mut().flat_map(|it| it.timers.values_mut()).flatten() {
            (*least, *most) = (least.saturating_sub(1), most.checked_sub(1)?);
        }
        if let Some(delay) = self.max_delay {
            for message in next.messages.iter_mut().filter(|it| !state.holds(it)) {
                message.age = Some(message.age + 1).filter(|age| *age <= delay << u32::from(self.drifts))?;
            }
        }
        Some(next)
    }
}
