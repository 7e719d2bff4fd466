//! A summary as HAR 1.2. What HAR requires and a summary lacks is empty, or marked as unknown.

use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{ReportError, headline, timestamp};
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
const NOT_KEPT: &str = "Schemes, ports, queries, headers, cookies, sizes and response bodies were not recorded.";

pub fn of_summary(summary: &Summary) -> Result<Value, ReportError> {
    let entries: Option<Vec<_>> = summary.requests.iter().map(|record| entry(summary, record)).collect();
    let coverage = format!("Coverage: {}. {}", summary.status, headline::meaning(summary.status));
    let comment = [vec![coverage], headline::doubts(summary), headline::limits(summary), vec![NOT_KEPT.into()]];
    Ok(json!({"log": {
        "version": "1.2",
        "creator": {"name": "netproof", "version": env!("CARGO_PKG_VERSION")},
        "comment": comment.concat().join("\n"),
        "entries": entries.ok_or(ReportError::TimeOutOfRange)?,
    }}))
}

fn entry(summary: &Summary, record: &Record) -> Option<Value> {
    let started = timestamp(summary.started_at_epoch_ms.checked_add(record.elapsed_ms)?)?;
    let time = record.duration_ms.unwrap_or(0);
    let mut entry = json!({
        "startedDateTime": format!("{started:.3}"),
        "time": time,
        "request": {
            "method": record.method, "url": url(record), "httpVersion": "",
            "cookies": [], "headers": [], "queryString": [], "headersSize": -1, "bodySize": -1,
        },
        "response": {
            "status": record.status.unwrap_or(0), "statusText": "", "httpVersion": "", "cookies": [], "headers": [],
            "content": {"size": 0, "mimeType": ""}, "redirectURL": "", "headersSize": -1, "bodySize": -1,
        },
        "cache": {},
        "timings": {"send": 0, "wait": time, "receive": 0},
        "_netproof": record,
    });
    match (&record.error, record.duration_ms) {
        (Some(error), _) => entry["comment"] = format!("Failed: {error}").into(),
        (None, None) => entry["comment"] = "No end was recorded, so the time is unknown.".into(),
        (None, Some(_)) => {}
    }
    Some(entry)
}

/// HAR wants an absolute URL, and a summary does not say whether a request was encrypted.
fn url(Record { host, path, .. }: &Record) -> String {
    let host = match host.trim_matches(['[', ']']).parse::<Ipv6Addr>() {
        Ok(address) => format!("[{address}]"),
        Err(_) => utf8_percent_encode(host, NOT_IN_HOST).to_string(),
    };
    let path = utf8_percent_encode(path.strip_prefix('/').unwrap_or(path), NOT_IN_PATH).to_string();
    let mut url = format!("unknown://{host}/");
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
