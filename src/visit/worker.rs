//! An extension's service worker: stopping it as Chromium does when one is idle, starting it, and firing its alarms.
//!
//! A debugger keeps a worker awake. So without this, whatever a worker forgets in a restart would go wrong for users
//! and never under test.

use std::time::Duration;

use netproof_actors::Pipeline;
use netproof_actors::cdp::CallError;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::sessions::{ANSWER_TIMEOUT, Sessions, Target};

const FIRE_ALARMS: &str = include_str!("alarms.js");
/// For the worker to run its script.
const START_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub(crate) enum WorkerError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("the extension has none")]
    Missing,
    #[error("it did not stop")]
    NotStopped,
    #[error("it did not start; check its script for an error")]
    NotStarted,
    #[error("its alarms could not be read or fired")]
    Alarms,
}

/// The step of its own. No alarm goes off, and no time is run forward.
pub(crate) async fn restart_worker(pipeline: &Pipeline, root: &str) -> Result<(), WorkerError> {
    let worker = Worker::of(pipeline, root).await?;
    let restarted = async {
        worker.stop().await?;
        worker.start().await
    }
    .await;
    worker.close().await;
    restarted
}

pub struct Worker<'a> {
    pipeline: &'a Pipeline,
    sessions: Sessions,
    /// How the extension's URLs begin.
    root: &'a str,
}

impl<'a> Worker<'a> {
    pub async fn of(pipeline: &'a Pipeline, root: &'a str) -> Result<Self, CallError> {
        Ok(Self { pipeline, sessions: Sessions::open(pipeline).await?, root })
    }

    pub async fn close(self) {
        self.sessions.close().await;
    }

    /// Its target and a session on that, if it runs.
    async fn attach(&self) -> Result<Option<(Target, String)>, CallError> {
        let is_it = |target: &Target| target.kind == "service_worker" && target.url.starts_with(self.root);
        if let Some(known) = self.sessions.all().into_iter().find(|session| is_it(&session.target)) {
            return Ok(Some((known.target, known.id)));
        }
        let Some(target) = self.sessions.targets().await?.into_iter().find(is_it) else { return Ok(None) };
        let session = self.sessions.attach(&target).await?;
        Ok(Some((target, session)))
    }

    /// Returns once it has stopped, if it ran.
    pub async fn stop(&self) -> Result<(), WorkerError> {
        let Some((target, session)) = self.attach().await? else { return Ok(()) };
        self.pipeline.expect_stop(&target.target_id).await;
        self.sessions.call_browser("Target.closeTarget", json!({"targetId": target.target_id})).await?;
        let stopped = self.sessions.wait_until(|attached| !attached.contains_key(&session));
        timeout(ANSWER_TIMEOUT, stopped).await.or(Err(WorkerError::NotStopped))
    }

    /// Returns once it has run its script.
    pub async fn start(&self) -> Result<(), WorkerError> {
        // Only a page has the commands for this, and an extension can see nothing of a hidden blank one.
        let params = json!({"url": "about:blank", "hidden": true, "background": true});
        let created = self.sessions.call_browser("Target.createTarget", params).await?;
        let page = Target { target_id: created["targetId"].as_str().unwrap_or_default().into(), ..Target::default() };
        let started = timeout(START_TIMEOUT, self.start_from(&page)).await;
        self.sessions.call_browser("Target.closeTarget", json!({"targetId": page.target_id})).await?;
        started.unwrap_or(Err(WorkerError::NotStarted))
    }

    async fn start_from(&self, page: &Target) -> Result<(), WorkerError> {
        // The first event lists every worker that is registered, and each later one those that have changed.
        let ((report, mut outcomes), root) = (mpsc::channel(1), self.root.to_owned());
        let (mut is_registered, mut has_begun) = (false, false);
        self.sessions.listen(self.pipeline, &["ServiceWorker.workerVersionUpdated"], move |_, _, _, params| {
            let mut versions = params["versions"].as_array().into_iter().flatten();
            let own = versions.rfind(|it| it["scriptURL"].as_str().is_some_and(|url| url.starts_with(&root)));
            is_registered |= own.is_some();
            match own.and_then(|version| version["runningStatus"].as_str()) {
                None if !is_registered => drop(report.try_send(Err(WorkerError::Missing))),
                Some("running") => drop(report.try_send(Ok(()))),
                Some("starting") => has_begun = true,
                Some("stopped") if has_begun => drop(report.try_send(Err(WorkerError::NotStarted))),
                _ => {}
            }
        });
        let session = self.sessions.attach(page).await?;
        self.sessions.call(&session, "ServiceWorker.enable", json!({})).await?;
        self.sessions.call(&session, "ServiceWorker.startWorker", json!({"scopeURL": self.root})).await?;
        outcomes.recv().await.unwrap_or(Err(WorkerError::NotStarted))
    }

    /// There are none if it does not run.
    pub async fn pending_alarms(&self) -> Result<Vec<Value>, WorkerError> {
        let Some((_, session)) = self.attach().await? else { return Ok(Vec::new()) };
        self.list(&session, "chrome.alarms?.getAll() ?? []").await
    }

    /// Has the pending alarms and those from `earlier` go off, but for periodic ones in `fired`. Gives their names.
    pub async fn fire_alarms(&self, earlier: Vec<Value>, fired: &[Value]) -> Result<Vec<Value>, WorkerError> {
        let (_, session) = self.attach().await?.ok_or(WorkerError::NotStarted)?;
        let function = FIRE_ALARMS.replace("export default", "");
        self.list(&session, &format!("({function})({}, {})", json!(earlier), json!(fired))).await
    }

    async fn list(&self, session: &str, expression: &str) -> Result<Vec<Value>, WorkerError> {
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true, "silent": true});
        match self.sessions.call(session, "Runtime.evaluate", params).await?["result"]["value"].take() {
            Value::Array(items) => Ok(items),
            _ => Err(WorkerError::Alarms),
        }
    }
}
