//! The models in Stateright. It prints one JSON object, with the keys of `schedfuzz --json`.

mod args;
mod plain;
mod search;
mod tqgmx;
mod two_phase_commit;

use args::Args;
use logic::{Handlers, Locks, Paxos, Raft, Replication, Snapshots, Steps};
use search::Search;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut args = Args::from_command_line();
    let run = args.choice::<fn(Args, Search)>(
        "model",
        &[
            ("tqgmx", tqgmx::run),
            ("two-phase-commit", two_phase_commit::run),
            (Paxos::NAME, plain::run_handlers::<Paxos>),
            (Raft::NAME, plain::run_handlers::<Raft>),
            (Replication::NAME, plain::run_handlers::<Replication>),
            (Locks::NAME, plain::run_steps::<Locks>),
            (Snapshots::NAME, plain::run_steps::<Snapshots>),
        ],
    );
    let search = Search::read(&mut args);
    run(args, search);
}
