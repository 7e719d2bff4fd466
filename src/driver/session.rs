//! The driver's attachment to one target: its commands, and the state that its events give.

use std::time::Duration;

use netproof_actors::cdp::{CallError, parse};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::timeout;

use super::page_state::PageState;
use super::{COMMAND_TIMEOUT, Driver, DriverError};
use crate::attach::attach_to_target;

/// A lost connection sends no event, so a wait looks for it this often.
const CONNECTION_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Nothing here has a time limit. Callers set one around a whole step.
pub(super) struct Session {
    pub driver: Driver,
    pub target: String,
    pub state: watch::Receiver<PageState>,
    id: String,
}

impl Session {
    pub async fn attach(driver: Driver, target: String) -> Result<Self, DriverError> {
        let id = attach_to_target(&driver.link, &driver.session, &target, COMMAND_TIMEOUT).await?;
        let state = follow_events(&driver, target.clone(), id.clone());
        Ok(Self { driver, target, state, id })
    }

    pub async fn detach(&self) {
        let _ = self.driver.call("Target.detachFromTarget", json!({"sessionId": self.id})).await;
    }

    /// Sends a command, and fails as soon as a dialog or a crash means that no answer will come.
    pub async fn call(&self, method: &str, params: Value) -> Result<Value, DriverError> {
        tokio::select! {
            biased;
            fault = self.wait_for(PageState::fault) => Err(fault?),
            reply = self.call_browser(method, params) => Ok(reply?),
        }
    }

    /// For commands that the browser handles whatever state the page is in.
    pub async fn call_browser(&self, method: &str, params: Value) -> Result<Value, CallError> {
        self.driver.link.call(&self.id, method, params, Duration::MAX).await
    }

    pub async fn wait_for<T>(&self, outcome: impl Fn(&PageState) -> Option<T>) -> Result<T, CallError> {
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

/// Keeps a target's state up to date until it is closed or dropped. A tab's main frame has the id of its target.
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
