//! Reads a trace of the browser's network log, chunk by chunk, down to the requests in it.

use foldhash::HashMap;
use prost::Message;
use prost::bytes::{Buf, BytesMut};
use serde::Deserialize;

use super::perfetto::{Annotation, BUFFER_BYTES, MONOTONIC_CLOCK, Packet, TrackEvent};
use crate::coverage::LogFailure;

/// Each hop of each request is one such event.
const REQUEST_EVENT: &str = "URL_REQUEST_START_JOB";
/// A trace is a list of packets in field 1.
const PACKET_TAG: u8 = 1 << 3 | 2;
const INTERNING_WAS_RESET: u32 = 1;

/// One request of the log. It holds a full URL, so it has no `Debug`.
#[derive(Clone, Default, Deserialize)]
pub struct Entry {
    /// Nanoseconds on the browser's monotonic clock.
    #[serde(skip)]
    pub timestamp: u64,
    pub url: String,
    pub method: String,
    #[serde(default)]
    pub initiator: String,
    #[serde(default)]
    pub request_type: String,
    #[serde(default)]
    pub network_isolation_key: String,
    /// Only a request with a body has one.
    pub upload_id: Option<serde_json::Value>,
}

#[derive(Default)]
pub struct Log {
    /// When the trace began, on the clock of its entries.
    pub began: u64,
    pub entries: Vec<Entry>,
}

#[derive(Default)]
pub struct LogReader {
    unread: BytesMut,
    bytes: usize,
    /// The id that each sequence of packets has given to the name of a request's event.
    request_event_ids: HashMap<u32, u64>,
    began: Option<u64>,
    entries: Vec<Entry>,
}

impl LogReader {
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), LogFailure> {
        self.bytes += chunk.len();
        if self.bytes > BUFFER_BYTES / 4 * 3 {
            return Err(LogFailure::Lossy);
        }
        self.unread.extend_from_slice(chunk);
        while let Some((&tag, mut rest)) = self.unread.split_first() {
            if tag != PACKET_TAG {
                return Err(LogFailure::Unreadable);
            }
            let length = prost::decode_length_delimiter(&mut rest).ok();
            let Some(length) = length.filter(|length| *length <= rest.len()) else { break };
            let header = self.unread.len() - rest.len();
            self.unread.advance(header);
            let packet = Packet::decode(self.unread.split_to(length).freeze()).map_err(|_| LogFailure::Unreadable)?;
            self.read(packet)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Log, LogFailure> {
        let began = self.began.filter(|_| self.unread.is_empty()).ok_or(LogFailure::Unreadable)?;
        Ok(Log { began, entries: self.entries })
    }

    fn read(&mut self, packet: Packet) -> Result<(), LogFailure> {
        // The first packet of a sequence always says that one was dropped.
        if packet.previous_packet_dropped && !packet.first_on_sequence {
            return Err(LogFailure::Lossy);
        }
        let clocks = packet.clock_snapshot.iter().flat_map(|snapshot| &snapshot.clocks);
        self.began =
            clocks.filter(|clock| clock.id == MONOTONIC_CLOCK).map(|clock| clock.timestamp).chain(self.began).min();
        if packet.sequence_flags & INTERNING_WAS_RESET != 0 {
            self.request_event_ids.remove(&packet.sequence);
        }
        let names = packet.interned.iter().flat_map(|interned| &interned.event_names);
        let ids =
            names.filter(|interned| interned.name == REQUEST_EVENT).map(|interned| (packet.sequence, interned.id));
        self.request_event_ids.extend(ids);
        let is_request = |event: &TrackEvent| match event.name_id {
            Some(id) => self.request_event_ids.get(&packet.sequence) == Some(&id),
            None => event.name == REQUEST_EVENT,
        };
        if let Some(event) = packet.event.filter(is_request) {
            let entry = entry_in(event)?;
            self.entries.extend(entry.map(|entry| Entry { timestamp: packet.timestamp, ..entry }));
        }
        Ok(())
    }
}

/// `None` for the event that ends a hop, which has no URL.
fn entry_in(event: TrackEvent) -> Result<Option<Entry>, LogFailure> {
    for annotation in event.annotations {
        let json = Annotation::decode(annotation).map_err(|_| LogFailure::Unreadable)?.json;
        if json.contains(r#""url""#) {
            return serde_json::from_str(&json).map(Some).map_err(|_| LogFailure::Unreadable);
        }
    }
    Ok(None)
}
