//! What each action does.

mod command;
pub(super) mod element;
mod mobile;
mod output;
mod page;
mod pattern;

use std::time::Duration;

use netproof_actors::Limits;
use netproof_actors::redact::redact_url;
use serde_json::{Value, json};
use url::Url;

pub(super) use self::output::OutputCheck;
use super::catalogue;
use super::document::Fields;
use super::template::{self, TemplateScope};
use super::trace::{Cause, Failure};
use super::validate::Known;
use crate::device::Platform;
use crate::driver::{DriverError, Page};
use crate::run::{ASSERT, Artifact, CAPTURE, Run, RunError};
use crate::visit::Reach;
use crate::{Observer, Outcome};

/// Any other action may drive the page, and so ends the tail of the window before it.
const LEAVE_THE_PAGE_ALONE: [&str; 10] = [
    CAPTURE,
    ASSERT,
    "end",
    "wait",
    "switch",
    "index_artifacts",
    "assert_output",
    "app.status",
    "ui.wait_for",
    "ui.screenshot",
];

/// What a recipe runs on.
pub struct RunSetup<'a> {
    pub observer: Option<&'a Observer>,
    /// The page that the run starts on.
    pub url: Option<&'a Url>,
    pub limits: &'a Limits,
}

/// What a node leaves, whether it passes or fails.
pub struct Product {
    pub output: Value,
    pub artifacts: Vec<Artifact>,
}

pub struct Context<'a> {
    pub run: Run,
    pub setup: RunSetup<'a>,
    pub params: &'a Value,
    /// By node id. URLs are whole here, and redacted in the trace.
    pub outputs: Value,
    pub page: Option<Page>,
}

impl Context<'_> {
    pub async fn perform(&mut self, id: &str, written: &Value, product: &mut Product) -> Result<(), Failure> {
        let node = self.fill(written)?;
        let fields = &node.fields;
        if !LEAVE_THE_PAGE_ALONE.contains(&node.action.name) {
            self.run.end_tails(&Reach::default()).await;
        }
        match node.action.name {
            CAPTURE | ASSERT => return self.network(id, node, product).await,
            "end" => {
                product.output = json!({"status": node.text("status")});
                if node.text("status") == Some("fail") {
                    return Err(Cause::Subject.failure("the recipe ends here with the status fail"));
                }
            }
            "wait" => {
                let millis = number(fields, "duration_ms").or(number(fields, "ms")).unwrap_or_default();
                if millis > 0 {
                    tokio::time::sleep(Duration::from_millis(millis)).await;
                }
                product.output = json!({"durationMs": millis});
            }
            "switch" => product.output = json!({"matched": output::equal(&fields["value"], &fields["equals"])}),
            "command" => {
                let shell = self.scope().fill_shell(node.text("cmd").unwrap_or_default()).map_err(misuse)?;
                let cdp_url = self.setup.observer.and_then(Observer::cdp_url);
                return command::run(shell, &node, cdp_url, &mut product.output).await;
            }
            "index_artifacts" => {
                product.artifacts = self.run.copy_in(id, node.texts("artifacts"))?;
                product.output = json!({"paths": Vec::from_iter(product.artifacts.iter().map(|copy| &copy.path))});
            }
            "assert_output" => {
                let source = node.text("source").unwrap_or_default();
                let output = self.outputs.get(source).ok_or_else(|| misuse(format!("{source:?} has not run")))?;
                return OutputCheck::new(fields).map_err(misuse)?.check(output, written);
            }
            "app.restart_worker" => {
                let observer = self.setup.observer.ok_or_else(|| misuse("the action needs a browser"))?;
                observer.extension_id().ok_or(DriverError::NoExtension)?;
                observer.restart_worker().await.map_err(|error| Cause::Subject.failure(error))?;
            }
            _ if let Some(app) = self.setup.observer.filter(|it| it.platform() != Some(Platform::Browser)) => {
                return self.drive_app(app, &node, product).await;
            }
            _ => return self.drive(id, &node, product).await,
        }
        Ok(())
    }

    pub fn scope(&self) -> TemplateScope<'_> {
        TemplateScope::new(self.params, &self.outputs)
    }

    /// Fills every field but those of code, and checks what that gives.
    fn fill(&self, written: &Value) -> Result<Known, Failure> {
        let action = written["action"].as_str().and_then(catalogue::find).ok_or_else(|| misuse("unknown action"))?;
        let (scope, mut fields) = (self.scope(), Fields::new());
        for (name, value) in action.fields.iter().filter_map(|field| Some((field.name, written.get(field.name)?))) {
            let filled = if template::is_code(name) { value.clone() } else { scope.fill(value).map_err(misuse)? };
            fields.insert(name.into(), filled);
        }
        let node = Known::filled(action, fields);
        let problems = node.problems(self.setup.limits);
        if problems.is_empty() { Ok(node) } else { Err(misuse(problems.join("; "))) }
    }

    async fn network(&mut self, id: &str, node: Known, product: &mut Product) -> Result<(), Failure> {
        let mut whole = Value::Object(node.fields);
        whole["action"] = node.action.name.into();
        let result = self.run.network_node(id, &whole).await?;
        *product = Product { output: result.output, artifacts: result.artifacts };
        failure_of(result.outcome, result.message.unwrap_or_default())
    }
}

/// What an assertion's outcome means for its node.
pub fn failure_of(outcome: Outcome, message: String) -> Result<(), Failure> {
    match outcome {
        Outcome::Passed => Ok(()),
        Outcome::Failed => Err(Cause::Subject.failure(message)),
        Outcome::Unproven => Err(unproven(message)),
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Folder { .. } | RunError::Artifact(_) => Cause::Environment.failure(error),
            _ => misuse(error),
        }
    }
}

/// An action's output as the trace may keep it.
pub fn as_traced(action: &str, mut output: Value) -> Value {
    if matches!(action, "app.status" | "ui.switch_target" | "ui.open_popup")
        && let Some(Value::String(url)) = output.get_mut("url")
    {
        *url = redact_url(url);
    }
    output
}

fn misuse(error: impl ToString) -> Failure {
    Cause::Harness.failure(error)
}

fn unproven(error: impl ToString) -> Failure {
    Failure { unproven: true, ..Cause::Environment.failure(error) }
}

fn number(fields: &Fields, name: &str) -> Option<u64> {
    fields.get(name)?.as_u64()
}

fn timeout(node: &Known, default: Duration) -> Duration {
    number(&node.fields, "timeout_ms").map_or(default, Duration::from_millis)
}
