//! Where a model reports its properties.

use super::ids::{Closure, Convergence, DeadlockFreedom, Invariant, LeadsTo, Measure, Witness};
use super::{
    Dice, Footprint, Journal, Names, Offers, Pid, Property, PropertyId, PropertyKind, PropertySet, Set,
    ShownCall,
};

/// What one state says of 64 obligations: one report of a liveness property, for 64 processes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Mark {
    pub trigger: u64,
    pub goal: u64,
    pub reported: u64,
}

impl Mark {
    /// Who waits for the goal in this state, given who waited in the one before.
    #[inline]
    pub fn waiting(self, before: u64) -> u64 {
        (before | self.trigger) & !self.goal
    }
}

/// Some of the sets that closure properties report.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClosedSets {
    first: PropertySet,
    /// By property, for each report after its first in a state.
    later: Vec<Vec<bool>>,
}

impl ClosedSets {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.is_empty() && self.later.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.first = PropertySet::default();
        self.later.clear();
    }
}

/// Receives what a model says of a state or a step. Properties that are off are ignored.
#[derive(Clone, Debug)]
pub struct Check {
    properties: &'static [Property],
    processes: usize,
    on: PropertySet,
    /// The property of each mark of a first report. The marks of second reports follow, and so on.
    owners: Vec<PropertyId>,
    pub(crate) marks: Vec<Mark>,
    /// What the last step has reported, if anything. It joins the first reports of the state that follows.
    pub(crate) step_marks: Vec<Mark>,
    in_state: bool,
    pub(crate) failed: Option<PropertyId>,
    /// The text of the failure. `None` asks for no text.
    pub(crate) explanation: Option<String>,
    /// By property: whether it has been evaluated, triggered or reached.
    pub(crate) used: [bool; PropertyId::LIMIT],
    /// The closed sets that hold this state, and those that must.
    pub(crate) inside: ClosedSets,
    must_be_inside: ClosedSets,
    /// Whether a closure or deadlock property is on, and those that this state has reported.
    reports_sets: bool,
    reported: PropertySet,
    /// The deadlock properties that are on, and those that call this state no proper end.
    deadlocks: PropertySet,
    improper: PropertySet,
    pub(crate) measured: u64,
    /// What the last step has changed, if its adapter says.
    pub(crate) footprint: Option<Footprint>,
    pub(crate) dice: Dice,
    /// What an explanation calls the processes, and the calls that it is about.
    pub(crate) names: Names,
    pub(crate) calls: Vec<ShownCall>,
    pub(crate) journal: Option<Box<Journal>>,
}

/// Why a run must not end in a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadEnd {
    /// Somebody waits, and nothing is owed.
    DeadEnd(PropertyId),
    /// There is no move, and the state is no proper end.
    Deadlock(PropertyId),
}

impl Check {
    pub(crate) fn new(properties: &'static [Property], on: PropertySet, processes: usize) -> Self {
        let mut check = Self::idle(properties);
        check.configure(on, processes);
        check
    }

    /// Makes room for the marks of the properties that are `on`, for this many processes.
    pub(crate) fn configure(&mut self, on: PropertySet, processes: usize) {
        let words = processes.div_ceil(64);
        if (std::mem::replace(&mut self.processes, processes).div_ceil(64), self.on) == (words, on) {
            return;
        }
        (self.on, self.deadlocks) = (on, on.of_kind(self.properties, PropertyKind::DeadlockFree));
        self.reports_sets =
            !self.deadlocks.is_empty() || !on.of_kind(self.properties, PropertyKind::Closure).is_empty();
        (self.inside, self.improper) = Default::default();
        self.owners.clear();
        for (id, property) in on.among(self.properties).filter(|(_, property)| property.kind.is_liveness()) {
            self.owners.extend(std::iter::repeat_n(
                id,
                if property.kind == PropertyKind::LeadsTo { words } else { 1 },
            ));
        }
        self.marks = vec![Mark::default(); self.owners.len()];
    }

    /// A check with nothing on, for steps that are run only to see what they do.
    pub(crate) fn idle(properties: &'static [Property]) -> Self {
        let none = PropertySet::default();
        Self {
            properties,
            processes: Pid::LIMIT,
            on: none,
            owners: Vec::new(),
            marks: Vec::new(),
            step_marks: Vec::new(),
            in_state: false,
            failed: None,
            explanation: None,
            used: [false; PropertyId::LIMIT],
            inside: ClosedSets::default(),
            must_be_inside: ClosedSets::default(),
            deadlocks: none,
            reports_sets: false,
            reported: none,
            improper: none,
            measured: 0,
            footprint: None,
            dice: Dice::default(),
            names: Names::default(),
            calls: Vec::new(),
            journal: None,
        }
    }

    pub(crate) fn on(&self) -> PropertySet {
        self.on
    }

    pub(crate) fn property(&self, id: PropertyId) -> &'static Property {
        &self.properties[id.index()]
    }

    /// A check for judging the same state once more, for just these liveness `properties`.
    pub(crate) fn narrowed(&self, properties: PropertySet) -> Self {
        let mut narrow = Self::new(self.properties, properties, self.processes);
        narrow.step_marks.extend(
            self.step_marks
                .iter()
                .zip(&self.owners)
                .filter(|(_, owner)| properties.contains(**owner))
                .map(|it| it.0),
        );
        narrow
    }

    /// The property that the mark at `index` belongs to.
    pub(crate) fn owner(&self, index: usize) -> PropertyId {
        self.owners[index % self.owners.len()]
    }

    /// Which report of its property the mark at `index` is, from 0, and the process of its lowest bit.
    pub(crate) fn place(&self, index: usize) -> (usize, usize) {
        let first = self.owners.partition_point(|owner| *owner < self.owner(index));
        (index / self.owners.len(), 64 * (index % self.owners.len() - first))
    }

    /// The first property for which somebody in `waiting`, which has a word for each mark, waits.
    pub(crate) fn first_waiting(&self, waiting: &[u64]) -> Option<PropertyId> {
        waiting.iter().enumerate().filter(|(_, who)| **who != 0).map(|(mark, _)| self.owner(mark)).min()
    }

    /// Forgets the last run or step, which may have been cut short.
    #[inline]
    pub(crate) fn reset(&mut self) {
        (self.failed, self.footprint, self.in_state) = (None, None, false);
        self.step_marks.clear();
        self.dice.clear();
    }

    /// Takes the `report` of a state. If a step that is no fault has `moved` to it, it must be in the sets
    /// that `inside` has, which are those of the state before.
    #[inline(always)]
    pub(crate) fn judge<T>(&mut self, moved: bool, report: impl FnOnce(&mut Self) -> T) -> T {
        if self.reports_sets {
            std::mem::swap(&mut self.must_be_inside, &mut self.inside);
            self.inside.clear();
            if !moved {
                self.must_be_inside.clear();
            }
            (self.reported, self.improper) = Default::default();
        }
        // A loop would become a call to memset, and most models have one mark or none.
        if let [first, rest @ ..] = &mut self.marks[..] {
            *first = Mark::default();
            if !rest.is_empty() {
                rest.fill(Mark::default());
            }
        }
        if !self.step_marks.is_empty() {
            self.marks[..self.step_marks.len()].copy_from_slice(&self.step_marks);
            self.step_marks.clear();
        }
        self.in_state = true;
        let result = report(self);
        self.in_state = false;
        result
    }

    /// What is wrong with stopping in the state just judged. `waiting` gives who waits there.
    #[inline(always)]
    pub(crate) fn bad_end(
        &self,
        moves: &Offers,
        any_move: bool,
        waiting: impl FnOnce() -> Option<PropertyId>,
    ) -> Option<BadEnd> {
        if moves.any_owed | moves.any_withheld {
            return None;
        }
        let denied = || self.improper.first_outside(&PropertySet::default());
        let deadlock = || self.deadlocks.first_outside(&self.reported).into_iter().chain(denied()).min();
        (!any_move).then(deadlock).flatten().map(BadEnd::Deadlock).or_else(|| waiting().map(BadEnd::DeadEnd))
    }

    /// Whether `property` is being checked. Use it to skip costly work for one that is off.
    #[inline]
    pub fn wants(&self, property: impl Into<PropertyId>) -> bool {
        self.on.contains(property.into())
    }

    /// An invariant or precondition fails unless `condition` is true.
    /// `why` gives the values at fault, and runs only when the failure is shown.
    #[inline(always)]
    pub fn holds(&mut self, property: Invariant, condition: bool, why: impl FnOnce() -> String) {
        self.used[property.index()] = true;
        if !condition {
            self.fail(property.id(), why);
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn fail(&mut self, property: PropertyId, why: impl FnOnce() -> String) {
        if self.wants(property) && self.failed.is_none_or(|earlier| property < earlier) {
            self.failed = Some(property);
            self.explanation = self.explanation.as_ref().map(|_| self.names.shown(why));
        }
    }

    /// A witness is reached if `condition` is true.
    #[inline]
    pub fn sometimes(&mut self, witness: Witness, condition: bool) {
        self.used[witness.index()] |= condition;
    }

    /// Whenever `trigger` holds for `process`, `goal` must hold for it then or later.
    ///
    /// Each report for one process in one state is an obligation of its own, so make the same reports in
    /// the same order in every state. A report in a step counts for the first of them.
    #[inline]
    #[track_caller]
    pub fn leads_to(&mut self, property: LeadsTo, process: Pid, trigger: bool, goal: bool) {
        assert!(process.index() < self.processes, "leads_to names {process}, which does not exist");
        let bit = |condition: bool| u64::from(condition) << (process.index() % 64);
        let mark = Mark { trigger: bit(trigger), goal: bit(goal), reported: bit(true) };
        self.mark(property.id(), process.index() / 64, mark);
    }

    /// [`leads_to`](Self::leads_to) for every process at once.
    #[inline]
    pub fn each_leads_to(&mut self, property: LeadsTo, triggered: Set, at_goal: Set) {
        self.mark(
            property.id(),
            0,
            Mark { trigger: triggered.bits(), goal: at_goal.bits(), reported: u64::MAX },
        );
    }

    /// Every run must reach a state that is `legitimate`, and again after each fault. As with
    /// [`leads_to`](Self::leads_to), each report in one state is an obligation of its own.
    #[inline]
    pub fn converges(&mut self, property: Convergence, legitimate: bool) {
        self.mark(
            property.id(),
            0,
            Mark { trigger: (!legitimate).into(), goal: legitimate.into(), reported: 1 },
        );
    }

    #[inline]
    fn mark(&mut self, property: PropertyId, word: usize, mark: Mark) {
        let Some(first) = self.owners.iter().position(|owner| *owner == property) else { return };
        self.used[property.index()] |= mark.trigger != 0;
        let old = &mut self.marks[first + word];
        if self.in_state && old.reported & mark.reported == 0 {
            (old.trigger, old.goal) = (old.trigger | mark.trigger, old.goal | mark.goal);
            old.reported |= mark.reported;
        } else {
            self.mark_again(first + word, mark);
        }
    }

    /// Takes a report in a step, or one that is not the first for some of its processes.
    #[inline(never)]
    fn mark_again(&mut self, mut at: usize, Mark { trigger, goal, mut reported }: Mark) {
        if !self.in_state {
            if trigger | goal != 0 {
                self.step_marks.resize(self.owners.len(), Mark::default());
                self.step_marks[at].trigger |= trigger;
                self.step_marks[at].goal |= goal;
            }
            return;
        }
        while reported != 0 {
            if at >= self.marks.len() {
                self.marks.resize(self.marks.len() + self.owners.len(), Mark::default());
            }
            let (old, new) = (self.marks[at], reported & !self.marks[at].reported);
            self.marks[at] = Mark {
                trigger: old.trigger | trigger & new,
                goal: old.goal | goal & new,
                reported: old.reported | new,
            };
            (reported, at) = (reported & !new, at + self.owners.len());
        }
    }

    /// No step but a fault may lead from a state that is `inside` to one that is not.
    /// `why` says what puts this state outside. Each report in one state is a set of its own.
    #[inline]
    #[track_caller]
    pub fn closed(&mut self, property: Closure, inside: bool, why: impl FnOnce() -> String) {
        let id = property.id();
        if !self.wants(id) {
            return;
        }
        self.assert_in_state(id);
        self.used[id.index()] |= inside;
        let must_be_inside = if self.reported.contains(id) {
            self.closed_again(id.index(), inside)
        } else {
            self.reported.insert_if(id, true);
            self.inside.first.insert_if(id, inside);
            self.must_be_inside.first.contains(id)
        };
        if must_be_inside && !inside {
            self.fail(id, why);
        }
    }

    /// Takes a report that is not the first, and says whether the state must be in its set.
    #[inline(never)]
    fn closed_again(&mut self, property: usize, inside: bool) -> bool {
        self.inside.later.resize(self.properties.len(), Vec::new());
        let reports = &mut self.inside.later[property];
        reports.push(inside);
        self.must_be_inside.later.get(property).and_then(|before| before.get(reports.len() - 1))
            == Some(&true)
    }

    /// A run may end in this state only if it is `proper`. A state with no move is a deadlock unless it
    /// is reported, and every report calls it proper.
    #[inline]
    #[track_caller]
    pub fn proper_end(&mut self, property: DeadlockFreedom, proper: bool) {
        if self.wants(property) {
            self.assert_in_state(property.id());
            self.reported.insert_if(property.id(), true);
            self.improper.insert_if(property.id(), !proper);
        }
    }

    #[inline]
    #[track_caller]
    fn assert_in_state(&self, id: PropertyId) {
        assert!(
            self.in_state,
            "`{}` is about states, so report it in `check`",
            self.properties[id.index()].name
        );
    }

    /// Reports a number for `fuzz --maximize` to drive up.
    #[inline]
    pub fn measure(&mut self, property: Measure, value: u64) {
        if self.wants(property) {
            self.measured = self.measured.max(value);
        }
    }
}
