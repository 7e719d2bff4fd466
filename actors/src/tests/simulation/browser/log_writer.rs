//! Writes the network log as Chromium does: Perfetto packets of one sequence, with interned names.
//!
//! It goes field by field and not through the reader's schema, so that a wrong number there shows.

use prost::encoding::{bytes, uint64};
use serde_json::{Value, json};

const MONOTONIC_CLOCK: u64 = 3;
const SEQUENCE: u64 = 2;
/// The types of a track event.
const BEGIN: u64 = 1;
const END: u64 = 2;
const INSTANT: u64 = 3;

pub struct LoggedRequest {
    pub url: String,
    pub initiator: String,
    /// The site of the top frame.
    pub site: String,
    pub request_type: &'static str,
}

impl LoggedRequest {
    pub fn path(&self) -> &str {
        &self.url[self.url.rfind('/').unwrap()..]
    }
}

#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn number(mut self, tag: u32, value: u64) -> Self {
        uint64::encode(tag, &value, &mut self.0);
        self
    }

    fn bytes(mut self, tag: u32, value: impl Into<Vec<u8>>) -> Self {
        bytes::encode(tag, &value.into(), &mut self.0);
        self
    }
}

fn fields() -> Fields {
    Fields::default()
}

pub struct LogWriter {
    trace: Fields,
    /// The id of a name is its place here, counted from 1.
    event_names: Vec<&'static str>,
}

impl LogWriter {
    /// All times are nanoseconds on the monotonic clock.
    pub fn new(began: u64) -> Self {
        let mut writer = Self { trace: fields(), event_names: Vec::new() };
        let clock = fields().number(1, MONOTONIC_CLOCK).number(2, began);
        writer.write_packet(fields().bytes(6, fields().bytes(1, clock.0).0));
        // The first packet of a sequence clears its interned names, and says that one before it was dropped.
        let annotation_names = fields().bytes(3, fields().number(1, 1).bytes(2, "params").0);
        writer.write_packet(fields().number(13, 1).number(42, 1).number(87, 1).bytes(12, annotation_names.0));
        writer
    }

    /// One hop: the attempt, and inside it the send and its response.
    pub fn write_request(&mut self, at: u64, request: &LoggedRequest) {
        let LoggedRequest { url, initiator, site, request_type } = request;
        let frame_site = if initiator.starts_with("http") { initiator } else { site };
        let attempt = json!({
            "initiator": initiator, "load_flags": 0, "method": "GET", "network_isolation_key": format!("{site} {frame_site}"),
            "request_type": request_type, "url": url,
        });
        let host = format!("Host: {}", url.split('/').nth(2).unwrap());
        let send = json!({"headers": [host], "line": format!("GET {} HTTP/1.1\r\n", request.path())});
        self.write_event(at, BEGIN, "URL_REQUEST_START_JOB", attempt);
        self.write_event(at, INSTANT, "HTTP_TRANSACTION_SEND_REQUEST_HEADERS", send);
        self.write_event(
            at,
            INSTANT,
            "HTTP_TRANSACTION_READ_RESPONSE_HEADERS",
            json!({"headers": ["HTTP/1.1 200 OK"]}),
        );
        self.write_event(at, END, "URL_REQUEST_START_JOB", json!({}));
        self.write_event(at, BEGIN, "URL_REQUEST_DELEGATE_RESPONSE_STARTED", json!({}));
    }

    pub fn write_loss(&mut self) {
        self.write_packet(fields().number(42, 1));
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.trace.0
    }

    fn write_event(&mut self, at: u64, kind: u64, name: &'static str, params: Value) {
        let mut packet = fields().number(8, at).number(13, 2);
        let known = self.event_names.iter().position(|known| *known == name);
        let name_id = known.unwrap_or(self.event_names.len()) as u64 + 1;
        if known.is_none() {
            self.event_names.push(name);
            packet = packet.bytes(12, fields().bytes(2, fields().number(1, name_id).bytes(2, name).0).0);
        }
        let annotation = fields().number(1, 1).bytes(9, params.to_string());
        self.write_packet(packet.bytes(11, fields().bytes(4, annotation.0).number(9, kind).number(10, name_id).0));
    }

    fn write_packet(&mut self, packet: Fields) {
        self.trace = std::mem::take(&mut self.trace).bytes(1, packet.number(10, SEQUENCE).0);
    }
}
