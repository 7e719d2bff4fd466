//! Keeps a summary within its size limit.

use crate::coverage::Cause;
use crate::summary::{Counts, Gap, GapReason, Status, Summary};

/// Room in a summary for its fixed keys, and for the longest lists of gaps, reasons, sockets and blind intervals.
const ENVELOPE_BYTES: usize = 32 << 10;

/// What is set aside for all but the records. A small limit cannot spare the worst case, and relies on `shrink`.
pub fn reserved_bytes(limit: usize) -> usize {
    ENVELOPE_BYTES.min(limit / 4)
}

/// Drops the last records of a summary whose other parts outgrew what was set aside for them.
pub fn shrink(mut summary: Summary, limit: usize) -> Summary {
    let is_too_large = |summary: &Summary| serde_json::to_vec(summary).is_ok_and(|json| json.len() > limit);
    while reserved_bytes(limit) < ENVELOPE_BYTES && is_too_large(&summary) {
        if let Some(dropped) = summary.messages.pop() {
            *summary.dropped_messages.get_or_insert(0) += dropped.count.unwrap_or(1);
        } else if let Some(dropped) = summary.requests.pop() {
            note_dropped(&mut summary, dropped.elapsed_ms);
        } else {
            break;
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
    summary.dropped_requests += 1;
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
