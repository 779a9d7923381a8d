//! The paper's safe states (Definitions 3 to 5) as we read them, and the closed set `legitimate`.
//!
//! The subscripts and superscripts of those definitions are garbled in our copy. Each predicate takes
//! time linear in the tree and does not allocate.

use super::{Pointer, ROOT, System, Token, View};
use schedfuzz_harness::Pid;
use std::fmt;

/// Why a state is outside a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    process: Pid,
    what: &'static str,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.process, self.what)
    }
}

/// Fails unless `condition` holds. `otherwise` says what is then wrong with `process`.
#[inline]
pub(super) fn require(condition: bool, process: Pid, otherwise: &'static str) -> Result<(), Flaw> {
    if condition { Ok(()) } else { Err(Flaw { process, what: otherwise }) }
}

/// A set of safe states for Algorithms 1 and 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safe {
    /// Definition 5, whose condition 4 counts an active root.
    Def5Printed,
    /// Definition 5, with condition 4 about the other processes only.
    Def5,
    /// The part of `Def5` that no synchronous step leaves.
    Legitimate,
}

impl Safe {
    /// Whether the state is in this set, or why not.
    pub fn admits(self, system: &System) -> Result<(), Flaw> {
        searches_are_sound(system)?;
        let end = execution_path_end(system);
        if self == Self::Legitimate {
            return execute_keeps_to_the_path(system, end);
        }
        match self.first_active(system) {
            Some(active) if !system.locals[ROOT].x => {
                require(end.is_some(), active, "is active while the root is Execute, with no execution path")
            }
            _ => system.views().skip(1).try_for_each(|view| {
                let passing = view.own().token() == Token::Execute && view.own().points();
                require(!passing, view.me(), "passes on an Execute that is not due")?;
                not_granted(&view)
            }),
        }
    }

    /// The first process that this reading counts as active.
    pub(super) fn first_active(self, system: &System) -> Option<Pid> {
        let skipped = usize::from(self != Self::Def5Printed);
        system.processes().skip(skipped).find(|&process| system.locals[process].active)
    }
}

/// Conditions 1 and 2.
pub(super) fn searches_are_sound(system: &System) -> Result<(), Flaw> {
    system.views().try_for_each(|view| search_is_sound(&view))
}

/// Conditions 1 and 2 at one process. As they hold at every process, a look at the children is enough.
#[inline]
fn search_is_sound(view: &View) -> Result<(), Flaw> {
    let own = view.own();
    match own.token() {
        Token::Search => {
            require(!own.active && !own.points(), view.me(), "is Search, but is active or points")
        }
        Token::Ready => {
            let sound = match own.rdy_child {
                Pointer::Itself => own.active,
                Pointer::Child(child) => {
                    !own.active && view.of(child).answers(own) && view.of(child).points()
                }
                Pointer::Nobody => {
                    !own.active && view.children().all(|(_, child)| child.answers(own) && !child.points())
                }
                Pointer::Stray => false,
            };
            require(sound, view.me(), "is Ready, with neither an active path nor an idle subtree")
        }
        Token::Execute | Token::Complete => Ok(()),
    }
}

#[inline]
fn not_granted(view: &View) -> Result<(), Flaw> {
    let granted =
        view.parent().is_some_and(|parent| !parent.x && parent.rdy_child == Pointer::Child(view.me()));
    require(!(view.own().x && granted), view.me(), "is granted an Execute that is not due")
}

/// The last process of the execution path (Definition 4), if there is such a path.
pub(super) fn execution_path_end(system: &System) -> Option<Pid> {
    let (mut at, mut above) = (ROOT, Token::Execute);
    loop {
        let (local, token) = (&system.locals[at], system.locals[at].token());
        // The tokens read Execute+ Ready+ or Execute+ Complete+.
        if token == Token::Search || (above != Token::Execute && token != above) {
            return None;
        }
        match (local.rdy_child, token, local.active) {
            (Pointer::Child(_), Token::Ready, true) => return None,
            (Pointer::Child(child), ..) => (at, above) = (child, token),
            (Pointer::Itself, Token::Ready, true) | (Pointer::Itself, Token::Complete, _) => return Some(at),
            _ => return None,
        }
    }
}

/// What `legitimate` asks beyond conditions 1 and 2, given the `end` of the execution path.
fn execute_keeps_to_the_path(system: &System, end: Option<Pid>) -> Result<(), Flaw> {
    let next = |process: Pid| match system.locals[process].rdy_child {
        Pointer::Child(child) => Some(child),
        _ => None,
    };
    let found_nobody = end.is_none() && !system.locals[ROOT].x;
    // Children have higher numbers, so the path is met in order.
    let mut on_path = end.and(next(ROOT));
    for view in system.views().skip(1) {
        let (me, own) = (view.me(), view.own());
        if on_path != Some(me) {
            require(own.token() != Token::Execute, me, "is Execute off the execution path")?;
            not_granted(&view)?;
            let searching = own.active || own.token() == Token::Search;
            require(
                !(found_nobody && searching),
                me,
                "is active or Search after a search that found nobody",
            )?;
            continue;
        }
        on_path = next(me);
        if on_path.is_none() {
            require(own.active, me, "ends the execution path, but is not active")?;
        } else if own.token() != Token::Complete {
            for (id, child) in view.children().filter(|(id, _)| on_path != Some(*id)) {
                let stale = child.token() == Token::Complete && child.points();
                require(!stale, id, "keeps an old pointer beside the execution path")?;
            }
        }
    }
    Ok(())
}
