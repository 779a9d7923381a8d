//! Where a model reports its properties.

use super::{Footprint, Pid, Property, PropertyId, PropertyKind, PropertySet, Set};

/// The two sides of a leads-to property in one state, for 64 processes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mark {
    pub trigger: u64,
    pub goal: u64,
}

impl Mark {
    /// Who waits for the goal in this state, given who waited in the one before.
    #[inline]
    pub fn waiting(self, before: u64) -> u64 {
        (before | self.trigger) & !self.goal
    }
}

/// Receives what a model says of a state or a step. Properties that are off are ignored.
#[derive(Clone, Debug)]
pub struct Check {
    properties: &'static [Property],
    processes: usize,
    on: PropertySet,
    /// The property of each mark.
    owners: Vec<PropertyId>,
    pub(crate) marks: Vec<Mark>,
    pub(crate) failed: Option<PropertyId>,
    /// The text of the failure. `None` asks for no text.
    pub(crate) explanation: Option<String>,
    pub(crate) reached: PropertySet,
    /// The closure properties whose sets hold this state, and those that must.
    pub(crate) inside: PropertySet,
    pub(crate) must_be_inside: PropertySet,
    pub(crate) measured: u64,
    /// What the last step has changed, if its adapter says.
    pub(crate) footprint: Option<Footprint>,
}

impl Check {
    pub(crate) fn new(properties: &'static [Property], on: PropertySet, processes: usize) -> Self {
        let mut check = Self { on, processes: 0, ..Self::idle(properties) };
        check.set_processes(processes);
        check
    }

    /// Makes room for the marks of this many processes.
    pub(crate) fn set_processes(&mut self, processes: usize) {
        if std::mem::replace(&mut self.processes, processes).div_ceil(64) == processes.div_ceil(64) {
            return;
        }
        self.owners.clear();
        for (id, property) in
            self.on.among(self.properties).filter(|(_, property)| property.kind.is_liveness())
        {
            let words = if property.kind == PropertyKind::LeadsTo { processes.div_ceil(64) } else { 1 };
            self.owners.extend(std::iter::repeat_n(id, words));
        }
        self.marks.resize(self.owners.len(), Mark::default());
    }

    /// A check with nothing on, for steps that are run only to see what they do.
    #[inline]
    pub(crate) fn idle(properties: &'static [Property]) -> Self {
        Self {
            properties,
            processes: Pid::LIMIT,
            on: PropertySet::default(),
            owners: Vec::new(),
            marks: Vec::new(),
            failed: None,
            explanation: None,
            reached: PropertySet::default(),
            inside: PropertySet::default(),
            must_be_inside: PropertySet::default(),
            measured: 0,
            footprint: None,
        }
    }

    /// A check for preconditions that fail before there is a state.
    pub(crate) fn at_start(properties: &'static [Property]) -> Self {
        Self { on: PropertySet::ALL, ..Self::idle(properties) }
    }

    /// The property that each of `marks` belongs to.
    pub(crate) fn owners(&self) -> &[PropertyId] {
        &self.owners
    }

    /// Forgets what was said of the last state.
    #[inline]
    pub(crate) fn begin_state(&mut self, must_be_inside: PropertySet) {
        self.must_be_inside = must_be_inside;
        self.inside = PropertySet::default();
        // A loop would become a call to memset, and most models have one mark or none.
        if let [first, rest @ ..] = &mut self.marks[..] {
            *first = Mark::default();
            if !rest.is_empty() {
                rest.fill(Mark::default());
            }
        }
    }

    /// Whether `property` is being checked. Use it to skip costly work for one that is off.
    #[inline]
    pub fn wants(&self, property: PropertyId) -> bool {
        self.on.contains(property)
    }

    /// An invariant or precondition fails unless `condition` is true.
    /// `why` gives the values at fault, and runs only when the failure is shown.
    #[inline(always)]
    pub fn holds(&mut self, property: PropertyId, condition: bool, why: impl FnOnce() -> String) {
        if !condition {
            self.fail(property, why);
        }
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, property: PropertyId, why: impl FnOnce() -> String) {
        if self.wants(property) && self.failed.is_none_or(|earlier| property < earlier) {
            self.failed = Some(property);
            self.explanation = self.explanation.as_ref().map(|_| why());
        }
    }

    /// A witness is reached if `condition` is true.
    #[inline]
    pub fn sometimes(&mut self, witness: PropertyId, condition: bool) {
        self.reached.insert_if(witness, condition);
    }

    /// Whenever `trigger` holds for `process`, `goal` must hold for it then or later.
    #[inline]
    pub fn leads_to(&mut self, property: PropertyId, process: Pid, trigger: bool, goal: bool) {
        assert!(process.index() < self.processes, "leads_to names {process}, which does not exist");
        let bit = |condition: bool| u64::from(condition) << (process.index() % 64);
        self.mark(property, PropertyKind::LeadsTo, process.index() / 64, bit(trigger), bit(goal));
    }

    /// [`leads_to`](Self::leads_to) for every process at once.
    #[inline]
    pub fn each_leads_to(&mut self, property: PropertyId, triggered: Set, at_goal: Set) {
        self.mark(property, PropertyKind::LeadsTo, 0, triggered.bits(), at_goal.bits());
    }

    /// Every run must reach a state that is `legitimate`, and again after each fault.
    #[inline]
    pub fn converges(&mut self, property: PropertyId, legitimate: bool) {
        self.mark(property, PropertyKind::Convergence, 0, u64::from(!legitimate), u64::from(legitimate));
    }

    #[inline]
    fn mark(&mut self, property: PropertyId, kind: PropertyKind, word: usize, trigger: u64, goal: u64) {
        self.expect(property, kind);
        if let Some(first) = self.owners.iter().position(|owner| *owner == property) {
            let mark = &mut self.marks[first + word];
            mark.trigger |= trigger;
            mark.goal |= goal;
        }
    }

    /// No step but a fault may lead from a state that is `inside` to one that is not.
    /// `why` says what puts this state outside.
    #[inline]
    pub fn closed(&mut self, property: PropertyId, inside: bool, why: impl FnOnce() -> String) {
        self.inside.insert_if(property, inside & self.wants(property));
        self.holds(property, inside | !self.must_be_inside.contains(property), why);
    }

    /// Reports a number for `fuzz --maximize` to drive up.
    #[inline]
    pub fn measure(&mut self, property: PropertyId, value: u64) {
        if self.wants(property) {
            self.measured = self.measured.max(value);
        }
    }

    /// A property reported as another kind than declared would never be checked.
    #[inline]
    fn expect(&self, property: PropertyId, kind: PropertyKind) {
        let declared = &self.properties[property.index()];
        assert!(
            declared.kind == kind,
            "`{}` is declared as {:?}, not {kind:?}",
            declared.name,
            declared.kind
        );
    }
}
