//! A summary as HAR 1.2. What HAR requires and a summary lacks is empty, or marked as unknown.

use std::net::Ipv6Addr;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{ReportError, coverage, timestamp};
use crate::assertion::{delivery, explained, has_failed};
use crate::{Record, Summary};

const NOT_IN_HOST: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const NOT_IN_PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const NOT_KEPT: &str = "Queries, headers, cookies and response bodies were not recorded.";

#[derive(Serialize)]
pub struct Har<'a> {
    log: Log<'a>,
}

#[derive(Serialize)]
struct Log<'a> {
    version: &'static str,
    creator: Value,
    comment: String,
    entries: Entries<'a>,
}

/// The records and their starts. An entry is many times the size of its record, so each is made as it is written.
struct Entries<'a>(Vec<(&'a Record, Timestamp)>);

impl Serialize for Entries<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|(record, started)| entry(record, *started)))
    }
}

pub fn of_summary(summary: &Summary) -> Result<Har<'_>, ReportError> {
    let start_of = |record: &Record| timestamp(summary.started_at_epoch_ms.checked_add(record.elapsed_ms)?);
    let entries: Option<_> = summary.requests.iter().map(|record| Some((record, start_of(record)?))).collect();
    let coverage = format!("Coverage: {}. {}", summary.status, coverage::meaning(summary.status));
    let sockets = (!summary.messages.is_empty()).then(|| "Socket messages are only in the summary.".into());
    let left_out = sockets.into_iter().chain([NOT_KEPT.into()]).collect();
    let comment = [vec![coverage], coverage::doubts(summary), limits(summary), left_out];
    let log = Log {
        version: "1.2",
        creator: json!({"name": "netproof", "version": env!("CARGO_PKG_VERSION")}),
        comment: comment.concat().join("\n"),
        entries: Entries(entries.ok_or(ReportError::TimeOutOfRange)?),
    };
    Ok(Har { log })
}

fn entry(record: &Record, started: Timestamp) -> Value {
    let time = record.duration_ms.unwrap_or(0);
    let mut entry = json!({
        "startedDateTime": format!("{started:.3}"),
        "time": time,
        "request": {
            "method": record.method, "url": url(record), "httpVersion": "",
            "cookies": [], "headers": [], "queryString": [], "headersSize": -1,
            "bodySize": record.request_bytes.map_or(json!(-1), Value::from),
        },
        "response": {
            "status": record.status.unwrap_or(0), "statusText": "", "httpVersion": "", "cookies": [], "headers": [],
            "content": {"size": 0, "mimeType": ""}, "redirectURL": "", "headersSize": -1, "bodySize": -1,
        },
        "cache": {},
        "timings": {"send": 0, "wait": time, "receive": 0},
        "_netproof": record,
    });
    // The keys with an underscore are those of Chrome's DevTools.
    if let Some(bytes) = record.response_bytes {
        entry["response"]["_transferSize"] = bytes.into();
    }
    if let Some(kind) = &record.resource_type {
        entry["_resourceType"] = kind.as_str().into();
    }
    match record.served_by.as_deref() {
        Some("cache") => entry["_fromCache"] = "disk".into(),
        Some("service_worker") => entry["response"]["_fetchedViaServiceWorker"] = true.into(),
        _ => {}
    }
    let ending = match (&record.error, record.duration_ms) {
        (Some(error), _) if has_failed(record) => Some(format!("Failed: {error}")),
        (_, None) => Some("No end was recorded, so the time is unknown.".into()),
        _ => None,
    };
    if let Some(comment) = ending.into_iter().chain(delivery(record)).reduce(|first, next| format!("{first} ({next})"))
    {
        entry["comment"] = comment.into();
    }
    entry
}

/// HAR wants an absolute URL, and older summaries do not say whether a request was encrypted.
fn url(Record { scheme, host, port, path, .. }: &Record) -> String {
    let (scheme, usual_port) = match scheme.as_deref() {
        Some(scheme @ ("http" | "ws")) => (scheme, Some(80)),
        Some(scheme @ ("https" | "wss")) => (scheme, Some(443)),
        _ => ("unknown", None),
    };
    let port = port.filter(|_| *port != usual_port).map(|port| format!(":{port}")).unwrap_or_default();
    let host = match host.trim_matches(['[', ']']).parse::<Ipv6Addr>() {
        Ok(address) => format!("[{address}]"),
        Err(_) => utf8_percent_encode(host, NOT_IN_HOST).to_string(),
    };
    let path = utf8_percent_encode(path.strip_prefix('/').unwrap_or(path), NOT_IN_PATH).to_string();
    let mut url = format!("{scheme}://{host}{port}/");
    for (at, character) in path.char_indices() {
        url.push(character);
        // Browsers send a percent sign that starts no escape, and a URI cannot hold one.
        if character == '%'
            && !path.as_bytes().get(at + 1..at + 3).is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit))
        {
            url.push_str("25");
        }
    }
    url
}

/// What a summary makes no claim about, whatever its status.
fn limits(summary: &Summary) -> Vec<String> {
    let Some(scope) = &summary.scope else { return vec!["The summary does not state its scope.".into()] };
    let lists = [
        ("Only URLs with", &scope.url_includes),
        ("No URLs with", &scope.url_excludes),
        ("Only the methods", &scope.methods),
    ];
    let used = lists.into_iter().filter(|(_, list)| !list.is_empty());
    let unload = scope.ignore_unload.then(|| "Not covered: what a document sends as it navigates away.".into());
    let not_covered = scope.not_covered.iter().map(|name| format!("Not covered: {}.", explained(name)));
    used.map(|(name, list)| format!("{name}: {}.", list.join(", "))).chain(not_covered).chain(unload).collect()
}
