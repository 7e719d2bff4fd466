//! What the browser's network log covers of a window, and which gaps that closes.

use std::sync::Arc;
use std::time::Instant;

use super::OpenGap;
use crate::clock::millis_between;
use crate::summary::{BlindInterval, Witness};

/// Further blind intervals widen the last one.
const MAX_BLIND_INTERVALS: usize = 24;

/// Why the witness cannot speak for a stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum LogFailure {
    #[error("the log stops for a moment each time that it is read")]
    BetweenSegments,
    #[error("another client holds the browser's one trace")]
    Taken,
    #[error("the browser refused to trace its network log")]
    Refused,
    #[error("the browser has no network process to trace")]
    NoNetworkProcess,
    #[error("the browser's network process restarted")]
    Restarted,
    #[error("the log is lossy")]
    Lossy,
    #[error("the log could not be read")]
    Unreadable,
    #[error("the browser or one of its targets did not answer")]
    NoAnswer,
    #[error("the log has an entry that could not be attributed, or lacks one")]
    Unexplained,
    #[error("the log lacks a request that the browser reported as sent, or is in a form that is not known")]
    Disagrees,
    #[error("the window closed itself before the log was read")]
    Expired,
}

/// Every owned request from `from` to `until` is now with the windows.
#[derive(Debug, PartialEq)]
pub struct LogCoverage {
    pub from: Instant,
    pub until: Instant,
    /// A gap that was noticed outside these two moments may be about something outside the stretch.
    pub trusted: Option<(Instant, Instant)>,
    pub checked: Vec<Instant>,
    pub unexplained: Vec<Instant>,
}

/// What the witness has said about one window.
pub struct WindowLogCoverage {
    start: Instant,
    covered_until: Option<Instant>,
    /// Why nothing is covered since then, if that is known.
    failure: Option<LogFailure>,
    blind: Vec<(Instant, Instant, LogFailure)>,
    /// Why a gap that the witness could have closed is open.
    pub why_open: LogFailure,
    checked: u64,
    pub added: u64,
}

impl WindowLogCoverage {
    pub fn new(start: Instant) -> Self {
        let why_open = LogFailure::BetweenSegments;
        Self { start, covered_until: None, failure: None, blind: Vec::new(), why_open, checked: 0, added: 0 }
    }

    pub fn handle_log(&mut self, log: &Result<Arc<LogCoverage>, LogFailure>, gaps: &mut Vec<OpenGap>) {
        let log = match log {
            Ok(log) => log,
            Err(failure) => return self.fail(*failure),
        };
        self.note_blind_until(log.from);
        (self.covered_until, self.failure) = (Some(log.until), None);
        self.checked += log.checked.iter().filter(|at| **at >= self.start).count() as u64;
        let Some((from, until)) = log.trusted else { return };
        gaps.retain(|gap| {
            let is_covered = gap.cause.can_be_witnessed() && from <= gap.from && gap.deadline() <= until;
            let is_unexplained = is_covered && log.unexplained.iter().any(|at| gap.is_near(*at));
            if is_unexplained {
                self.why_open = LogFailure::Unexplained;
            }
            !is_covered || is_unexplained
        });
    }

    /// Where the log last had something to say.
    pub fn covered_until(&self) -> Instant {
        self.covered_until.unwrap_or(self.start).max(self.start)
    }

    pub fn fail(&mut self, failure: LogFailure) {
        (self.failure, self.why_open) = (Some(failure), failure);
    }

    fn note_blind_until(&mut self, until: Instant) {
        let from = self.covered_until();
        match self.blind.get_mut(MAX_BLIND_INTERVALS - 1) {
            _ if until <= from => {}
            Some(last) => last.1 = until,
            None => self.blind.push((from, until, self.failure.unwrap_or(LogFailure::BetweenSegments))),
        }
    }

    /// Whether the log was had at all, and the summary's account of it.
    pub fn finish(mut self, end: Instant) -> (bool, Witness) {
        // An end's own cut comes after the end was asked for, so what follows it is outside the claim.
        if self.failure.is_some() || self.covered_until.is_none() {
            self.note_blind_until(end);
        }
        let show = |&(from, until, why): &(Instant, Instant, LogFailure)| BlindInterval {
            from_ms: millis_between(self.start, from),
            to_ms: millis_between(self.start, until),
            reason: why.to_string(),
        };
        let blind_intervals = self.blind.iter().map(show).collect();
        (self.covered_until.is_some(), Witness { checked: self.checked, added: self.added, blind_intervals })
    }
}

#[cfg(test)]
mod tests;
