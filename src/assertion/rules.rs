//! What a check is, and the checks on status and totals.

use netproof_actors::summary::{Record, Status, Summary};

use super::evidence::{Doubt, Evidence};
use super::not_covered;
use super::obstacle::Obstacle;
use super::verdict::{Addition, Check, MAX_DECIDING_INDEXES, MAX_DECIDING_RECORDS, Outcome};
use crate::text::counted;

pub(super) trait Rule {
    /// The assertion's field that asks for this check.
    fn field(&self) -> &'static str;

    /// Whether it says that something did not happen, which takes a whole list to show.
    fn claims_absence(&self) -> bool {
        false
    }

    /// Whether it looks at this key of a pattern, such as `status`.
    fn is_about(&self, _key: &str) -> bool {
        false
    }

    /// The pattern as it may be shown, if the field has a check for each.
    fn pattern(&self) -> Option<String> {
        None
    }

    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a>;

    /// The finding, with the records or gaps that decide it.
    fn check(&self, evidence: &Evidence<'_>) -> Check {
        let glob = self.claims_absence().then(|| evidence.glob_matched_nothing());
        let Finding { outcome, message, mut records, additions } = self.find(evidence).passing_unless(glob);
        let summary = evidence.summary;
        let proved_absence = outcome == Outcome::Passed && self.claims_absence();
        // What stands for unlisted socket messages is no record of the summary.
        let lists = [&summary.requests, &summary.messages];
        records.retain(|record| lists.iter().any(|list| list.element_offset(record).is_some()));
        let [request_indexes, message_indexes] = indexes(summary, &records);
        Check {
            name: self.field().into(),
            pattern: self.pattern(),
            request_indexes,
            message_indexes,
            new: additions,
            outcome,
            message,
            omitted_requests: records.len().saturating_sub(MAX_DECIDING_RECORDS) as u64,
            requests: records.into_iter().take(MAX_DECIDING_RECORDS).cloned().collect(),
            gaps: if outcome == Outcome::Unproven { summary.gaps.clone() } else { Vec::new() },
            not_covered: if proved_absence {
                not_covered::that_could_matter(|key| self.is_about(key), summary)
            } else {
                Vec::new()
            },
        }
    }
}

pub(super) struct Finding<'a> {
    outcome: Outcome,
    message: String,
    records: Vec<&'a Record>,
    additions: Vec<Addition>,
}

impl<'a> Finding<'a> {
    pub fn new(outcome: Outcome, message: String) -> Self {
        Self { outcome, message, records: Vec::new(), additions: Vec::new() }
    }

    pub fn decided_by(self, records: impl IntoIterator<Item = &'a Record>) -> Self {
        Self { records: records.into_iter().collect(), ..self }
    }

    pub fn with_additions(self, additions: Vec<Addition>) -> Self {
        Self { additions, ..self }
    }

    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    pub fn is_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// Adds to the words of a pass.
    pub fn noting(self, note: Option<String>) -> Self {
        match note {
            Some(note) if self.is_passed() => Self { message: format!("{} ({note})", self.message), ..self },
            _ => self,
        }
    }

    /// Like [`unless`](Self::unless), and lists the records that leave the check open.
    pub fn despite(self, obstacles: impl IntoIterator<Item = Obstacle<'a>>) -> Self {
        let (doubts, records): (Vec<_>, Vec<_>) = obstacles.into_iter().map(|it| (it.doubt, it.records)).unzip();
        match self.unless(doubts) {
            finding if finding.outcome == Outcome::Unproven => finding.decided_by(in_order_of_time(records.concat())),
            finding => finding,
        }
    }

    /// No doubt excuses a failure that was seen.
    pub fn passing_unless(self, doubts: impl IntoIterator<Item = Doubt>) -> Self {
        if self.is_passed() { self.unless(doubts) } else { self }
    }

    /// Leaves the check unproven if there is any doubt.
    pub fn unless(self, doubts: impl IntoIterator<Item = Doubt>) -> Self {
        let doubts: Vec<_> = doubts.into_iter().flatten().collect();
        if doubts.is_empty() {
            return self;
        }
        Self::new(Outcome::Unproven, format!("{}, but {}", self.message, doubts.join("; and ")))
    }
}

pub(super) struct RequiredStatus(pub Status);

impl Rule for RequiredStatus {
    fn field(&self) -> &'static str {
        "required_status"
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let (required, status) = (self.0, evidence.summary.status);
        if status == required {
            return Finding::new(Outcome::Passed, format!("the status is {status}"));
        }
        // Falling short of complete is a fault of the observation, not of the app.
        let outcome = if required == Status::Complete { Outcome::Unproven } else { Outcome::Failed };
        Finding::new(outcome, format!("the status is {status}, not {required}"))
    }
}

pub(super) struct MinRequests(pub u64);

impl Rule for MinRequests {
    fn field(&self) -> &'static str {
        "required_min_requests"
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let calls = evidence.calls();
        let (min, total) = (self.0, calls.len() as u64);
        if total >= min {
            return Finding::new(Outcome::Passed, format!("saw {}, at least {min}", counted(total, "request")));
        }
        Finding::new(Outcome::Failed, format!("saw {}, fewer than {min}", counted(total, "request")))
            .decided_by(calls)
            .unless([evidence.list_not_whole()])
    }
}

pub(super) struct MaxRequests(pub u64);

impl Rule for MaxRequests {
    fn field(&self) -> &'static str {
        "required_max_requests"
    }

    fn claims_absence(&self) -> bool {
        true
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let calls = evidence.calls();
        let (max, total) = (self.0, calls.len() as u64);
        if total > max {
            return Finding::new(Outcome::Failed, format!("saw {}, more than {max}", counted(total, "request")))
                .decided_by(calls);
        }
        Finding::new(Outcome::Passed, format!("saw {}, at most {max}", counted(total, "request")))
            .unless([evidence.list_not_whole()])
    }
}

/// The places of `records` in the summary's requests, and in its socket messages.
pub(super) fn indexes(summary: &Summary, records: &[&Record]) -> [Vec<u64>; 2] {
    [&summary.requests, &summary.messages].map(|list| {
        let indexes = records.iter().filter_map(|record| list.element_offset(record));
        indexes.take(MAX_DECIDING_INDEXES).map(|index| index as u64).collect()
    })
}

/// Each record once.
pub(super) fn in_order_of_time(mut records: Vec<&Record>) -> Vec<&Record> {
    records.sort_by_key(|record| (record.elapsed_ms, std::ptr::from_ref(*record)));
    records.dedup_by_key(|record| std::ptr::from_ref(*record));
    records
}

/// A refused entry is named by its place, since a pasted URL can hold a secret.
pub(super) fn validate_each<T>(entries: &[String], parse: fn(&str) -> Result<T, &'static str>) -> Result<(), String> {
    let mut numbered = entries.iter().zip(1..);
    numbered.try_for_each(|(entry, place)| parse(entry).map(drop).map_err(|problem| format!("entry {place} {problem}")))
}
