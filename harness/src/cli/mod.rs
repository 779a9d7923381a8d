//! The command line, for any list of models.

mod check;
mod console;
mod corpus;
mod fuzz;
mod instance;
mod list;
mod merge;
mod new;
mod replay;
mod show;
mod shrink;
mod source;
mod summary;

use crate::catalog::Catalog;
use crate::model::Error;
use clap::{Parser, Subcommand};
use console::Console;
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  schedfuzz list
  schedfuzz fuzz MODEL --time 1m
  schedfuzz check MODEL -p processes=3
  schedfuzz show TRACE.ron --format html > trace.html
  schedfuzz save TRACE.ron lost-request

Exit status: 0 no violation, 1 violation, 2 bad input, 3 incomplete check or campaign";

/// Fuzz, model-check, shrink and replay the schedules of distributed algorithms
#[derive(Parser)]
#[command(name = "schedfuzz", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    List(list::List),
    Fuzz(fuzz::Fuzz),
    Check(check::Check),
    Replay(replay::Replay),
    Shrink(shrink::Shrink),
    Show(show::Show),
    Save(corpus::Save),
    Accept(corpus::Accept),
    Merge(merge::Merge),
    New(new::New),
}

/// The exit status of a command. Over several files, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Pass = 0,
    Violation = 1,
    BadInput = 2,
    Incomplete = 3,
}

impl Status {
    /// The word under `verdict` in JSON.
    fn verdict(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Violation => "violation",
            Self::BadInput => "error",
            Self::Incomplete => "incomplete",
        }
    }
}

/// Runs the command in this process's arguments on the models of `catalog`.
pub fn main(catalog: &Catalog) -> ExitCode {
    let arguments = Arguments::parse();
    let console = Console::new(arguments.json);
    let status = arguments.command.run(catalog, &console).unwrap_or_else(|error| {
        console.error(&error);
        console
            .json(&serde_json::json!({ "verdict": Status::BadInput.verdict(), "error": error.to_string() }));
        Status::BadInput
    });
    ExitCode::from(console.close(status) as u8)
}

impl Command {
    fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        match self {
            Self::List(command) => command.run(catalog, console),
            Self::Fuzz(command) => command.run(catalog, console),
            Self::Check(command) => command.run(catalog, console),
            Self::Replay(command) => command.run(catalog, console),
            Self::Shrink(command) => command.run(catalog, console),
            Self::Show(command) => command.run(catalog, console),
            Self::Save(command) => command.run(catalog, console),
            Self::Accept(command) => command.run(catalog, console),
            Self::Merge(command) => command.run(catalog, console),
            Self::New(command) => command.run(console),
        }
    }
}
