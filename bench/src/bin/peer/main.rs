//! TQGMX and two-phase commit in Stateright. It prints one JSON object, with the keys of `schedfuzz --json`.

mod args;
mod search;
mod tqgmx;
mod two_phase_commit;

use args::Args;
use search::Search;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut args = Args::from_command_line();
    let run = args.choice::<fn(Args, Search)>(
        "model",
        &[("tqgmx", tqgmx::run), ("two-phase-commit", two_phase_commit::run)],
    );
    let search = Search::read(&mut args);
    run(args, search);
}
