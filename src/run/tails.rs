//! The tails of a run's windows: what the app sends after a window's end, until someone acts on the page again.
//!
//! Beside each window runs a longer one with the same options. An absence that passed is judged again on that one.

use netproof_actors::{Limits, with_tail};

use crate::visit::Reach;
use crate::{Assertion, Error, Observer, Outcome, Summary, Verdict, WindowSpec};

#[derive(Debug)]
struct Tail {
    /// The id of the window that it follows.
    window: String,
    /// The id of the longer window, until that has ended.
    open: Option<String>,
    /// Where the window's summary went and when it ended, once it has.
    after: Option<(String, u64)>,
    summary: Option<Summary>,
    /// Each assertion that passed with an absence, and its node.
    passed: Vec<(String, Assertion)>,
}

/// An assertion that does not hold with its window's tail.
pub(crate) struct Overturned {
    pub node_id: String,
    pub outcome: Outcome,
    pub message: String,
}

#[derive(Debug)]
pub(crate) struct Tails {
    limits: Limits,
    tails: Vec<Tail>,
}

impl Tails {
    pub fn new(limits: Limits) -> Self {
        Self { limits, tails: Vec::new() }
    }

    /// Starts the longer window, just after the one of `spec`.
    pub async fn follow(&mut self, observer: &Observer, spec: &WindowSpec) -> Result<(), Error> {
        let id = format!("run-network.tail-{}", self.tails.len());
        let Some(longer) = with_tail(spec, id.clone()) else { return Ok(()) };
        let longer = longer.max_requests(self.limits.max_requests).max_duration_ms(self.limits.max_duration_ms);
        observer.start(longer).await?;
        let window = spec.id().into();
        self.tails.push(Tail { window, open: Some(id), after: None, summary: None, passed: Vec::new() });
        Ok(())
    }

    /// The id of the longer window beside one that is open.
    pub fn beside(&self, window: &str) -> Option<&str> {
        self.tails.iter().rfind(|tail| tail.window == window && tail.after.is_none())?.open.as_deref()
    }

    pub fn note_end(&mut self, summary: &Summary, path: &str) {
        if let Some(tail) = self.tails.iter_mut().rfind(|tail| tail.window == summary.id && tail.after.is_none()) {
            tail.after = Some((path.into(), summary.ended_at_epoch_ms));
        }
    }

    pub fn note_pass(&mut self, path: &str, node_id: &str, assertion: &Assertion, verdict: &Verdict) {
        let is_of_path = |tail: &&mut Tail| tail.after.as_ref().is_some_and(|(written, _)| written == path);
        // Only an absence has something that it does not cover.
        if verdict.checks.iter().any(|check| !check.not_covered.is_empty())
            && let Some(tail) = self.tails.iter_mut().rfind(is_of_path)
        {
            tail.passed.push((node_id.into(), assertion.clone()));
        }
    }

    /// Ends the tails of the windows that have ended. If a check depends on one, what is within `reach` is finished first.
    pub async fn end(&mut self, observer: &Observer, reach: &Reach) {
        // The visit can be finished only once, and all that are still open then see it.
        let mut tails: Vec<_> = self.tails.iter_mut().filter(|tail| tail.after.is_some()).collect();
        tails.sort_by_key(|tail| tail.passed.is_empty());
        for tail in tails {
            let Some(id) = tail.open.take() else { continue };
            let reach = if tail.passed.is_empty() { Reach::default() } else { reach.clone() };
            tail.summary = observer.finish_within(&id, reach).await.ok();
        }
    }

    /// The ids of the longer windows that nobody has ended.
    pub fn open(&self) -> impl Iterator<Item = &str> {
        self.tails.iter().filter_map(|tail| tail.open.as_deref())
    }

    pub fn judge_again(&mut self) -> Vec<Overturned> {
        let mut overturned = Vec::new();
        for tail in &mut self.tails {
            let (Some(summary), Some((_, ended_at))) = (&mut tail.summary, &tail.after) else { continue };
            summary.id.clone_from(&tail.window);
            for (node_id, assertion) in tail.passed.drain(..) {
                let (outcome, message) = match assertion.judge(summary) {
                    Ok(verdict) => (verdict.outcome, explain(&verdict, summary, *ended_at)),
                    Err(error) => (Outcome::Unproven, error.to_string()),
                };
                if outcome != Outcome::Passed {
                    overturned.push(Overturned { node_id, outcome, message });
                }
            }
        }
        overturned
    }
}

fn explain(verdict: &Verdict, summary: &Summary, ended_at_epoch_ms: u64) -> String {
    let failed = verdict.checks.iter().filter(|check| check.outcome == Outcome::Failed);
    let times = failed.flat_map(|check| &check.requests).map(|record| record.due_ms.unwrap_or(record.elapsed_ms));
    let first = times.filter_map(|time| (summary.started_at_epoch_ms + time).checked_sub(ended_at_epoch_ms)).min();
    let when = first.map_or_else(String::new, |ms| format!(", about {:.1} s after its end", ms as f64 / 1e3));
    format!(
        "the check passed on the window, but not with what the app sent next{when}. \
         If that is meant, give the window \"tail\": false\n{verdict}"
    )
}
