//! The result of an assertion, as data and as text.

use std::collections::HashSet;
use std::fmt;

use netproof_actors::summary::{Gap, Record, Scope, Status, Summary};
use serde::{Deserialize, Serialize};

use super::FrontEnd;
use super::ending::describe_record;
use super::evidence::narrowings;
use super::explanation::Explanation;
use super::not_covered::{explained, rank};
use super::pattern::Pattern;
use crate::text::printable;

/// The summary has the rest.
pub(super) const MAX_DECIDING_RECORDS: usize = 10;
pub(super) const MAX_DECIDING_INDEXES: usize = 1_000;
const MAX_PRINTED_ADDITIONS: usize = 50;
const MAX_PRINTED_NOT_COVERED: usize = 3;

/// What the evidence says about a check. The order is one of rank: the greatest outcome decides an assertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The evidence shows it.
    Passed,
    /// The evidence neither shows nor contradicts it.
    Unproven,
    /// The evidence contradicts it.
    Failed,
}

/// The result of every check of an assertion. `Display` gives the report that `netproof assert` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[must_use = "a check that does not hold is no error: look at `outcome`"]
pub struct Verdict {
    /// Failed if any check failed, else unproven if any is, else passed.
    pub outcome: Outcome,
    /// The window's id.
    pub id: String,
    /// The summary's status.
    pub status: Status,
    /// How long the window was open. An absence says nothing about what came later.
    #[serde(default)]
    pub duration_ms: u64,
    /// How many messages, or elements of a batch, `ignore` took out of the checks. Absent without `ignore`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignored: Option<u64>,
    /// One for each check that was asked for.
    pub checks: Vec<Check>,
    /// If the summary is not complete: what happened, and what to do about it.
    pub reasons: Vec<String>,
    /// What the checks are about. Absent for the summaries of other hosts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
}

/// The result of one check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Check {
    /// The assertion's field, such as `forbidden_types`.
    pub name: String,
    /// Its pattern, for the fields that have a check for each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// What the evidence says about it.
    pub outcome: Outcome,
    /// Why, in words for a person.
    pub message: String,
    /// The first ten records that decide it.
    pub requests: Vec<Record>,
    /// Unless it passed: for each of `requests`, what it carried and which code sent it. Absent if there is nothing to say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub explanations: Vec<Explanation>,
    /// How many more records decide it.
    pub omitted_requests: u64,
    /// The places in the summary's `requests` of those that decide it, up to a thousand.
    #[serde(default)]
    pub request_indexes: Vec<u64>,
    /// The same for the summary's `messages`.
    #[serde(default)]
    pub message_indexes: Vec<u64>,
    /// For `baseline`: what the summary has beyond it, by kind and then by host, up to a thousand.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub new: Vec<Addition>,
    /// The summary's gaps, if the check is unproven.
    pub gaps: Vec<Gap>,
    /// If this is an absence check that passed: the names in `scope.notCovered` that could matter to it.
    pub not_covered: Vec<String>,
}

/// Something that a summary has and its baseline does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Addition {
    /// What is new.
    pub kind: AdditionKind,
    /// The host, as its records have it.
    pub host: String,
    /// One line, such as `new endpoint POST shop.test/orders/{id}/cancel`. It holds captured text.
    pub description: String,
    /// The places in the summary's `requests` of those that show it, up to a thousand.
    pub request_indexes: Vec<u64>,
    /// The same for the summary's `messages`.
    pub message_indexes: Vec<u64>,
}

/// The kinds of [`Addition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AdditionKind {
    /// A host.
    Host,
    /// A method and path at a host, or a kind of asset.
    Endpoint,
    /// A type at an endpoint.
    Type,
    /// A canary that went to a host.
    CanaryFlow,
    /// More calls of an endpoint than its `max`.
    Count,
    /// The name of a field in an event.
    Field,
}

impl Verdict {
    pub(super) fn new(summary: &Summary, checks: Vec<Check>, ignored: Option<u64>) -> Self {
        Self {
            outcome: checks.iter().map(|check| check.outcome).max().unwrap_or(Outcome::Unproven),
            id: summary.id.clone(),
            status: summary.status,
            duration_ms: summary.ended_at_epoch_ms.saturating_sub(summary.started_at_epoch_ms),
            ignored,
            checks,
            reasons: [&summary.unavailable_reasons[..], &summary.coverage_gap_reasons].concat(),
            scope: summary.scope.clone(),
        }
    }

    /// Adds a result that does not come from the summary, such as that of the command which drove the app.
    pub(crate) fn add(&mut self, name: &str, outcome: Outcome, message: String) {
        self.outcome = self.outcome.max(outcome);
        self.checks.push(Check {
            name: name.into(),
            pattern: None,
            outcome,
            message,
            requests: Vec::new(),
            explanations: Vec::new(),
            omitted_requests: 0,
            request_indexes: Vec::new(),
            message_indexes: Vec::new(),
            new: Vec::new(),
            gaps: Vec::new(),
            not_covered: Vec::new(),
        });
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("{}: window {:?}", self.outcome, self.id)];
        lines.push(format!("  length: {} ms", self.duration_ms));
        lines.extend(self.ignored.map(|count| format!("  ignored: {count} (messages, or elements of a batch)")));
        for check in &self.checks {
            lines.push(format!("  {:<8}  {}: {}", check.outcome.to_string(), check.name, check.message));
            lines.extend(check.details().iter().map(|detail| format!("{:14}{detail}", "")));
        }
        // Every unproven check has the same gaps.
        let gaps = self.checks.iter().map(|check| &check.gaps).find(|gaps| !gaps.is_empty());
        lines.extend(gaps.into_iter().flatten().map(|gap| format!("  gap: {}", describe_gap(gap))));
        lines.extend(self.reasons.iter().map(|reason| format!("  why: {reason}")));
        lines.extend(
            self.scope
                .iter()
                .flat_map(|scope| narrowings(scope, FrontEnd::default()))
                .map(|it| format!("  scope: {it}")),
        );
        lines.extend(self.likeliest_not_covered_lines().iter().map(|line| format!("  {line}")));
        lines
    }

    /// What the passed checks say nothing about, each name once, and the likeliest to matter first.
    pub(crate) fn not_covered_lines(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let names = self.checks.iter().flat_map(|check| &check.not_covered).filter(|name| seen.insert(*name));
        let mut names: Vec<_> = names.collect();
        names.sort_by_key(|name| rank(name));
        names.into_iter().map(|name| format!("not covered: {}", explained(name))).collect()
    }

    /// For a terminal, where more would bury the one that matters.
    pub(crate) fn likeliest_not_covered_lines(&self) -> Vec<String> {
        let mut lines = self.not_covered_lines();
        let more = lines.len().saturating_sub(MAX_PRINTED_NOT_COVERED);
        lines.truncate(MAX_PRINTED_NOT_COVERED);
        if let Some(last) = lines.last_mut().filter(|_| more > 0) {
            last.push_str(&format!(", and {more} more in the HTML report or the JSON verdict"));
        }
        lines
    }
}

impl Check {
    pub(super) fn explained(mut self, patterns: &[&Pattern], summary: &Summary) -> Self {
        if self.outcome != Outcome::Passed {
            self.explanations = self.requests.iter().map(|record| Explanation::of(record, patterns, summary)).collect();
        }
        if self.explanations.iter().all(|explanation| *explanation == Explanation::default()) {
            self.explanations.clear();
        }
        self
    }

    fn details(&self) -> Vec<String> {
        let mut details: Vec<_> =
            self.new.iter().take(MAX_PRINTED_ADDITIONS).map(|it| it.description.clone()).collect();
        details.extend((self.new.len() > details.len()).then(|| "and more: netproof diff lists them all".into()));
        if self.outcome != Outcome::Passed {
            for (index, record) in self.requests.iter().enumerate() {
                let explanation = self.explanations.get(index);
                let contents = explanation.and_then(Explanation::contents).map(|contents| format!("  {contents}"));
                details.push(describe_record(record) + &contents.unwrap_or_default());
                details.extend(explanation.and_then(Explanation::sender).map(|sender| format!("  {sender}")));
            }
            details.extend((self.omitted_requests > 0).then(|| format!("and {} more", self.omitted_requests)));
        }
        details
    }
}

fn describe_gap(gap: &Gap) -> String {
    let target = gap.target.as_ref().map(|target| format!(" ({target})")).unwrap_or_default();
    format!("{}{target} from {} to {} ms", gap.reason, gap.from_ms, gap.to_ms)
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for AdditionKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CanaryFlow => formatter.write_str("canary flow"),
            _ => self.serialize(formatter),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.lines().iter().map(|line| printable(line)).collect();
        formatter.write_str(&lines.join("\n"))
    }
}
