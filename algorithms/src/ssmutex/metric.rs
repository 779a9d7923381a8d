//! The variant `metric`: each level passes up the highest metric that it has heard of.
//!
//! In the other variants every metric is 0, so that any child will do.

use super::safe::{Flaw, require};
use super::{Extension, Local, Pointer, ROOT, Rule, SsMutex, System, Token, Variant, View};
use schedfuzz_harness::Pid;

impl Local {
    /// The metric of this process.
    #[inline]
    pub(super) fn metric(&self) -> u8 {
        if let Extension::Metric { own, .. } = self.extension { own } else { 0 }
    }

    /// The metric that it reports to its parent.
    #[inline]
    pub(super) fn best(&self) -> u8 {
        if let Extension::Metric { best, .. } = self.extension { best } else { 0 }
    }
}

/// Changes the metrics as `rule` asks.
pub(super) fn carry(view: &View, rule: Rule, local: &mut Local) {
    let Extension::Metric { own, best } = &mut local.extension else { return };
    match rule {
        Rule::PassSearch => (*own, *best) = (0, 0),
        Rule::Bid(metric) => (*own, *best) = (metric, metric),
        Rule::Report(child) => *best = view.of(child).best(),
        _ => {}
    }
}

/// An active process with a higher metric than `chosen`.
pub(super) fn better_than(system: &System, chosen: Pid) -> Option<Pid> {
    let better = |other: &Local| other.active && other.metric() > system.locals[chosen].metric();
    system.processes().find(|&other| better(&system.locals[other]))
}

impl SsMutex {
    /// The highest metric that a child reports.
    #[inline]
    pub(super) fn best_below(&self, view: &View) -> u8 {
        if self.options.variant != Variant::Metric {
            return 0;
        }
        view.children().filter(|(_, child)| child.points()).map(|(_, child)| child.best()).max().unwrap_or(0)
    }

    /// What a legitimate state needs beyond sound waves and pointers.
    pub(super) fn metrics_are_sound(&self, system: &System) -> Result<(), Flaw> {
        for view in system.views().skip(1) {
            let own = view.own();
            let sound = match (own.rdy_child, own.token()) {
                (Pointer::Itself, Token::Search) => own.best() == own.metric(),
                (Pointer::Itself, Token::Ready) => own.best() == own.metric() && self.keeps_pointer(&view),
                (Pointer::Child(child), Token::Ready) => {
                    let best = self.best_below(&view);
                    own.best() == best && view.of(child).best() == best && !self.keeps_pointer(&view)
                }
                _ => true,
            };
            require(sound, view.me(), "does not report the best metric of its subtree")?;
        }
        let mut chosen = ROOT;
        while let Pointer::Child(child) = system.locals[chosen].rdy_child {
            chosen = child;
        }
        require(
            chosen == ROOT || better_than(system, chosen).is_none(),
            chosen,
            "is chosen over a better process",
        )
    }
}
