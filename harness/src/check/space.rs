//! A model as exhaustive search sees it: every state is a short key of words.

use super::limits::Progress;
use crate::model::{Check, Daemon, Machine, Mark, Menu, Offers, Overflow, answering};
use crate::run::{Executor, Pulse};
use std::sync::Arc;

/// One thread's access to the states of a model. Only states that are the same have the same key, and no key
/// begins with another.
///
/// A space that cannot hold a state unwinds with an [`Overflow`], and the search starts again in the next one.
pub trait Space: Send {
    /// The same space for another thread.
    fn fork(&self) -> Box<dyn Space>;

    /// Judges the state `key`: see [`Check::judge`].
    fn inspect(&mut self, key: &[u64], moved: bool, check: &mut Check);

    /// Takes the steps from the state `key`, in the order of [`each_edge`]. It stops at one that fails.
    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors);

    /// Puts the state `key` into `machine`.
    fn load(&mut self, key: &[u64], machine: &mut dyn Machine);

    /// Appends the key of the state of `machine`, which a step or a start that reported these `marks` has led to.
    fn store(&mut self, machine: &mut dyn Machine, marks: &[Mark], key: &mut Vec<u64>);
}

/// Unwinds, as this space cannot hold a state.
#[cold]
pub fn unfit() -> ! {
    std::panic::resume_unwind(Box::new(Overflow::Unfit))
}

/// The first states that a thread has `expanded`, and a sample of the rest, have their steps made twice.
#[inline]
pub fn repeats_steps(expanded: u64) -> bool {
    expanded < 4096 || expanded.is_multiple_of(128)
}

/// Calls `visit` with each step from the state of `executor` and whether it is a fault, until that returns false.
/// The free `timers` come last, if they are wanted.
#[inline]
pub fn each_step(
    executor: &mut Executor,
    timers: bool,
    mut visit: impl FnMut(&mut Executor, &[u32], bool) -> bool,
) {
    let faults = executor.faults();
    let mut alone = if timers { 0..executor.timers().end } else { 0..faults.end };
    if executor.menu().daemon != Daemon::Central {
        let menu = executor.menu();
        // The steps are all held at once, out of reach of the memory limit.
        if menu.breadth() > Menu::BREADTH_LIMIT {
            std::panic::resume_unwind(Box::new(Overflow::Breadth));
        }
        let (offers, model) = (menu.offers.to_vec(), menu.model.clone());
        if !(Menu { offers: &offers, model: &model, owed_from: 0, daemon: menu.daemon })
            .each_step(|step| visit(executor, step, false))
        {
            return;
        }
        alone.start = faults.start;
    }
    alone.all(|at| visit(executor, &[at as u32], faults.contains(&at)));
}

/// Has `make` make `step`, and then the same move with every other answer to its choices, until it returns false.
#[inline]
pub fn each_way(step: &[u32], check: &mut Check, mut make: impl FnMut(&[u32], &mut Check) -> bool) -> bool {
    let mut goes_on = make(step, check);
    while goes_on && let Some(answers) = check.dice.next_way_of_few() {
        goes_on = make(&answering(step[0], answers), check);
    }
    goes_on
}

/// Calls `visit` with the step of each edge from the state of `executor`, without making it.
pub fn each_edge(executor: &mut Executor, timers: bool, mut visit: impl FnMut(&Executor, &[u32]) -> bool) {
    let mut check = executor.understudy();
    each_step(executor, timers, |executor, step, _| {
        each_way(step, &mut check, |step, check| {
            executor.machine.rehearse(step, check);
            visit(executor, step)
        })
    });
}

/// Like [`Space::store`].
type KeyOf<'a> = &'a mut dyn FnMut(&mut dyn Machine, &[Mark], &mut Vec<u64>);

/// Takes the steps from the state of `executor`, each on that state again. `store` appends the key of where one leads.
/// If it `audits`, it makes each twice.
pub fn take_steps(
    executor: &mut Executor,
    audits: bool,
    check: &mut Check,
    out: &mut Successors,
    store: KeyOf,
) {
    executor.relist();
    out.describe(executor);
    if out.is_outside {
        return;
    }
    let state = executor.machine.state();
    // The list of moves stays as it is.
    each_step(executor, false, |Executor { machine, .. }, step, is_fault| {
        each_way(step, check, |step, check| {
            let mut make = |words: &mut Vec<u64>| {
                machine.restore(&state);
                machine.step(step, check);
                store(&mut **machine, &std::mem::take(&mut check.step_marks), words);
            };
            let (start, mut again) = (out.words.len(), Vec::new());
            make(&mut out.words);
            if audits {
                make(&mut again);
                out.trouble = (again != out.words[start..]).then_some(Trouble::Erratic);
            }
            out.end_step(Landing { is_fault, is_pruned: !machine.within_bounds() }, check)
        })
    });
}

/// Most keys are a few words, for which a call to `memcpy` costs more than the copying.
#[inline(always)]
pub fn append_key(words: &mut Vec<u64>, key: &[u64]) {
    match *key {
        [a] => words.push(a),
        [a, b] => words.extend_from_slice(&[a, b]),
        [a, b, c] => words.extend_from_slice(&[a, b, c]),
        _ => words.extend_from_slice(key),
    }
}

/// What sort of step leads to a successor.
#[derive(Clone, Copy)]
pub struct Landing {
    pub is_fault: bool,
    /// Whether it leads out of bounds. The state there is judged, and not expanded.
    pub is_pruned: bool,
}

/// What is wrong with a state. Earlier kinds have shorter counterexamples, or say more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    State,
    Step,
    /// A step has given two results.
    Erratic,
}

/// The steps from one state.
#[derive(Clone, Default)]
pub struct Successors {
    /// The keys, end to end.
    pub words: Vec<u64>,
    /// For each step, where its key ends in `words`.
    steps: Vec<(u32, Landing)>,
    /// Only the flags of this.
    pub moves: Offers,
    pub any_move: bool,
    pub any_strong: bool,
    /// Whether the state is out of bounds, so that no step is taken.
    pub is_outside: bool,
    pub trouble: Option<Trouble>,
    /// Set while the search may stop between two steps of one state.
    pub limits: Option<Limits>,
    /// Whether it has, so that there are more steps than these.
    pub is_cut: bool,
    /// How many of `words` the limits know of.
    declared: usize,
}

/// Whom a state with many steps reports to on the way.
#[derive(Clone)]
pub struct Limits {
    pub status: Arc<Progress>,
    pub pulse: Arc<Pulse>,
}

impl Limits {
    /// Shows life, and says whether to go on.
    pub fn go_on(&self) -> bool {
        self.pulse.renew();
        !self.status.stopping()
    }
}

impl Successors {
    /// Forgets the last state.
    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
        self.steps.clear();
        (self.trouble, self.is_cut, self.declared) = (None, false, 0);
    }

    /// Notes what is enabled in the state of `executor`.
    #[inline]
    pub fn describe(&mut self, executor: &Executor) {
        let offers = executor.machine.offers();
        (self.moves.any_owed, self.moves.any_withheld) = (offers.any_owed, offers.any_withheld);
        (self.any_move, self.is_outside) = (executor.regular() > 0, !executor.machine.within_bounds());
        self.any_strong = offers.any_owed
            && offers.list.iter().any(|offer| offer.task.is_some_and(|task| task.is_strong()));
    }

    /// Ends a step whose key has just been appended to `words`. False if it has failed, or is to be the last.
    #[inline]
    pub fn end_step(&mut self, landing: Landing, check: &mut Check) -> bool {
        self.steps.push((self.words.len() as u32, landing));
        if check.failed.is_some() {
            self.trouble = Some(Trouble::Step);
        }
        if self.steps.len().is_multiple_of(16) {
            self.look_at_limits();
        }
        self.trouble.is_none() && !self.is_cut
    }

    #[inline(never)]
    fn look_at_limits(&mut self) {
        let Some(limits) = &self.limits else { return };
        if self.words.len() - self.declared > 1 << 15 {
            limits.status.expect(
                8 * (self.words.len() - std::mem::replace(&mut self.declared, self.words.len())) as u64,
            );
        }
        self.is_cut = !limits.go_on();
    }

    /// Each step's key and landing.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&[u64], Landing)> {
        let mut start = 0;
        self.steps.iter().map(move |&(end, landing)| {
            (&self.words[std::mem::replace(&mut start, end as usize)..end as usize], landing)
        })
    }
}

/// Asks the processor to fetch `place`, which will be read soon.
#[inline(always)]
#[allow(unsafe_code, reason = "a search mostly waits for memory, and a plain load would wait too")]
pub fn prefetch<T>(place: *const T) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the instruction is there, and it neither reads through the pointer nor faults on it.
    unsafe {
        std::arch::x86_64::_mm_prefetch(place.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = place;
}
