//! Questions and assertions about a summary.

use std::sync::LazyLock;

use jsonschema::Validator;
use netproof::{Assertion, GapReason, Outcome, Record, Status, Summary, Verdict};
use serde_json::{Value, json};

static SCHEMA: LazyLock<Validator> = LazyLock::new(|| {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/config/summary.schema.json")).unwrap();
    jsonschema::validator_for(&serde_json::from_str(&text).unwrap()).unwrap()
});

/// The records as sorted lines, in the form of `Server::listed`.
pub fn listed(summary: &Summary) -> Vec<String> {
    listed_if(summary, |_| true)
}

/// The same for some of the records.
pub fn listed_if(summary: &Summary, is_wanted: impl Fn(&Record) -> bool) -> Vec<String> {
    let line = |record: &Record| format!("{} {}{}", record.method, record.host, record.path);
    let mut lines: Vec<_> = summary.requests.iter().filter(|record| is_wanted(record)).map(line).collect();
    lines.sort();
    lines
}

/// The first record with this path.
#[track_caller]
pub fn record<'a>(summary: &'a Summary, path: &str) -> &'a Record {
    let found = summary.requests.iter().find(|record| record.path == path);
    found.unwrap_or_else(|| panic!("{path} is not among {:?}", listed(summary)))
}

/// The body fields of the first record with this path.
#[track_caller]
pub fn body(summary: &Summary, path: &str) -> Value {
    json!(record(summary, path).body.clone().unwrap_or_default())
}

#[track_caller]
pub fn verdict_on(summary: &Summary, assertion: &Assertion) -> Verdict {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, summary).unwrap();
    assertion.check_file(file.path()).unwrap()
}

#[track_caller]
pub fn assert_valid(summary: &Value) {
    let errors: Vec<_> = SCHEMA.iter_errors(summary).map(|error| error.to_string()).collect();
    assert!(errors.is_empty(), "the summary breaks its schema: {errors:?}");
}

#[track_caller]
pub fn assert_complete(summary: &Summary) {
    let reasons = (&summary.gaps, &summary.coverage_gap_reasons, &summary.unavailable_reasons);
    assert_eq!(summary.status, Status::Complete, "window {}: {reasons:#?}", summary.id);
    assert!(reasons.0.is_empty() && reasons.1.is_empty() && reasons.2.is_empty(), "{reasons:#?}");
    assert_eq!((summary.dropped_requests, summary.reconnects), (0, 0));
    assert_eq!(summary.total_requests, summary.requests.len() as u64);
}

/// The summary is partial, and has a gap and a message for `reason`.
#[track_caller]
pub fn assert_partial(summary: &Summary, reason: GapReason) {
    let (gaps, messages) = (&summary.gaps, &summary.coverage_gap_reasons);
    assert_eq!(summary.status, Status::Partial, "wanted {reason}: {gaps:?} {:?}", summary.unavailable_reasons);
    assert!(gaps.iter().any(|gap| gap.reason == reason), "no {reason} in {gaps:?}");
    assert!(gaps.iter().all(|gap| gap.from_ms <= gap.to_ms), "{gaps:?}");
    assert!(messages.iter().any(|message| message.starts_with(&format!("{reason}: "))), "no {reason} in {messages:?}");
}

/// What the checks say of the summary, together with `required_status: "complete"`.
pub fn outcome_of(summary: &Summary, assertion: Assertion) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, summary).unwrap();
    assertion.required_status(Status::Complete).check_file(file.path()).unwrap().outcome
}
