//! Dijkstra's rings against published stabilization times, which tests the shared-memory adapter.

mod stabilizing;

use schedfuzz::dijkstra::{FourState, KState, ThreeState};
use schedfuzz_harness::SharedMemory;
use schedfuzz_harness::shared_memory::View;
use stabilizing::{Bug, Planted, loops, proved, steps_to_break, worst_case};

/// The worst cases for 3, 4, 5 and 6 processes.
fn worst_cases<A: SharedMemory>(settings: impl Fn(usize) -> String) -> [usize; 4] {
    [3, 4, 5, 6].map(|n| worst_case(&proved::<A>(&format!("processes={n} {}", settings(n)))))
}

/// Altisen, Corbineau and Devismes give 3n(n-1)/2 - n - 1, and 3 for n = 3.
#[test]
fn k_states_take_the_published_number_of_steps() {
    assert_eq!(worst_cases::<KState>(|_| "daemon=distributed".into()), [3, 13, 24, 38]);
}

#[test]
fn one_state_fewer_is_enough_only_for_the_central_daemon() {
    assert_eq!(worst_cases::<KState>(|n| format!("k={} daemon=central", n - 1)), [1, 13, 24, 38]);
    for n in 3..=6 {
        loops::<KState>(&format!("processes={n} k={} daemon=distributed", n - 1), "convergence");
    }
    loops::<KState>("processes=5 k=3 daemon=central", "convergence");
}

#[test]
fn three_and_four_states_take_as_long_under_either_daemon() {
    for daemon in ["central", "distributed"] {
        assert_eq!(worst_cases::<ThreeState>(|_| format!("daemon={daemon}")), [2, 10, 22, 39]);
        assert_eq!(worst_cases::<FourState>(|_| format!("daemon={daemon}")), [2, 7, 13, 21]);
    }
}

#[test]
fn convergence_is_owed_again_after_a_corruption() {
    let quiet = proved::<KState>("start=clean");
    let struck = proved::<KState>("start=clean corruptions=1");
    assert_eq!((quiet.states, worst_case(&quiet)), (16, 0));
    assert!(worst_case(&struck) > 0);
    proved::<KState>("start=clean k=3");
    loops::<KState>("start=clean k=3 corruptions=3", "convergence");
}

type Local = <FourState as SharedMemory>::Local;
type Rule = <FourState as SharedMemory>::Rule;

#[test]
fn a_bottom_that_lowers_up_loses_the_privilege() {
    #[derive(Clone, Default)]
    struct LowersUp;
    impl Bug<FourState> for LowersUp {
        fn after(view: &View<Local>, _: &Rule, own: &mut Local) {
            own.up &= view.me().index() > 0;
        }
    }
    for property in ["progress", "closure"] {
        assert_eq!(steps_to_break::<Planted<FourState, LowersUp>>("start=clean", property), 6);
    }
}

#[test]
fn a_bottom_that_starts_no_wave_starves_the_others() {
    #[derive(Clone, Default)]
    struct Stuck;
    impl Bug<FourState> for Stuck {
        fn after(view: &View<Local>, _: &Rule, own: &mut Local) {
            own.x &= view.me().index() > 0;
        }
    }
    loops::<Planted<FourState, Stuck>>("start=clean", "circulation");
}
