//! Loads an unpacked extension into a launched browser.

use std::path::Path;

use netproof_actors::ExtensionId;
use netproof_actors::cdp::{CallError, Endpoint, Link, Product, connect_for_calls};
use regex::Regex;
use serde_json::{Value, json};
use tokio::time::{Duration, Instant, sleep, timeout_at};

use super::{LaunchError, POLL_INTERVAL};
use crate::attach::attach_to_target;
use crate::text_file::read_text;

/// The first Chromium that takes `Extensions.loadUnpacked` over a WebSocket.
const OLDEST_BROWSER: u32 = 149;
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
/// A worker that stops while it is being asked never answers.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

/// A worker is listed before its script runs. Its state leaves `parsed` only after that.
const HAS_RUN: &str = "['installing', 'installed', 'activating', 'activated'].includes(self.serviceWorker.state)";
/// The browser sends `onInstalled` once the worker is registered, so its answer to a later call comes after that event.
const HAS_HEARD_OF_INSTALL: &str =
    "self.serviceWorker.state === 'activated' && chrome.runtime.getPlatformInfo().then(() => true)";

/// How far an extension has come when its load returns.
#[derive(Clone, Copy)]
pub(super) enum Until {
    ScriptHasRun,
    InstallIsHandled,
}

/// An extension that waits for the first window.
pub(crate) struct PendingInstall {
    pub(super) unpacked: Unpacked,
    pub(super) endpoint: Endpoint,
    pub(super) timeout: Duration,
}

impl PendingInstall {
    pub async fn carry_out(&self) -> Result<(), LaunchError> {
        let id = self.unpacked.load(&self.endpoint, Until::InstallIsHandled, Instant::now() + self.timeout).await?;
        match self.unpacked.id == Some(id) {
            true => Ok(()),
            false => Err(failed("the browser gave it another id than its key or path implies, so it went unobserved")),
        }
    }
}

/// A directory that holds a manifest.
pub(crate) struct Unpacked {
    directory: String,
    has_service_worker: bool,
    /// The one that the browser will give it.
    pub id: Option<ExtensionId>,
}

impl Unpacked {
    /// The error says what is wrong with the directory.
    pub fn read(directory: &Path) -> Result<Self, String> {
        let path = directory.join("manifest.json");
        let invalid =
            |problem: String| format!("{}: {problem}. Name the directory of an unpacked extension", path.display());
        let text = read_text(&path, MAX_MANIFEST_BYTES).map_err(|error| invalid(error.to_string()))?;
        let manifest = parse_manifest(&text).map_err(|error| invalid(error.to_string()))?;
        let directory = directory.canonicalize().map_err(|error| invalid(error.to_string()))?;
        let directory = directory.to_str().ok_or_else(|| invalid("the path is not UTF-8".into()))?.to_owned();
        let id = ExtensionId::of_unpacked(&directory, manifest["key"].as_str());
        Ok(Self { directory, has_service_worker: names_a_service_worker(&manifest), id })
    }

    /// Returns the extension's id once its service worker, if it has one, has come that far.
    pub(super) async fn load(
        &self,
        endpoint: &Endpoint,
        until: Until,
        deadline: Instant,
    ) -> Result<ExtensionId, LaunchError> {
        let link = connect_for_calls(endpoint).await.map_err(failed)?;
        let loaded = self.load_over(&link, until, deadline).await;
        link.close();
        loaded
    }

    async fn load_over(&self, link: &Link, until: Until, deadline: Instant) -> Result<ExtensionId, LaunchError> {
        let params = json!({"path": self.directory});
        let loaded = match link.call("", "Extensions.loadUnpacked", params, deadline - Instant::now()).await {
            Ok(loaded) => loaded,
            Err(error) => {
                let version = link.call("", "Browser.getVersion", json!({}), PROBE_TIMEOUT).await;
                return Err(refusal(&error, &version.unwrap_or_default()));
            }
        };
        let id =
            loaded["id"].as_str().and_then(ExtensionId::parse).ok_or_else(|| failed("the browser gave it no id"))?;
        if self.has_service_worker {
            let late = "its service worker did not start. Check its script for an error, or raise launch_timeout_ms";
            let condition = match until {
                Until::ScriptHasRun => HAS_RUN,
                Until::InstallIsHandled => HAS_HEARD_OF_INSTALL,
            };
            timeout_at(deadline, wait_for_worker(link, &id, condition)).await.map_err(|_| failed(late))??;
        }
        Ok(id)
    }
}

fn failed(problem: impl ToString) -> LaunchError {
    LaunchError::Extension { problem: problem.to_string() }
}

/// `version` is the result of `Browser.getVersion`.
fn refusal(error: &CallError, version: &Value) -> LaunchError {
    match Product::in_reply(version).filter(|product| product.is_older_than(OLDEST_BROWSER)) {
        Some(product) => failed(format!(
            "--load-extension needs Chromium {OLDEST_BROWSER} or later, and this is {product} ({error}). \
             Name a newer one with --browser, or install the extension yourself and use --cdp with --extension-id"
        )),
        None => failed(error),
    }
}

/// Chromium allows comments in a manifest.
fn parse_manifest(manifest: &str) -> serde_json::Result<Value> {
    let string_or_comment =
        Regex::new(r#"("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/"#).expect("the pattern is a constant");
    serde_json::from_str(&string_or_comment.replace_all(manifest, "$1"))
}

fn names_a_service_worker(manifest: &Value) -> bool {
    manifest["background"]["service_worker"].is_string()
}

/// Waits until `condition`, a JavaScript expression, holds in the extension's service worker.
async fn wait_for_worker(link: &Link, id: &ExtensionId, condition: &str) -> Result<(), LaunchError> {
    loop {
        match holds_in_worker(link, id, condition).await {
            Ok(true) => return Ok(()),
            Err(closed @ CallError::Closed) => return Err(failed(closed)),
            Ok(false) | Err(_) => sleep(POLL_INTERVAL).await,
        }
    }
}

async fn holds_in_worker(link: &Link, id: &ExtensionId, condition: &str) -> Result<bool, CallError> {
    let origin = format!("chrome-extension://{}/", id.as_str());
    let params = json!({"filter": [{"type": "service_worker"}]});
    let workers = link.call("", "Target.getTargets", params, PROBE_TIMEOUT).await?;
    let is_ours = |worker: &&Value| worker["url"].as_str().is_some_and(|url| url.starts_with(&origin));
    let Some(worker) = workers["targetInfos"].as_array().into_iter().flatten().find(is_ours) else { return Ok(false) };
    let session = attach_to_target(link, "", worker["targetId"].as_str().unwrap_or_default(), PROBE_TIMEOUT).await?;
    let params = json!({"expression": condition, "silent": true, "awaitPromise": true});
    let answer = link.call(&session, "Runtime.evaluate", params, PROBE_TIMEOUT).await;
    link.call("", "Target.detachFromTarget", json!({"sessionId": session}), PROBE_TIMEOUT).await?;
    Ok(answer?["result"]["value"] == true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusal_names_the_version_needed_only_to_an_older_browser() {
        let error = CallError::Refused { code: -32000, message: "Method not available".into() };
        let message = |product| refusal(&error, &json!({"product": product})).to_string();
        assert!(message("Chrome/148.0.1").contains("needs Chromium 149 or later, and this is Chrome/148.0.1"));
        assert_eq!(message("Chrome/149.0.1"), "the extension did not load: Method not available");
    }

    #[test]
    fn comments_in_a_manifest_are_skipped_and_urls_are_not() {
        let with = r#"{"homepage_url": "https://a.test/*", /* one */ "background": {"service_worker": "w.js"}} // two"#;
        assert!(names_a_service_worker(&parse_manifest(with).unwrap()));
        assert!(!names_a_service_worker(
            &parse_manifest("{\n// \"background\": {\"service_worker\": \"w.js\"}\n}").unwrap()
        ));
    }
}
