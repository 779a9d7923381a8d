//! `raft-kv`: its speed, what the linearizability check takes of that, and the effort to find each seeded fault.

use crate::measure::{Effort, Measured, median};
use crate::table::{self, count, time};
use crate::tools::Tools;

const ROUNDS: usize = 9;
const SEEDS: u64 = 9;
const OTHERS: &str =
    "election-safety,leader-append-only,log-matching,leader-completeness,state-machine-safety,answered";

pub fn run(tools: &Tools) {
    table::begin(
        "store: raft-kv on one thread",
        &["servers", "clients", "steps per second", "share of linearizability"],
    );
    for (servers, clients) in [(3, 3), (5, 3), (9, 3), (3, 5), (3, 8)] {
        if !tools.wants(&format!("{servers} servers")) {
            continue;
        }
        let effort = |only: &str| {
            let words = format!("fuzz raft-kv --json --threads 1 --runs 1000 {only}");
            Effort::reported(&Measured::once(
                &mut tools.schedfuzz(&words, &format!("servers={servers} clients={clients}")),
                &[0],
            ))
        };
        // The two take turns, and make the same steps.
        let rounds: Vec<_> = (0..ROUNDS).map(|_| (effort(""), effort(&format!("--only {OTHERS}")))).collect();
        assert!(rounds.iter().all(|(with, without)| with.steps == without.steps));
        let share = median(rounds.iter().map(|(with, without)| 1.0 - without.seconds / with.seconds));
        let rate = median(rounds.iter().map(|(with, _)| with.rate()));
        table::row(&[
            servers.to_string(),
            clients.to_string(),
            count(rate),
            format!("{:.0}%", 100.0 * share),
        ]);
    }

    table::begin(
        &format!("store: `fuzz raft-kv -p fault=F`, medians of {SEEDS} seeds"),
        &["fault", "found", "steps", "search", "slowest search", "with shrinking", "shrunk to"],
    );
    for fault in
        ["figure8", "stale-read", "silent-retry", "vote-before-sync"].into_iter().filter(|it| tools.wants(it))
    {
        let hunt = |seed| {
            Measured::once(
                &mut tools
                    .schedfuzz(&format!("fuzz raft-kv --json --seed {seed}"), &format!("fault={fault}")),
                &[0, 1],
            )
        };
        let runs: Vec<_> = (0..SEEDS).map(hunt).collect();
        let efforts: Vec<_> = runs.iter().map(Effort::reported).collect();
        let lengths: Vec<_> = runs.iter().filter_map(|run| run.json()["length"].as_f64()).collect();
        table::row(&[
            fault.into(),
            lengths.len().to_string(),
            count(median(efforts.iter().map(|it| it.steps))),
            time(median(efforts.iter().map(|it| it.seconds))),
            time(efforts.iter().map(|it| it.seconds).fold(0.0, f64::max)),
            time(median(runs.iter().map(|run| run.seconds))),
            if lengths.is_empty() { "-".into() } else { count(median(lengths)) },
        ]);
    }
}
