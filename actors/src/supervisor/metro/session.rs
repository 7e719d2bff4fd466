//! One debugger connection to a React Native runtime.

use std::time::Duration;

use serde_json::json;
use tokio::sync::{OnceCell, SetOnce};

use super::listing::{DeviceChoice, MetroDevice};
use crate::cdp::socket::Ending;
use crate::cdp::{CallError, Endpoint, Link};

const HEARTBEAT: Duration = Duration::from_millis(500);
/// The error code for an unknown command. While no runtime is loaded, those of the engine are unknown.
pub const NOT_IMPLEMENTED: i64 = -32601;

pub struct Session {
    pub link: Link,
    pub device: MetroDevice,
    /// Whether the server also passes on Network events from Expo, of any device.
    pub is_relayed: bool,
    /// Whether the runtime agreed to report requests. It is asked once, because each call adds a subscriber.
    pub collects: OnceCell<bool>,
    /// Set once the supervisor has been told how the socket ended.
    pub ended: SetOnce<Ending>,
}

impl Session {
    /// Runs nothing. It fails where Runtime is not enabled, which shows a session that Metro replaced without a word.
    pub async fn ping(&self, timeout: Duration) -> Result<(), CallError> {
        let nothing = json!({"expression": "0", "sourceURL": "", "persistScript": false});
        self.link.call("", "Runtime.compileScript", nothing, timeout).await.map(drop)
    }

    /// Returns when the session shows a rotation that left the socket open.
    pub async fn until_rotated(&self, metro: &Endpoint, timeout: Duration) {
        let unanswered = async {
            tokio::time::sleep(HEARTBEAT).await;
            // Neither a queue of commands that a client of the broker has filled nor a reload says anything about it.
            while let Ok(())
            | Err(CallError::Busy | CallError::Detached | CallError::Refused { code: NOT_IMPLEMENTED, .. }) =
                self.ping(timeout).await
            {
                tokio::time::sleep(HEARTBEAT).await;
            }
        };
        let replaced = async {
            tokio::time::sleep(HEARTBEAT).await;
            while self.is_listed(metro).await {
                tokio::time::sleep(HEARTBEAT).await;
            }
        };
        tokio::select! { () = unanswered => {}, () = replaced => {} }
    }

    /// A server too busy to list its pages is given the benefit of the doubt, since the ping has the last word.
    async fn is_listed(&self, metro: &Endpoint) -> bool {
        let Ok(devices) = MetroDevice::list(metro).await else { return true };
        DeviceChoice::Id(self.device.id.clone()).among(devices).is_ok_and(|now| now.socket == self.device.socket)
    }
}

/// Why a runtime gave this answer to `Network.enable`, and what to do.
pub fn explain_refusal(code: i64) -> &'static str {
    match code {
        NOT_IMPLEMENTED => {
            "the runtime does not support Network capture; use a debug build with React Native 0.83 or later"
        }
        -32603 => {
            "the runtime refused Network capture, as it does when the app has several React Native hosts; \
            restart the app with one host, on React Native 0.83 or later"
        }
        _ => "the runtime refused Network capture; use a debug build with React Native 0.83 or later",
    }
}
