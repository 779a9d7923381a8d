//! Judging a state and a step by SSMutex's properties.

use super::properties::*;
use super::rules::executors;
use super::{Flaw, Pointer, ROOT, Rule, Safe, SsMutex, Step, System, Variant};
use super::{categories, metric, safe, snapshot};
use schedfuzz_harness::model::ids::Closure;
use schedfuzz_harness::{Check, Pid, SharedMemory};

fn first_two(mut processes: impl Iterator<Item = Pid>) -> Option<(Pid, Pid)> {
    Some((processes.next()?, processes.next()?))
}

fn closed(check: &mut Check, property: Closure, verdict: Result<(), Flaw>) {
    check
        .closed(property, verdict.is_ok(), || verdict.err().map(|flaw| flaw.to_string()).unwrap_or_default());
}

impl SsMutex {
    /// Whether the state is legitimate for this variant, or why not.
    pub fn legitimate(&self, system: &System) -> Result<(), Flaw> {
        if self.waits_for_all() { self.waves_are_legitimate(system) } else { Safe::Legitimate.admits(system) }
    }

    /// Whether mutual exclusion is owed in this state.
    fn is_stable(&self, system: &System) -> bool {
        system.undisturbed || self.legitimate(system).is_ok()
    }

    /// Whether `process` has a rule that executes.
    fn could_execute(&self, system: &System, process: Pid) -> bool {
        let mut could = false;
        self.rules(&system.view(process), &mut |rule| could |= rule.executes());
        could
    }

    pub(super) fn report_state(&self, system: &System, check: &mut Check) {
        if check.wants(SINGLE_PRIVILEGE) {
            let two = first_two(system.processes().filter(|&p| self.could_execute(system, p)));
            check.holds(SINGLE_PRIVILEGE, two.is_none() || !self.is_stable(system), || {
                two.map_or_else(String::new, |(a, b)| format!("{a} and {b} could both execute"))
            });
        }
        if check.wants(PROGRESS) {
            let enabled = system.processes().any(|process| self.privileges(system, process) > 0);
            check.holds(PROGRESS, enabled, || "no process is enabled".into());
        }
        if check.wants(CLOSURE) || check.wants(CONVERGENCE) {
            let legitimate = self.legitimate(system);
            closed(check, CLOSURE, legitimate);
            check.converges(CONVERGENCE, legitimate.is_ok());
        }
        let searching = system.locals[ROOT].x;
        check.leads_to(LEMMA4, ROOT, searching, !searching);
        check.leads_to(LEMMA5, ROOT, !searching, searching);
        categories::report_state(system, check);
        Self::report_optional(system, check);
        if self.options.variant == Variant::Snapshot {
            let holders = snapshot::holders(system);
            let shared = system.undisturbed && holders.len() > 1;
            check.holds(ONE_HOLDER, !shared, || format!("{holders} all hold the resource"));
            check.leads_to(SNAPSHOT_RECOVERS, ROOT, true, system.locals[ROOT].seen() == holders);
        }
    }

    /// The properties of states that are off by default.
    fn report_optional(system: &System, check: &mut Check) {
        if check.wants(LEMMA3) {
            for view in system.views().skip(1) {
                let passing = view.own().up && view.parent().is_some_and(|parent| parent.x == view.own().x);
                check.leads_to(LEMMA3, view.me(), passing, !passing);
            }
        }
        if check.wants(LEMMA7) {
            closed(check, LEMMA7, safe::searches_are_sound(system));
        }
        if check.wants(CLOSURE_DEF5) {
            closed(check, CLOSURE_DEF5, Safe::Def5.admits(system));
        }
        if check.wants(CLOSURE_DEF5_PRINTED) || check.wants(CONVERGENCE_DEF5_PRINTED) {
            let safe = Safe::Def5Printed.admits(system);
            closed(check, CLOSURE_DEF5_PRINTED, safe);
            check.converges(CONVERGENCE_DEF5_PRINTED, safe.is_ok());
        }
        if check.wants(NO_STARVATION) {
            // The root is left out, as it executes in the step in which it becomes active.
            for (process, local) in system.processes().zip(system.locals).skip(1) {
                // Only executing carries a pointer at itself into an Execute wave.
                let executed = !local.x && local.rdy_child == Pointer::Itself;
                check.leads_to(NO_STARVATION, process, local.active, executed || !local.active);
            }
        }
    }

    pub(super) fn report_step(&self, step: &Step, check: &mut Check) {
        let before = &step.before;
        let two = first_two(executors(step));
        let why = || two.map_or_else(String::new, |(a, b)| format!("{a} and {b} execute in the same step"));
        check.holds(MUTEX, two.is_none() || !self.is_stable(before), why);
        if check.wants(MUTEX_DEF5) {
            check.holds(MUTEX_DEF5, two.is_none() || Safe::Def5.admits(before).is_err(), why);
        }
        // Asked once, since many processes can execute in a step out of a chaotic state.
        let mut stable = None;
        for executor in executors(step) {
            check.sometimes(if executor == ROOT { ROOT_EXECUTION } else { EXECUTION }, true);
            if *stable.get_or_insert_with(|| self.is_stable(before)) {
                self.report_choice(before, executor, check);
            }
        }
        check.sometimes(EMPTY_SEARCH, matches!(step.fired().next(), Some((_, Rule::GrantNone))));
        categories::report_step(step, check);
        if check.wants(LEMMAS1_2) {
            for view in before.views() {
                let follows = view.parent().is_none_or(|parent| parent.x == step.after.locals[view.me()].x);
                check.holds(LEMMAS1_2, follows, || format!("{} does not take its parent's x", view.me()));
            }
        }
    }

    /// Whether `executor` is the process that the variant promises to choose in a stable state.
    fn report_choice(&self, system: &System, executor: Pid, check: &mut Check) {
        if check.wants(FRESH_SNAPSHOT) && system.undisturbed {
            let view = system.view(executor);
            let copy = if executor == ROOT { self.at_update(&view) } else { view.own().seen() };
            let holders = snapshot::holders(system);
            check.holds(FRESH_SNAPSHOT, copy == holders, || {
                format!("{executor} takes the holders to be {copy}, but they are {holders}")
            });
        }
        if executor == ROOT {
            return;
        }
        let passed_over = |other: Option<Pid>, how: &str| {
            other
                .map_or_else(String::new, |other| format!("{executor} executes, but {other} is active {how}"))
        };
        if check.wants(BEST_METRIC) {
            let better = metric::better_than(system, executor);
            check.holds(BEST_METRIC, better.is_none(), || passed_over(better, "with a higher metric"));
        }
        if check.wants(LEAST_DEPTH) && system.undisturbed {
            let depths = self.tree.depths();
            let mut others = system.processes().skip(1);
            let other = others.find(|&p| system.locals[p].active && depths[p] < depths[executor]);
            check.holds(LEAST_DEPTH, other.is_none(), || passed_over(other, "and shallower"));
        }
    }
}
