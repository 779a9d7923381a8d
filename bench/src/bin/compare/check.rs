//! Exhaustive search: wall time and peak memory.

use crate::measure::Measured;
use crate::table::{self, count, memory, ratio, time};
use crate::tools::Tools;

struct Instance {
    name: &'static str,
    model: &'static str,
    params: &'static str,
    /// The macros of the Promela model, and the logarithm of the size of pan's hash table.
    spin: Option<(&'static str, u32)>,
}

const INSTANCES: [Instance; 3] = [
    Instance {
        name: "TQGMX 3/3/1",
        model: "tqgmx",
        params: "processes=3 groups=3 requests=1",
        spin: Some(("-DN=3 -DG=3 -DR=1", 22)),
    },
    Instance {
        name: "TQGMX 3/2/2",
        model: "tqgmx",
        params: "processes=3 groups=2 requests=2",
        spin: Some(("-DN=3 -DG=2 -DR=2", 26)),
    },
    Instance {
        name: "two-phase commit, 9 managers",
        model: "two-phase-commit",
        params: "managers=9",
        spin: None,
    },
];

/// A complete search that found no violation.
struct Search {
    tool: &'static str,
    states: f64,
    run: Measured,
}

pub fn run(tools: &Tools) {
    for instance in INSTANCES.iter().filter(|instance| tools.wants(instance.name)) {
        compare(tools, instance);
    }
}

fn compare(tools: &Tools, &Instance { name, model, params, spin }: &Instance) {
    let search = |tool, mut command| {
        let run = Measured::typical(&mut command, &[0]);
        Search { tool, states: run.number("states"), run }
    };
    let schedfuzz =
        |tool, only: &str| search(tool, tools.schedfuzz(&format!("check {model} --json {only}"), params));
    let stateright = |tool, checker| {
        let words = format!("model={model} {params} checker={checker} threads={}", tools.cores);
        search(tool, tools.stateright(&words))
    };
    let formulas: String = (1..=37).map(|number| format!(",inv{number}")).collect();
    let only = (model == "tqgmx").then(|| format!("--only safety{formulas}"));
    let ours = schedfuzz("schedfuzz, safety", only.as_deref().unwrap_or_default());
    let live = only.map(|only| schedfuzz("schedfuzz, with liveness", &format!("{only},liveness")));
    let mut peers = vec![stateright("Stateright BFS", "bfs"), stateright("Stateright DFS", "dfs")];
    peers.extend(spin.map(|(macros, width)| search_with_spin(tools, macros, width)));

    table::begin(
        &format!("check: {name}, {} states, {} threads", count(ours.states), tools.cores),
        &["tool", "wall time", "peak memory", "time / schedfuzz's", "memory / schedfuzz's"],
    );
    for Search { tool, states, run } in [&ours].into_iter().chain(&live).chain(&peers) {
        assert_eq!(*states, ours.states, "{tool} counts other states");
        table::row(&[
            tool.to_string(),
            time(run.seconds),
            memory(run.mebibytes),
            ratio(run.seconds / ours.run.seconds),
            ratio(run.mebibytes / ours.run.mebibytes),
        ]);
    }
}

/// Generating and compiling the verifier is not timed.
fn search_with_spin(tools: &Tools, macros: &str, width: u32) -> Search {
    const FLAGS: &str = "-O2 -march=native -w -DSAFETY -DNOFAIR -DNOBOUNDCHECK -DNOREDUCE -DNOCOMP";
    let folder = tools.scratch.path();
    std::fs::write(folder.join("tqgmx.pml"), include_str!("../../../spin/tqgmx.pml"))
        .expect("a scratch file");
    Measured::once(&mut tools.command("spin", &format!("{macros} -DFORMULAS -a tqgmx.pml")), &[0]);
    Measured::once(&mut tools.command("cc", &format!("{FLAGS} -o pan pan.c")), &[0]);
    let run = Measured::typical(&mut tools.command(folder.join("pan"), &format!("-n -w{width}")), &[0]);
    assert!(run.output.contains("errors: 0"), "SPIN reports an error:\n{}", run.output);
    let stored =
        run.output.lines().find_map(|line| line.split_once(" states, stored")?.0.trim().parse().ok());
    let stored: f64 = stored.expect("pan's count of states");
    // pan also stores the state before start-up.
    Search { tool: "SPIN, 1 thread", states: stored - 1.0, run }
}
