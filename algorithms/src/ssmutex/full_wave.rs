//! Full waves, which `full-wave` and `metric` use, and their legitimate states.
//!
//! For `full-wave` these are exactly the states that can be reached from the clean start.

use super::rules::all_answered;
use super::safe::{Flaw, require};
use super::{Pointer, ROOT, Safe, SsMutex, System, Token, Variant, View};

impl SsMutex {
    /// Whether a process answers without choosing among its children.
    #[inline]
    pub(super) fn keeps_pointer(&self, view: &View) -> bool {
        let own = view.own();
        !own.x || (own.active && own.metric() >= self.best_below(view))
    }

    /// Whether the state is legitimate for full waves, or why not.
    pub(super) fn waves_are_legitimate(&self, system: &System) -> Result<(), Flaw> {
        let by_metric = self.options.variant == Variant::Metric;
        let mut old_paths = 0;
        for view in system.views() {
            let (me, own) = (view.me(), view.own());
            let Some(parent) = view.parent() else {
                root_is_sound(system)?;
                continue;
            };
            if own.up {
                require(own.x == parent.x, me, "has missed a wave")?;
            } else {
                require(all_answered(&view), me, "has answered before its children")?;
            }
            require(pointer_is_sound(&view, by_metric), me, "has a pointer that does not fit its subtree")?;
            if !own.x && own.points() {
                // The last round's path is wiped from the top, as the next search comes down.
                old_paths += usize::from(parent.x);
                let on_path = if parent.x { old_paths == 1 } else { parent.rdy_child == Pointer::Child(me) };
                require(on_path, me, "keeps a pointer off the execution path")?;
            }
        }
        let root = system.view(ROOT);
        let chose_nobody = match root.own().x {
            true => old_paths == 0 && root.children().all(|(_, child)| !child.x),
            false => !root.own().points(),
        };
        if chose_nobody && let Some(active) = Safe::Def5.first_active(system) {
            require(false, active, "is active after a search that found nobody")?;
        }
        if by_metric { self.metrics_are_sound(system) } else { Ok(()) }
    }
}

fn root_is_sound(system: &System) -> Result<(), Flaw> {
    let view = system.view(ROOT);
    let own = view.own();
    require(!own.active || (!own.x && all_answered(&view)), ROOT, "is active in the middle of a wave")?;
    let sound = match own.rdy_child {
        Pointer::Nobody => true,
        Pointer::Child(child) => !own.x && view.of(child).points(),
        Pointer::Itself | Pointer::Stray => false,
    };
    require(sound, ROOT, "points at no active process")
}

/// Whether the pointer of a process other than the root leads to an active process, if it should.
fn pointer_is_sound(view: &View, by_metric: bool) -> bool {
    let own = view.own();
    match (own.rdy_child, own.token()) {
        (Pointer::Itself, _) => own.active,
        (Pointer::Stray, _) | (Pointer::Child(_), Token::Search) => false,
        (Pointer::Child(child), _) => (by_metric || !own.active) && view.of(child).points(),
        (Pointer::Nobody, Token::Search) => !own.active,
        (Pointer::Nobody, Token::Ready) => !own.active && view.children().all(|(_, child)| !child.points()),
        (Pointer::Nobody, Token::Execute | Token::Complete) => true,
    }
}
