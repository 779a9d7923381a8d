//! Runs one of Stateright's checkers, and reports.

use crate::args::Args;
use serde_json::json;
use stateright::{Checker, Model, UniformChooser};
use std::hash::Hash;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Bfs,
    Dfs,
    Simulation,
}

pub struct Search {
    pub order: Order,
    threads: usize,
    seed: u64,
    steps: usize,
}

impl Search {
    pub fn read(args: &mut Args) -> Self {
        let orders = [("bfs", Order::Bfs), ("dfs", Order::Dfs), ("simulation", Order::Simulation)];
        Self {
            order: args.choice("checker", &orders),
            threads: args.number("threads", 1, 1..=1024),
            seed: args.number("seed", 0, 0..=usize::MAX) as u64,
            steps: args.number("steps", 10_000_000, 1..=usize::MAX),
        }
    }

    pub fn run<M>(self, model: M)
    where
        M: Model<State: Hash + Send + Sync + Clone + PartialEq, Action: Clone + PartialEq>
            + Send
            + Sync
            + 'static,
    {
        let (began, builder) = (Instant::now(), model.checker().threads(self.threads));
        match self.order {
            Order::Bfs => report(builder.spawn_bfs().join(), began),
            Order::Dfs => report(builder.spawn_dfs().join(), began),
            Order::Simulation => report(
                builder.target_state_count(self.steps).spawn_simulation(self.seed, UniformChooser).join(),
                began,
            ),
        }
    }
}

/// Ends the process, so that freeing the states does not count against Stateright.
fn report<M>(checker: impl Checker<M>, began: Instant) -> !
where
    M: Model<State: Clone + PartialEq, Action: Clone + PartialEq>,
{
    let (seconds, failed) = (began.elapsed().as_secs_f64(), !checker.discoveries().is_empty());
    let report = json!({
        "verdict": if failed { "violation" } else { "pass" },
        "states": checker.unique_state_count(),
        "steps": checker.state_count(),
        "search_seconds": seconds,
    });
    println!("{report}");
    std::process::exit(failed.into())
}
