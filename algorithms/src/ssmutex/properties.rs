//! What SSMutex is claimed to do, and some things that it is not.

use schedfuzz_harness::{PropertyId, properties};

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
