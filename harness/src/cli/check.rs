//! `check`

use super::instance::InstanceArgs;
use super::{Console, Status};
use crate::catalog::{AnyModel, Catalog, Finding};
use crate::check::{CheckOptions, CheckReport, CheckVerdict, Interruption, WorstCase};
use crate::model::{Error, PropertyKind};
use crate::run::parse_time;
use bytesize::ByteSize;
use indicatif::HumanCount;
use serde_json::json;
use std::time::Duration;

/// Search every state, and give a shortest counterexample
#[derive(clap::Args)]
#[command(after_help = "Examples:
  schedfuzz check MODEL -p processes=3
  schedfuzz check MODEL --only PROPERTY --memory 8G --time 10m")]
pub struct CheckArgs {
    #[command(flatten)]
    instance: InstanceArgs,
    /// Stop at this much memory [default: three quarters of what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// Stop after this time
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
}

impl CheckArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let (model, setup) = self.instance.resolve(catalog, console, false)?;
        let options = CheckOptions {
            threads: self.instance.threads,
            memory: self.memory.map(|size| size.0),
            time: self.time,
        };
        let report = (model.check)(&setup, &options, &console.control())?;
        let (states, transitions, depth) = (report.states, report.transitions, report.depth);
        let calm = if report.calm_states > 0 {
            format!("; {} more states in the calm", HumanCount(report.calm_states))
        } else {
            String::new()
        };
        console.line(format_args!(
            "{} states, {} transitions, depth {depth}{calm}",
            HumanCount(states),
            HumanCount(transitions)
        ));
        let mut parts = vec![json!({
            "states": states, "transitions": transitions, "depth": depth, "calm_states": report.calm_states,
            "terminal_states": report.terminal_states, "pruned": report.pruned, "within_bounds": report.pruned > 0,
            "checked": report.checked, "vacuous": report.vacuous, "unreached": report.unreached, "growth": report.growth,
        "memory_limit": report.memory_limit,
        })];
        let save = |verified| Finding::saved(verified, &self.instance.out);
        if !matches!(report.verdict, CheckVerdict::Violation(_)) {
            tell_coverage(&report, model, console);
        }
        let everything = report.vacuous.is_empty()
            && model.properties.iter().all(|it| !it.kind.can_fail() || report.checked.contains(&it.name));
        match report.worst_case {
            Some(WorstCase::Steps(steps, verified)) => {
                console.line(format_args!("worst case: {steps} steps to converge"));
                parts.extend([json!({ "worst_case": steps }), console.witness(&save(*verified))]);
            }
            Some(WorstCase::Unbounded) => console.line("worst case: none, as only fairness ends some runs"),
            Some(WorstCase::Unknown) => console
                .line("no worst case is known, as a bound or a budget cuts runs that have not converged"),
            None => {}
        }
        if let Some(verified) = report.open_end {
            console.text("\n");
            parts.push(console.finding(model, &save(verified)));
        }
        let (bounds, seconds) = (if report.pruned > 0 { " within bounds" } else { "" }, console.seconds());
        let status = match report.verdict {
            CheckVerdict::Pass => {
                let pruned = if report.pruned > 0 {
                    format!("; {} steps pruned", HumanCount(report.pruned))
                } else {
                    String::new()
                };
                let what = if everything { "every property holds" } else { "what was checked holds" };
                console.line(format_args!("pass: {what} in every state{bounds} ({seconds:.2} s{pruned})"));
                Status::Pass
            }
            CheckVerdict::Violation(verified) => {
                console.text("\n");
                let status = verified.trace.outcome.verdict().into();
                parts.push(console.finding(model, &save(*verified)));
                status
            }
            CheckVerdict::Unreached(witness) => {
                console.line(format_args!("{witness} is violated: no state or step{bounds} reaches it"));
                parts.push(json!({ "property": witness }));
                Status::Violation
            }
            CheckVerdict::Inconclusive(gap) => {
                console.line(format_args!("incomplete: {gap}"));
                parts.push(json!({ "reason": gap.to_string() }));
                Status::Incomplete
            }
            CheckVerdict::Incomplete(reason) => {
                let limit =
                    (reason == Interruption::Memory).then(|| format!(" ({})", ByteSize(report.memory_limit)));
                let growth = report.growth.map(|growth| format!("; {growth}"));
                let reason = format!("{reason}{}{}", limit.unwrap_or_default(), growth.unwrap_or_default());
                let beyond = if depth > 0 {
                    format!(" beyond safety in fewer than {depth} steps")
                } else {
                    String::new()
                };
                console.line(format_args!("incomplete: {reason}. This proves nothing{beyond}"));
                parts.push(json!({ "reason": reason }));
                Status::Incomplete
            }
        };
        Ok(console.conclude(status, parts))
    }
}

/// Says what a search that has found no violation has put to the test.
fn tell_coverage(report: &CheckReport, model: &AnyModel, console: &Console) {
    let has_ends = model
        .properties
        .iter()
        .any(|it| it.kind == PropertyKind::DeadlockFree && report.checked.contains(&it.name));
    match report.terminal_states {
        0 => console.line("0 states have no move"),
        count => console.line(format_args!(
            "{} state{} no move{}",
            HumanCount(count),
            if count == 1 { " has" } else { "s have" },
            if has_ends {
                ", each a proper end"
            } else {
                "; a `deadlock_free` property tells a proper end from a deadlock"
            }
        )),
    }
    let lists = [
        ("checked", &report.checked),
        ("never evaluated or never triggered", &report.vacuous),
        ("never reached", &report.unreached),
    ];
    for (heading, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
        console.line(format_args!("{heading}: {}", names.join(", ")));
    }
}
