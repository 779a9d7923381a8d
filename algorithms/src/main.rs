//! The `schedfuzz` command.

fn main() -> std::process::ExitCode {
    schedfuzz_harness::cli::main(&schedfuzz::catalog())
}
