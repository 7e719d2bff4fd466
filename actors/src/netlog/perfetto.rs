//! The parts of Perfetto's protobuf schema that a trace of the network log uses.

use prost::Message;

/// A trace that fills its buffer is lossy. Memory is only taken as it is used.
pub const BUFFER_BYTES: usize = 64 << 20;
pub const MONOTONIC_CLOCK: u32 = 3;
pub const SLICE_END: u32 = 2;
pub const CATEGORY: &str = "netlog";

/// Traces the network log of one process. A trace of all processes takes 5 s to end once a renderer has exited.
pub fn config(network_process: u64) -> Vec<u8> {
    let source = SourceConfig {
        name: "track_event".into(),
        chrome: Some(ChromeConfig { json: r#"{"included_categories":["netlog"],"excluded_categories":["*"]}"#.into() }),
        track_event: Some(TrackEventConfig {
            disabled: "*".into(),
            enabled: CATEGORY.into(),
            absolute_timestamps: true,
        }),
    };
    let source = Source { config: Some(source), producer: format!("org.chromium-{network_process}") };
    TraceConfig { buffer: Some(Buffer { size_kb: (BUFFER_BYTES >> 10) as u32 }), source: Some(source) }.encode_to_vec()
}

#[derive(Message)]
struct TraceConfig {
    #[prost(message, optional, tag = "1")]
    buffer: Option<Buffer>,
    #[prost(message, optional, tag = "2")]
    source: Option<Source>,
}

#[derive(Message)]
struct Buffer {
    #[prost(uint32, tag = "1")]
    size_kb: u32,
}

#[derive(Message)]
struct Source {
    #[prost(message, optional, tag = "1")]
    config: Option<SourceConfig>,
    #[prost(string, tag = "2")]
    producer: String,
}

#[derive(Message)]
struct SourceConfig {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "101")]
    chrome: Option<ChromeConfig>,
    #[prost(message, optional, tag = "113")]
    track_event: Option<TrackEventConfig>,
}

#[derive(Message)]
struct ChromeConfig {
    #[prost(string, tag = "1")]
    json: String,
}

#[derive(Message)]
struct TrackEventConfig {
    #[prost(string, tag = "1")]
    disabled: String,
    #[prost(string, tag = "2")]
    enabled: String,
    #[prost(bool, tag = "5")]
    absolute_timestamps: bool,
}

#[derive(Message)]
pub struct Packet {
    #[prost(message, optional, tag = "6")]
    pub clock_snapshot: Option<ClockSnapshot>,
    /// Nanoseconds on the monotonic clock, which is also the clock of CDP's `timestamp`.
    #[prost(uint64, tag = "8")]
    pub timestamp: u64,
    #[prost(uint32, tag = "10")]
    pub sequence: u32,
    #[prost(message, optional, tag = "11")]
    pub event: Option<TrackEvent>,
    #[prost(message, optional, tag = "12")]
    pub interned: Option<Interned>,
    #[prost(uint32, tag = "13")]
    pub sequence_flags: u32,
    #[prost(bool, tag = "42")]
    pub previous_packet_dropped: bool,
    #[prost(bool, tag = "87")]
    pub first_on_sequence: bool,
}

#[derive(Message)]
pub struct ClockSnapshot {
    #[prost(message, repeated, tag = "1")]
    pub clocks: Vec<Clock>,
}

#[derive(Message)]
pub struct Clock {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(uint64, tag = "2")]
    pub timestamp: u64,
}

#[derive(Message)]
pub struct Interned {
    #[prost(message, repeated, tag = "2")]
    pub event_names: Vec<InternedName>,
}

#[derive(Message)]
pub struct InternedName {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(string, tag = "2")]
    pub name: String,
}

/// It holds URLs and headers, so it has no `Debug` that would show them.
#[derive(Message)]
#[prost(skip_debug)]
pub struct TrackEvent {
    #[prost(bytes = "bytes", repeated, tag = "4")]
    pub annotations: Vec<prost::bytes::Bytes>,
    #[prost(uint32, tag = "9")]
    pub kind: u32,
    #[prost(uint64, tag = "11")]
    pub track: u64,
    #[prost(uint64, optional, tag = "10")]
    pub name_id: Option<u64>,
    #[prost(string, tag = "23")]
    pub name: String,
}

impl std::fmt::Debug for TrackEvent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("TrackEvent")
    }
}

#[derive(Message)]
pub struct Annotation {
    #[prost(string, tag = "9")]
    pub json: String,
}
