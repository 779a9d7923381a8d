//! Traces past a limit, and large ones within it, under a cap on memory and time.

use crate::sandbox::{Ran, Sandbox, trace};
use schedfuzz_harness::run::STEP_LIMIT;
use schedfuzz_harness::trace::{FILE_LIMIT, VALUE_LIMIT};

/// 200 MB, and 30 s of processor time, which a busy machine does not use up. Quadratic work would.
const CAPS: &str = "ulimit -d 200000; ulimit -t 30";

fn replay(text: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("t.ron", text);
    sandbox.run_after(CAPS, "replay t.ron")
}

#[test]
fn a_huge_size_is_refused_before_anything_is_allocated() {
    for model in schedfuzz::catalog().0 {
        for (name, value) in (model.describe)(&Default::default()).unwrap().params {
            let is_size = ["processes", "managers"].contains(&&*name);
            if is_size || value == "none" || value.parse::<u64>().is_ok() {
                let ran = replay(&trace(model.name, &format!("r#{name}: 4000000000"), "", "Pass"));
                // A budget or a range of values costs nothing, and may be as large as it likes.
                if is_size || !ran.err.is_empty() {
                    ran.exits(2).says("error: t.ron:");
                } else {
                    ran.exits(0);
                }
            }
        }
    }
    let ran = replay(&trace("tqgmx", "processes: 4000000000", "", "Pass"));
    ran.exits(2).says("t.ron:2: 4000000000 processes; the limit is 50000");
    let ran = replay(&trace("ssmutex", &format!("parents: [{}]", "0,".repeat(50_000)), "", "Pass"));
    ran.exits(2).says("t.ron:2: 50001 processes; the limit is 50000");
}

#[test]
fn a_huge_file_is_refused_unread() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("t.ron")).unwrap().set_len(FILE_LIMIT + 1).unwrap();
    sandbox.run_after(CAPS, "replay t.ron").exits(2).says("t.ron: the file is larger than 256 MiB");
}

#[test]
fn too_many_steps_are_refused() {
    replay(&trace("faulty", "", &"0,".repeat(STEP_LIMIT + 1), "Pass"))
        .exits(2)
        .says("t.ron:4: more than 2000000");
}

#[test]
fn a_huge_value_is_refused() {
    let parents = format!("parents: [{}]", format!("0,{:62}", "").repeat(VALUE_LIMIT / 64));
    replay(&trace("ssmutex", &parents, "", "Pass")).exits(2).says("t.ron:2: this value is larger than 4 MiB");
    let flood = format!("[{}]", "Count(process: 0),".repeat(10_000));
    replay(&trace("faulty", "", &flood, "Pass")).exits(2).says("more moves than there are processes");
}

#[test]
fn deep_nesting_is_refused() {
    for (open, close) in [("[", "]"), ("(", ")"), ("Some(", ")"), ("(a:", ")"), ("{1:", "}")] {
        let nest = format!("{}0{}", open.repeat(20_000), close.repeat(20_000));
        replay(&trace("faulty", "", &nest, "Pass")).exits(2).says("t.ron:4: values are nested too deeply");
        replay(&trace("faulty", &format!("at: {nest}"), "", "Pass"))
            .exits(2)
            .says("t.ron:2: values are nested");
    }
}

#[test]
fn long_traces_are_read_in_linear_time() {
    let steps = format!("Count(process: 1), Count(process: 1), {}", "Idle(1), /* again */ ".repeat(100_000));
    replay(&trace("faulty", "defect: Loop", &steps, "Pass")).exits(0).says("holds over 100002 steps");
    let params: String = (0..100_000).map(|number| format!("p{number}: {number}.5,")).collect();
    replay(&trace("faulty", &params, "", "Pass")).exits(2).says("unknown parameter `p0`");
}

#[test]
fn the_limits_of_a_search_hold_within_one_wide_state() {
    // Its first state has a million successors of 2 kB each.
    let check = "check dijkstra-k -p processes=1000 -p start=clean -p corruptions=1 --threads 2";
    let run = |limit| Sandbox::new().run_after("ulimit -d 600000; ulimit -t 30", &format!("{check} {limit}"));
    run("--memory 150MiB").exits(3).says("the memory limit was reached (150.0 MiB)");
    run("--time 1s").exits(3).says("the time limit was reached");
    run("--time 1M").exits(2).says("write `m` for minutes");
}
