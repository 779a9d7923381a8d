//! What a long job is doing, on standard error.

use crate::run::lock;
use indicatif::ProgressBar;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How often the status is drawn on a terminal, and written to a log, where a line cannot be redrawn.
const TICK: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// Shows the latest status on a clock of its own, so that no phase is silent however slow its steps are.
#[derive(Clone)]
pub struct StatusLine {
    bar: ProgressBar,
    status: Arc<Mutex<Option<String>>>,
}

impl StatusLine {
    pub fn start() -> Self {
        let this = Self { bar: ProgressBar::new_spinner(), status: Arc::default() };
        let (bar, latest, began) = (this.bar.clone(), Arc::downgrade(&this.status), Instant::now());
        std::thread::spawn(move || {
            let mut logged = began;
            while let Some(status) = latest.upgrade() {
                if let Some(status) = &*lock(&status) {
                    let line = format!("{status} [{} s]", began.elapsed().as_secs());
                    if bar.is_hidden() && logged.elapsed() >= LOG_INTERVAL {
                        logged = Instant::now();
                        let _ = writeln!(std::io::stderr(), "{line}");
                    }
                    if bar.is_finished() {
                        bar.reset();
                    }
                    bar.set_message(line);
                }
                std::thread::sleep(TICK);
            }
        });
        this
    }

    pub fn set(&self, status: impl std::fmt::Display) {
        *lock(&self.status) = Some(status.to_string());
    }

    /// Makes way for other output, until the next status.
    pub fn clear(&self) {
        *lock(&self.status) = None;
        self.bar.finish_and_clear();
    }

    /// Prints a line that stays. It is not captured by a test harness, which may never get to show it.
    pub fn say(&self, line: &str) {
        self.bar.suspend(|| _ = std::io::stderr().write_all(format!("{line}\n").as_bytes()));
    }
}
