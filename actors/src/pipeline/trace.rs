//! The commands that start, stop and read one trace of the browser's network log.

use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::Actors;
use crate::cdp::{BASE64, CallError, Link, Taps, network_process_in};
use crate::clock;
use crate::coverage::LogFailure;
use crate::netlog::{Log, LogReader, TraceStart, perfetto};

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone)]
struct Commands {
    link: Link,
    timeout: Duration,
}

impl Commands {
    async fn call(&self, method: &str, params: Value) -> Result<Value, LogFailure> {
        self.link.call("", method, params, self.timeout).await.map_err(|error| match error {
            CallError::Refused { message, .. } if message.contains("already been started") => LogFailure::Taken,
            CallError::Refused { .. } => LogFailure::Refused,
            _ => LogFailure::NoAnswer,
        })
    }

    async fn network_process(&self) -> Result<u64, LogFailure> {
        let listing = self.call("SystemInfo.getProcessInfo", json!({})).await?;
        network_process_in(&listing).ok_or(LogFailure::NoNetworkProcess)
    }
}

/// A trace that is running.
pub struct Trace {
    pub start: TraceStart,
    commands: Commands,
    taps: Taps,
    network_process: u64,
}

impl Trace {
    pub async fn start(actors: Actors, network_process: Option<u64>) -> Result<Self, LogFailure> {
        let link = actors.link().await.map_err(|_| LogFailure::NoAnswer)?;
        let commands = Commands { link, timeout: actors.limits.edge_timeout };
        let network_process = match network_process {
            Some(known) => known,
            None => commands.network_process().await?,
        };
        let config = BASE64.encode(perfetto::config(network_process));
        let params = json!({"perfettoConfig": config, "transferMode": "ReturnAsStream", "streamFormat": "proto"});
        let asked_at = clock::now();
        commands.call("Tracing.start", params).await.inspect_err(|failure| {
            // A start that is answered late would otherwise hold the browser's one trace for good.
            if *failure == LogFailure::NoAnswer {
                commands.link.send_unanswered("", "Tracing.end", json!({}));
            }
        })?;
        let start = TraceStart { asked_at, running_at: clock::now() };
        let trace = Self { start, commands, taps: actors.taps, network_process };
        if trace.is_lost() { Err(LogFailure::NoAnswer) } else { Ok(trace) }
    }

    pub fn is_lost(&self) -> bool {
        self.commands.link.is_closed()
    }

    pub async fn stop(self) -> Result<StoppedTrace, LogFailure> {
        let (completion, network_process) = tokio::join!(biased; self.end(), self.commands.network_process());
        let mut completion = completion?;
        let is_lossy = completion["dataLossOccurred"] != false;
        let stream = completion.get_mut("stream").map(Value::take).unwrap_or_default();
        let stopped = StoppedTrace { network_process: self.network_process, commands: self.commands, stream, is_lossy };
        match network_process {
            Ok(process) if process == stopped.network_process => Ok(stopped),
            Err(LogFailure::NoAnswer) => Err(LogFailure::NoAnswer),
            _ => Err(LogFailure::Restarted),
        }
    }

    /// Returns the parameters of `Tracing.tracingComplete`.
    async fn end(&self) -> Result<Value, LogFailure> {
        let (complete, completion) = oneshot::channel();
        let mut complete = Some(complete);
        self.taps.add(move |envelope, frame| {
            if envelope.method == "Tracing.tracingComplete" && envelope.session.is_empty() {
                complete.take().map(|complete| complete.send(crate::cdp::parse(frame)));
            }
            complete.as_ref().is_some_and(|complete| !complete.is_closed())
        });
        self.commands.call("Tracing.end", json!({})).await?;
        match tokio::time::timeout(self.commands.timeout, completion).await {
            Ok(Ok(Some(mut event))) => Ok(event["params"].take()),
            _ => Err(LogFailure::NoAnswer),
        }
    }
}

/// A trace that has ended. It waits in the browser's memory until this is dropped.
pub struct StoppedTrace {
    pub network_process: u64,
    commands: Commands,
    stream: Value,
    is_lossy: bool,
}

impl StoppedTrace {
    pub async fn read(self) -> Result<Log, LogFailure> {
        if self.is_lossy {
            return Err(LogFailure::Lossy);
        }
        let mut reader = LogReader::default();
        loop {
            let chunk = self.commands.call("IO.read", json!({"handle": self.stream, "size": CHUNK_BYTES})).await?;
            let data = chunk["data"].as_str().unwrap_or_default();
            reader.push(&BASE64.decode(data).map_err(|_| LogFailure::Unreadable)?)?;
            if chunk["eof"] == true || data.is_empty() {
                return self.unless_unsupported(reader.finish()?).await;
            }
        }
    }

    /// An empty log says that nothing was sent only if this browser has such a log.
    async fn unless_unsupported(&self, log: Log) -> Result<Log, LogFailure> {
        if log.has_events {
            return Ok(log);
        }
        let listing = self.commands.call("Tracing.getCategories", json!({})).await?;
        let mut categories = listing["categories"].as_array().into_iter().flatten();
        if categories.any(|name| name == perfetto::CATEGORY) { Ok(log) } else { Err(LogFailure::Disagrees) }
    }
}

impl Drop for StoppedTrace {
    fn drop(&mut self) {
        self.commands.link.send_unanswered("", "IO.close", json!({"handle": self.stream}));
    }
}
