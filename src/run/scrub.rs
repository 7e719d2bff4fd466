//! Hiding in a summary the canaries that its window did not know of.

use std::collections::BTreeMap;

use netproof_actors::summary::HIDDEN_VALUE;
use serde_json::Value;

use crate::canaries::Canaries;
use crate::{Record, Summary};

pub fn scrub_summary(summary: &mut Summary, canaries: &Canaries) {
    if canaries.values().is_empty() {
        return;
    }
    summary.requests.iter_mut().chain(&mut summary.messages).for_each(|record| scrub_record(record, canaries));
    for counts in [&mut summary.requests_by_host, &mut summary.requests_by_type, &mut summary.requests_by_method] {
        let mut merged = BTreeMap::new();
        counts.iter().for_each(|(name, count)| *merged.entry(canaries.scrubbed(name)).or_default() += count);
        *counts = merged;
    }
    let scope = &mut summary.scope;
    let lists = scope.iter_mut().flat_map(|scope| [&mut scope.url_includes, &mut scope.url_excludes]);
    let lists = lists.chain([&mut summary.coverage_gap_reasons, &mut summary.unavailable_reasons]);
    let sockets = summary.sockets.iter_mut().flat_map(|socket| &mut socket.host);
    let nodes = summary.node_events.iter_mut().flatten().map(|event| &mut event.node_id);
    for text in lists.flatten().chain(sockets).chain(nodes) {
        canaries.scrub(text);
    }
}

/// A part that is hidden counts as unread, so that no check passes for the lack of what it held.
fn scrub_record(record: &mut Record, canaries: &Canaries) {
    let mut in_body = false;
    for fields in record.body.iter_mut().chain(record.batch.iter_mut().flatten()) {
        let mut object = Value::Object(std::mem::take(fields));
        in_body |= canaries.scrub_json(&mut object);
        if let Value::Object(scrubbed) = object {
            *fields = scrubbed;
        }
    }
    let types = record.types.iter_mut().chain(record.element_types.iter_mut().flatten()).flatten();
    types.chain(&mut record.unread_type_paths).for_each(|text| in_body |= canaries.scrub(text));
    if in_body {
        record.unread.get_or_insert_default().body.get_or_insert(HIDDEN_VALUE.into());
    }
    if canaries.scrub(&mut record.host) | canaries.scrub(&mut record.path) | canaries.scrub(&mut record.method) {
        record.unread.get_or_insert_default().url.get_or_insert(HIDDEN_VALUE.into());
    }
    record.node.as_mut().map(|node| canaries.scrub(node));
}
