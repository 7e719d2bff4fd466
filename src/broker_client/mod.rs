//! An observer's side of a broker: its device, and the windows that it has open there.

mod address;
mod choice;
mod wire;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use netproof_actors::cdp::CallError;
use netproof_actors::{DeviceChoice, Limits, Mark, Named, Pipeline, Source};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) use self::address::default_socket;
use self::choice::Choice;
use self::wire::{Fault, Wire};
use crate::error::CommandError;
use crate::{DeviceError, Error, Stats, Status, Summary, TargetInfo, WindowSpec};

/// Before a name, it makes the id of a stand-in for the first device to fit that name.
pub(crate) const AWAITED_NAME_PREFIX: &str = "awaited-name:";
const STATS_INTERVAL: Duration = Duration::from_millis(50);
/// A broker ends a window that it was asked to, whether or not anyone waits for the answer.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// Leaves room for a suffix within the 100 characters of a window's id.
const ID_PREFIX_CHARS: usize = 83;

/// What a broker serves.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Description {
    device: String,
    pub cdp_url: Option<String>,
    pub extension_id: Option<String>,
    #[serde(default)]
    targets: Vec<TargetInfo>,
}

impl Description {
    pub fn device(&self) -> &'static str {
        ["browser", "extension"].into_iter().find(|kind| *kind == self.device).unwrap_or("mobile")
    }
}

/// A window as the broker knows it.
#[derive(Clone)]
struct RemoteWindow {
    /// Unlike that of any other client's window, so that two runs of one recipe can share a broker.
    id: String,
    device: Option<String>,
    /// Why the broker's summary, if there is one, cannot be trusted.
    lost: Option<String>,
    /// Why no device had the wanted name at the start.
    absence: Option<String>,
}

/// Its calls run on the observer's thread.
pub(crate) struct BrokerClient {
    wire: Wire,
    choice: Choice,
    is_mobile: bool,
    /// Has a copy of each window and sees no device. It checks the calls, and gives the summary if the broker cannot.
    fallback: Pipeline,
    windows: Mutex<HashMap<String, RemoteWindow>>,
    stats: Mutex<Stats>,
}

impl BrokerClient {
    pub async fn connect(
        socket: PathBuf,
        choice: DeviceChoice,
        limits: Limits,
    ) -> Result<(Arc<Self>, Description), Error> {
        let (wire, choice) = (Wire::new(socket, &limits), Choice::new(choice));
        let device = match choice.resolve(&wire).await {
            // It may yet come. If it is the broker that is missing, the next request says so.
            Err(Error::Device(_)) => None,
            device => device?,
        };
        let description: Description = wire.control(device.as_deref(), "describe", json!({})).await?;
        let reason = "the broker gave no summary".into();
        let fallback = Pipeline::spawn(Source::Absent { device: description.device(), reason }, limits);
        let is_mobile = description.device() == "mobile";
        let client =
            Arc::new(Self { wire, choice, is_mobile, fallback, windows: Mutex::default(), stats: Mutex::default() });
        let follower = Arc::downgrade(&client);
        tokio::spawn(async move {
            while let Some(client) = follower.upgrade() {
                client.refresh_stats().await;
                drop(client);
                tokio::time::sleep(STATS_INTERVAL).await;
            }
        });
        Ok((client, description))
    }

    /// The targets of every device of a broker.
    pub async fn all_targets(socket: PathBuf, limits: &Limits) -> Result<Vec<TargetInfo>, Error> {
        Ok(Wire::new(socket, limits).control::<Description>(None, "describe", json!({})).await?.targets)
    }

    pub async fn start(&self, window: WindowSpec) -> Result<(), Error> {
        self.fallback.start(window.clone()).await?;
        self.open(window.id(), "capture-start", json!(window)).await
    }

    pub async fn start_run(&self, window: WindowSpec) -> Result<(), Error> {
        self.fallback.start_run(window.clone()).await?;
        self.open(window.id(), "run-start", json!(window)).await
    }

    async fn open(&self, id: &str, action: &str, mut params: Value) -> Result<(), Error> {
        let unique = format!("{id:.ID_PREFIX_CHARS$}.{:016x}", RandomState::new().hash_one(std::process::id()));
        params["id"] = unique.as_str().into();
        let mut remote = RemoteWindow { id: unique, device: None, lost: None, absence: None };
        let started = async {
            remote.device = match (self.choice.resolve(&self.wire).await, self.choice.stand_in()) {
                (Err(Error::Device(error @ DeviceError::Absent { .. })), Some(stand_in)) if self.is_mobile => {
                    remote.absence = Some(error.to_string());
                    Some(stand_in)
                }
                (device, _) => device?,
            };
            Ok(self.wire.control::<Value>(remote.device.as_deref(), action, params).await?)
        };
        match started.await {
            Ok(_) => {}
            Err(Error::Device(error)) => remote.lost = Some(error.to_string()),
            Err(refusal) => return self.fallback.end(id).await.map_err(Error::from).and(Err(refusal)),
        }
        self.windows.lock().insert(id.into(), remote);
        Ok(())
    }

    pub async fn mark(&self, id: String, mark: Mark) {
        let mut params = json!(mark);
        self.fallback.mark(id.clone(), mark).await;
        let Some(remote @ RemoteWindow { lost: None, .. }) = self.windows.lock().get(&id).cloned() else { return };
        params["id"] = remote.id.into();
        if let Err(fault) = self.wire.control::<Value>(remote.device.as_deref(), "run-mark", params).await {
            self.windows.lock().entry(id).and_modify(|remote| remote.lost = Some(explain_loss(&fault)));
        }
    }

    pub async fn give_canaries(&self, id: &str, given: Named) -> Result<(), Error> {
        self.fallback.give_canaries(id, given.clone()).await?;
        let Some(remote @ RemoteWindow { lost: None, .. }) = self.windows.lock().get(id).cloned() else {
            return Ok(());
        };
        let params = json!({"id": remote.id, "canaries": given});
        Ok(self.wire.control::<Value>(remote.device.as_deref(), "capture-give", params).await.map(drop)?)
    }

    pub async fn restart_worker(&self) -> Result<(), Error> {
        self.control::<Value>("restart-worker", json!({})).await.map(drop)
    }

    pub async fn end(&self, id: &str) -> Result<Summary, Error> {
        self.end_by(id, "capture-end", json!({})).await
    }

    /// Without `tabs` it is the visit of all that the broker observes.
    pub async fn finish(&self, id: &str, tabs: Option<Vec<String>>) -> Result<Summary, Error> {
        self.end_by(id, "capture-finish", json!({"tabs": tabs})).await
    }

    async fn end_by(&self, id: &str, action: &str, params: Value) -> Result<Summary, Error> {
        let remote = self.windows.lock().remove(id);
        let unavailable = self.fallback.end(id).await;
        let Some(remote) = remote else { return Ok(unavailable?) };
        if unavailable.is_err() {
            self.discard(&remote).await;
        }
        let mut unavailable = unavailable?;
        let why = match &remote.lost {
            None => match self.end_remote(&remote, action, params).await {
                Ok(mut summary) => {
                    summary.id = unavailable.id;
                    if summary.status == Status::Unavailable {
                        summary.unavailable_reasons.splice(..0, remote.absence);
                    }
                    return Ok(summary);
                }
                Err(fault) => explain_loss(&fault),
            },
            Some(why) => {
                self.discard(&remote).await;
                why.clone()
            }
        };
        unavailable.unavailable_reasons = vec![why];
        Ok(unavailable)
    }

    async fn end_remote(&self, remote: &RemoteWindow, action: &str, mut params: Value) -> Result<Summary, Fault> {
        params["id"] = remote.id.as_str().into();
        self.wire.control(remote.device.as_deref(), action, params).await
    }

    async fn discard(&self, remote: &RemoteWindow) {
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, self.end_remote(remote, "capture-end", json!({}))).await;
    }

    /// Frees the broker's slots, since its windows outlive the connection that started them.
    pub async fn close(&self) {
        let open = std::mem::take(&mut *self.windows.lock());
        join_all(open.values().map(|remote| self.discard(remote))).await;
    }

    pub async fn targets(&self) -> Result<Vec<TargetInfo>, Error> {
        Ok(self.control::<Description>("describe", json!({})).await?.targets)
    }

    pub async fn update_hud(&self, step: Option<Value>) -> Result<(), Error> {
        self.control::<Value>("hud-update", json!({"step": step})).await.map(drop)
    }

    pub async fn command(&self, method: &str, params: Value, timeout: Duration) -> Result<Value, CommandError> {
        let device = self.choice.resolve(&self.wire).await?;
        let request = json!({"type": "command", "method": method, "params": params});
        self.wire.ask(device.as_deref(), request, timeout).await.map_err(|fault| match fault {
            Fault::Refused(message) => CallError::Refused { code: 0, message }.into(),
            fault => Error::from(fault).into(),
        })
    }

    async fn control<T: DeserializeOwned>(&self, action: &str, params: Value) -> Result<T, Error> {
        let device = self.choice.resolve(&self.wire).await?;
        Ok(self.wire.control(device.as_deref(), action, params).await?)
    }

    /// The device's counters as last heard, with only this client's windows.
    pub fn stats(&self) -> Stats {
        let (mut stats, windows) = (self.stats.lock().clone(), self.windows.lock());
        let heard = std::mem::replace(&mut stats.open_windows, self.fallback.stats().open_windows);
        for own in &mut stats.open_windows {
            if let Some(theirs) = windows.get(&own.id).and_then(|remote| heard.iter().find(|it| it.id == remote.id)) {
                (own.kept, own.filtered, own.dropped) = (theirs.kept, theirs.filtered, theirs.dropped);
            }
        }
        stats
    }

    async fn refresh_stats(&self) {
        let Some(remote) = self.windows.lock().values().find(|remote| remote.lost.is_none()).cloned() else { return };
        if let Ok(stats) = self.wire.control(remote.device.as_deref(), "stats", json!({})).await {
            *self.stats.lock() = stats;
        }
    }
}

fn explain_loss(fault: &Fault) -> String {
    format!("the window was lost with its requests, because {fault}")
}
