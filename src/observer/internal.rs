//! What the driver, the broker and a run need of an observer, and a host does not.

use std::sync::Arc;
use std::time::Duration;

use netproof_actors::cdp::{CallError, Link, Taps};
use netproof_actors::{Attachment, ExtensionId, Mark};
use serde_json::Value;
use tokio::sync::watch;

use super::Observer;
use crate::Error;
use crate::broker::BrokerClient;
use crate::recipe::DeviceKind;

/// Why a CDP command gave no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    #[error(transparent)]
    Observer(#[from] Error),
    #[error(transparent)]
    Call(#[from] CallError),
}

impl Observer {
    /// The extension that the device is, if it is one.
    pub(crate) fn extension_id(&self) -> Option<&str> {
        self.0.extension.as_ref().map(ExtensionId::as_str)
    }

    /// How the URLs of that extension begin.
    pub(crate) fn extension_root(&self) -> Option<String> {
        self.extension_id().map(|id| format!("chrome-extension://{id}/"))
    }

    /// The device's one connection. Asking for it attaches to a device that is not attached.
    pub(crate) async fn connection(&self) -> Result<Link, Error> {
        self.ask(|pipeline| async move { pipeline.link().await }).await
    }

    /// Whether the device has a connection, and how many it has had.
    pub(crate) fn attachment(&self) -> watch::Receiver<Attachment> {
        self.0.pipeline.attachment()
    }

    /// Every raw event of the device.
    pub(crate) fn taps(&self) -> Taps {
        self.0.pipeline.taps()
    }

    /// Has the device report requests, with no window.
    pub(crate) async fn collect(&self) -> Result<(), Error> {
        self.run(|pipeline| async move { pipeline.collect().await }).await
    }

    /// Sends a CDP command to a mobile runtime. The wait for one that is rotating counts towards `timeout`.
    pub(crate) async fn command(&self, method: &str, params: Value, timeout: Duration) -> Result<Value, CommandError> {
        let method = method.to_owned();
        if let Some(broker) = self.broker() {
            return self.run(move |_| async move { broker.command(&method, params, timeout).await }).await?;
        }
        self.run(move |pipeline| async move {
            let call = async {
                Ok(pipeline.link().await.map_err(Error::from)?.call("", &method, params, Duration::MAX).await?)
            };
            let answer = tokio::time::timeout(timeout, call).await;
            answer.unwrap_or_else(|_| Err(CallError::TimedOut { method, timeout }.into()))
        })
        .await?
    }

    /// Opens the window over a whole run.
    pub(crate) async fn start_run(&self, id: &str) -> Result<(), Error> {
        let id = id.to_owned();
        if let Some(broker) = self.broker() {
            return self.ask(|_| async move { broker.start_run(id).await }).await;
        }
        self.ask(|pipeline| async move { pipeline.start_run(id).await }).await
    }

    /// Puts a node's start or end on the timeline of a run's window.
    pub(crate) async fn mark(&self, id: &str, mark: Mark) -> Result<(), Error> {
        let (id, broker) = (id.to_owned(), self.broker());
        self.run(|pipeline| async move {
            match broker {
                Some(broker) => broker.mark(id, mark).await,
                None => pipeline.mark(id, mark).await,
            }
        })
        .await
    }

    /// `None` for a broker that could not be asked.
    pub(crate) fn kind(&self) -> Option<DeviceKind> {
        self.0.kind
    }

    /// The broker that this observer is a client of.
    pub(crate) fn broker(&self) -> Option<Arc<BrokerClient>> {
        self.0.broker.clone()
    }
}
