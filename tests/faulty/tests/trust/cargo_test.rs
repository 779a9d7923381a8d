//! Faulty models under `cargo test`. This binary runs itself, with a defect in the environment.

use crate::sandbox::{Ran, Sandbox, together};
use schedfuzz_faulty::{Counters, Namesakes, Ping};
use schedfuzz_harness::catalog::AnyModel;
use schedfuzz_harness::testing::Target;
use schedfuzz_harness::{Network, bolero_test};

const VARIABLE: &str = "FAULTY_PARAMS";

bolero_test!(counters, Counters, &std::env::var(VARIABLE).unwrap_or_default());
bolero_test!(ping, Network<Ping>, &std::env::var(VARIABLE).unwrap_or_default());

fn fails(sandbox: &Sandbox, test: &str, params: &str) -> Ran {
    let mut command = sandbox.command(std::env::current_exe().unwrap());
    command.args([&format!("cargo_test::{test}"), "--exact"]).env(VARIABLE, params);
    Ran::of(command.spawn().unwrap(), params).exits(101)
}

#[test]
fn a_failure_leaves_a_trace_that_replays() {
    let cases = [
        ("counters", "defect=panic place=start", "the planted panic"),
        ("counters", "defect=panic place=guard", "the planted panic"),
        ("counters", "defect=overflow", "attempt to add with overflow"),
        ("counters", "defect=overflow place=invariant", "attempt to add with overflow"),
        ("counters", "defect=hash-order", "is not deterministic"),
        ("counters", "defect=counter", "is not deterministic"),
        ("counters", "defect=double", "grown too large"),
        ("counters", "defect=hang", "does not return"),
        ("counters", "defect=hang place=start", "does not return"),
        ("ping", "defect=stray", "p7, which does not exist"),
    ];
    together(cases, |(test, params, words)| {
        let sandbox = if params.contains("hang") { Sandbox::impatient() } else { Sandbox::new() };
        let failed = fails(&sandbox, test, params).says(words);
        sandbox.run(&format!("replay {}", failed.trace())).exits(0).says(words);
    });
}

#[test]
fn a_model_that_cannot_be_searched_fails_the_test() {
    let cases = [
        ("defect=no-start", "there is no initial state"),
        ("defect=nothing-enabled", "nothing is enabled"),
        ("defect=panic place=prepare-three", "the model panics in `prepare`"),
    ];
    together(cases, |(params, words)| _ = fails(&Sandbox::new(), "counters", params).says(words));
    fails(&Sandbox::impatient(), "counters", "defect=hang place=prepare-three").says("does not return");
}

#[test]
#[should_panic(expected = "two properties are named `safe`")]
fn two_properties_with_one_name_fail_the_test() {
    Target::for_tests(AnyModel::of::<Namesakes>(), "");
}
