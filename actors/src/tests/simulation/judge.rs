//! Holds a window's summary against what was really sent.

use std::collections::BTreeMap;

use super::history::{History, PlayedWindow, Purpose, Sent, Span};
use super::script::Script;
use crate::summary::{Record, Status};

/// How often a path has to be listed, may be listed, and is listed.
#[derive(Default)]
struct Count {
    least: usize,
    most: usize,
    listed: usize,
}

/// What is wrong with the list of a window that says `complete`.
pub fn errors(history: &History, window: &PlayedWindow) -> Vec<String> {
    if window.summary.status != Status::Complete {
        return Vec::new();
    }
    let mut counts = BTreeMap::<&str, Count>::new();
    let may_be_listed = |sent: &&Sent| sent.is_owned && window.start.made < sent.at && sent.at < window.end.returned;
    for sent in history.sent.iter().filter(may_be_listed) {
        let is_inside = window.start.returned < sent.at && sent.at < window.end.made;
        let count = counts.entry(&sent.path).or_default();
        count.most += 1;
        count.least += usize::from(is_inside && !is_outside_the_claim(sent, window));
    }
    // A request whose headers were not seen to go out is listed as unsent if the log's entry may be another's.
    let is_beside_its_send = |record: &&Record| record.sent == Some(false) && counts.contains_key(record.path.as_str());
    for record in Vec::from_iter(window.summary.requests.iter().filter(|record| !is_beside_its_send(record))) {
        counts.entry(&record.path).or_default().listed += 1;
    }
    let wrong = counts.into_iter().filter(|(_, count)| !(count.least..=count.most).contains(&count.listed));
    let describe = |(path, Count { least, most, listed })| {
        let sent: Vec<_> = history.sent.iter().filter(|sent| sent.path == path).collect();
        format!("{path} is listed {listed} times, not {least} to {most}: {sent:?}")
    };
    let unsent = window.summary.requests.iter().filter(|record| record.sent.is_none());
    wrong.map(describe).chain(unsent.map(|record| format!("{} is not known to be sent", record.path))).collect()
}

/// Only the summary's own `scope` can excuse a missing request.
fn is_outside_the_claim(sent: &Sent, window: &PlayedWindow) -> bool {
    let scope = window.summary.scope.as_ref().unwrap();
    match sent.purpose {
        Purpose::Ordinary => false,
        Purpose::Unload => scope.ignore_unload,
        Purpose::UnseenUnload { is_navigation } => {
            is_navigation && scope.ignore_unload || scope.not_covered.iter().any(|name| name == "slow_unload_handlers")
        }
        Purpose::Download { answered } => {
            answered.is_none_or(|answered| answered > window.end.made)
                && scope.not_covered.iter().any(|name| name == "downloads_awaiting_a_response")
        }
    }
}

/// Whether nothing happened that the manual gives as a reason for `partial`.
pub fn is_fault_free(script: &Script, history: &History, window: &PlayedWindow) -> bool {
    let life = Span { from: window.start.made.0, until: window.end.returned.0 };
    // Each end cuts the log, and an app that is not left to settle by then can have a gap fall on the cut.
    let begins_in_an_end = |gap: &Span| {
        let beginning = Span { until: gap.from + 1, ..*gap };
        history.windows.iter().any(|any| any.end.made.0 < gap.from && any.end.span().overlaps(beginning))
    };
    let mut gaps = history.needs_witness.iter().filter(|gap| gap.overlaps(life));
    !history.faults.iter().any(|fault| fault.overlaps(life)) && gaps.all(|gap| script.witness && !begins_in_an_end(gap))
}
