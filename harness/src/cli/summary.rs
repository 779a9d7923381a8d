//! What a shard leaves behind for `merge`: one JSON file, whole or absent.

use crate::catalog::{AnyModel, Finding};
use crate::fuzz::{FuzzOptions, Statistics};
use crate::model::{Error, syntax::typed_name};
use crate::trace::{Setup, fingerprint, plain_text, read_limited, write_atomically};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The most shards that a campaign may have.
const SHARD_LIMIT: u32 = 1_000_000;

const SUFFIX: &str = ".shard.json";

/// All that decides which runs are made and how they are judged. Only shards that agree on it add up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CampaignSettings {
    /// The release of the harness.
    pub version: String,
    pub model: String,
    /// The parameters that are given, and so not drawn.
    pub params: BTreeMap<String, String>,
    pub properties: Vec<String>,
    /// Those that `--only` names.
    pub only: Vec<String>,
    /// The fingerprint of the trace that the runs go on from.
    pub from: Option<u32>,
    pub seed: u64,
    pub runs: Option<u64>,
    pub time: Option<String>,
    pub strategy: String,
    pub depth: Option<usize>,
    pub keep_going: bool,
    pub shards: u32,
}

impl CampaignSettings {
    /// The campaign that the shard in `options` is part of, however its settings are spelt.
    pub fn of(model: &AnyModel, setup: &Setup, options: &FuzzOptions) -> Result<Self, Error> {
        if options.shard.count > SHARD_LIMIT {
            return Err(Error::new(format!("{} shards; the limit is {SHARD_LIMIT}", options.shard.count)));
        }
        let described = (model.describe)(setup)?;
        let given: Vec<_> =
            setup.params.iter().filter_map(|it| it.split('=').next()).map(typed_name).collect();
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            model: model.name.into(),
            params: described.params.into_iter().filter(|(key, _)| given.contains(key)).collect(),
            properties: described.checked.into_iter().map(Into::into).collect(),
            only: setup.only.iter().cloned().collect::<BTreeSet<_>>().into_iter().collect(),
            from: setup.from.as_ref().map(|trace| fingerprint(&trace.to_string())),
            seed: options.seed,
            runs: options.runs,
            time: options.time.map(|time| humantime::format_duration(time).to_string()),
            strategy: typed_name(&format!("{:?}", options.strategy)),
            depth: options.depth.map(Into::into),
            keep_going: options.keep_going,
            shards: options.shard.count,
        })
    }

    /// The first setting in which `other` differs, with both values.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (serde_json::json!(self), serde_json::json!(other));
        let (key, value) = ours.as_object()?.iter().find(|(key, value)| theirs[key] != **value)?;
        Some(format!("`{key}` is {} here and {value} there", theirs[key]))
    }
}

/// Why a shard stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    /// It used up its runs or its time.
    Complete,
    /// It met a failure without `--keep-going`.
    Failure,
    /// A step did not return, and there is no going on from that.
    Hang,
}

/// One distinct failure. It holds the trace itself, so that summaries are all there is to copy.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShardFailure {
    /// The broken property, or what is wrong with the model.
    pub property: String,
    /// Where the model panics, which tells one panic from another.
    pub location: Option<String>,
    pub length: usize,
    pub trace: String,
}

impl ShardFailure {
    fn of(finding: &Finding) -> Self {
        let (trace, ending) = (&finding.verified.trace, &finding.verified.ending);
        Self {
            property: ending.outcome.property().unwrap_or_default().into(),
            location: ending.location.clone(),
            length: trace.steps.len(),
            trace: trace.to_string(),
        }
    }
}

/// The result of one shard. It holds no time and no path, so a shard that runs again writes the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Summary {
    pub campaign: CampaignSettings,
    pub shard: u32,
    pub end: End,
    pub statistics: Statistics,
    pub failures: Vec<ShardFailure>,
}

impl Summary {
    pub fn new(
        campaign: CampaignSettings,
        shard: u32,
        statistics: Statistics,
        findings: &[Finding],
        undecided: Option<&Finding>,
    ) -> Self {
        let end = match findings {
            _ if findings.iter().any(Finding::hangs) => End::Hang,
            [_, ..] if !campaign.keep_going => End::Failure,
            _ => End::Complete,
        };
        Self {
            campaign,
            shard,
            end,
            statistics,
            failures: findings.iter().chain(undecided).map(ShardFailure::of).collect(),
        }
    }

    /// Whether the file at `path` is named as a summary is.
    pub fn is_at(path: &Path) -> bool {
        path.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
    }

    /// The name has the campaign's fingerprint, so that only a rerun of this very shard replaces the file.
    pub fn write(&self, folder: &Path) -> Result<PathBuf, Error> {
        let campaign = fingerprint(&serde_json::json!(self.campaign).to_string());
        let (model, shards) = (plain_text(&self.campaign.model), self.campaign.shards);
        let path = folder.join(format!("{model}-{campaign:08x}-{}-of-{shards}{SUFFIX}", self.shard));
        write_atomically(&path, &format!("{:#}\n", serde_json::json!(self))).map(|()| path)
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = read_limited(path).and_then(|bytes| {
            let summary: Self = serde_json::from_slice(&bytes)
                .map_err(|error| Error::new(format!("this is no summary of a shard: {error}")))?;
            match (summary.shard, summary.campaign.shards) {
                (shard, shards) if shard < shards && shards <= SHARD_LIMIT => Ok(summary),
                (shard, shards) => Err(Error::new(format!("there is no shard {shard}/{shards}"))),
            }
        });
        read.map_err(|error| error.within(path.display()))
    }
}
