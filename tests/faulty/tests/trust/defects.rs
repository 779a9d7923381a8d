//! Faulty models in `fuzz`, `check`, `replay`, `show` and `shrink`.

use crate::sandbox::{Sandbox, trace};

pub const MODELS: [&str; 2] = ["faulty", "faulty-network"];
pub const PLACES: [&str; 4] = ["start", "guard", "step", "invariant"];
pub const SEARCHES: [&str; 2] = ["fuzz --runs 200", "check"];

/// Both searches must fail with `words`, and so must every command that is given their trace.
/// Returns the shrunk traces.
fn fails_everywhere(instance: &str, words: &[&str]) -> [String; 2] {
    SEARCHES.map(|search| {
        let sandbox = Sandbox::new();
        let run = |command: String, status| {
            words.iter().fold(sandbox.run(&command).exits(status), |ran, words| ran.says(words))
        };
        let found = run(format!("{search} {instance}"), 1);
        run(format!("replay {}", found.trace()), 0).says("as recorded");
        sandbox.run(&format!("show {}", found.trace())).exits(0).says(words[0]);
        sandbox.read(run(format!("shrink {} --out shrunk", found.trace()), 1).trace())
    })
}

fn steps(text: &str) -> Vec<String> {
    let trace = schedfuzz_harness::trace::Trace::parse(text).unwrap();
    trace.steps.into_iter().map(|step| step.text).collect()
}

#[test]
fn without_a_defect_the_models_pass() {
    for (model, search) in MODELS.into_iter().flat_map(|model| SEARCHES.map(|search| (model, search))) {
        assert_eq!(Sandbox::new().json(&format!("{search} {model}"), 0)["verdict"], "pass");
    }
}

#[test]
fn a_panic_or_an_overflow_is_a_failure_with_a_shortest_trace() {
    let defects = [("panic", "the planted panic"), ("overflow", "attempt to add with overflow")];
    for (model, place) in MODELS.into_iter().flat_map(|model| PLACES.map(|place| (model, place))) {
        for (defect, message) in defects {
            let instance = format!("{model} -p defect={defect} -p place={place}");
            for trace in fails_everywhere(&instance, &[&format!("the model panics: {message}"), "defect.rs:"])
            {
                assert_eq!(steps(&trace).len(), if place == "start" { 0 } else { 2 }, "{trace}");
            }
        }
    }
}

#[test]
fn a_panic_in_an_optional_method_is_a_panic_too() {
    for place in ["faults", "bounds"] {
        fails_everywhere(&format!("faulty -p defect=panic -p place={place}"), &["the model panics"]);
    }
    Sandbox::new().run("fuzz faulty -p defect=panic -p place=abstraction").exits(1).says("the model panics");
}

#[test]
fn a_panic_over_parameters_is_refused_by_name() {
    for (place, method) in [("prepare", "prepare"), ("prepare-three", "prepare"), ("draw", "draw")] {
        let ran = Sandbox::new().run(&format!("fuzz faulty --runs 200 -p defect=panic -p place={place}"));
        ran.exits(2).says(&format!("the model panics in `{method}`")).says("the planted panic");
    }
}

#[test]
fn a_panic_in_a_description_is_not_blamed_on_a_step() {
    for method in ["narrate", "depict"] {
        let (sandbox, params) = (Sandbox::new(), format!("defect: Panic, place: {method}"));
        sandbox.write("t.ron", trace("faulty", &params, &"Count(process: 1),".repeat(3), "Pass"));
        sandbox.run("replay t.ron").exits(0);
        sandbox.run("show t.ron").exits(2).says(&format!("the model panics in `{method}`"));
    }
}

#[test]
fn nondeterminism_is_reported_at_the_first_step_that_differs() {
    for (model, place) in MODELS.into_iter().flat_map(|model| PLACES.map(|place| (model, place))) {
        for defect in ["hash-order", "counter"] {
            let instance = format!("{model} -p defect={defect} -p place={place}");
            for trace in fails_everywhere(&instance, &["is not deterministic", "no verdict on the algorithm"])
            {
                // In both models the defect comes with the second step that involves process 1.
                let steps = steps(&trace);
                let involved: Vec<_> =
                    (1..=steps.len()).filter(|at| model != "faulty" || steps[at - 1].contains('1')).collect();
                let expected = if place == "start" { 0 } else { involved[1] };
                assert_eq!(steps.len(), expected, "{trace}");
            }
        }
    }
}

#[test]
fn a_violation_that_depends_on_hash_order_is_never_a_bug_of_the_algorithm() {
    let sandbox = Sandbox::new();
    // So rare that only runs without the audit meet it, and take it for a violation.
    let found = sandbox.json("fuzz faulty --runs 100000 -p defect=hash-order -p rarity=100", 1);
    assert_eq!(found["property"], "nondeterminism");
    let steps = "Count(process: 1), Count(process: 1)";
    sandbox.write("t.ron", trace("faulty", "defect: HashOrder", steps, "Violation(\"safe\")"));
    for _ in 0..8 {
        assert_eq!(sandbox.json("replay t.ron", 1)["property"], "nondeterminism");
        assert_eq!(sandbox.json("shrink t.ron", 1)["property"], "nondeterminism");
    }
}

#[test]
fn a_difference_that_never_comes_again_is_still_nondeterminism() {
    for (search, place) in
        SEARCHES.into_iter().flat_map(|search| ["step", "invariant"].map(|it| (search, it)))
    {
        let found = Sandbox::new().json(&format!("{search} faulty -p defect=odd-once -p place={place}"), 1);
        assert_eq!(found["property"], "nondeterminism", "{search} {place}");
    }
}

#[test]
fn a_send_to_nobody_names_both_ends() {
    fails_everywhere("faulty-network -p defect=stray", &["p1 sends Ping to p7, which does not exist"]);
}

#[test]
fn every_kind_of_violation_survives_saving_and_loading() {
    fails_everywhere("faulty -p defect=violation", &["safe is violated"]);
    fails_everywhere("faulty -p defect=dead-end", &["finishes is violated by a dead end"]);
    fails_everywhere("faulty -p defect=loop", &["finishes is violated by a fair loop"]);
}

#[test]
fn a_state_that_grows_is_stopped_with_no_verdict() {
    // The rare start comes only in runs without the audit, where memory alone gives it away.
    for search in ["fuzz --threads 1 --runs 100000 -p rarity=300", "check --memory 300M"] {
        let sandbox = Sandbox::new();
        let found = sandbox.run_after("ulimit -d 8000000", &format!("{search} faulty -p defect=double"));
        let found = found.exits(3).says("`log` has grown from 0 to about");
        sandbox.run(&format!("replay {}", found.trace())).exits(0).says("grown too large");
    }
    Sandbox::new().run("fuzz faulty --runs 20 -p defect=grow").exits(0);
}

#[test]
fn a_model_that_cannot_be_searched_is_refused() {
    let sandbox = Sandbox::new();
    for search in SEARCHES {
        sandbox
            .run(&format!("{search} faulty -p defect=no-start"))
            .exits(2)
            .says("there is no initial state");
        sandbox
            .run(&format!("{search} faulty -p defect=nothing-enabled"))
            .exits(2)
            .says("nothing is enabled");
        sandbox.run(&format!("{search} faulty-names")).exits(2).says("two properties are named `safe`");
    }
    sandbox.write("start.ron", trace("faulty", "defect: NoStart", "", "Pass"));
    sandbox.write("stuck.ron", trace("faulty", "defect: NothingEnabled", "Idle(0)", "Pass"));
    sandbox.write("names.ron", trace("faulty-names", "", "", "Pass"));
    for command in ["replay", "shrink", "show"] {
        sandbox.run(&format!("{command} start.ron")).exits(2).says("there is no initial state");
        sandbox.run(&format!("{command} stuck.ron")).exits(2).says("Enabled instead: nothing");
        sandbox.run(&format!("{command} names.ron")).exits(2).says("two properties are named `safe`");
    }
}

#[test]
fn fuzzer_input_may_be_empty_or_end_anywhere() {
    let sandbox = Sandbox::new();
    for length in 0..24 {
        sandbox.write(&format!("inputs/{length}"), vec![0x55; length]);
    }
    for model in ["faulty", "tqgmx", "ssmutex"] {
        let replayed = sandbox.json(&format!("replay inputs/* --model {model}"), 0);
        assert_eq!(replayed["results"].as_array().unwrap().len(), 24);
    }
    // The owed moves go on where the bytes end.
    sandbox.run("replay inputs/0 --model faulty -p defect=violation").exits(1).says("safe is violated");
}

#[test]
fn a_models_words_stay_text() {
    let sandbox = Sandbox::new();
    let found = sandbox.run("fuzz faulty -p defect=unruly-panic").exits(1).says("../\\u{1b}[2J");
    let shown = sandbox.run(&format!("show {}", found.trace())).exits(0);
    let replayed = sandbox.run(&format!("replay {}", found.trace())).exits(0);
    for text in [&found.out, &shown.out, &replayed.out, &sandbox.read(found.trace())] {
        assert!(!text.contains(['\u{1b}', '\u{7}', '\r']), "{text:?}");
    }
    assert!(found.trace().starts_with("traces/faulty-panic-"));
}
