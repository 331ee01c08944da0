//! How the rest of a process watches and stops a loop.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A handle on a loop. Clones share their state.
#[derive(Debug, Clone, Default)]
pub struct Control(Arc<State>);

#[derive(Debug, Default)]
struct State {
    stopping: AtomicBool,
    ready: AtomicBool,
    last_progress: Mutex<Option<Instant>>,
}

impl Control {
    /// Asks the loop to finish the records in progress, commit them and return.
    pub fn stop(&self) {
        self.0.stopping.store(true, Relaxed);
    }

    /// Whether the loop was asked to stop.
    pub fn is_stopping(&self) -> bool {
        self.0.stopping.load(Relaxed)
    }

    /// Whether the loop is connected, in its group and not stopping.
    pub fn is_ready(&self) -> bool {
        self.0.ready.load(Relaxed) && !self.is_stopping()
    }

    /// For how long the loop has neither made progress nor found that it has nothing to do.
    pub fn stalled_for(&self) -> Duration {
        self.0.last_progress.lock().unwrap_or_else(PoisonError::into_inner).map_or(Duration::ZERO, |at| at.elapsed())
    }

    pub(super) fn set_ready(&self, ready: bool) {
        self.0.ready.store(ready, Relaxed);
    }

    pub(super) fn note_progress(&self) {
        *self.0.last_progress.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }
}
