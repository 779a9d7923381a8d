//! The categories C1 to C4 of safe states (Definition 6), and the steps between them (Theorems 3 to 6).
//!
//! Each theorem says that a category is left in the end, and what happens until then. The second part is
//! checked here, step by step. The first follows from it and from Lemmas 4 and 5, by which the root
//! alternates between Search and Execute.

use super::properties as p;
use super::rules::executors;
use super::safe::execution_path_end;
use super::{ROOT, Safe, Step, System};
use schedfuzz_harness::Check;
use schedfuzz_harness::model::ids::Invariant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Category {
    /// The root is Search.
    C1,
    /// The end of the execution path is yet to execute.
    C2,
    /// It has executed.
    C3,
    /// The root is Execute and nobody is active.
    C4,
}

use Category::{C1, C2, C3, C4};

/// The properties that stand for Corollary 1 and the theorems about C1 to C4, over one set of safe states.
struct Reading {
    safe: Safe,
    partition: Invariant,
    theorems: [Invariant; 4],
}

const READINGS: [Reading; 2] = [
    Reading {
        safe: Safe::Legitimate,
        partition: p::COROLLARY1,
        theorems: [p::THEOREM3, p::THEOREM4, p::THEOREM5, p::THEOREM6],
    },
    Reading {
        safe: Safe::Def5Printed,
        partition: p::COROLLARY1_PRINTED,
        theorems: [p::THEOREM3_PRINTED, p::THEOREM4_PRINTED, p::THEOREM5_PRINTED, p::THEOREM6_PRINTED],
    },
];

/// Which categories a state is in. One that is not safe is in none.
#[derive(Clone, Copy)]
struct Categories([bool; 4]);

impl Categories {
    fn of(system: &System, safe: Safe) -> Option<Self> {
        safe.admits(system).ok()?;
        let searching = system.locals[ROOT].x;
        let waiting = execution_path_end(system).map(|end| system.locals[end].x);
        let idle = !searching && safe.first_active(system).is_none();
        Some(Self([searching, waiting == Some(true), waiting == Some(false), idle]))
    }

    fn members(self) -> impl Iterator<Item = Category> {
        [C1, C2, C3, C4].into_iter().filter(move |category| self.0[*category as usize])
    }
}

pub(super) fn report_state(system: &System, check: &mut Check) {
    for Reading { safe, partition, .. } in READINGS {
        if check.wants(partition)
            && let Some(categories) = Categories::of(system, safe)
        {
            check.holds(partition, categories.members().count() == 1, || {
                format!("a safe state is in {:?}", categories.members().collect::<Vec<_>>())
            });
        }
    }
}

pub(super) fn report_step(step: &Step, check: &mut Check) {
    report_lemmas(step, check);
    for Reading { safe, theorems, .. } in READINGS {
        if !theorems.iter().any(|theorem| check.wants(*theorem)) {
            continue;
        }
        let Some(before) = Categories::of(&step.before, safe) else { continue };
        let after = Categories::of(&step.after, safe);
        for from in before.members() {
            let objection = match after.and_then(|after| after.members().find(|to| follows(from, *to))) {
                None => Some("is not followed by itself or its successor"),
                Some(to) => objection(step, safe, from, to),
            };
            check.holds(theorems[from as usize], objection.is_none(), || {
                let to = match after {
                    Some(after) => format!("{:?}", after.members().collect::<Vec<_>>()),
                    None => "a state that is not safe".into(),
                };
                format!("{from:?} {}; the step leads to {to}", objection.unwrap_or_default())
            });
        }
    }
}

/// Lemmas 8 to 10 as printed. Over `legitimate` they follow from the theorems.
fn report_lemmas(step: &Step, check: &mut Check) {
    let lemmas =
        [(p::LEMMA8_PRINTED, &[C1][..]), (p::LEMMA9_PRINTED, &[C2, C3]), (p::LEMMA10_PRINTED, &[C4])];
    for (lemma, lasting) in lemmas {
        if check.wants(lemma) && step.before.locals[ROOT].x == step.after.locals[ROOT].x {
            let inside = |system| {
                Categories::of(system, Safe::Def5Printed)
                    .is_some_and(|of| of.members().any(|c| lasting.contains(&c)))
            };
            check.holds(lemma, !inside(&step.before) || inside(&step.after), || {
                format!("the step leaves {lasting:?}, though the root keeps its token")
            });
        }
    }
}

/// The arrows of Figure 3.
fn follows(from: Category, to: Category) -> bool {
    from == to || matches!((from, to), (C1, C2 | C4) | (C2, C3) | (C3 | C4, C1))
}

/// What else a theorem has against a step along one of those arrows.
fn objection(step: &Step, safe: Safe, from: Category, to: Category) -> Option<&'static str> {
    let any_active = |system| Safe::Def5.first_active(system).is_some();
    let executions = executors(step).filter(|process| *process != ROOT).count();
    let printed = safe == Safe::Def5Printed;
    match (from, to) {
        (C2, C3) => (executions != 1).then_some("must end with exactly one execution"),
        // Each state of C1 is a σ0 for Theorem 3, so two in one run must foretell the same end.
        (C1, C1) if printed && any_active(&step.before) != any_active(&step.after) => {
            Some("changes whether a process is active, so its first state does not decide between C2 and C4")
        }
        (C1, C2 | C4) if any_active(&step.before) != (to == C2) => {
            Some("must end in C2 exactly if a process is active")
        }
        // The paper says this beside the theorems, not in them.
        _ => (!printed && executions > 0).then_some("allows no execution here"),
    }
}
