//! One segment of the browser's network log: a trace, from its start until it has been read.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::cdp::{CallError, Link, Taps};
use crate::clock;
use crate::coverage::LogFailure;
use crate::netlog::{Log, LogReader, perfetto};

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Browser {
    pub link: Link,
    pub timeout: Duration,
}

impl Browser {
    async fn call(&self, method: &str, params: Value) -> Result<Value, LogFailure> {
        self.link.call("", method, params, self.timeout).await.map_err(|error| match error {
            CallError::Refused { message, .. } if message.contains("already been started") => LogFailure::Taken,
            CallError::Refused { .. } => LogFailure::Refused,
            _ => LogFailure::NoAnswer,
        })
    }

    pub async fn network_process(&self) -> Result<u64, LogFailure> {
        let listing = self.call("SystemInfo.getProcessInfo", json!({})).await?;
        let mut processes = listing["processInfo"].as_array().into_iter().flatten();
        let network = processes.find(|process| process["type"] == "network.mojom.NetworkService");
        network.and_then(|process| process["id"].as_u64()).ok_or(LogFailure::NoNetworkProcess)
    }
}

/// A trace that is running.
pub struct Recording {
    pub browser: Browser,
    pub network_process: u64,
    /// The trace began between these two moments.
    pub asked_at: Instant,
    pub running_at: Instant,
}

/// A trace that has ended, and waits in the browser's memory.
pub struct Stream {
    browser: Browser,
    handle: Value,
    is_lossy: bool,
}

impl Recording {
    pub async fn start(browser: Browser, network_process: u64) -> Result<Self, LogFailure> {
        let config = BASE64_STANDARD.encode(perfetto::config(network_process));
        let params = json!({"perfettoConfig": config, "transferMode": "ReturnAsStream", "streamFormat": "proto"});
        let asked_at = clock::now();
        match browser.call("Tracing.start", params).await {
            Ok(_) => Ok(Self { browser, network_process, asked_at, running_at: clock::now() }),
            Err(failure) => {
                // A start that is answered late would otherwise hold the browser's one trace for good.
                if failure == LogFailure::NoAnswer {
                    actix::spawn(async move { browser.call("Tracing.end", json!({})).await });
                }
                Err(failure)
            }
        }
    }

    /// How far off a time in the log can be on the pipeline's clock.
    pub fn clock_error(&self) -> Duration {
        self.running_at - self.asked_at
    }

    pub async fn stop(&self, taps: &Taps) -> Result<Stream, LogFailure> {
        let (complete, completion) = oneshot::channel();
        let mut complete = Some(complete);
        taps.add(move |envelope, frame| {
            if envelope.method == "Tracing.tracingComplete" && envelope.session.is_empty() {
                complete.take().map(|complete| complete.send(crate::cdp::parse(frame)));
            }
            complete.as_ref().is_some_and(|complete| !complete.is_closed())
        });
        self.browser.call("Tracing.end", json!({})).await?;
        let Ok(Ok(Some(mut event))) = tokio::time::timeout(self.browser.timeout, completion).await else {
            return Err(LogFailure::NoAnswer);
        };
        let is_lossy = event["params"]["dataLossOccurred"] != false;
        Ok(Stream { browser: self.browser.clone(), handle: event["params"]["stream"].take(), is_lossy })
    }
}

impl Stream {
    pub async fn read(self) -> Result<Log, LogFailure> {
        let log = if self.is_lossy { Err(LogFailure::Lossy) } else { self.read_to_end().await };
        actix::spawn(async move { self.browser.call("IO.close", json!({"handle": self.handle})).await });
        log
    }

    async fn read_to_end(&self) -> Result<Log, LogFailure> {
        let mut reader = LogReader::default();
        loop {
            let chunk = self.browser.call("IO.read", json!({"handle": self.handle, "size": CHUNK_BYTES})).await?;
            let data = chunk["data"].as_str().unwrap_or_default();
            reader.push(&BASE64_STANDARD.decode(data).map_err(|_| LogFailure::Unreadable)?)?;
            if chunk["eof"] == true || data.is_empty() {
                return reader.finish();
            }
        }
    }
}
