//! The command line. Start with `cargo run -- --help`.

use schedfuzz_harness::{cli, models};

fn main() -> std::process::ExitCode {
    cli::main(&models![protocol::ElectionModel])
}
