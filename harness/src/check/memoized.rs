//! A network's states as rows of numbers, one for each component.
//!
//! The function of each component is pure, so it runs once for a value and an input. After that a step is a few
//! look-ups in one thread's own tables, whether it is a delivery, a timer or a fault.

use super::memo::Memo;
use super::space::{Landing, Space, Successors, Trouble, append_key, unfit};
use crate::model::{Check, Limit, Machine, Mark, Overflow, Pid, Set};
use crate::network::{
    Action, Arrival, Components, Damage, Downfall, Input, Lanes, Links, Reaction, Status, Store, Targets,
    each_fault, route,
};
use rustc_hash::FxHashMap;
use std::marker::PhantomData;
use std::sync::Arc;

/// The type of a number in a key. A search begins with the narrow one.
pub trait Lane: bytemuck::Pod + Into<u32> + Send {
    /// Every number is below this.
    const BOUND: u32;

    fn of(id: u32) -> Self;
}

impl Lane for u16 {
    const BOUND: u32 = 1 << 16;

    #[inline(always)]
    fn of(id: u32) -> Self {
        id as u16
    }
}

impl Lane for u32 {
    const BOUND: u32 = u32::MAX;

    #[inline(always)]
    fn of(id: u32) -> Self {
        id
    }
}

/// Remembers a list for each number.
struct Lists<T> {
    /// Where each begins and ends in `items`.
    spans: Vec<(u32, u32)>,
    items: Vec<T>,
}

const UNKNOWN: (u32, u32) = (1, 0);

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { spans: Vec::new(), items: Vec::new() }
    }
}

impl<T> Lists<T> {
    #[inline(always)]
    fn learn(&mut self, id: u32, compute: impl FnOnce() -> Vec<T>) -> &[T] {
        if self.spans.get(id as usize).is_none_or(|span| *span == UNKNOWN) {
            self.insert(id as usize, compute());
        }
        self.get(id)
    }

    #[inline(always)]
    fn get(&self, id: u32) -> &[T] {
        let (start, end) = self.spans[id as usize];
        &self.items[start as usize..end as usize]
    }

    #[cold]
    fn insert(&mut self, id: usize, list: Vec<T>) {
        self.spans.resize(self.spans.len().max(id + 1), UNKNOWN);
        self.spans[id] = (self.items.len() as u32, (self.items.len() + list.len()) as u32);
        self.items.extend(list);
    }
}

/// What each component of one process enables.
#[derive(Default)]
struct Enabled {
    inputs: Lists<Input>,
    arrivals: Lists<Arrival>,
}

/// What the components' functions have given.
#[derive(Default)]
struct Memos {
    /// By node and event. An event names its receiver, and what is sent names its sender.
    reactions: Memo<Reaction>,
    /// By outbox or ghost, and what is sent.
    posted: Memo<u32>,
    watched: Memo<(u32, bool)>,
    /// By process, and then by ghost and node. It is empty once the protocol is known to observe nothing.
    observed: Vec<Memo<Option<u32>>>,
    /// By event.
    torn: Memo<u32>,
    /// By process and outbox.
    fitting: Memo<bool>,
    /// By status and its new damage.
    statuses: FxHashMap<(u32, Damage), u32>,
}

pub struct Memoized<L> {
    pub components: Arc<dyn Components>,
    links: Links,
    can_fail: Set,
    /// By process, the event of its restart.
    restarts: Vec<u32>,
    enabled: Vec<Enabled>,
    memos: Memos,
    /// Whether the protocol may have a bound of its own.
    has_bound: bool,
    /// The state last turned to, and its status.
    row: Vec<u32>,
    status: (u32, Status),
    scratch: Vec<u32>,
    lane: PhantomData<L>,
}

impl<L: Lane> Memoized<L> {
    pub fn new(components: Arc<dyn Components>, processes: usize) -> Self {
        Self {
            links: components.links(),
            can_fail: components.can_fail(),
            restarts: Pid::all(processes).map(|me| components.restart(me)).collect(),

            components,
            enabled: (0..processes).map(|_| Enabled::default()).collect(),
            memos: Memos { observed: (0..processes).map(|_| Memo::default()).collect(), ..Memos::default() },
            has_bound: true,
            row: vec![0; Lanes::count(processes)],
            status: (u32::MAX, Status::default()),
            scratch: vec![0; Lanes::count(processes)],
            lane: PhantomData,
        }
    }

    #[inline(always)]
    fn turn_to(&mut self, key: &[u64]) {
        widen::<L>(bytemuck::cast_slice(key), &mut self.row);
        if self.status.0 != self.row[Lanes::STATUS] {
            self.status = (self.row[Lanes::STATUS], self.components.status(self.row[Lanes::STATUS]));
        }
    }

    /// [`Space::store`], also for a state in which time passes. It may be `related` to the one last turned to.
    pub fn append(&mut self, machine: &mut dyn Machine, related: bool, marks: &[Mark], key: &mut Vec<u64>) {
        if !marks.is_empty() {
            unfit();
        }
        self.scratch.copy_from_slice(&self.row);
        self.components.store(machine.slot(), &mut self.scratch, related);
        let start = key.len();
        key.resize(start + (self.scratch.len() * size_of::<L>()).div_ceil(8), 0);
        narrow::<L>(&self.scratch, bytemuck::cast_slice_mut(&mut key[start..]));
    }
}

#[inline(always)]
fn widen<L: Lane>(lanes: &[L], row: &mut [u32]) {
    row.iter_mut().zip(lanes).for_each(|(id, lane)| *id = (*lane).into());
}

fn narrow<L: Lane>(row: &[u32], lanes: &mut [L]) {
    lanes.iter_mut().zip(row).for_each(|(lane, id)| *lane = L::of(*id));
}

/// The store of a search: one successor in the making.
struct Numbers<'a, L> {
    lanes: &'a mut [L],
    damage: Damage,
    components: &'a dyn Components,
    memos: &'a mut Memos,
    scratch: &'a mut [u32],
    check: &'a mut Check,
    trouble: &'a mut Option<Trouble>,
    /// The way in which the handler goes, unless it is 0 for the first. The handler leaves the next one here.
    way: u32,
}

impl<L: Lane> Numbers<'_, L> {
    #[inline(never)]
    fn within_bounds(&mut self, links: &Links, has_bound: &mut bool) -> bool {
        let Self { lanes, components, memos, scratch, .. } = self;
        let fits = |from: Pid| {
            let outbox = lanes[Lanes::outbox(from)].into();
            memos.fitting.get(from.0.into(), outbox, || components.fits(from, outbox))
        };
        if links.channel_bound != Limit::Unbounded && !Pid::all(scratch.len() / 2 - 1).all(fits) {
            return false;
        }
        if *has_bound {
            widen(lanes, scratch);
            match components.within_bounds(scratch, &self.damage) {
                Some(within) => return within,
                None => *has_bound = false,
            }
        }
        true
    }
}

impl<'a, L: Lane> Store for Numbers<'a, L> {
    type Place = &'a Arrival;
    type Event = u32;

    #[inline(always)]
    fn damage(&self) -> &Damage {
        &self.damage
    }

    #[inline(always)]
    fn change_damage(&mut self, change: impl FnOnce(&mut Damage)) {
        change(&mut self.damage);
        let (status, damage) = (self.lanes[Lanes::STATUS].into(), self.damage);
        let changed = self
            .memos
            .statuses
            .entry((status, damage))
            .or_insert_with(|| self.components.with_damage(status, damage));
        self.lanes[Lanes::STATUS] = L::of(*changed);
    }

    #[inline(always)]
    fn take(&mut self, arrival: &Arrival) -> u32 {
        self.lanes[Lanes::outbox(arrival.from)] = L::of(arrival.taken);
        arrival.event
    }

    #[inline(always)]
    fn duplicate(&mut self, arrival: &Arrival) {
        self.lanes[Lanes::outbox(arrival.from)] = L::of(arrival.duplicated);
    }

    #[inline(always)]
    fn handle(&mut self, me: Pid, event: u32, torn: bool) -> bool {
        let Self { lanes, components, memos, check, .. } = self;
        let node = lanes[Lanes::node(me)].into();
        let event = match self.way {
            0 if torn => memos.torn.get(event, 0, || components.torn(event)),
            0 => event,
            later => later,
        };
        let Reaction { node, sent, next_way, renumbers, mut fails, is_erratic } =
            memos.reactions.get(node, event, || {
                let reaction = components.react(me, node, event, check);
                if check.step_marks.is_empty() { reaction } else { unfit() }
            });
        (lanes[Lanes::node(me)], self.way) = (L::of(node), next_way);
        if sent != 0 {
            let (outbox, ghost) = (lanes[Lanes::outbox(me)].into(), lanes[Lanes::GHOST].into());
            lanes[Lanes::outbox(me)] =
                L::of(memos.posted.get(outbox, sent, || components.post(me, outbox, sent)));
            let (ghost, has_failed) = memos.watched.get(ghost, sent, || components.watch(ghost, sent, check));
            (lanes[Lanes::GHOST], fails) = (L::of(ghost), fails | has_failed);
        }
        if let Some(observed) = memos.observed.get_mut(me.index()) {
            let ghost = lanes[Lanes::GHOST].into();
            match observed.get(ghost, node, || components.observe(ghost, me, node)) {
                Some(ghost) => lanes[Lanes::GHOST] = L::of(ghost),
                None => memos.observed.clear(),
            }
        }
        if fails {
            *self.trouble = Some(if is_erratic { Trouble::Erratic } else { Trouble::Step });
        }
        renumbers
    }

    #[inline(never)]
    fn renumber(&mut self, by: Pid) {
        widen(self.lanes, self.scratch);
        self.components.renumber(self.scratch, by);
        narrow(self.scratch, self.lanes);
    }
}

impl<L: Lane> Space for Memoized<L> {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self::new(Arc::clone(&self.components), self.enabled.len()))
    }

    fn inspect(&mut self, key: &[u64], moved: bool, check: &mut Check) {
        self.turn_to(key);
        check.judge(moved, |check| self.components.inspect(&self.row, &self.status.1.damage, check));
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        self.turn_to(key);
        let Self { links, enabled, memos, has_bound, row, scratch, .. } = self;
        let (components, Status { damage, is_calm, .. }, processes) =
            (&*self.components, self.status.1, Pid::all(enabled.len()));
        let (node, outbox) = (|me| row[Lanes::node(me)], |me| row[Lanes::outbox(me)]);
        let timers_may_fire = damage.timeouts < links.timeouts;
        let (mut any_owed, mut any_withheld, mut any_input) = (damage.awaits_repair(), false, false);
        for (me, enabled) in processes.clone().zip(&mut *enabled) {
            // One that is held has a repair to wait for.
            any_owed |=
                !enabled.arrivals.learn(outbox(me), || components.arrivals(me, outbox(me))).is_empty();
            if damage.idle().contains(me) {
                continue;
            }
            for input in enabled.inputs.learn(node(me), || components.inputs(me, node(me))) {
                let is_withheld = input.is_timer & !timers_may_fire;
                (any_owed, any_withheld) =
                    (any_owed | input.is_owed & !is_withheld, any_withheld | is_withheld);
                any_input |= !is_withheld;
            }
        }
        (out.moves.any_owed, out.moves.any_withheld, out.any_move) =
            (any_owed, any_withheld, any_owed | any_input);
        let has_faults = !links.is_reliable() && !is_calm;
        let have_disks = if has_faults && damage.allows(links, Downfall::Crash) {
            components.have_disks(row)
        } else {
            Set::EMPTY
        };
        let targets = Targets { everyone: Set::all(enabled.len()), can_fail: self.can_fail, have_disks };
        let may_tear = has_faults && (!have_disks.is_empty() || damage.allows(links, Downfall::Stop));

        // `None` only asks whether this state is within bounds.
        let mut take =
            |action: Option<Action<&Arrival, u32>>, is_fault: bool, downfall, out: &mut Successors| {
                let mut way = 0;
                loop {
                    let (start, is_bounded) =
                        (out.words.len(), *has_bound || links.channel_bound != Limit::Unbounded);
                    if out.trouble.is_some() || action.is_none() && !is_bounded {
                        return true;
                    }
                    append_key(&mut out.words, key);
                    let lanes: &mut [L] = bytemuck::cast_slice_mut(&mut out.words[start..]);
                    let mut store = Numbers {
                        lanes,
                        damage,
                        components,
                        memos,
                        scratch,
                        check,
                        trouble: &mut out.trouble,
                        way,
                    };
                    action.into_iter().for_each(|action| route(&mut store, action, downfall));
                    let within_bounds = !is_bounded || store.within_bounds(links, has_bound);
                    way = store.way;
                    match action {
                        Some(_) => _ = out.end_step(Landing { is_fault, is_pruned: !within_bounds }, check),
                        None => out.words.truncate(start),
                    }
                    if way == 0 || out.is_cut {
                        return within_bounds;
                    }
                }
            };
        out.is_outside = !take(None, false, None, out);
        if out.is_outside {
            return;
        }
        let mut regular = Vec::new();
        let mut make = |action| {
            if may_tear {
                regular.push(action);
            }
            take(Some(action), false, None, out);
        };
        for (me, enabled) in processes.clone().zip(&*enabled).filter(|(me, _)| !damage.idle().contains(*me)) {
            for input in
                enabled.inputs.get(node(me)).iter().filter(|input| timers_may_fire || !input.is_timer)
            {
                make(if input.is_timer {
                    Action::Timeout(me, input.event)
                } else {
                    Action::Input(me, input.event)
                });
            }
        }
        damage.crashed().iter().for_each(|me| make(Action::Restart(me, self.restarts[me])));
        damage.paused.iter().for_each(|me| make(Action::Resume(me)));
        if !damage.cut_off.is_empty() {
            make(Action::Heal);
        }
        let arrivals = processes.zip(&*enabled).flat_map(|(me, enabled)| enabled.arrivals.get(outbox(me)));
        let holds_any = damage.holds_any();
        let arrivals = arrivals.filter(|it| !(holds_any && damage.holds(it.from, it.to)));
        arrivals.clone().for_each(|it| make(Action::Deliver(it.from, it.to, it)));
        let arrivals = arrivals.map(|it| (it.from, it.to, it));
        if has_faults {
            each_fault(links, &damage, targets, arrivals, |fault| _ = take(Some(fault), true, None, out));
        }
        for how in [Downfall::Crash, Downfall::Stop].into_iter().filter(|_| may_tear) {
            let tearable = targets.tearable(links, &damage, how);
            for action in regular
                .iter()
                .filter(|action| action.handler(&damage).is_some_and(|me| tearable.contains(me)))
            {
                take(Some(*action), true, Some(how), out);
            }
        }
    }

    fn load(&mut self, key: &[u64], machine: &mut dyn Machine) {
        self.turn_to(key);
        self.components.load(&self.row, machine.slot());
    }

    fn store(&mut self, machine: &mut dyn Machine, marks: &[Mark], key: &mut Vec<u64>) {
        self.append(machine, false, marks, key);
        if self.components.status(self.scratch[Lanes::STATUS]).is_timed {
            std::panic::resume_unwind(Box::new(Overflow::Timed));
        }
    }
}
