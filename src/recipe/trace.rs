//! The files in which a run tells what it did.

use std::time::Instant;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Recipe;
use crate::canaries::Canaries;
use crate::run::{Artifact, MANIFEST, REPORT, Run, RunError, RunStatus};

/// A folder with any of these holds a run.
pub const RUN_FILES: [&str; 5] = ["trace.json", "summary.json", "recipe.json", MANIFEST, REPORT];

/// Whose fault a failure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The app's.
    Subject,
    /// The recipe's, or that of whoever runs it.
    Harness,
    Environment,
    Unknown,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub error: String,
    #[serde(rename = "cause_class")]
    pub cause: Cause,
    /// An assertion that nothing contradicts, and that the evidence cannot show.
    #[serde(skip)]
    pub unproven: bool,
}

impl Cause {
    pub fn failure(self, error: impl ToString) -> Failure {
        Failure { error: error.to_string(), cause: self, unproven: false }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    started_at: String,
    ended_at: String,
    pub duration_ms: u64,
}

pub struct Stopwatch(Timestamp, Instant);

impl Stopwatch {
    pub fn start() -> Self {
        Self(Timestamp::now(), Instant::now())
    }

    pub fn stop(&self) -> Span {
        let duration_ms = self.1.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        Span { started_at: format!("{:.3}", self.0), ended_at: format!("{:.3}", Timestamp::now()), duration_ms }
    }
}

/// One node that ran.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub node_id: String,
    pub action: String,
    pub intent: String,
    pub ok: bool,
    #[serde(flatten)]
    pub span: Span,
    pub output: Value,
    pub artifacts: Vec<Artifact>,
    #[serde(flatten)]
    pub failure: Option<Failure>,
}

impl Entry {
    pub fn scrub(&mut self, canaries: &Canaries) {
        canaries.scrub(&mut self.node_id);
        canaries.scrub(&mut self.intent);
        canaries.scrub_json(&mut self.output);
        for stream in ["stdout", "stderr"] {
            if self.output[format!("{stream}Truncated")] == true
                && let Some(Value::String(text)) = self.output.get_mut(stream)
            {
                canaries.scrub_cut(text);
            }
        }
        for artifact in &mut self.artifacts {
            artifact.scrub(canaries);
            canaries.scrub(&mut artifact.path);
        }
        self.failure.iter_mut().for_each(|failure| canaries.scrub_cut(&mut failure.error));
    }
}

/// The digest is of the copy without canaries, since a guess at one could be tested against that of the original.
pub fn write_recipe(run: &Run, recipe: &Recipe) -> Result<(), RunError> {
    let mut copy = recipe.root.clone();
    if run.canaries().scrub_json(&mut copy) {
        write(run, "recipe.json", &copy)?;
    } else {
        run.folder().write("recipe.json", recipe.text.as_bytes())?;
    }
    let digest = digest(copy);
    let root = json!({"ref": format!("$root:{digest}"), "digest": digest});
    write(run, "recipe-resolution.json", &json!({"schema_version": 1, "root": root, "dependencies": [], "edges": []}))
}

pub fn write_results(run: &Run, trace: &[Entry], status: RunStatus, span: Span) -> Result<(), RunError> {
    let causes = || trace.iter().filter_map(|entry| Some(entry.failure.as_ref()?.cause));
    let count = |cause| causes().filter(|other| *other == cause).count();
    let failed = causes().count();
    let summary = json!({
        "status": status, "total": trace.len(), "passed": trace.len() - failed, "failed": failed,
        "cause_counts": {
            "subject": count(Cause::Subject), "harness": count(Cause::Harness),
            "environment": count(Cause::Environment), "unknown": count(Cause::Unknown),
        },
        "startedAt": span.started_at, "endedAt": span.ended_at, "durationMs": span.duration_ms,
    });
    write(run, "trace.json", &trace).and(write(run, "summary.json", &summary))
}

fn write(run: &Run, name: &str, value: &impl Serialize) -> Result<(), RunError> {
    Ok(run.folder().reserve(name)?.write_json(value)?)
}

fn digest(mut recipe: Value) -> String {
    recipe.sort_all_objects();
    Sha256::digest(recipe.to_string()).iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digest_is_of_the_compact_form_with_sorted_keys() {
        assert_eq!(
            digest(json!({"b": [{"d": 1, "c": 2}], "a": 3})),
            "sha256:2c1cd0de4d77a71a272d78d34df6d2590ecd796619add5fbcba2f0ad4c8456c1"
        );
    }
}
