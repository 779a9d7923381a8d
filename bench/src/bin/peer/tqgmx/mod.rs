//! TQGMX (Kakugawa, Kamei, Masuzawa), with handlers reconstructed from the proof in the supplement.

mod handlers;
mod model;
mod properties;
mod state;

use crate::args::Args;
use crate::search::{Order, Search};
use handlers::Fault;
use model::{Config, Tqgmx};

const FAULTS: [(&str, Fault); 8] = [
    ("none", Fault::None),
    ("no-group-check", Fault::NoGroupCheck),
    ("no-stale-check", Fault::NoStaleCheck),
    ("no-initial-announce", Fault::NoInitialAnnounce),
    ("no-forward", Fault::NoForward),
    ("no-self-park", Fault::NoSelfPark),
    ("no-token-drain", Fault::NoTokenDrain),
    ("no-reannounce", Fault::NoReannounce),
];

pub fn run(mut args: Args, search: Search) {
    let processes = args.number("processes", 3, 2..=5);
    let (safety, formulas, liveness) = args.choice(
        "properties",
        &[
            ("all", (true, u64::MAX, false)),
            ("safety", (true, 0, false)),
            ("inv8", (false, 1 << 8, false)),
            ("liveness", (false, 0, true)),
        ],
    );
    let config = Config {
        groups: args.number("groups", 2, 1..=4) as u8,
        requests: args.number("requests", 1, 1..=3) as u8,
        low_id: args.choice("priority", &[("fcfs", false), ("low-id", true)]),
        pick_in_steps: search.order == Order::Simulation,
        fault: args.choice("fault", &FAULTS),
        safety,
        formulas,
        liveness,
    };
    args.finish();
    // Queue capacities: overflowing one aborts the run; it never drops a message.
    match (processes, config.requests) {
        (2, _) => search.run(Tqgmx::<2, 8>(config)),
        (3, 1 | 2) => search.run(Tqgmx::<3, 8>(config)),
        (3, _) => search.run(Tqgmx::<3, 16>(config)),
        (4, _) => search.run(Tqgmx::<4, 16>(config)),
        _ => search.run(Tqgmx::<5, 16>(config)),
    }
}
