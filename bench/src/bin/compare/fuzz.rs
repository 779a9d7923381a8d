//! Steps per second on the unchanged algorithm, with every property on.

use crate::measure::{Effort, Measured, median};
use crate::table::{self, count, ratio};
use crate::tools::{FUZZED_SIZE, Tools};
use std::process::Command;

const ROUNDS: u64 = 3;

pub fn run(tools: &Tools) {
    table::begin(
        &format!("fuzz: steps per second, TQGMX with {FUZZED_SIZE}"),
        &["threads", "schedfuzz", "Stateright", "schedfuzz / Stateright", "schedfuzz / its one thread"],
    );
    let rate = |mut command: Command| Effort::reported(&Measured::once(&mut command, &[0])).rate();
    let mut alone = None;
    for threads in [1, 2] {
        // The two take turns, so that a slow spell of the machine hits both.
        let round = |seed| {
            let ours = format!("fuzz tqgmx --json --time 1.5s --threads {threads} --seed {seed}");
            let theirs =
                format!("checker=simulation steps={} threads={threads} seed={seed}", threads * 4_000_000);
            (
                rate(tools.schedfuzz(&ours, &format!("{FUZZED_SIZE} coterie=majority priority=fcfs"))),
                rate(tools.stateright(&format!("{theirs} {FUZZED_SIZE}"))),
            )
        };
        let (ours, theirs): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
        let (ours, theirs) = (median(ours), median(theirs));
        let speedup = ours / *alone.get_or_insert(ours);
        table::row(&[threads.to_string(), count(ours), count(theirs), ratio(ours / theirs), ratio(speedup)]);
    }
}
