//! `fuzz`

use super::instance::InstanceArgs;
use super::summary::{CampaignSettings, Summary};
use super::{Console, Status};
use crate::catalog::{Catalog, Finding, Unverified, keep};
use crate::fuzz::{FuzzOptions, Shard, Strategy, fuzz_model};
use crate::model::{Error, Gap};
use crate::run::parse_time;
use crate::trace::check_writable;
use serde_json::json;
use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// Search schedules at random, shrink a failure and write its trace
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "Examples:
  schedfuzz fuzz MODEL --time 1m
  schedfuzz fuzz MODEL -p processes=5 --only PROPERTY
  schedfuzz fuzz MODEL -p processes=20 --maximize PROPERTY"
)]
pub struct FuzzArgs {
    #[command(flatten)]
    instance: InstanceArgs,
    /// The same seed gives the same runs, on any number of threads
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop after this many runs, counted over all shards
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroU64>,
    /// Stop after this time [default: 10s, unless --runs is given]
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
    /// How schedules are chosen
    #[arg(long, value_enum, default_value_t)]
    strategy: Strategy,
    /// The most steps that a strategy chooses in one run [default: grows with the processes]
    #[arg(long, value_name = "N")]
    depth: Option<NonZeroUsize>,
    /// Search for the run in which this convergence property or measure is largest
    #[arg(long, value_name = "PROPERTY", conflicts_with_all = ["strategy", "from"])]
    maximize: Option<String>,
    /// Go on after a failure, and keep a trace of each distinct one
    #[arg(long)]
    keep_going: bool,
    /// Run part I of a campaign of N parts, counted from 0, and leave a summary for `merge`
    #[arg(long, value_name = "I/N", conflicts_with = "maximize")]
    shard: Option<Shard>,
}

impl FuzzArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let ((model, setup), control) = (self.instance.resolve(catalog, console, true)?, console.control());
        let options = FuzzOptions {
            seed: self.seed,
            runs: self.runs.map(NonZeroU64::get),
            time: self.time.or(self.runs.is_none().then_some(DEFAULT_TIME)),
            threads: self.instance.threads,
            strategy: self.strategy,
            depth: self.depth,
            shard: self.shard.unwrap_or_default(),
            keep_going: self.keep_going,
            maximize: self.maximize,
        };
        let campaign = self.shard.map(|_| CampaignSettings::of(model, &setup, &options)).transpose()?;
        if campaign.is_some() {
            // A shard's only result is its summary.
            check_writable(&self.instance.out)?;
        }
        let unverified = Arc::new(Unverified::new(&self.instance.out, &console.status));
        let found = Arc::clone(&unverified);
        let report = fuzz_model(
            &(model.default)(),
            &setup,
            &options,
            &control,
            Some(Arc::new(move |trace| found.save(trace))),
        )?;
        let search_seconds = report.searched.as_secs_f64();
        let findings: Vec<_> =
            report.failures.into_iter().map(|raw| keep(model, raw, &self.instance.out, &control)).collect();

        unverified.replace_with(&findings);

        report.statistics.to_string().lines().for_each(|line| console.line(line));
        let mut parts =
            vec![json!(report.statistics), json!({ "seed": self.seed, "search_seconds": search_seconds })];
        if let Some((value, verified)) = report.maximum {
            console.line(format_args!("maximum: {value}"));
            let worst_case = verified.ending.stabilization.map(|time| time.steps);
            parts.push(json!({ "maximum": value, "worst_case": worst_case }));
            parts.push(console.witness(&Finding::saved(verified, &self.instance.out)));
        }
        let mut failures = Vec::new();
        for finding in &findings {
            console.text("\n");
            failures.push(console.finding(model, finding));
        }
        parts.extend(failures.first().cloned());
        parts.push(json!({ "failures": self.keep_going.then_some(failures) }));
        let undecided = report.undecided.map(|verified| Finding::saved(verified, &self.instance.out));
        if let Some(undecided) = &undecided {
            console.text("\n");
            parts.push(console.finding(model, undecided));
        }
        // A shard has only some of the runs, so `merge` says whether they have put each property to the test.
        let gap = report
            .gap
            .filter(|gap| self.shard.is_none() || matches!(gap, Gap::Undecided(_) | Gap::Interrupted));
        let effort = format!("({search_seconds:.1} s, seed {})", self.seed);
        match &gap {
            Some(gap) => console.line(format_args!("incomplete: no violation found, but {gap} {effort}")),
            None if findings.is_empty() => {
                console.line(format_args!("no violation found in these runs {effort}"))
            }
            None => {}
        }
        parts.push(json!({ "reason": gap.as_ref().map(ToString::to_string) }));
        if self.keep_going && findings.iter().any(Finding::hangs) {
            console.note("a step that does not return has ended the search early");
        }
        let worst = findings.iter().map(|finding| finding.verified.trace.outcome.verdict().into()).max();
        let mut status = worst.unwrap_or(if gap.is_some() { Status::Incomplete } else { Status::Pass });
        match campaign {
            // Without a summary, `merge` lists the shard as missing.
            Some(_) if control.is_interrupted() => {
                console.note("this shard was interrupted, so it leaves no summary");
                status = status.max(Status::Incomplete);
            }
            Some(campaign) => {
                let summary = Summary::new(
                    campaign,
                    options.shard.index,
                    report.statistics,
                    &findings,
                    undecided.as_ref(),
                );
                match summary.write(&self.instance.out) {
                    Ok(path) => {
                        console.line(format_args!("summary: {}", path.display()));
                        parts.push(json!({ "summary": path.to_string_lossy() }));
                    }
                    // Not returned, as the JSON may hold the only copy of a trace.
                    Err(error) => {
                        console.error(&error);
                        parts.push(json!({ "error": error.to_string() }));
                        status = Status::BadInput;
                    }
                }
            }
            None => {}
        }
        Ok(console.conclude(status, parts))
    }
}
