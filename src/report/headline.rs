//! What the evidence comes to, in words.

use serde::Serialize;

use super::run_folder::{RunFolder, Step};
use crate::assertion::explained;
use crate::text::counted;
use crate::{Outcome, RunStatus, Status, Summary};

/// The sections below the headline have the rest.
const MAX_REASONS: usize = 12;

#[derive(Serialize)]
pub struct Headline {
    word: String,
    meaning: &'static str,
    reasons: Vec<Reason>,
    omitted: usize,
}

#[derive(Serialize)]
struct Reason {
    word: String,
    subject: String,
    text: String,
}

impl Reason {
    fn new(word: impl ToString, subject: &str, text: impl Into<String>) -> Self {
        Self { word: word.to_string(), subject: subject.into(), text: text.into() }
    }
}

impl Headline {
    pub fn of_summary(summary: &Summary) -> Self {
        let reasons = doubts(summary).into_iter().map(|doubt| Reason::new(summary.status, "", doubt));
        Self::new(summary.status, meaning(summary.status), reasons.collect())
    }

    pub fn of_run(run: &RunFolder) -> Self {
        let failures: Vec<_> = run.steps.iter().filter(|step| !step.ok).collect();
        let is_unproven = |step: &&Step| step.verdict.as_ref().is_some_and(|it| it.outcome == Outcome::Unproven);
        let (word, meaning) = match run.status {
            RunStatus::Pass => ("passed", "Every node of the run passed."),
            RunStatus::Unknown => ("unknown", "The run ended without a verdict."),
            RunStatus::Fail if !failures.is_empty() && failures.iter().all(is_unproven) => {
                ("unproven", "Nothing contradicts the checks, but the evidence cannot show that they hold.")
            }
            RunStatus::Fail => ("failed", "A node of the run failed."),
        };
        let mut reasons: Vec<_> = failures.into_iter().flat_map(reasons_of).collect();
        for window in &run.windows {
            reasons.extend(doubts(window).into_iter().map(|doubt| Reason::new(window.status, &window.id, doubt)));
        }
        reasons.extend(run.steps.iter().filter(|step| step.ok).flat_map(reasons_of));
        Self::new(word, meaning, reasons)
    }

    fn new(word: impl ToString, meaning: &'static str, mut reasons: Vec<Reason>) -> Self {
        let omitted = reasons.len().saturating_sub(MAX_REASONS);
        reasons.truncate(MAX_REASONS);
        Self { word: word.to_string(), meaning, reasons, omitted }
    }
}

/// Of an assertion that does not hold, only the checks that do not.
fn reasons_of(step: &Step) -> Vec<Reason> {
    let Some(verdict) = &step.verdict else {
        let error = step.error.as_deref().and_then(|error| error.lines().next()).unwrap_or("it gave no reason");
        return (!step.ok).then(|| Reason::new(Outcome::Failed, &step.node_id, error)).into_iter().collect();
    };
    let deciding = verdict.checks.iter().filter(|check| step.ok || check.outcome != Outcome::Passed);
    deciding.map(|it| Reason::new(it.outcome, &step.node_id, format!("{}: {}", it.name, it.message))).collect()
}

pub fn meaning(status: Status) -> &'static str {
    match status {
        Status::Complete => "The list is whole: within its scope, a request that is not listed was not made.",
        Status::Unavailable => "Nothing was observed, so this says nothing about what was requested.",
        _ => "What is listed happened. What is not listed may have happened too.",
    }
}

/// Why a summary is not complete.
pub fn doubts(summary: &Summary) -> Vec<String> {
    let mut doubts = [&summary.unavailable_reasons[..], &summary.coverage_gap_reasons].concat();
    if summary.dropped_requests > 0 {
        doubts.push(format!("A cap kept {} out of the list.", counted(summary.dropped_requests, "request")));
    }
    if doubts.is_empty() && summary.status != Status::Complete {
        doubts.push("The summary does not say why.".into());
    }
    doubts
}

/// What a summary makes no claim about, whatever its status.
pub fn limits(summary: &Summary) -> Vec<String> {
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
