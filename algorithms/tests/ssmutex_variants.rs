//! The variants of SSMutex and its baseline keep their promises, and planted bugs break them.

mod stabilizing;

use schedfuzz::ssmutex::{EulerTour, Extension, Local, Pointer, Rule, SsMutex, TourRule, Variant};
use schedfuzz_harness::shared_memory::View;
use schedfuzz_harness::{Algorithm, Pid, Shared, SharedMemory};
use stabilizing::{Bug, Planted, loops, proved, steps_to_break, worst_case};

const FULL_WAVE: &str = "variant=full-wave daemon=distributed";
const METRIC: &str = "variant=metric daemon=distributed";

#[test]
fn full_wave_stabilizes_under_the_unfair_distributed_daemon() {
    let steps = |parents| worst_case(&proved::<SsMutex>(&format!("{FULL_WAVE} parents={parents}")));
    assert_eq!(["[0,1]", "[0,0,1]", "[0,1,2]"].map(steps), [12, 16, 20]);
}

/// The reached states are legitimate, by `closure`, so equal counts mean equal sets.
#[test]
fn the_legitimate_states_of_full_wave_are_those_that_a_clean_start_reaches() {
    for (parents, count) in [(&[0, 1][..], 38), (&[0, 0, 1], 192), (&[0, 1, 2], 114), (&[0, 1, 1, 2], 447)] {
        let reached = proved::<SsMutex>(&format!("{FULL_WAVE} start=clean 'parents={parents:?}'"));
        let (mut model, mut legitimate) = (Shared::<SsMutex>::default(), 0);
        model.algorithm.tree.parents = parents.iter().copied().map(Pid).collect();
        model.algorithm.options.variant = Variant::FullWave;
        model.prepare().unwrap();
        model.each_start(|state| {
            legitimate += u64::from(model.algorithm.legitimate(&model.system(&state)).is_ok())
        });
        assert_eq!((reached.states, worst_case(&reached), legitimate), (count, 0, count), "{parents:?}");
    }
}

#[test]
fn metric_chooses_the_best_active_process() {
    proved::<SsMutex>(&format!("{METRIC} parents=[0,1]"));
    let report = proved::<SsMutex>(&format!("{METRIC} parents=[0,0,1,1] metrics=3 start=clean"));
    assert!(report.unreached.is_empty(), "{:?}", report.unreached);

    #[derive(Clone, Default)]
    struct ForgetsTheBest;
    impl Bug<SsMutex> for ForgetsTheBest {
        fn after(_: &View<Local>, rule: &Rule, own: &mut Local) {
            if let (Rule::Report(_), Extension::Metric { best, .. }) = (rule, &mut own.extension) {
                *best = 0;
            }
        }
    }
    let settings = "variant=metric parents=[0,0,1] start=clean";
    assert_eq!(steps_to_break::<Planted<SsMutex, ForgetsTheBest>>(settings, "best-metric"), 5);
}

#[test]
fn a_snapshot_is_true_when_it_is_acted_on() {
    proved::<SsMutex>("variant=snapshot parents=[0]");
    let report = proved::<SsMutex>("variant=snapshot parents=[0,0,1,1,3] start=clean");
    assert!(report.unreached.is_empty(), "{:?}", report.unreached);

    #[derive(Clone, Default)]
    struct DropsTheCopy;
    impl Bug<SsMutex> for DropsTheCopy {
        fn after(view: &View<Local>, rule: &Rule, own: &mut Local) {
            if let Rule::Report(_) = rule {
                own.extension = view.own().extension;
            }
        }
    }
    for property in ["fresh-snapshot", "one-holder"] {
        let settings = "variant=snapshot parents=[0,1] start=clean";
        assert_eq!(steps_to_break::<Planted<SsMutex, DropsTheCopy>>(settings, property), 8);
    }
}

#[test]
fn a_corrupted_snapshot_can_stay_wrong_for_ever() {
    let settings = "variant=snapshot parents=[0,1] start=clean";
    proved::<SsMutex>(&format!("{settings} --only snapshot-recovers"));
    loops::<SsMutex>(&format!("{settings} corruptions=1"), "snapshot-recovers");
}

#[test]
fn executing_without_being_chosen_breaks_mutex() {
    #[derive(Clone, Default)]
    struct Unchosen;
    impl Bug<SsMutex> for Unchosen {
        fn instead(view: &View<Local>, rule: Rule) -> Rule {
            if rule == Rule::Decline && view.own().active { Rule::Execute } else { rule }
        }
    }
    let full_wave = "full-wave daemon=distributed";
    for (variant, property) in
        [("paper", "mutex"), ("paper", "theorem4"), (full_wave, "mutex"), (full_wave, "closure")]
    {
        let settings = format!("parents=[0,0] start=clean variant={variant}");
        assert_eq!(steps_to_break::<Planted<SsMutex, Unchosen>>(&settings, property), 3);
    }
}

#[test]
fn a_root_that_restarts_with_a_pointer_breaks_every_cycle() {
    #[derive(Clone, Default)]
    struct StillPoints;
    impl Bug<SsMutex> for StillPoints {
        fn after(_: &View<Local>, rule: &Rule, own: &mut Local) {
            if *rule == Rule::Restart {
                own.rdy_child = Pointer::Stray;
            }
        }
    }
    for property in ["closure", "theorem5", "theorem6", "lemma7"] {
        assert_eq!(steps_to_break::<Planted<SsMutex, StillPoints>>("parents=[0] start=clean", property), 4);
    }
}

#[test]
fn a_process_that_never_answers_breaks_lemmas_3_and_8() {
    #[derive(Clone, Default)]
    struct NeverAnswers;
    impl Bug<SsMutex> for NeverAnswers {
        fn after(_: &View<Local>, rule: &Rule, own: &mut Local) {
            own.up |= matches!(rule, Rule::Report(_));
        }
    }
    loops::<Planted<SsMutex, NeverAnswers>>("parents=[0,1] start=clean", "lemma3");
    assert_eq!(
        steps_to_break::<Planted<SsMutex, NeverAnswers>>("parents=[0,1] start=clean", "lemma8-printed"),
        3
    );
}

#[test]
fn a_root_that_never_grants_breaks_lemma_4() {
    #[derive(Clone, Default)]
    struct KeepsSearching;
    impl Bug<SsMutex> for KeepsSearching {
        fn after(_: &View<Local>, rule: &Rule, own: &mut Local) {
            if let Rule::Grant(_) = rule {
                (own.x, own.rdy_child) = (true, Pointer::Nobody);
            }
        }
    }
    loops::<Planted<SsMutex, KeepsSearching>>("parents=[0] start=clean", "lemma4");
}

/// The tour of a tree of n processes is a ring of 2(n - 1), with as many values.
#[test]
fn the_euler_tour_stabilizes_as_the_ring_that_it_simulates() {
    for parents in ["[0,0]", "[0,1]"] {
        assert_eq!(worst_case(&proved::<EulerTour>(&format!("parents={parents}"))), 13);
    }
    assert_eq!(worst_case(&proved::<EulerTour>("parents=[0,0,1]")), 38);

    type Counters = <EulerTour as SharedMemory>::Local;
    #[derive(Clone, Default)]
    struct Forgets;
    impl Bug<EulerTour> for Forgets {
        fn after(view: &View<Counters>, _: &TourRule, own: &mut Counters) {
            if view.me() == Pid(1) {
                own[0] = 0;
            }
        }
    }
    assert!(steps_to_break::<Planted<EulerTour, Forgets>>("parents=[0,1]", "closure") > 0);
    loops::<Planted<EulerTour, Forgets>>("parents=[0,1] start=clean", "circulation");
}
