//! Stops an extension's service worker, as Chromium does when one is idle, and starts it again.
//!
//! A debugger keeps a worker awake. So without this, whatever a worker forgets in a restart would go wrong for users
//! and never under test.

use std::time::{Duration, SystemTime};

use netproof_actors::Pipeline;
use netproof_actors::cdp::CallError;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::sessions::{ANSWER_TIMEOUT, Sessions, Target};

const FIRE_ALARMS: &str = include_str!("alarms.js");
/// For the worker to run its script again.
const START_TIMEOUT: Duration = Duration::from_secs(15);
const LOAD_POLL: Duration = Duration::from_millis(5);

#[derive(Debug, thiserror::Error)]
pub(crate) enum RestartError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("it did not stop")]
    NotStopped,
    #[error("it did not start again; check that the extension has one, and that its script has no error")]
    NotStarted,
}

/// The step of its own. No alarm goes off, and no time is run forward.
pub(crate) async fn restart_worker(pipeline: &Pipeline, root: &str) -> Result<(), RestartError> {
    let restart = Restart::begin(pipeline, root).await?;
    let started = async {
        restart.stop().await?;
        let (page, session) = restart.open_hidden_page("about:blank").await?;
        let started = restart.start(&session).await;
        restart.sessions.call_browser("Target.closeTarget", json!({"targetId": page})).await?;
        started
    };
    let started = started.await;
    restart.sessions.close().await;
    started
}

pub struct Restart<'a> {
    pipeline: &'a Pipeline,
    pub sessions: Sessions,
    /// How the extension's URLs begin.
    root: &'a str,
}

impl<'a> Restart<'a> {
    pub async fn begin(pipeline: &'a Pipeline, root: &'a str) -> Result<Self, CallError> {
        Ok(Self { pipeline, sessions: Sessions::open(pipeline).await?, root })
    }

    async fn worker(&self) -> Result<Option<Target>, CallError> {
        let mut targets = self.sessions.targets().await?.into_iter();
        Ok(targets.find(|target| target.kind == "service_worker" && target.url.starts_with(self.root)))
    }

    /// Returns once the worker has stopped, if it ran.
    pub async fn stop(&self) -> Result<(), RestartError> {
        let Some(worker) = self.worker().await? else { return Ok(()) };
        let session = self.sessions.attach(&worker).await?;
        self.pipeline.expect_stop(&worker.target_id).await;
        self.sessions.call_browser("Target.closeTarget", json!({"targetId": worker.target_id})).await?;
        let stopped = self.sessions.wait_until(|attached| !attached.contains_key(&session));
        timeout(ANSWER_TIMEOUT, stopped).await.or(Err(RestartError::NotStopped))
    }

    /// Has each pending alarm go off once, and starts the worker even if none does.
    ///
    /// The page that does so stays until the sessions are closed. It may share a renderer whose time was run forward, and
    /// the worker's time then moves only while a document there is given time too.
    pub async fn wake_by_alarms(&self) -> Result<(), RestartError> {
        // Every extension has this file, and it runs no script.
        let (_, session) = self.open_hidden_page(&format!("{}manifest.json", self.root)).await?;
        let firing = async {
            while !self.evaluate(&session, "Boolean(globalThis.chrome?.runtime?.id)").await.is_ok_and(|it| it == true) {
                sleep(LOAD_POLL).await;
            }
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
            self.evaluate(&session, &format!("({})({now})", FIRE_ALARMS.replace("export default", ""))).await
        };
        match timeout(START_TIMEOUT, firing).await.or(Err(RestartError::NotStarted))?? {
            Value::Bool(true) => self.start(&session).await,
            Value::Bool(false) => Ok(()),
            _ => Err(RestartError::NotStarted),
        }
    }

    /// Gives its target id and a session. Only a page has the commands that start a worker, and an extension hears
    /// nothing of a hidden one.
    async fn open_hidden_page(&self, url: &str) -> Result<(String, String), CallError> {
        let params = json!({"url": url, "hidden": true, "background": true});
        let created = self.sessions.call_browser("Target.createTarget", params).await?;
        let page = Target { target_id: created["targetId"].as_str().unwrap_or_default().into(), ..Target::default() };
        let session = self.sessions.attach(&page).await?;
        Ok((page.target_id, session))
    }

    /// Returns once the worker has had the events that waited for it.
    async fn start(&self, page: &str) -> Result<(), RestartError> {
        let ((runs, mut is_running), root) = (watch::channel(false), self.root.to_owned());
        self.sessions.listen(self.pipeline, &["ServiceWorker.workerVersionUpdated"], move |_, _, _, params| {
            for version in params["versions"].as_array().into_iter().flatten() {
                if version["scriptURL"].as_str().is_some_and(|url| url.starts_with(&root)) {
                    runs.send_replace(version["runningStatus"] == "running");
                }
            }
        });
        self.sessions.call(page, "ServiceWorker.enable", json!({})).await?;
        self.sessions.call(page, "ServiceWorker.startWorker", json!({"scopeURL": self.root})).await?;
        if !timeout(START_TIMEOUT, is_running.wait_for(|runs| *runs)).await.is_ok_and(|waited| waited.is_ok()) {
            return Err(RestartError::NotStarted);
        }
        // The browser sends those events as soon as the worker runs, so its answer to a later call comes after them.
        let worker = self.sessions.attach(&self.worker().await?.ok_or(RestartError::NotStarted)?).await?;
        self.evaluate(&worker, "chrome.runtime.getPlatformInfo()").await?;
        Ok(())
    }

    async fn evaluate(&self, session: &str, expression: &str) -> Result<Value, CallError> {
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true, "silent": true});
        Ok(self.sessions.call(session, "Runtime.evaluate", params).await?["result"]["value"].take())
    }
}
