//! The command line, with the faulty models beside the bundled ones.

fn main() -> std::process::ExitCode {
    schedfuzz_harness::cli::main(&schedfuzz_faulty::catalog())
}
