//! One tab that the driver opened.

use std::time::Duration;

use netproof_actors::cdp::{CallError, parse};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::timeout;

use super::page_state::PageState;
use super::{COMMAND_TIMEOUT, Driver, DriverError, text_field};

/// A lost connection sends no event, so a wait looks for it this often.
const CONNECTION_CHECK_INTERVAL: Duration = Duration::from_millis(100);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

/// It stays open until [`close`](Self::close) is called.
pub(crate) struct Tab {
    driver: Driver,
    target: String,
    session: String,
    state: watch::Receiver<PageState>,
}

impl Tab {
    /// Returns once the page has answered a command. By then the observer's earlier commands have reached it too.
    pub(super) async fn attach(driver: Driver, target: String) -> Result<Self, DriverError> {
        let attached = driver.call("Target.attachToTarget", json!({"targetId": target, "flatten": true})).await?;
        let session = text_field(&attached, "sessionId")?;
        let state = follow_events(&driver, target.clone(), session.clone());
        let tab = Self { driver, target, session, state };
        tab.call("Page.enable", json!({}), COMMAND_TIMEOUT).await?;
        Ok(tab)
    }

    /// Goes to `url` and waits until the page has loaded, for at most `limit`.
    pub async fn navigate(&self, url: &str, limit: Duration) -> Result<(), DriverError> {
        let loading = async {
            let navigation = self.call("Page.navigate", json!({"url": url}), Duration::MAX).await?;
            match (navigation["errorText"].as_str(), navigation["loaderId"].as_str()) {
                _ if navigation["isDownload"] == true => Ok(()),
                (Some(error), _) if !error.is_empty() => Err(DriverError::Navigation(error.into())),
                (_, Some(loader)) => self.wait_for(|state| state.outcome_of(loader)).await?,
                // Only the fragment changed.
                (_, None) => Ok(()),
            }
        };
        timeout(limit, loading).await.unwrap_or(Err(DriverError::StillLoading(limit)))
    }

    /// Closes the tab, and waits a short while for it to be gone.
    pub async fn close(self) {
        let closing = async {
            self.driver.close_target(&self.target).await?;
            self.wait_for(|state| state.closed.then_some(())).await
        };
        if !matches!(timeout(CLOSE_TIMEOUT, closing).await, Ok(Ok(()))) {
            tracing::debug!("the driver's tab did not confirm that it closed");
        }
    }

    async fn call(&self, method: &str, params: Value, limit: Duration) -> Result<Value, CallError> {
        self.driver.link.call(&self.session, method, params, limit).await
    }

    async fn wait_for<T>(&self, outcome: impl Fn(&PageState) -> Option<T>) -> Result<T, CallError> {
        let mut state = self.state.clone();
        loop {
            if let Some(outcome) = outcome(&state.borrow_and_update()) {
                return Ok(outcome);
            }
            if self.driver.link.is_closed() {
                return Err(CallError::Closed);
            }
            if let Ok(Err(_)) = timeout(CONNECTION_CHECK_INTERVAL, state.changed()).await {
                return Err(CallError::Detached);
            }
        }
    }
}

/// Keeps a page's state up to date until the tab is closed or dropped. A tab's main frame has the id of its target.
fn follow_events(driver: &Driver, target: String, session: String) -> watch::Receiver<PageState> {
    let (state, receiver) = watch::channel(PageState::default());
    let link = driver.link.clone();
    driver.taps.add(move |event, frame| {
        let params = || parse(frame).map_or(Value::Null, |mut event| event["params"].take());
        if event.session == session && PageState::wants(&event.method) {
            state.send_modify(|state| state.handle(&target, &event.method, &params()));
        } else if event.method == "Target.detachedFromTarget" && params()["sessionId"] == session {
            state.send_modify(|state| state.closed = true);
            link.abandon(&session);
            return false;
        }
        !state.is_closed()
    });
    receiver
}
