//! What SSMutex is claimed to do, and some things that it is not.

use super::{Flaw, Pointer, ROOT, Rule, Safe, SsMutex, Step, System, Variant};
use super::{categories, metric, safe, snapshot};
use schedfuzz_harness::model::ids::Closure;
use schedfuzz_harness::{Check, Pid, PropertyId, SharedMemory, properties};

properties! {
    /// At most one process executes in a step: any step from a clean start, and any out of a legitimate state.
    MUTEX = invariant("mutex");
    /// At most one process could execute, in the states that `mutex` covers.
    SINGLE_PRIVILEGE = invariant("single-privilege");
    /// Theorem 1: some process is enabled.
    PROGRESS = invariant("progress");
    /// No step leaves the legitimate states.
    CLOSURE = closure("closure");
    /// Theorem 2, for the legitimate states: every run reaches one, if `root-burst` is bounded.
    CONVERGENCE = convergence("convergence");
    /// Lemma 4: a root that is Search becomes Execute.
    LEMMA4 = leads_to("lemma4");
    /// Lemma 5: a root that is Execute becomes Search, if `root-burst` is bounded.
    LEMMA5 = leads_to("lemma5");
    /// Each legitimate state is in exactly one of C1 to C4, where C4 allows an active root.
    COROLLARY1 = invariant("corollary1");
    /// C1 lasts, with no execution, until C2 if a process is active by then, and otherwise until C4.
    THEOREM3 = invariant("theorem3");
    /// C2 lasts until C3, and exactly one process executes, in the last step.
    THEOREM4 = invariant("theorem4");
    /// C3 lasts until C1, and only the root executes.
    THEOREM5 = invariant("theorem5");
    /// C4 lasts until C1, and only the root executes.
    THEOREM6 = invariant("theorem6");
    /// Section 5: no active process but the root is shallower than the one that executes. Clean start only.
    LEAST_DEPTH = invariant("least-depth");
    /// Under `metric`: no active process has a higher metric than the one that executes.
    BEST_METRIC = invariant("best-metric");
    /// Under `snapshot`: who executes became active on a copy that is still true. Clean start only.
    FRESH_SNAPSHOT = invariant("fresh-snapshot");
    /// Under `snapshot`: at most one process holds the resource that the copies guard. Clean start only.
    ONE_HOLDER = invariant("one-holder");

    /// Lemmas 1 and 2: in a synchronous step, every process takes the `x` that its parent had.
    LEMMAS1_2 = invariant("lemmas1-2").off_by_default();
    /// Lemma 3: a process answers a wave, unless its parent starts another.
    LEMMA3 = leads_to("lemma3").off_by_default();
    /// Lemma 7: no step breaks conditions 1 and 2 of Definition 5.
    LEMMA7 = closure("lemma7").off_by_default();
    /// Lemma 8 as printed: C1 lasts while the root is Search.
    LEMMA8_PRINTED = invariant("lemma8-printed").off_by_default();
    /// Lemma 9 as printed: C2 and C3 together last while the root is Execute. False.
    LEMMA9_PRINTED = invariant("lemma9-printed").off_by_default();
    /// Lemma 10 as printed: C4 lasts while the root is Execute. False.
    LEMMA10_PRINTED = invariant("lemma10-printed").off_by_default();

    /// Under `snapshot`: the root's copy is true again and again. Not claimed, and false.
    SNAPSHOT_RECOVERS = leads_to("snapshot-recovers").off_by_default();
    /// A process that stays active executes in the end. Not claimed, and false.
    NO_STARVATION = leads_to("no-starvation").off_by_default();
    /// At most one process executes in a step out of a state of Definition 5, as we read it. False.
    MUTEX_DEF5 = invariant("mutex-def5").off_by_default();
    /// No step leaves Definition 5, as we read it, with condition 4 about non-root processes. False.
    CLOSURE_DEF5 = closure("closure-def5").off_by_default();
    /// The same with condition 4 about all processes, as printed. False even from a clean start.
    CLOSURE_DEF5_PRINTED = closure("closure-def5-printed").off_by_default();
    /// Theorem 2 as printed: every run reaches a state of Definition 5.
    CONVERGENCE_DEF5_PRINTED = convergence("convergence-def5-printed").off_by_default();
    /// Corollary 1 over Definitions 5 and 6 as printed. False.
    COROLLARY1_PRINTED = invariant("corollary1-printed").off_by_default();
    /// Theorem 3 as printed, by which the first state of a search decides how it ends. False.
    THEOREM3_PRINTED = invariant("theorem3-printed").off_by_default();
    /// Theorem 4 over Definitions 5 and 6 as printed. False.
    THEOREM4_PRINTED = invariant("theorem4-printed").off_by_default();
    /// Theorem 5 over Definitions 5 and 6 as printed. False.
    THEOREM5_PRINTED = invariant("theorem5-printed").off_by_default();
    /// Theorem 6 over Definitions 5 and 6 as printed. False.
    THEOREM6_PRINTED = invariant("theorem6-printed").off_by_default();

    /// A process other than the root executes.
    EXECUTION = sometimes("execution");
    /// The root executes.
    ROOT_EXECUTION = sometimes("root-execution");
    /// A search finds no active process.
    EMPTY_SEARCH = sometimes("empty-search");
}

/// These say nothing of a run that begins in any state.
pub(super) const NEED_A_CLEAN_START: [PropertyId; 3] =
    [LEAST_DEPTH.id(), FRESH_SNAPSHOT.id(), ONE_HOLDER.id()];

pub(super) fn applies(property: PropertyId, variant: Variant) -> bool {
    let of_every_variant = [
        MUTEX.id(),
        SINGLE_PRIVILEGE.id(),
        PROGRESS.id(),
        CLOSURE.id(),
        CONVERGENCE.id(),
        LEMMA4.id(),
        LEMMA5.id(),
        NO_STARVATION.id(),
        EXECUTION.id(),
        ROOT_EXECUTION.id(),
        EMPTY_SEARCH.id(),
    ];
    if property == BEST_METRIC {
        variant == Variant::Metric
    } else if property == FRESH_SNAPSHOT || property == ONE_HOLDER || property == SNAPSHOT_RECOVERS {
        variant == Variant::Snapshot
    } else {
        // The rest are about the printed waves.
        of_every_variant.contains(&property) || matches!(variant, Variant::Paper | Variant::Snapshot)
    }
}

/// The processes that run `executeAction` in `step`.
pub(super) fn executors<'a>(step: &Step<'a>) -> impl Iterator<Item = Pid> + Clone + use<'a> {
    step.fired().filter(|(_, rule)| rule.executes()).map(|(process, _)| process)
}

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
