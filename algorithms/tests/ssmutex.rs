//! SSMutex as printed: its exact figures, what holds, and what does not.

mod stabilizing;

use schedfuzz::ssmutex::{Rule, Safe, SsMutex};
use schedfuzz_harness::fuzz::{FuzzOptions, FuzzReport, fuzz};
use schedfuzz_harness::run::Control;
use schedfuzz_harness::shared_memory::{SharedMove, Start};
use schedfuzz_harness::shrink::shrink;
use schedfuzz_harness::trace::Setup;
use schedfuzz_harness::{Algorithm, Choose, Model, Pid, Shared};
use stabilizing::{loops, proved, steps_to_break, worst_case};

fn on_tree(parents: &[u16], start: Start) -> Shared<SsMutex> {
    let mut model = Shared::<SsMutex>::default();
    model.algorithm.tree.parents = parents.iter().copied().map(Pid).collect();
    model.setting.start = start;
    model.prepare().unwrap();
    model
}

fn fuzzed(settings: &str, runs: u64, seed: u64) -> FuzzReport {
    let options = FuzzOptions { seed, runs: Some(runs), ..FuzzOptions::default() };
    fuzz::<Shared<SsMutex>>(&Setup::parse(settings).unwrap(), &options, &Control::default()).unwrap()
}

#[test]
fn the_sets_of_safe_states_have_these_sizes() {
    for (parents, expected) in [
        (&[0][..], [192, 42, 40]),
        (&[0, 0], [2_880, 288, 256]),
        (&[0, 1], [6_144, 334, 240]),
        (&[0, 0, 1], [92_160, 2_938, 1_832]),
        (&[0, 1, 2], [196_608, 3_190, 1_684]),
        (&[0, 1, 1, 2], [2_949_120, 26_461, 13_153]),
    ] {
        let (model, mut sizes) = (on_tree(parents, Start::Any), [0; 3]);
        model.each_start(|state| {
            let [def5, legitimate] =
                [Safe::Def5, Safe::Legitimate].map(|set| set.admits(&model.system(&state)).is_ok());
            assert!(def5 || !legitimate, "{state:?}");
            sizes = [sizes[0] + 1, sizes[1] + u32::from(def5), sizes[2] + u32::from(legitimate)];
        });
        assert_eq!(sizes, expected, "{parents:?}");
    }
}

#[test]
fn every_tree_of_up_to_four_processes_stabilizes_under_the_synchronous_daemon() {
    let trees = ["[0]", "[0,0]", "[0,1]", "[0,0,0]", "[0,0,1]", "[0,1,1]", "[0,1,2]"];
    let steps = trees.map(|parents| worst_case(&proved::<SsMutex>(&format!("parents={parents}"))));
    assert_eq!(steps, [4, 5, 7, 5, 7, 7, 10]);
}

#[test]
fn a_clean_start_reaches_these_many_states() {
    let trees = ["[0]", "[0,0]", "[0,1]", "[0,0,1]", "[0,1,2]", "[0,1,1,2]"];
    let states = |rest| {
        trees.map(|parents| proved::<SsMutex>(&format!("parents={parents} start=clean {rest}")).states)
    };
    assert_eq!(states("daemon=synchronous"), [10, 24, 28, 58, 75, 165]);
    assert_eq!(states("daemon=distributed --only progress"), [10, 53, 45, 290, 223, 1_350]);
}

#[test]
fn it_recovers_from_corruptions_and_bears_any_bounded_root_burst() {
    let struck = proved::<SsMutex>("parents=[0,1,1] start=clean corruptions=1");
    assert!(worst_case(&struck) > 0);
    assert!(
        proved::<SsMutex>("parents=[0,1] start=clean root-burst=0").unreached.contains(&"root-execution")
    );
    let worst =
        [1, 2, 3].map(|burst| worst_case(&proved::<SsMutex>(&format!("parents=[0] root-burst={burst}"))));
    assert_eq!(worst, [4, 5, 6]);
}

#[test]
fn definition_5_is_not_closed() {
    assert_eq!(steps_to_break::<SsMutex>("parents=[0,1]", "closure-def5"), 1);
    assert_eq!(steps_to_break::<SsMutex>("parents=[0] start=clean", "closure-def5-printed"), 4);
    proved::<SsMutex>("parents=[0,1] --only convergence-def5-printed");
}

#[test]
fn twelve_states_of_definition_5_let_two_processes_execute() {
    let (model, mut count) = (on_tree(&[0, 0, 1], Start::Any), 0);
    model.each_start(|mut state| {
        let safe = Safe::Def5.admits(&model.system(&state)).is_ok();
        count += u32::from(safe && model.advance(&mut state, |_, rule| rule.executes()).len() > 1);
    });
    assert_eq!(count, 12);
    assert_eq!(steps_to_break::<SsMutex>("parents=[0,0,1]", "mutex-def5"), 1);
}

#[test]
fn the_categories_fail_as_printed() {
    assert_eq!(steps_to_break::<SsMutex>("parents=[0]", "corollary1-printed"), 0);
    assert_eq!(steps_to_break::<SsMutex>("parents=[0] start=clean", "theorem3-printed"), 1);
    assert_eq!(steps_to_break::<SsMutex>("parents=[0,1,1]", "theorem4-printed"), 1);
    assert_eq!(steps_to_break::<SsMutex>("parents=[0,1,1]", "theorem5-printed"), 1);
    assert_eq!(steps_to_break::<SsMutex>("parents=[0] start=clean", "theorem6-printed"), 4);
}

#[test]
fn the_lemmas_hold_up_to_the_eighth() {
    proved::<SsMutex>("parents=[0,1,1] --only lemmas1-2,lemma3,lemma7,lemma8-printed");
    assert_eq!(steps_to_break::<SsMutex>("parents=[0,1,1]", "lemma9-printed"), 1);
    assert_eq!(steps_to_break::<SsMutex>("parents=[0] start=clean", "lemma10-printed"), 4);
}

#[test]
fn two_processes_execute_at_once_under_the_distributed_daemon() {
    let shortest =
        |settings, property| steps_to_break::<SsMutex>(&format!("start=clean {settings}"), property);
    assert_eq!(shortest("daemon=distributed parents=[0,1,1,2]", "mutex"), 14);
    assert_eq!(shortest("daemon=distributed parents=[0,1,1,2]", "single-privilege"), 13);
    assert_eq!(shortest("daemon=central parents=[0,1,1,2]", "single-privilege"), 17);
    assert_eq!(shortest("daemon=distributed parents=[0,1,2,2,3]", "mutex"), 22);
    for parents in ["[0,0,0]", "[0,0,1]", "[0,1,1]", "[0,1,2]", "[0,0,1,1,2,2]"] {
        proved::<SsMutex>(&format!("start=clean daemon=distributed parents={parents} --only mutex"));
    }
}

#[test]
fn the_proof_of_closure_needs_the_synchronous_daemon() {
    for property in ["closure", "theorem3", "lemmas1-2", "least-depth"] {
        assert!(steps_to_break::<SsMutex>("parents=[0,1,1,2] start=clean daemon=distributed", property) > 0);
    }
}

#[test]
fn a_root_that_never_stops_executing_prevents_convergence() {
    for property in ["convergence", "convergence-def5-printed", "lemma5"] {
        loops::<SsMutex>("parents=[0] root-burst=unbounded", property);
    }
}

#[test]
fn an_active_process_starves_those_below_it() {
    loops::<SsMutex>("parents=[0,1] start=clean", "no-starvation");
    proved::<SsMutex>("parents=[0] --only no-starvation");
}

#[test]
fn a_lone_process_at_depth_d_executes_at_step_3d_and_the_round_ends_at_4d() {
    let model = on_tree(&[0, 0, 1, 1, 2, 3, 6, 7, 7], Start::Clean);
    for (active, depth) in Pid::all(model.processes()).zip(model.algorithm.tree.depths()).skip(1) {
        let mut state = Choose::simplest(|choose| model.start(choose));
        let steps: Vec<_> = (0..4 * depth)
            .map(|_| {
                model.advance(&mut state, |process, rule| process != active || *rule != Rule::PassSearch)
            })
            .collect();
        let when = |wanted| steps.iter().position(|moves| moves.contains(&wanted)).map(|at| at + 1);
        assert_eq!(when(SharedMove::Fire(active, Rule::Execute)), Some(3 * depth));
        assert_eq!(when(SharedMove::Fire(Pid(0), Rule::Restart)), Some(4 * depth));
    }
}

#[test]
fn the_fuzzer_finds_nothing_within_the_assumptions() {
    for settings in ["", "variant=full-wave", "variant=snapshot", "variant=metric"] {
        let failures = fuzzed(settings, 200, 0).failures;
        assert!(failures.is_empty(), "{settings}: {failures:?}");
    }
}

#[test]
fn the_fuzzer_finds_the_double_execution_and_the_shrinker_cuts_the_tree_down() {
    let mut sizes = [0, 1, 2].map(|seed| {
        let report = fuzzed("daemon=distributed start=clean processes=12 --only mutex", 50_000, seed);
        let shrunk = shrink::<Shared<SsMutex>>(&report.failures[0].trace, &Control::default(), &mut |_| ());
        let trace = shrunk.unwrap().trace;
        let processes = trace.params.iter().find(|entry| entry.name == "processes").unwrap();
        (trace.steps.len(), processes.value.text.parse::<usize>().unwrap())
    });
    // Now and then the shrinker stops in a local minimum.
    sizes.sort_unstable();
    assert_eq!(sizes[1], (14, 5), "{sizes:?}");
}

#[test]
fn a_daemon_with_too_many_subsets_stops_the_search_at_once() {
    use schedfuzz_harness::check::{CheckVerdict, Interruption, check};
    let star =
        schedfuzz_harness::trace::Setup::parse("processes=40 shape=star start=clean daemon=distributed");
    let report =
        check::<schedfuzz_harness::Shared<SsMutex>>(&star.unwrap(), &Default::default(), &Default::default());
    assert!(matches!(report.unwrap().verdict, CheckVerdict::Incomplete(Interruption::Breadth)));
}
