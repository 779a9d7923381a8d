//! Model code that would take the process down with it.

use crate::defects::SEARCHES;
use crate::sandbox::{Sandbox, together};

#[test]
fn a_crash_is_named_with_its_schedule() {
    let defects =
        [("recursion", "endless recursion"), ("abort", "it aborts"), ("double-panic", "the planted panic")];
    let cases =
        defects.into_iter().flat_map(|defect| ["start", "step", "invariant"].map(|place| (defect, place)));
    together(
        cases.flat_map(|case| SEARCHES.map(|search| (case, search))),
        |(((defect, words), place), search)| {
            let sandbox = Sandbox::new();
            let found = sandbox
                .run(&format!("{search} faulty -p defect={defect} -p place={place}"))
                .exits(1)
                .says(words);
            sandbox.run(&format!("replay {}", found.trace())).exits(0).says(words);
        },
    );
}

#[test]
fn a_step_that_allocates_without_end_is_stopped_and_named() {
    // Unless its threads are stopped, they pass this cap.
    let found = Sandbox::new().run_after("ulimit -d 4000000", "fuzz faulty -p defect=runaway --threads 2");
    found.exits(1).says("Count(process: 1), or a guard").says("allocated over 1 GiB").says("trace: ");
}
