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
use crate::run::{catch, internal_error};
use crate::trace::Verdict;
use clap::{Parser, Subcommand};
use console::Console;
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  schedfuzz list
  schedfuzz fuzz MODEL --time 1m
  schedfuzz check MODEL -p processes=3
  schedfuzz show TRACE.ron --format html > trace.html
  schedfuzz save TRACE.ron lost-request

Exit status: 0 no violation, 1 violation or defect of the model, 2 bad input, 3 incomplete, 4 internal error";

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
    List(list::ListArgs),
    Fuzz(fuzz::FuzzArgs),
    Check(check::CheckArgs),
    Replay(replay::ReplayArgs),
    Shrink(shrink::ShrinkArgs),
    Show(show::ShowArgs),
    Save(corpus::SaveArgs),
    Accept(corpus::AcceptArgs),
    Merge(merge::MergeArgs),
    New(new::NewArgs),
}

/// How a command ends. Over several files, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Pass,
    Incomplete,
    Defect,
    Violation,
    BadInput,
    InternalError,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Violation => Self::Violation,
            Verdict::Defect => Self::Defect,
            Verdict::Incomplete => Self::Incomplete,
        }
    }
}

impl Status {
    fn of(error: &Error) -> Self {
        if error.is_internal() { Self::InternalError } else { Self::BadInput }
    }

    fn code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Violation | Self::Defect => 1,
            Self::BadInput => 2,
            Self::Incomplete => 3,
            Self::InternalError => 4,
        }
    }

    /// The word under `verdict` in JSON.
    fn verdict(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Violation => "violation",
            Self::BadInput => "error",
            Self::Incomplete => "incomplete",
            Self::Defect => "defect",
            Self::InternalError => "internal-error",
        }
    }
}

/// Runs the command in this process's arguments on the models of `catalog`.
pub fn main(catalog: &Catalog) -> ExitCode {
    let arguments = Arguments::parse();
    let console = Console::new(arguments.json);
    let ran = catch(|| arguments.command.run(catalog, &console));
    let status = ran.unwrap_or_else(|payload| Err(internal_error(&*payload))).unwrap_or_else(|error| {
        console.error(&error);
        console.json(
            &serde_json::json!({ "verdict": Status::of(&error).verdict(), "error": error.to_string() }),
        );
        Status::of(&error)
    });
    ExitCode::from(console.close(status).code())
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
