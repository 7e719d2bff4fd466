//! How a window's records relate to each other: redirects, resends, rewritten URLs, and what a service worker passed on.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use crate::message::{RedactedRequest, WindowSet};
use crate::summary::Record;
use crate::timing::PASS_ON;

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Repeats,
    Rewrites,
}

/// A record from the network log that is about an earlier one. To a window without that one, it is a request like any.
pub struct Related {
    /// The windows whose filters want it for its own sake.
    pub windows: WindowSet,
    pub record: Arc<RedactedRequest>,
    pub relation: Relation,
    pub original: Arc<RedactedRequest>,
}

/// Records are named by their places in the order of arrival.
#[derive(Default)]
pub struct Relations {
    /// Each repeat, and its original.
    pub repeats: Vec<(usize, usize)>,
    /// Each record whose request went elsewhere, and the log's record of where.
    pub rewrites: Vec<(usize, Record)>,
}

impl Relations {
    /// Fills in `repeatOf`, and what a repeat shares with its original. `shown` has one record for each of `kept`.
    pub fn apply(self, kept: &[Arc<RedactedRequest>], shown: &mut [Record]) {
        for (index, Record { method, scheme, host, port, path, third_party, .. }) in self.rewrites {
            let record = &mut shown[index];
            (record.method, record.scheme, record.host, record.port, record.path) = (method, scheme, host, port, path);
            record.third_party = third_party;
        }
        link_hops(kept, shown);
        link_passed_on(kept, shown);
        for (repeat, original) in self.repeats {
            let (first, again) = (shown[original].clone(), &mut shown[repeat]);
            // The original's time is that of its report, which a busy renderer can hold until after the resend.
            if again.elapsed_ms < first.elapsed_ms {
                (again.elapsed_ms, again.node) = (first.elapsed_ms, first.node);
            }
            again.repeat_of = first.repeat_of.or(Some(original as u64));
            (again.target, again.target_number) = (first.target, first.target_number);
            (again.resource_type, again.origin) = (first.resource_type, first.origin);
            (again.body, again.batch, again.types) = (first.body, first.batch, first.types);
            (again.element_types, again.protocol) = (first.element_types, first.protocol);
            (again.unread, again.unread_type_paths) = (first.unread, first.unread_type_paths);
            again.types_elsewhere = first.types_elsewhere;
            (again.canaries, again.shared_types) = (first.canaries, first.shared_types);
            (again.field_names, again.more_field_names) = (first.field_names, first.more_field_names);
            (again.carries, again.third_party) = (first.carries, first.third_party);
        }
    }
}

/// Ties each hop of a redirect to the first one that the window has. Unlike a resend, a hop keeps its own content.
fn link_hops(kept: &[Arc<RedactedRequest>], shown: &mut [Record]) {
    // A hop that only the witness saw arrives late, even if it was the first.
    let mut places = Vec::from_iter(0..kept.len());
    places.sort_by_key(|index| kept[*index].at);
    let mut first_hops = HashMap::default();
    for index in places {
        let Some(call) = kept[index].call else { continue };
        let first = *first_hops.entry(call).or_insert(index);
        if first != index {
            shown[index].repeat_of = Some(first as u64);
        }
    }
}

/// CDP does not tie a worker's request to the page's that it passes on, so the two are paired by what they are and when.
fn link_passed_on(kept: &[Arc<RedactedRequest>], shown: &mut [Record]) {
    let is_workers = |record: &Record| record.target.as_deref() == Some("service_worker");
    let mut unpaired = HashMap::<u64, VecDeque<usize>>::default();
    for index in (0..shown.len()).filter(|index| is_workers(&shown[*index])) {
        unpaired.entry(kept[index].url_hash).or_default().push_back(index);
    }
    if unpaired.is_empty() {
        return;
    }
    for (original, request) in kept.iter().enumerate() {
        let page = &shown[original];
        let may_be_handed_over = page.target.is_some()
            && !is_workers(page)
            && page.sent != Some(true)
            && page.blocked.is_none()
            && page.served_by.as_deref().is_none_or(|by| by == "service_worker");
        let Some(candidates) = unpaired.get_mut(&request.url_hash).filter(|_| may_be_handed_over) else { continue };
        while candidates.pop_front_if(|index| kept[*index].at + PASS_ON < request.at).is_some() {}
        let latest = request.outcome.lock().finished_at.map(|at| at + PASS_ON);
        let is_the_same = |index: &usize| {
            let worker = &shown[*index];
            (&worker.method, &worker.body, &worker.batch) == (&page.method, &page.body, &page.batch)
                && worker.types == page.types
                && latest.is_none_or(|latest| kept[*index].at <= latest)
        };
        if let Some(index) = candidates.iter().position(is_the_same).and_then(|at| candidates.remove(at)) {
            shown[index].repeat_of = Some(original as u64);
        }
    }
}

/// Sorts records by time, and keeps each `repeatOf` on its record.
pub fn in_order_of_time(mut records: Vec<Record>) -> Vec<Record> {
    let mut arrivals: Vec<_> = (0..records.len()).collect();
    arrivals.sort_by_key(|arrival| records[*arrival].elapsed_ms);
    let mut places = vec![0; records.len()];
    for (place, arrival) in (0..).zip(arrivals) {
        places[arrival] = place;
    }
    for record in &mut records {
        record.repeat_of = record.repeat_of.map(|arrival| places[arrival as usize]);
    }
    // This sort is stable like the one above, and makes no second copy of the records.
    records.sort_by_cached_key(|record| record.elapsed_ms);
    records
}

/// Replaces the hash of each record's session with a small number.
pub fn number_targets<'a>(records: impl Iterator<Item = &'a mut Record>) {
    let mut numbers = HashMap::default();
    for session in records.filter_map(|record| record.target_number.as_mut()) {
        let next = numbers.len() as u32 + 1;
        *session = *numbers.entry(*session).or_insert(next);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn resend_follows_an_original_that_was_reported_late() {
        let record = |at: u64| json!({"elapsedMs": at, "host": "a.test", "path": "/", "method": "POST", "body": {}});
        let mut shown: Vec<Record> = from_value(json!([record(30), record(20), record(40)])).unwrap();
        Relations { repeats: vec![(1, 0), (2, 0)], ..Relations::default() }.apply(&[], &mut shown);
        let listed: Vec<_> = in_order_of_time(shown).iter().map(|it| (it.elapsed_ms, it.repeat_of)).collect();
        assert_eq!(listed, [(30, None), (30, Some(0)), (40, Some(0))]);
    }
}
