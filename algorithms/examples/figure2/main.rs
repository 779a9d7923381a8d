//! Redraws Figure 2 of the SSMutex paper from measured runs, beside the two formulas of its section 3.3.
//!
//! `cargo run --release --example figure2 [FILE]` writes `docs/figure2.svg`, or FILE, and prints the numbers.

mod chart;

use schedfuzz::ssmutex::{EulerTour, Rule, SsMutex, TourRule};
use schedfuzz_harness::shared_memory::{SharedMove, Start, Tree};
use schedfuzz_harness::{Algorithm, Choose, Model, Pid, Shared, SharedMemory};
use std::error::Error;

/// The steps that it takes to serve one active process, averaged over which one that is.
#[derive(Clone, Copy)]
struct Average {
    measured: f64,
    formula: f64,
}

/// The result for one full tree.
struct Point {
    branching: usize,
    depth: u32,
    processes: usize,
    euler: Average,
    ssmutex: Average,
}

fn from_a_clean_start<A: SharedMemory>(algorithm: A) -> Result<Shared<A>, String> {
    let mut model = Shared::new(algorithm);
    model.setting.start = Start::Clean;
    model.prepare().map(|()| model)
}

/// The synchronous steps of one whole round in which only `active` is active.
fn round(model: &Shared<SsMutex>, active: Pid) -> usize {
    let (mut state, mut steps) = (Choose::simplest(|choose| model.start(choose)), 0);
    loop {
        let moves = model.advance(&mut state, |process, rule| process != active || *rule != Rule::PassSearch);
        steps += 1;
        if moves.contains(&SharedMove::Fire(Pid(0), Rule::Restart)) {
            return steps;
        }
    }
}

/// For each process, the steps that the token takes from the root to it. Executing takes the token no
/// longer than passing it on, so one tour measures them all.
fn arrivals(model: &Shared<EulerTour>) -> Vec<usize> {
    let (mut state, mut arrivals) = (Choose::simplest(|choose| model.start(choose)), Vec::new());
    let mut steps = 0;
    while arrivals.len() < model.processes() {
        let moves = model.advance(&mut state, |_, rule| *rule != TourRule::Pass(0));
        arrivals.extend(matches!(moves[..], [SharedMove::Fire(_, TourRule::Execute)]).then_some(steps));
        steps += 1;
    }
    arrivals
}

fn measure(branching: usize, depth: u32) -> Result<Point, String> {
    let processes = (0..=depth).map(|level| branching.pow(level)).sum();
    let tree = Tree { processes: Some(processes), branching, ..Tree::default() };
    let mean = |total: usize| total as f64 / processes as f64;

    let mut algorithm = SsMutex::default();
    algorithm.tree = tree.clone();
    let model = from_a_clean_start(algorithm)?;
    let ssmutex = Average {
        // The root needs no search of its own, and counts as 0 in the formula too.
        measured: mean(Pid::all(processes).skip(1).map(|active| round(&model, active)).sum()),
        formula: 4.0 * mean((0..=depth).map(|level| branching.pow(level) * level as usize).sum()),
    };

    let mut tour = EulerTour::default();
    tour.tree = tree;
    let edges = processes - 1;
    let euler = Average {
        measured: mean(arrivals(&from_a_clean_start(tour)?).iter().sum()),
        formula: (processes + edges - 1) as f64 / 2.0,
    };
    Ok(Point { branching, depth, processes, euler, ssmutex })
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args_os()
        .nth(1)
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/figure2.svg").into());
    println!("branching  depth  processes  Euler tour   formula  SSMutex  formula");
    let mut points = Vec::new();
    for (branching, depth) in (2..=5).flat_map(|branching| (1..=5).map(move |depth| (branching, depth))) {
        let point @ Point { processes, euler, ssmutex, .. } = measure(branching, depth)?;
        println!(
            "{branching:9}  {depth:5}  {processes:9}  {:10.2}  {:8.2}  {:7.2}  {:7.2}",
            euler.measured, euler.formula, ssmutex.measured, ssmutex.formula
        );
        points.push(point);
    }
    std::fs::write(&file, chart::svg(&points)).map_err(|error| format!("{}: {error}", file.display()))?;
    println!("wrote {}", file.display());
    Ok(())
}
