//! The command line, with the faulty models beside the bundled ones.

mod cases;

fn main() -> std::process::ExitCode {
    let models = [schedfuzz_faulty::catalog().0, cases::catalog().0, schedfuzz::catalog().0].concat();
    schedfuzz_harness::cli::main(&schedfuzz_harness::Catalog(models))
}
