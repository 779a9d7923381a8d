//! Parameters that are smaller, and under which the failure is still one.

use crate::model::{Draw, DynModel, Pid, PropertyId, Role};
use crate::run::{aside, catch, prepare};

/// The roles of the parameters that edits lower.
pub const SIZES: &[Role] = &[Role::Size, Role::Budget];

/// What a failure was found under.
pub struct Scope {
    /// How its parameters leave the algorithm's assumptions. Smaller ones may do so only in the same way.
    outside_assumptions: Option<String>,
    /// The broken property, if it applies to them.
    property: Option<PropertyId>,
}

impl Scope {
    pub fn of(model: &DynModel, property: Option<PropertyId>) -> Self {
        Self {
            outside_assumptions: model.outside_assumptions(),
            property: property.filter(|it| model.applies(*it)),
        }
    }

    /// What `make` gives, ready to run, if the model accepts it and it is within this scope.
    fn accepted(&self, make: impl FnOnce() -> Option<DynModel>) -> Option<DynModel> {
        let is_within = |model: &DynModel| {
            let note = model.outside_assumptions();
            (note.is_none() || note == self.outside_assumptions)
                && self.property.is_none_or(|it| model.applies(it))
        };
        aside(|| catch(|| prepare(&make()?).ok().filter(is_within))).ok().flatten()
    }

    pub fn without(&self, model: &DynModel, gone: Pid) -> Option<DynModel> {
        self.accepted(|| model.without(gone))
    }

    /// `model` with one process fewer, with two fewer, and so on for a while.
    pub fn with_fewer_processes(&self, model: &DynModel) -> Vec<DynModel> {
        let fewer =
            |model: &DynModel| Pid::all(model.processes()).rev().find_map(|gone| self.without(model, gone));
        std::iter::successors(fewer(model), fewer).take(64).collect()
    }

    /// `model` with its `nth` parameter of these `roles` one lower. The outer `None` says that there is none.
    pub fn with_lower(&self, model: &DynModel, roles: &[Role], nth: usize) -> Option<Option<DynModel>> {
        let mut seen = 0;
        let lowered = self.accepted(|| {
            Draw::lowered(
                |draw| model.drawn(draw),
                |knob| {
                    seen += usize::from(roles.contains(&knob.role));
                    seen == nth + 1
                },
            )
        });
        (seen > nth).then_some(lowered)
    }
}
