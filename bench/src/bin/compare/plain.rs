//! One piece of plain logic in both tools: exhaustive search, and steps per second.

use crate::measure::{Effort, Measured, median};
use crate::table::{self, count, memory, ratio, time};
use crate::tools::Tools;

/// A row's name, its model and its parameters.
const ROWS: [(&str, &str, &str); 5] = [
    ("Paxos, timers", "paxos", "size=2 timeouts=3"),
    ("Raft's election, crashes", "raft", "timeouts=4 crashes=1"),
    ("replication, losses and duplicates", "replication", "size=5 losses=2 duplicates=1"),
    ("lock queues, global state", "locks", "size=6"),
    ("snapshot isolation, global state", "snapshots", "size=4"),
];

pub fn run(tools: &Tools) {
    let rows = || ROWS.into_iter().filter(|(name, ..)| tools.wants(name));
    table::begin(
        &format!("plain: check, {} threads", tools.cores),
        &["model", "states", "schedfuzz", "Stateright DFS", "Stateright BFS", "best / schedfuzz"],
    );
    summarize(rows().map(|row| check(tools, row)).collect());
    table::begin("plain: steps per second, 1 thread", &["model", "schedfuzz", "Stateright", "ratio"]);
    summarize(rows().map(|row| fuzz(tools, row)).collect());
}

fn summarize(ratios: Vec<f64>) {
    let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!(
        "\ngeometric mean {}, worst {}",
        ratio(mean),
        ratio(ratios.into_iter().fold(f64::MAX, f64::min))
    );
}

fn check(tools: &Tools, (name, model, params): (&str, &str, &str)) -> f64 {
    let ours = Measured::typical(&mut tools.plain(&format!("check {model} --json"), params), &[0]);
    let [dfs, bfs] = ["dfs", "bfs"].map(|checker| {
        let words = format!("model={model} {params} checker={checker} threads={}", tools.cores);
        let theirs = Measured::typical(&mut tools.stateright(&words), &[0]);
        assert_eq!(theirs.number("states"), ours.number("states"), "{name}: {checker} counts other states");
        theirs
    });
    let cell = |run: &Measured| format!("{}, {}", time(run.seconds), memory(run.mebibytes));
    let gain = dfs.seconds.min(bfs.seconds) / ours.seconds;
    table::row(&[
        name.into(),
        count(ours.number("states")),
        cell(&ours),
        cell(&dfs),
        cell(&bfs),
        ratio(gain),
    ]);
    gain
}

fn fuzz(tools: &Tools, (name, model, params): (&str, &str, &str)) -> f64 {
    let rate = |mut command| Effort::reported(&Measured::once(&mut command, &[0])).rate();
    // The two take turns, so that a slow spell of the machine hits both.
    let round = |seed| {
        let ours = tools.plain(&format!("fuzz {model} --json --time 1s --threads 1 --seed {seed}"), params);
        let theirs = format!("model={model} {params} checker=simulation steps=3000000 seed={seed}");
        (rate(ours), rate(tools.stateright(&theirs)))
    };
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..3).map(round).unzip();
    let (ours, theirs) = (median(ours), median(theirs));
    table::row(&[name.into(), count(ours), count(theirs), ratio(ours / theirs)]);
    ours / theirs
}
