//! `check`

use super::instance::{Instance, parse_time};
use super::{Console, Status};
use crate::catalog::{Catalog, Finding};
use crate::check::{CheckOptions, CheckVerdict, WorstCase};
use crate::model::Error;
use bytesize::ByteSize;
use indicatif::HumanCount;
use serde_json::json;
use std::time::Duration;

/// Search every state, and give a shortest counterexample
#[derive(clap::Args)]
#[command(after_help = "Examples:
  schedfuzz check MODEL -p processes=3
  schedfuzz check MODEL --only PROPERTY --memory 8G --time 10m")]
pub struct Check {
    #[command(flatten)]
    instance: Instance,
    /// Stop at this much memory [default: three quarters of what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// Stop after this time
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
}

impl Check {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let (model, setup) = self.instance.resolve(catalog, console)?;
        let options = CheckOptions {
            threads: self.instance.threads,
            memory: self.memory.map(|size| size.0),
            time: self.time,
        };
        let report = (model.check)(&setup, &options, &console.control())?;
        let (states, transitions, depth) = (report.states, report.transitions, report.depth);
        console.line(format_args!(
            "{} states, {} transitions, depth {depth}",
            HumanCount(states),
            HumanCount(transitions)
        ));
        let mut parts = vec![json!({
            "states": states, "transitions": transitions, "depth": depth,
            "pruned": report.pruned, "within_bounds": report.pruned > 0, "unreached": report.unreached,
        })];
        let save = |verified| Finding::saved(verified, &self.instance.out);
        if !report.unreached.is_empty() && !matches!(report.verdict, CheckVerdict::Violation(_)) {
            console.line(format_args!("never reached: {}", report.unreached.join(", ")));
        }
        match report.worst_case {
            Some(WorstCase::Steps(steps, verified)) => {
                console.line(format_args!("worst case: {steps} steps to converge"));
                parts.extend([json!({ "worst_case": steps }), console.witness(&save(*verified))]);
            }
            Some(WorstCase::Unbounded) => console.line("worst case: none, as only fairness ends some runs"),
            None => {}
        }
        parts.extend(report.overgrown.map(|verified| console.witness(&save(verified))));
        let (bounds, seconds) = (if report.pruned > 0 { " within bounds" } else { "" }, console.seconds());
        let status = match report.verdict {
            CheckVerdict::Pass => {
                let pruned = if report.pruned > 0 {
                    format!("; {} steps pruned", HumanCount(report.pruned))
                } else {
                    String::new()
                };
                console.line(format_args!(
                    "pass: every property holds in every state{bounds} ({seconds:.2} s{pruned})"
                ));
                Status::Pass
            }
            CheckVerdict::Violation(verified) => {
                console.text("\n");
                parts.push(console.finding(model, &save(*verified)));
                Status::Violation
            }
            CheckVerdict::Unreached(witness) => {
                console.line(format_args!("{witness} is violated: no state or step{bounds} reaches it"));
                parts.push(json!({ "property": witness }));
                Status::Violation
            }
            CheckVerdict::Incomplete(reason) => {
                console.line(format_args!(
                    "incomplete: {reason}. This proves nothing beyond safety in fewer than {depth} steps"
                ));
                parts.push(json!({ "reason": reason.to_string() }));
                Status::Incomplete
            }
        };
        Ok(console.conclude(status, parts))
    }
}
