//! Algorithm 1 (the root) and Algorithm 2 (the others). Numbers are their lines.

use super::{Local, Pointer, SsMutex, Step, Variant, View};
use schedfuzz_harness::{Limit, Pid};
use serde::{Deserialize, Serialize};
use std::fmt;

/// One way through Algorithm 1 or 2. It fixes the result of `update(active)` and the child of `∃ch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rule {
    /// Root, 1-2: sends Execute towards a child that has found an active process.
    Grant(Pid),
    /// Root, 4-5: no child has found one.
    GrantNone,
    /// Root, 7-8 and 12: is not active, and starts the next search.
    Restart,
    /// Root, 7-10: is active, and executes.
    ExecuteAtRoot,
    /// 3-5: is chosen and active, and executes.
    Execute,
    /// 6-7: is chosen, and passes Execute on.
    PassExecute,
    /// 9 and 12: is not chosen, or has nobody to pass Execute to.
    Decline,
    /// 15-16: receives Search and is not active.
    PassSearch,
    /// 15-18: receives Search and is active.
    Request,
    /// 22-23: takes the answer of a child that points somewhere.
    Report(Pid),
    /// 24-25: all children have answered, and none points anywhere.
    ReportNone,
    /// In full waves: all children have answered, and the process keeps its pointer.
    Answer,
    /// Under `metric`: `Request`, with the metric of the process.
    Bid(u8),
}

impl Rule {
    /// Whether the rule runs `executeAction`.
    #[inline]
    pub fn executes(self) -> bool {
        matches!(self, Self::Execute | Self::ExecuteAtRoot)
    }

    /// Whether it takes a token from the parent.
    #[inline]
    pub(super) fn is_from_above(self) -> bool {
        use Rule::{Bid, Decline, Execute, PassExecute, PassSearch, Request};
        matches!(self, Execute | PassExecute | Decline | PassSearch | Request | Bid(_))
    }
}

/// Whether every child has answered the wave of this process.
#[inline]
pub(super) fn all_answered(view: &View) -> bool {
    view.children().all(|(_, child)| child.answers(view.own()))
}

impl SsMutex {
    #[inline]
    pub(super) fn root_rules(&self, view: &View, offer: &mut impl FnMut(Rule)) {
        let own = view.own();
        if own.x {
            self.collect(view, Rule::Grant, Rule::GrantNone, offer);
        } else if all_answered(view) {
            offer(Rule::Restart);
            let in_a_row = if own.active { own.repeats + 1 } else { 0 };
            if self.options.root_burst.allows(in_a_row + 1) && self.may_be_active(view) {
                offer(Rule::ExecuteAtRoot);
            }
        }
    }

    #[inline]
    pub(super) fn other_rules(&self, view: &View, parent: &Local, offer: &mut impl FnMut(Rule)) {
        let (own, by_metric) = (view.own(), self.options.variant == Variant::Metric);
        if parent.x != own.x && own.x {
            let chosen = parent.rdy_child == Pointer::Child(view.me());
            // Under `metric` an active process may have given way to a better one below it.
            let wants_it = own.active && (!by_metric || own.rdy_child == Pointer::Itself);
            offer(match own.rdy_child {
                _ if chosen && wants_it => Rule::Execute,
                Pointer::Child(_) if chosen => Rule::PassExecute,
                _ => Rule::Decline,
            });
        } else if parent.x != own.x {
            offer(Rule::PassSearch);
            if by_metric {
                (0..self.options.metrics).map(Rule::Bid).for_each(offer);
            } else if self.may_be_active(view) {
                offer(Rule::Request);
            }
        } else if own.up && self.waits_for_all() && self.keeps_pointer(view) {
            if all_answered(view) {
                offer(Rule::Answer);
            }
        } else if own.up {
            self.collect(view, Rule::Report, Rule::ReportNone, offer);
        }
    }

    /// The two guards on the children's answers: 1 and 4 at the root, 22 and 24 elsewhere.
    #[inline]
    fn collect(&self, view: &View, some: fn(Pid) -> Rule, none: Rule, offer: &mut impl FnMut(Rule)) {
        let all_answered = all_answered(view);
        if self.waits_for_all() && !all_answered {
            return;
        }
        let best = self.best_below(view);
        let mut found = false;
        for (id, child) in view.children() {
            if child.answers(view.own()) && child.points() && child.best() == best {
                found = true;
                offer(some(id));
            }
        }
        if all_answered && !found {
            offer(none);
        }
    }

    /// Changes the variables of Figure 1.
    #[inline]
    pub(super) fn run(&self, view: &View, rule: Rule, own: &mut Local) {
        match rule {
            Rule::Grant(child) => (own.rdy_child, own.x) = (Pointer::Child(child), false),
            Rule::GrantNone => own.x = false,
            Rule::Restart => {
                (own.active, own.rdy_child, own.x, own.repeats) = (false, Pointer::Nobody, true, 0)
            }
            Rule::ExecuteAtRoot => {
                // Without a bound, counting would only make the states endless.
                own.repeats += u32::from(own.active && self.options.root_burst != Limit::Unbounded);
                own.active = true;
            }
            Rule::Execute | Rule::Answer => own.up = false,
            Rule::PassExecute => own.up = true,
            Rule::Decline | Rule::ReportNone => (own.rdy_child, own.up) = (Pointer::Nobody, false),
            Rule::PassSearch => (own.active, own.rdy_child, own.up) = (false, Pointer::Nobody, true),
            Rule::Request | Rule::Bid(_) => {
                (own.active, own.rdy_child, own.up) = (true, Pointer::Itself, false)
            }
            Rule::Report(child) => (own.rdy_child, own.up) = (Pointer::Child(child), false),
        }
        if rule.is_from_above() {
            own.x = !own.x;
            own.up = (own.up || self.waits_for_all()) && !view.place().children().is_empty();
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Grant(child) => write!(f, "sends Execute towards {child}"),
            Self::GrantNone => f.write_str("sends Execute to nobody"),
            Self::Restart => f.write_str("starts a search"),
            Self::Execute | Self::ExecuteAtRoot => f.write_str("executes"),
            Self::PassExecute => f.write_str("passes Execute on"),
            Self::Decline => f.write_str("declines Execute"),
            Self::PassSearch => f.write_str("takes Search, inactive"),
            Self::Request => f.write_str("takes Search, active"),
            Self::Bid(metric) => write!(f, "takes Search, active with metric {metric}"),
            Self::Report(child) => write!(f, "reports {child}"),
            Self::ReportNone => f.write_str("reports nobody"),
            Self::Answer => f.write_str("answers"),
        }
    }
}

/// The processes that run `executeAction` in `step`.
pub(super) fn executors<'a>(step: &Step<'a>) -> impl Iterator<Item = Pid> + Clone + use<'a> {
    step.fired().filter(|(_, rule)| rule.executes()).map(|(process, _)| process)
}
