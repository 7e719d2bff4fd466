//! The scripted browser's one trace, and the streams in which it is read.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::commands::Command;
use super::log_writer::{LogWriter, LoggedRequest};
use super::{Browser, UPTIME};
use crate::tests::simulation::script::Millis;

/// It is small, so that packets are split between reads.
const CHUNK_BYTES: usize = 4_000;

#[derive(Default)]
pub struct Tracing {
    pub start_lag: Millis,
    trace: Option<Trace>,
    /// Another client has the trace until then.
    taken_until: Millis,
    network_restarts: u64,
    streams: BTreeMap<String, Vec<u8>>,
}

struct Trace {
    log: LogWriter,
    began: Millis,
    /// False once it loses entries, or if its process has gone.
    is_recording: bool,
    reports_loss: bool,
}

impl Tracing {
    pub fn log(&mut self, now: Millis, request: &LoggedRequest) {
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.is_recording && trace.began <= now) {
            trace.log.write_request(nanoseconds(now), request);
        }
    }

    pub fn forget_client(&mut self) {
        self.trace = None;
        self.streams.clear();
    }

    /// The other client gets the trace as soon as it is free.
    pub fn take_until(&mut self, until: Millis) {
        self.taken_until = self.taken_until.max(until);
    }

    pub fn lose_entries(&mut self, says_so_in_a_packet: bool) {
        let Some(trace) = &mut self.trace else { return };
        trace.is_recording = false;
        if says_so_in_a_packet { trace.log.write_loss() } else { trace.reports_loss = true }
    }

    pub fn restart_network_process(&mut self) {
        self.network_restarts += 1;
        self.trace.iter_mut().for_each(|trace| trace.is_recording = false);
    }

    fn network_process(&self) -> u64 {
        4_000 + self.network_restarts
    }

    fn read(&mut self, handle: &str) -> Option<Value> {
        let stream = self.streams.get_mut(handle)?;
        let data = BASE64_STANDARD.encode(stream.drain(..stream.len().min(CHUNK_BYTES)));
        Some(json!({"base64Encoded": true, "data": data, "eof": stream.is_empty()}))
    }
}

fn nanoseconds(now: Millis) -> u64 {
    (UPTIME + now) * 1_000_000
}

impl Browser {
    pub(super) fn execute_for_trace(&mut self, command: Command) {
        let handle = command.params["handle"].as_str().unwrap_or_default();
        let result = match command.method.as_str() {
            "SystemInfo.getProcessInfo" => {
                let network = json!({"type": "network.mojom.NetworkService", "id": self.tracing.network_process()});
                Ok(json!({"processInfo": [{"type": "browser", "id": 1}, network]}))
            }
            "Tracing.start" if self.tracing.trace.is_some() || self.now() < self.tracing.taken_until => {
                Err("Tracing has already been started (possibly in another tab).")
            }
            "Tracing.start" => return self.start_trace(command),
            "Tracing.getCategories" => Ok(json!({"categories": ["net", "netlog"]})),
            "Tracing.end" => self.end_trace(),
            "IO.read" => self.tracing.read(handle).ok_or("Invalid stream handle"),
            "IO.close" => self.tracing.streams.remove(handle).map(|_| json!({})).ok_or("Invalid stream handle"),
            unknown => panic!("the scripted browser does not know {unknown}"),
        };
        self.reply(&command, result);
    }

    /// The trace begins at any moment before the reply, and records only the process that its config names.
    fn start_trace(&mut self, command: Command) {
        let config = BASE64_STANDARD.decode(command.params["perfettoConfig"].as_str().unwrap()).unwrap();
        let producer = format!("org.chromium-{}", self.tracing.network_process());
        let is_recording = String::from_utf8_lossy(&config).contains(&producer);
        let began = self.now() + self.rng.u64(..=self.tracing.start_lag);
        self.tracing.trace =
            Some(Trace { log: LogWriter::new(nanoseconds(began)), began, is_recording, reports_loss: false });
        self.for_client_after(self.tracing.start_lag, move |this| this.reply(&command, Ok(json!({}))));
    }

    fn end_trace(&mut self) -> Result<Value, &'static str> {
        let trace = self.tracing.trace.take().ok_or("Tracing is not started")?;
        if !trace.is_recording {
            self.note_fault(0);
        }
        let (handle, latency) = (self.next_number().to_string(), self.latency());
        let params = json!({"dataLossOccurred": trace.reports_loss, "stream": handle, "traceFormat": "proto"});
        self.tracing.streams.insert(handle, trace.log.into_bytes());
        self.for_client_after(latency, |this| this.emit("", "Tracing.tracingComplete", params));
        Ok(json!({}))
    }
}
