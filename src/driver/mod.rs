//! Drives pages over the observer's own connection.
//!
//! The driver's sessions hang under a browser session of its own, so they never mix with the ones that observe.
//! Its calls need a tokio runtime.

mod page_state;
mod tab;

use std::time::Duration;

use netproof_actors::cdp::{CallError, Link, Taps};
use serde_json::{Value, json};

pub(crate) use self::tab::Tab;
use crate::{Error, Observer};

/// For commands that the browser answers without waiting for a page's script or the network.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub(crate) enum DriverError {
    #[error(transparent)]
    Observer(#[from] Error),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("the browser's answer has no {0}")]
    MissingField(&'static str),
    #[error("the browser reported {0}")]
    Navigation(String),
    #[error("the page was still loading after {} ms", .0.as_millis())]
    StillLoading(Duration),
    #[error("the page is waiting in a dialog, such as alert()")]
    Dialog,
    #[error("the page crashed")]
    Crashed,
    #[error("the tab was closed")]
    Closed,
}

/// Chromium ends the driver's sessions with the connection.
#[derive(Clone)]
pub(crate) struct Driver {
    link: Link,
    taps: Taps,
    session: String,
}

impl Driver {
    pub async fn connect(observer: &Observer) -> Result<Self, DriverError> {
        let (link, taps) = observer.connection().await?;
        let attached = link.call("", "Target.attachToBrowserTarget", json!({}), COMMAND_TIMEOUT).await?;
        Ok(Self { link, taps, session: text_field(&attached, "sessionId")? })
    }

    /// Opens a blank tab. One opened at its URL would make requests before it could be observed.
    pub async fn open_tab(&self) -> Result<Tab, DriverError> {
        let created = self.call("Target.createTarget", json!({"url": "about:blank"})).await?;
        let target = text_field(&created, "targetId")?;
        let tab = Tab::attach(self.clone(), target.clone()).await;
        if tab.is_err() {
            let _ = self.close_target(&target).await;
        }
        tab
    }

    async fn close_target(&self, target: &str) -> Result<Value, CallError> {
        self.call("Target.closeTarget", json!({"targetId": target})).await
    }

    async fn call(&self, method: &str, params: Value) -> Result<Value, CallError> {
        self.link.call(&self.session, method, params, COMMAND_TIMEOUT).await
    }
}

fn text_field(result: &Value, name: &'static str) -> Result<String, DriverError> {
    result[name].as_str().map(str::to_owned).ok_or(DriverError::MissingField(name))
}
