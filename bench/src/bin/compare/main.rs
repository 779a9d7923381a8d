//! Measures schedfuzz beside its peers, and prints Markdown. `bench/run` builds everything and starts this.

mod bugs;
mod check;
mod fuzz;
mod interfaces;
mod measure;
mod plain;
mod rebuild;
mod store;
mod table;
mod tools;

use std::process::ExitCode;
use tools::Tools;

type Part = fn(&Tools);

const PARTS: [(&str, Part); 7] = [
    ("plain", plain::run),
    ("rebuild", rebuild::run),
    ("check", check::run),
    ("fuzz", fuzz::run),
    ("bugs", bugs::run),
    ("store", store::run),
    ("interfaces", interfaces::run),
];

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let wanted = arguments.next().unwrap_or_default();
    let parts: Vec<_> = PARTS.iter().filter(|(name, _)| wanted == "all" || wanted == *name).collect();
    if parts.is_empty() {
        eprintln!("usage: bench/run [plain|rebuild|check|fuzz|bugs|store|interfaces] [ROW]");
        return ExitCode::from(2);
    }
    let tools = Tools::new(arguments.next().unwrap_or_default());
    parts.iter().for_each(|(_, run)| run(&tools));
    ExitCode::SUCCESS
}
