//! The one clock of the pipeline.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

/// Goes through tokio so that tests can run the actors in virtual time.
pub fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

pub fn since_epoch() -> std::time::Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// Whole milliseconds from `start` to `moment`, and 0 for a moment before the start.
pub fn millis_between(start: Instant, moment: Instant) -> u64 {
    moment.saturating_duration_since(start).as_millis() as u64
}
