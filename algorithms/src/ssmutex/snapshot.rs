//! The variant `snapshot`: every token carries a copy of all processes' data.
//!
//! The paper leaves the data open. Here it is who holds one shared resource, and a process may become
//! active only to return the resource, or to take it when its copy shows no holder.

use super::{Extension, Local, Rule, SsMutex, System, Variant, View};
use schedfuzz_harness::{Pid, Set};

/// Who really holds the resource.
pub(super) fn holders(system: &System) -> Set {
    system.processes().filter(|&process| system.locals[process].holds()).collect()
}

impl Local {
    fn holds(&self) -> bool {
        matches!(self.extension, Extension::Snapshot { holds: true, .. })
    }

    /// Who holds the resource, as far as this process knows.
    pub(super) fn seen(&self) -> Set {
        if let Extension::Snapshot { seen, .. } = self.extension { seen } else { Set::EMPTY }
    }
}

fn with_own_entry(copy: Set, me: Pid, holds: bool) -> Set {
    (copy - Set::of(me)) | Set::when(holds, me)
}

impl SsMutex {
    /// Whether `update(active)` may give true.
    #[inline]
    pub(super) fn may_be_active(&self, view: &View) -> bool {
        self.options.variant != Variant::Snapshot || view.own().holds() || self.at_update(view).is_empty()
    }

    /// The copy that a process has when it runs `update(active)`.
    pub(super) fn at_update(&self, view: &View) -> Set {
        let copy = view.parent().map_or_else(|| self.merged(view), Local::seen);
        with_own_entry(copy, view.me(), view.own().holds())
    }

    /// When all children send a token at once, each is believed about its own subtree.
    fn merged(&self, view: &View) -> Set {
        view.children().fold(view.own().seen(), |copy, (id, child)| {
            (copy - self.subtrees[id]) | (child.seen() & self.subtrees[id])
        })
    }

    /// Takes over the copy that comes with the token, and brings the own entry up to date.
    pub(super) fn carry_snapshot(&self, view: &View, rule: Rule, own: &mut Local) {
        let copy = match (rule, view.parent()) {
            (Rule::Grant(child) | Rule::Report(child), _) => view.of(child).seen(),
            (_, Some(parent)) if rule.is_from_above() => parent.seen(),
            _ => self.merged(view),
        };
        let holds = own.holds() != rule.executes();
        own.extension = Extension::Snapshot { holds, seen: with_own_entry(copy, view.me(), holds) };
    }
}
