//! Keeps a summary within its size limit.

use std::io;

use serde::Serialize;

use crate::coverage::Cause;
use crate::summary::{Counts, Gap, GapReason, Status, Summary};

/// Counts bytes and keeps none, since a summary can have megabytes.
struct Counter(usize);

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn json_len(value: &impl Serialize) -> usize {
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(0, |()| counter.0)
}

/// Drops the origins, then the last socket messages, and then the last requests, until the summary fits.
pub fn shrink(mut summary: Summary, limit: usize) -> Summary {
    // The gap that says so takes room too, so the size is measured again after each round.
    while let mut excess @ 1.. = json_len(&summary).saturating_sub(limit) {
        // They only explain the list, and must not be what makes it partial.
        if !summary.origins.is_empty() {
            (summary.origins, summary.scripts) = (Vec::new(), Vec::new());
            summary.requests.iter_mut().for_each(|record| record.origin = None);
            continue;
        }
        if summary.messages.is_empty() && summary.requests.is_empty() {
            break;
        }
        while let Some(dropped) = summary.messages.pop_if(|_| excess > 0) {
            *summary.dropped_messages.get_or_insert(0) += dropped.count.unwrap_or(1);
            excess = excess.saturating_sub(json_len(&dropped));
        }
        let mut dropped_since = None;
        while let Some(dropped) = summary.requests.pop_if(|_| excess > 0) {
            summary.dropped_requests += 1;
            dropped_since = Some(dropped.elapsed_ms);
            excess = excess.saturating_sub(json_len(&dropped));
        }
        if let Some(at_ms) = dropped_since {
            note_dropped(&mut summary, at_ms);
        }
    }
    summary
}

fn note_dropped(summary: &mut Summary, at_ms: u64) {
    let (counts, kept) = (Counts::of(&summary.requests, summary.type_field()), summary.requests.len() as u64);
    summary.requests_by_method = counts.by_method;
    summary.requests_by_host = counts.by_host;
    summary.requests_by_type = counts.by_type;
    summary.total_requests = kept;
    summary.requests.iter_mut().for_each(|record| record.repeat_of = record.repeat_of.filter(|index| *index < kept));
    summary.uninspectable_body_requests = summary.uninspectable_body_requests.min(kept);
    summary.untyped_body_requests = summary.untyped_body_requests.map(|untyped| untyped.min(kept));
    if let Some(witness) = &mut summary.witness {
        witness.added = summary.requests.iter().filter(|record| record.source.is_some()).count() as u64;
    }
    summary.status = Status::Partial;
    match summary.gaps.iter_mut().find(|gap| gap.reason == GapReason::MaxBytes) {
        Some(gap) => gap.from_ms = gap.from_ms.min(at_ms),
        None => {
            summary.gaps.push(Gap { reason: GapReason::MaxBytes, target: None, from_ms: at_ms, to_ms: at_ms });
            summary.coverage_gap_reasons.push(Cause::MaxBytes.message(None, None));
        }
    }
}
