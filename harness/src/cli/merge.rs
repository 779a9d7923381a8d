//! `merge`

use super::summary::{End, ShardFailure, Summary};
use super::{Console, Status};
use crate::catalog::{Catalog, Finding};
use crate::model::Error;
use crate::trace::{Outcome, Trace, Verified, find_files};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Join the results of `fuzz --shard`: summed statistics, each distinct failure, and missing shards
#[derive(clap::Args)]
#[command(after_help = "Example:
  parallel schedfuzz fuzz MODEL --runs 1000000 --keep-going --threads 1 --shard {}/8 --out shards ::: {0..7}
  schedfuzz merge shards

Exit status: 0 no violation, 1 violation, 2 bad input, 3 no violation, but shards are missing or something is undecided")]
pub struct MergeArgs {
    /// The folders that the shards wrote to, or their summaries
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The folder for the shortest trace of each failure
    #[arg(long, value_name = "DIR", default_value = "traces")]
    out: PathBuf,
}

/// A summary and its file.
type SummaryFile = (PathBuf, Summary);

impl MergeArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let mut errors = Vec::new();
        let mut note = |error: Error| {
            console.error(&error);
            errors.push(error.to_string());
        };
        let files = self.paths.iter().flat_map(|path| find_files(path, Summary::is_at));
        let read = files.map(|path| path.and_then(|path| Ok((path.clone(), Summary::read(&path)?))));
        let shards = one_for_each_shard(read.filter_map(|found| found.map_err(&mut note).ok()))?;
        let Some((_, Summary { campaign, .. })) = shards.first() else {
            return Err(Error::new("no shard has left a summary here").within(self.paths[0].display()));
        };

        let mut statistics = shards[0].1.statistics.clone();
        shards[1..].iter().for_each(|(_, summary)| statistics.add(summary.statistics.clone()));
        console.line(format_args!("{}: {} of {} shards", campaign.model, shards.len(), campaign.shards));
        statistics.to_string().lines().for_each(|line| console.line(line));
        let told = shortest(&shards)
            .filter_map(|(path, failure)| self.tell(catalog, console, path, failure).map_err(&mut note).ok());
        let (statuses, failures): (Vec<Status>, Vec<Value>) = told.unzip();

        let ended = |end| shards.iter().filter(|it| it.1.end == end).map(|it| it.1.shard).collect::<Vec<_>>();
        let is_missing = |shard: &u32| shards.binary_search_by_key(shard, |it| it.1.shard).is_err();
        let missing: Vec<u32> = (0..campaign.shards).filter(is_missing).collect();
        let (stopped, hung) = (ended(End::Failure), ended(End::Hang));
        console.text("\n");
        for (which, heading) in
            [(&stopped, "ended early at a failure"), (&hung, "ended early by a hang"), (&missing, "missing")]
        {
            if !which.is_empty() {
                console.line(format_args!("shards {heading}: {}", ranges(which)));
            }
        }
        let status = match (statuses.into_iter().max(), statistics.gap(&campaign.only)) {
            _ if !errors.is_empty() => Status::BadInput,
            (Some(worst), _) => worst,
            _ if !missing.is_empty() => Status::Incomplete,
            (None, Some(gap)) => {
                console.line(format_args!("incomplete: no violation found, but {gap}"));
                Status::Incomplete
            }
            (None, None) => {
                console.line("no violation found in these runs");
                Status::Pass
            }
        };
        let keys = json!({
            "model": campaign.model, "seed": campaign.seed, "shards": campaign.shards, "missing": missing,
            "stopped": stopped, "hung": hung, "failures": failures, "errors": errors,
        });
        let first = failures.first().cloned();
        Ok(console.conclude(status, [json!(statistics), keys].into_iter().chain(first)))
    }

    /// Replays a failure of the summary at `path`, saves it and tells it.
    fn tell(
        &self,
        catalog: &Catalog,
        console: &Console,
        path: &Path,
        failure: &ShardFailure,
    ) -> Result<(Status, Value), Error> {
        let in_summary = |error: Error| {
            Error::new(format!("the trace for `{}`: {}", failure.property, error.cause()))
                .within(path.display())
        };
        let trace = Trace::parse(&failure.trace).map_err(in_summary)?;
        let model = catalog.model_of(&trace).map_err(in_summary)?;
        console.replaying(&trace);
        let mut ending = (model.replay)(&trace).map_err(in_summary)?;
        if trace.outcome == Outcome::Nondeterminism && !ending.as_recorded {
            // A rare difference need not show again, and the shard has seen it.
            (ending.outcome, ending.claim) = (Outcome::Nondeterminism, "");
            ending.explanation = "a shard saw this step give two results".into();
        } else if !ending.as_recorded {
            let cause = format!("in this build it ends otherwise: {}", ending.outcome);
            return Err(in_summary(Error::new(cause)));
        }
        console.text("\n");
        Ok((
            trace.outcome.verdict().into(),
            console.finding(model, &Finding::saved(Verified { trace, ending }, &self.out)),
        ))
    }
}

/// The summaries in order of shard. Of two for one shard, the one with more runs counts.
fn one_for_each_shard(found: impl Iterator<Item = SummaryFile>) -> Result<Vec<SummaryFile>, Error> {
    let mut shards: Vec<SummaryFile> = Vec::new();
    for (path, summary) in found {
        if let Some((first, ours)) = shards.first()
            && let Some(difference) = ours.campaign.difference(&summary.campaign)
        {
            let cause = format!("this shard is of another campaign than {}: {difference}", first.display());
            return Err(Error::new(cause).within(path.display()));
        }
        shards.push((path, summary));
    }
    shards.sort_by_key(|(_, summary)| (summary.shard, u64::MAX - summary.statistics.runs));
    shards.dedup_by_key(|(_, summary)| summary.shard);
    Ok(shards)
}

/// The shortest trace of each distinct failure. Ties go by the text, so the order of shards does not matter.
fn shortest(shards: &[SummaryFile]) -> impl Iterator<Item = (&Path, &ShardFailure)> {
    let mut best = BTreeMap::new();
    for (path, summary) in shards {
        for failure in &summary.failures {
            let found = (path.as_path(), failure);
            let known = best.entry((&failure.property, &failure.location)).or_insert(found);
            *known =
                std::cmp::min_by_key(*known, found, |(_, it)| (it.length, it.trace.len(), it.trace.clone()));
        }
    }
    best.into_values()
}

/// Ascending numbers as `sbatch --array` takes them: `1,4-6`.
fn ranges(numbers: &[u32]) -> String {
    let ranges = numbers.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}
