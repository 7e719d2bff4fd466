//! The check on how requests ended.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use netproof_actors::summary::Record;
use serde::{Deserialize, Deserializer};

use super::ending::has_failed;
use super::evidence::Evidence;
use super::rules::{Finding, Rule, listed, validate_each};
use super::verdict::Outcome;
use crate::text::counted;

pub(super) const FIELD: &str = "forbidden_statuses";

/// Errors behind which a server may have answered, as with a 500 that lacks CORS headers. `failed` is an error whose
/// text was not kept.
const ERRORS_THAT_HIDE_A_STATUS: [&str; 5] = [
    "failed",
    "net::ERR_FAILED",
    "net::ERR_BLOCKED_BY_ORB",
    "net::ERR_BLOCKED_BY_RESPONSE",
    "net::ERR_HTTP_RESPONSE_CODE_FAILURE",
];

pub(super) struct ForbiddenStatuses<'t>(pub &'t [String]);

impl Rule for ForbiddenStatuses<'_> {
    fn field(&self) -> &'static str {
        FIELD
    }

    fn claims_absence(&self) -> bool {
        true
    }

    fn validate(&self) -> Result<(), String> {
        validate_each(self.0, StatusPattern::parse)
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let patterns: Vec<_> = self.0.iter().flat_map(|text| StatusPattern::parse(text)).collect();
        let records_where = |answer: Option<bool>| -> Vec<&'a Record> {
            let records = evidence.summary.requests.iter();
            records.filter(|record| patterns.iter().any(|pattern| pattern.matches(record) == answer)).collect()
        };
        let offenders = records_where(Some(true));
        if !offenders.is_empty() {
            let endings: BTreeSet<_> = offenders.iter().map(|record| ending(record)).collect();
            let message = format!("saw {} end with {}", counted(offenders.len() as u64, "request"), listed(endings));
            return Finding::new(Outcome::Failed, message).decided_by(offenders);
        }
        let open = records_where(None);
        let doubt = (!open.is_empty()).then(|| {
            let reasons: BTreeSet<_> = open.iter().map(|record| why_unknown(record)).collect();
            format!("the outcome of {} is not known ({})", counted(open.len() as u64, "request"), listed(reasons))
        });
        Finding::new(Outcome::Passed, format!("saw no request end with {}", listed(self.0)))
            .unless([evidence.list_not_whole(), doubt])
            .decided_by(open)
    }
}

fn ending(record: &Record) -> String {
    let error = record.blocked.as_ref().map(|reason| format!("a block ({reason})")).or_else(|| record.error.clone());
    record
        .status
        .iter()
        .map(u16::to_string)
        .chain(error.filter(|_| has_failed(record)))
        .collect::<Vec<_>>()
        .join(" then ")
}

fn why_unknown(record: &Record) -> String {
    match record {
        Record { error: Some(error), .. } => format!("the error {error:?} can hide a status"),
        Record { source: Some(_), .. } => "only the witness saw it".into(),
        _ => "none was recorded before the window ended".into(),
    }
}

enum StatusPattern {
    Codes(RangeInclusive<u16>),
    Failed,
}

impl StatusPattern {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let digit = |byte: u8| u16::from(byte - b'0');
        match *text.to_ascii_lowercase().as_bytes() {
            [class @ b'1'..=b'9', b'x', b'x'] => Ok(Self::Codes(digit(class) * 100..=digit(class) * 100 + 99)),
            [class @ b'1'..=b'9', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => {
                let code = digit(class) * 100 + digit(tens) * 10 + digit(ones);
                Ok(Self::Codes(code..=code))
            }
            _ if text.eq_ignore_ascii_case("failed") => Ok(Self::Failed),
            _ => Err("is not a status. Give one code such as 500, one class such as 5xx, or failed"),
        }
    }

    /// `None` if the record does not say.
    fn matches(&self, record: &Record) -> Option<bool> {
        match (self, record.status.filter(|code| *code >= 100), record.error.as_deref()) {
            (Self::Codes(codes), Some(code), _) => Some(codes.contains(&code)),
            // No server can have answered what was never sent.
            (Self::Codes(_), None, _) if record.blocked.is_some() && record.sent != Some(true) => Some(false),
            (Self::Codes(_), None, Some(error)) => (!ERRORS_THAT_HIDE_A_STATUS.contains(&error)).then_some(false),
            (Self::Failed, ..) if has_failed(record) => Some(true),
            (Self::Failed, _, Some(_)) => Some(false),
            // A response can still break off after its headers.
            (Self::Failed, Some(_), None) => record.duration_ms.map(|_| false),
            (_, None, None) => None,
        }
    }
}

/// Reads `[500, "5xx"]`. Any other entry is kept as its JSON text, for validation to refuse.
pub(super) fn numbers_or_strings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let entries = Vec::<serde_json::Value>::deserialize(deserializer)?;
    Ok(entries.iter().map(|entry| entry.as_str().map_or_else(|| entry.to_string(), Into::into)).collect())
}
