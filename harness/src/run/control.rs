//! How a caller follows and stops a long search.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Lets a caller follow a search and interrupt it. The default does neither.
#[derive(Clone)]
pub struct Control {
    interrupted: Arc<AtomicBool>,
    progress: Arc<dyn Fn(fmt::Arguments) + Send + Sync>,
}

impl Default for Control {
    fn default() -> Self {
        Self::reporting(|_| ())
    }
}

impl Control {
    /// Calls `progress` with a line of status several times a second.
    pub fn reporting(progress: impl Fn(fmt::Arguments) + Send + Sync + 'static) -> Self {
        Self { interrupted: Arc::default(), progress: Arc::new(progress) }
    }

    /// Asks the search to stop soon and report what it has.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Relaxed);
    }

    /// Whether [`interrupt`](Self::interrupt) has been called.
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    /// What a signal handler sets to interrupt.
    pub(crate) fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.interrupted)
    }

    pub(crate) fn report(&self, status: fmt::Arguments) {
        (self.progress)(status);
    }
}
