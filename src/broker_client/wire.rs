//! One request to a broker, and its reply. Each has a connection of its own, so none waits behind another.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use netproof_actors::Limits;
use netproof_actors::cdp::parse;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::Error;

/// Above the largest summary of a run, with its timeline.
const MAX_REPLY_BYTES: u64 = 128 << 20;
const MAX_TIMEOUT: Duration = Duration::from_secs(60);
/// What a control request gets beyond the waits at a window's edge.
const CONTROL_TIMEOUT: Duration = Duration::from_secs(10);
/// For a reply that the broker sent just in time.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the broker at {} does not answer ({cause}); check that netproof broker is running there", .socket.display())]
    Gone { socket: PathBuf, cause: ErrorKind },
    #[error("the broker answered: {0}")]
    Refused(String),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Gone { .. } => netproof_actors::absent_device(fault.to_string()).into(),
            Fault::Refused(problem) => Self::Broker { problem },
        }
    }
}

pub(crate) struct Wire {
    socket: PathBuf,
    control_timeout: Duration,
}

impl Wire {
    pub fn new(socket: PathBuf, limits: &Limits) -> Self {
        Self { socket, control_timeout: CONTROL_TIMEOUT + 2 * limits.edge_timeout + limits.mobile_settle }
    }

    pub async fn control<T: DeserializeOwned>(
        &self,
        device: Option<&str>,
        action: &str,
        params: Value,
    ) -> Result<T, Fault> {
        // These wait for the app.
        let timeout =
            if matches!(action, "capture-finish" | "restart-worker") { MAX_TIMEOUT } else { self.control_timeout };
        self.ask(device, json!({"type": "control", "action": action, "params": params}), timeout).await
    }

    pub async fn ask<T: DeserializeOwned>(
        &self,
        device: Option<&str>,
        mut request: Value,
        timeout: Duration,
    ) -> Result<T, Fault> {
        let timeout = timeout.clamp(Duration::from_millis(1), MAX_TIMEOUT);
        request["id"] = 1.into();
        request["timeoutMs"] = json!(timeout.as_millis());
        if let Some(device) = device {
            request["deviceId"] = device.into();
        }
        let gone = |cause| Fault::Gone { socket: self.socket.clone(), cause };
        let reply = tokio::time::timeout(timeout + GRACE, self.exchange(&request)).await;
        let mut reply = reply.map_err(|_| gone(ErrorKind::TimedOut))?.map_err(|error| gone(error.kind()))?;
        if let Some(error) = reply["error"].as_str() {
            return Err(Fault::Refused(format!("{error:.2000}")));
        }
        let result = reply.get_mut("result").and_then(|result| serde_json::from_value(result.take()).ok());
        result.ok_or_else(|| gone(ErrorKind::InvalidData))
    }

    async fn exchange(&self, request: &Value) -> io::Result<Value> {
        let mut stream = UnixStream::connect(&self.socket).await?;
        stream.write_all(format!("{request}\n").as_bytes()).await?;
        let mut line = String::new();
        if BufReader::new(stream.take(MAX_REPLY_BYTES)).read_line(&mut line).await? == 0 {
            return Err(ErrorKind::ConnectionAborted.into());
        }
        parse(&line).ok_or_else(|| ErrorKind::InvalidData.into())
    }
}
