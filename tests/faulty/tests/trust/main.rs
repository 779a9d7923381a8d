//! What a user meets with a faulty model, an edited trace, a kill or a campaign, through the real command.

// Signals and caps on memory go through `sh`.
#![cfg(unix)]

mod accept;
mod cargo_test;
mod cases;
mod coverage;
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod crashes;
mod defects;
mod edits;
mod frozen;
mod hangs;
mod limits;
mod losses;
mod sandbox;
mod shards;
