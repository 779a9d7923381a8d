//! Model code that never returns.

use crate::defects::{MODELS, PLACES, SEARCHES};
use crate::sandbox::{Sandbox, together, trace};

#[test]
fn a_hang_is_named_with_its_schedule() {
    let places = MODELS.into_iter().flat_map(|model| PLACES.map(|place| (model, place)));
    let places = places.chain([("faulty", "bounds")]);
    together(places.flat_map(|place| SEARCHES.map(|search| (place, search))), |((model, place), search)| {
        let sandbox = Sandbox::impatient();
        let culprit = match (model, place) {
            (_, "start") => "the start",
            ("faulty", _) => "Count(process: 1)",
            _ => "Deliver(from: 0, to: 1, msg: Ping)",
        };
        let run = |command: String, status| {
            let ran = sandbox.run(&command).exits(status).says("the model does not return");
            ran.says(&format!(
                "found: {culprit}, or a guard or a property after it, did not return within 1s"
            ))
        };
        let found = run(format!("{search} {model} --threads 2 -p defect=hang -p place={place}"), 1);
        if search == "check" {
            together([("replay", 0), ("show", 0), ("shrink", 1)], |(command, status)| {
                run(format!("{command} {}", found.trace()), status);
            });
        } else if place != "start" {
            found.says("\n    1 ");
        }
    });
}

#[test]
fn a_hang_outside_a_step_is_refused_by_name() {
    let sandbox = Sandbox::impatient();
    for place in ["prepare", "narrate", "depict"] {
        let params = format!("defect: Hang, place: {place}");
        sandbox.write(
            &format!("{place}.ron"),
            trace("faulty", &params, &"Count(process: 1),".repeat(3), "Pass"),
        );
    }
    let (parameters, description) = ("`prepare`, `draw` or `without`", "`narrate` or `depict`");
    let cases = [
        ("fuzz faulty -p defect=hang -p place=draw", parameters),
        ("fuzz faulty -p defect=hang -p place=prepare-three --threads 2", parameters),
        ("check faulty -p defect=hang -p place=prepare", parameters),
        ("replay prepare.ron", parameters),
        ("show narrate.ron", description),
        ("show depict.ron", description),
    ];
    together(cases, |(command, methods)| {
        sandbox.run(command).exits(2).says(&format!("{methods} does not return within 1s"));
    });
}

#[test]
fn a_stall_that_does_not_come_again_is_no_verdict() {
    together(SEARCHES, |search| {
        let ran = Sandbox::impatient().run(&format!("{search} faulty -p defect=hang-once"));
        ran.exits(2).says("a step returns when it is replayed").says("SCHEDFUZZ_STEP_TIMEOUT");
    });
}

#[test]
fn a_slow_start_is_no_hang_for_being_audited() {
    // The audit makes it 25 times, which together take longer than the watchdog waits.
    let sandbox = Sandbox::impatient();
    sandbox.write("t.ron", trace("faulty", "pause: 60", "", "Pass"));
    sandbox.run("replay t.ron").exits(0);
}

#[test]
fn a_hang_keeps_the_choices_that_led_to_it() {
    together(SEARCHES, |search| {
        let sandbox = Sandbox::impatient();
        let found = sandbox.run(&format!("{search} hang-after-choice")).exits(1).says(r#"{"die": 6})"#);
        sandbox.run(&format!("replay {}", found.trace())).exits(0).says("the model does not return");
    });
}
