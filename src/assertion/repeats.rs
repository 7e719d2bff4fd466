//! Checks on how often one type or one path was requested.

use std::borrow::Cow;
use std::collections::BTreeMap;

use netproof_actors::redact::{MAX_PATH_CHARS, REDACTED, host_and_path};
use netproof_actors::summary::{Record, UNKNOWN_TYPE};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use super::evidence::Evidence;
use super::rules::{Finding, Rule, listed, validate_types};
use super::verdict::Outcome;
use crate::text::counted;

/// The most requests that a type or a path may have. It converts from `1`, or from `[("order", 1)]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or an object of names and whole numbers")]
#[non_exhaustive]
pub enum MaxCount {
    /// One limit for every type or path.
    Each(u64),
    /// A limit for each of these. Others have none.
    Named(BTreeMap<String, u64>),
}

impl From<u64> for MaxCount {
    fn from(max: u64) -> Self {
        Self::Each(max)
    }
}

impl<const N: usize> From<[(&str, u64); N]> for MaxCount {
    fn from(limits: [(&str, u64); N]) -> Self {
        Self::Named(limits.into_iter().map(|(name, max)| (name.into(), max)).collect())
    }
}

/// The records of each type or path. A batch is there once for each of its elements.
type Groups<'a> = BTreeMap<String, Vec<&'a Record>>;

/// A type or path, its records, and how many it may have.
struct Tally<'g, 'a> {
    name: &'g str,
    records: &'g [&'a Record],
    max: u64,
}

impl Tally<'_, '_> {
    fn is_over_with(&self, more: usize) -> bool {
        (self.records.len() + more) as u64 > self.max
    }

    fn describe(&self) -> String {
        format!("{:?} {} (at most {})", self.name, counted(self.records.len() as u64, "time"), self.max)
    }
}

impl MaxCount {
    fn names(&self) -> Result<Vec<String>, String> {
        match self {
            Self::Each(_) => Ok(Vec::new()),
            Self::Named(limits) if limits.is_empty() => Err("it is empty. Give a number, or at least one name".into()),
            Self::Named(limits) => Ok(limits.keys().cloned().collect()),
        }
    }

    fn tallies<'g, 'a>(&'g self, groups: &'g Groups<'a>, key: fn(&str) -> Cow<'_, str>) -> Vec<Tally<'g, 'a>> {
        let records_of = |name| groups.get(&*key(name)).map_or(&[][..], Vec::as_slice);
        match self {
            Self::Each(max) => groups.iter().map(|(name, records)| Tally { name, records, max: *max }).collect(),
            Self::Named(limits) => {
                limits.iter().map(|(name, &max)| Tally { name, records: records_of(name), max }).collect()
            }
        }
    }

    fn find<'a>(&self, noun: &str, tallies: &[Tally<'_, 'a>]) -> Finding<'a> {
        let over: Vec<_> = tallies.iter().filter(|tally| tally.is_over_with(0)).collect();
        if !over.is_empty() {
            let mut records: Vec<_> = over.iter().flat_map(|tally| tally.records).copied().collect();
            records.sort_by_key(|record| (record.elapsed_ms, std::ptr::from_ref(*record)));
            records.dedup_by_key(|record| std::ptr::from_ref(*record));
            let message = format!("saw {}", listed(over.iter().map(|tally| tally.describe())));
            return Finding::new(Outcome::Failed, message).decided_by(records);
        }
        let message = match self {
            Self::Each(max) => format!("saw no {noun} more than {}", counted(*max, "time")),
            Self::Named(_) => format!("saw {}", listed(tallies.iter().map(Tally::describe))),
        };
        Finding::new(Outcome::Passed, message)
    }
}

pub(super) struct MaxPerType<'t>(pub &'t MaxCount);

impl Rule for MaxPerType<'_> {
    fn field(&self) -> &'static str {
        "max_per_type"
    }

    fn claims_absence(&self) -> bool {
        true
    }

    fn validate(&self) -> Result<(), String> {
        validate_types(&self.0.names()?)
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        // Pages, scripts and images have no type, and are no repeats of each other. They count only if asked for by name.
        let counts_untyped = matches!(self.0, MaxCount::Named(_)) && evidence.type_field_not_captured().is_none();
        let mut groups = Groups::new();
        let field = evidence.summary.type_field();
        let adds_no_type = |repeat: &Record, original: &Record| {
            let types = repeat.types(field);
            types == [None] || types == original.types(field)
        };
        for record in evidence.calls_by(adds_no_type) {
            let types = record.types(field).into_iter();
            for name in types.filter_map(|name| name.or_else(|| counts_untyped.then(|| UNKNOWN_TYPE.into()))) {
                groups.entry(name).or_default().push(record);
            }
        }
        self.0.find("type", &self.0.tallies(&groups, |name| name.into())).passing_unless(evidence.types_may_be_hidden())
    }
}

pub(super) struct MaxPerPath<'t>(pub &'t MaxCount);

impl Rule for MaxPerPath<'_> {
    fn field(&self) -> &'static str {
        "max_per_path"
    }

    fn claims_absence(&self) -> bool {
        true
    }

    fn validate(&self) -> Result<(), String> {
        self.0.names()?.iter().try_for_each(|path| validate_path(path)).map_err(Into::into)
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let records: Vec<_> = evidence.calls_by(|repeat, original| repeat.path == original.path).collect();
        let mut groups = Groups::new();
        records.iter().for_each(|record| groups.entry(decoded(&record.path).into()).or_default().push(record));

        // netproof redacts a path the same way each time, so a record can only stand for a path that is shown
        // otherwise if all of it is gone. How another host redacts is not known.
        let is_foreign = evidence.summary.scope.is_none();
        let could_be_any = |record: &Record| record.path == REDACTED || is_foreign && record.path.contains(REDACTED);
        let strays = records.iter().filter(|record| could_be_any(record)).count();
        let may_be_over = |tally: &Tally<'_, '_>| match self.0 {
            MaxCount::Named(_) if is_foreign && tally.name.contains(REDACTED) => records.len() as u64 > tally.max,
            _ => tally.is_over_with(strays - tally.records.iter().filter(|record| could_be_any(record)).count()),
        };
        let mut tallies = self.0.tallies(&groups, decoded);
        let unsure: Vec<_> = tallies.iter().filter(|tally| may_be_over(tally)).map(Tally::describe).collect();
        if let MaxCount::Each(1..) = self.0 {
            // Paths that differ only in what was redacted or cut look like repeats, and may not be.
            let is_whole = |path: &str| !path.contains(REDACTED) && path.chars().count() < MAX_PATH_CHARS;
            tallies.retain(|tally| tally.records.iter().all(|record| is_whole(&record.path)));
        }
        let doubt = (!unsure.is_empty()).then(|| format!("redacted or cut paths leave open {}", listed(unsure)));
        self.0.find("path", &tallies).passing_unless([evidence.list_not_whole(), doubt])
    }
}

/// So that `/café` is the `/caf%C3%A9` that a browser sends.
fn decoded(path: &str) -> Cow<'_, str> {
    percent_decode_str(path).decode_utf8().unwrap_or(path.into())
}

/// Refuses what no record could have as its path, since a limit on that would always hold. It may hold a secret, and
/// so is not quoted.
fn validate_path(path: &str) -> Result<(), &'static str> {
    if !path.starts_with('/') || path.contains(['?', '#', ';', '*']) {
        return Err("give each path exactly and alone, such as /api/cart: no host, query or wildcard");
    }
    let sent = Url::parse(&format!("http://host{path}")).ok();
    let Some(sent) = sent.filter(|url| decoded(url.path()) == decoded(path) && url.path().len() < MAX_PATH_CHARS)
    else {
        return Err("a path is too long, or has dot segments, backslashes or stray white space. Give it as it is sent");
    };
    if decoded(&host_and_path(sent.as_str()).1) != decoded(path) {
        return Err("a path has a segment that summaries redact. Write <redacted> in its place");
    }
    Ok(())
}
