//! Checks on how often one type or one path was requested.

use std::borrow::Cow;
use std::collections::BTreeMap;

use netproof_actors::redact::{MAX_PATH_CHARS, REDACTED, host_and_path};
use netproof_actors::summary::Record;
use serde::{Deserialize, Serialize};
use url::Url;

use super::evidence::Evidence;
use super::message::{Message, decoded, may_hide_any_name};
use super::rules::{Finding, Rule, in_order_of_time};
use super::types::validate_types;
use super::verdict::Outcome;
use crate::text::{counted, listed};

/// The most requests that a type or a path may have. It converts from `1`, or from `[("order", 1)]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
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

type Groups<'a> = BTreeMap<String, Group<'a>>;

/// The records of one type or path. A batch is there once for each of its elements.
#[derive(Default)]
struct Group<'a> {
    records: Vec<&'a Record>,
    times: u64,
}

impl<'a> Group<'a> {
    fn add(&mut self, message: &Message<'a>) {
        self.records.push(message.record);
        self.times = self.times.saturating_add(message.times());
    }
}

/// A type or path, its records, and how many it may have.
struct Tally<'g, 'a> {
    name: &'g str,
    records: &'g [&'a Record],
    times: u64,
    max: u64,
}

impl Tally<'_, '_> {
    fn is_over_with(&self, more: u64) -> bool {
        self.times.saturating_add(more) > self.max
    }

    fn describe(&self) -> String {
        format!("{:?} {} (at most {})", self.name, counted(self.times, "time"), self.max)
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
        let tally = |name: &'g String, group: Option<&'g Group<'a>>, max| {
            let (records, times) = group.map_or((&[][..], 0), |group| (&group.records[..], group.times));
            Tally { name, records, times, max }
        };
        match self {
            Self::Each(max) => groups.iter().map(|(name, group)| tally(name, Some(group), *max)).collect(),
            Self::Named(limits) => {
                limits.iter().map(|(name, max)| tally(name, groups.get(&*key(name)), *max)).collect()
            }
        }
    }

    fn find<'a>(&self, noun: &str, tallies: &[Tally<'_, 'a>]) -> Finding<'a> {
        let over: Vec<_> = tallies.iter().filter(|tally| tally.is_over_with(0)).collect();
        if !over.is_empty() {
            let records = in_order_of_time(over.iter().flat_map(|tally| tally.records).copied().collect());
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
        let adds_no_type =
            |repeat: &Message<'_>, original: &Message<'_>| !repeat.is_typed() || repeat.types().eq(original.types());
        let (mut groups, mut in_other_fields) = (Groups::new(), Groups::new());
        for message in evidence.messages_by(adds_no_type) {
            // Pages, scripts and images have no type, and are no repeats of each other. They count only if named.
            let names: Vec<_> = match self.0 {
                MaxCount::Each(_) => message.types().collect(),
                MaxCount::Named(_) => evidence.names_in(message).collect(),
            };
            names.into_iter().for_each(|name| groups.entry(name.into()).or_default().add(message));
            for (_, value) in message.elements.iter().flat_map(|element| element.other_fields()) {
                in_other_fields.entry(value.into()).or_default().add(message);
            }
        }
        let tallies = self.0.tallies(&groups, |name| name.into());
        let may_be_over =
            |it: &&Tally<'_, '_>| in_other_fields.get(it.name).is_some_and(|more| it.is_over_with(more.times));
        let unsure: Vec<_> = tallies.iter().filter(may_be_over).map(|tally| tally.name).collect();
        evidence.bound_on_types(self.0.find("type", &tallies), &unsure)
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
        let calls = evidence.messages_by(|repeat, original| repeat.record.path == original.record.path);
        let calls: Vec<_> = calls.filter(|message| message.is_request).collect();
        let mut groups = Groups::new();
        calls.iter().for_each(|call| groups.entry(decoded(&call.record.path).into()).or_default().add(call));

        // netproof redacts a path the same way each time, so a record can only stand for a path that is shown
        // otherwise if all of it is gone, or if it was not redacted for its shape.
        let is_foreign = evidence.summary.scope.is_none();
        let could_be_any = |record: &Record| {
            record.path == REDACTED || record.path.contains(REDACTED) && may_hide_any_name(record, evidence.summary)
        };
        let strays = calls.iter().filter(|call| could_be_any(call.record)).count();
        let may_be_over = |tally: &Tally<'_, '_>| match self.0 {
            MaxCount::Named(_) if is_foreign && tally.name.contains(REDACTED) => calls.len() as u64 > tally.max,
            _ => tally.is_over_with((strays - tally.records.iter().filter(|it| could_be_any(it)).count()) as u64),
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
