//! Finding the requests of a window again in the window over the whole run, which alone knows their nodes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Record, Summary};

/// The stated starts of two windows can be off by the time that it took to open them.
const MAX_SKEW_MS: u64 = 1_000;
/// Each window rounds times for itself.
const ROUNDING_MS: u64 = 1;
const SAMPLED_REQUESTS: usize = 16;
/// Of more requests than this in one instant, none is told from the others.
const MAX_SIMULTANEOUS: usize = 256;

pub struct WholeRun {
    pub summary: Arc<Summary>,
    /// Its index among the page's windows.
    pub index: usize,
    /// When the other window starts on this one's axis.
    offset_ms: u64,
}

impl WholeRun {
    /// All requests are shifted alike, so the shift that most of them agree on is the true one.
    pub fn around(window: &Summary, summary: Arc<Summary>, index: usize) -> Self {
        let stated = window.started_at_epoch_ms.saturating_sub(summary.started_at_epoch_ms);
        let mut votes = BTreeMap::<_, u64>::new();
        for record in window.requests.iter().take(SAMPLED_REQUESTS) {
            let near = near(&summary.requests, stated.saturating_add(record.elapsed_ms), MAX_SKEW_MS).1;
            for twin in near.iter().filter(|it| is_alike(it, record)) {
                let weight = 1 + u64::from(twin.duration_ms == record.duration_ms);
                *votes.entry(twin.elapsed_ms.saturating_sub(record.elapsed_ms)).or_default() += weight;
            }
        }
        let best = votes.into_iter().max_by_key(|(offset, votes)| (*votes, Reverse(offset.abs_diff(stated))));
        Self { summary, index, offset_ms: best.map_or(stated, |(offset, _)| offset) }
    }

    /// The records here that can be `record` of the other window, each with its place.
    pub fn twins(&self, record: &Record) -> Vec<(usize, &Record)> {
        let Summary { requests, messages, .. } = &*self.summary;
        let (records, first) = if record.method == "WS" { (messages, requests.len()) } else { (requests, 0) };
        match near(records, self.offset_ms.saturating_add(record.elapsed_ms), ROUNDING_MS) {
            (_, near) if near.len() > MAX_SIMULTANEOUS => Vec::new(),
            (from, near) => (first + from..).zip(near).filter(|(_, it)| is_alike(it, record)).collect(),
        }
    }
}

/// The records within `within_ms` of a time, after the index of the first.
fn near(records: &[Record], at_ms: u64, within_ms: u64) -> (usize, &[Record]) {
    let from = records.partition_point(|it| it.elapsed_ms < at_ms.saturating_sub(within_ms));
    let to = records.partition_point(|it| it.elapsed_ms <= at_ms.saturating_add(within_ms));
    (from, records.get(from..to).unwrap_or_default())
}

fn is_alike(one: &Record, other: &Record) -> bool {
    (&one.method, &one.host, &one.path) == (&other.method, &other.host, &other.path)
}
