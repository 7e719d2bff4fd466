//! The trace reader, on traces that are written here field by field and not through its own schema.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use crate::coverage::LogFailure;
use crate::netlog::entry::Stage;
use crate::netlog::log::{Log, LogReader};
use crate::netlog::perfetto::BUFFER_BYTES;

const BEGAN: u64 = 5_000;
const REQUEST: &str = "URL_REQUEST_START_JOB";

/// Timestamp, URL, and whether there is an upload.
type Row = (u64, String, bool);

fn varint(value: u64) -> Vec<u8> {
    if value < 0x80 { vec![value as u8] } else { [vec![value as u8 | 0x80], varint(value >> 7)].concat() }
}

fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn nested(field: u64, parts: &[Vec<u8>]) -> Vec<u8> {
    let bytes = parts.concat();
    [varint(field << 3 | 2), varint(bytes.len() as u64), bytes].concat()
}

fn text(field: u64, text: &str) -> Vec<u8> {
    nested(field, &[text.into()])
}

fn clocks() -> Vec<u8> {
    let clock = |id, timestamp| nested(1, &[number(1, id), number(2, timestamp)]);
    nested(1, &[nested(6, &[clock(6, 1), clock(3, BEGAN)])])
}

#[derive(Clone, Debug)]
struct Event {
    sequence: u64,
    name: &'static str,
    is_interned: bool,
    resets_interning: bool,
    /// The end of a hop has none.
    url: Option<String>,
    has_upload: bool,
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let name = select(&[REQUEST, REQUEST, "REQUEST_ALIVE", "CORS_REQUEST"][..]);
    let url = prop::option::weighted(0.8, "http://a\\.test/[a-z\"é]{0,150}");
    let event = (1..4u64, name, prop::bool::weighted(0.8), prop::bool::weighted(0.2), url, any::<bool>()).prop_map(
        |(sequence, name, is_interned, resets_interning, url, has_upload)| Event {
            sequence,
            name,
            is_interned,
            resets_interning,
            url,
            has_upload,
        },
    );
    prop::collection::vec(event, 0..16)
}

/// The packets of a trace, and the requests in it. Each sequence numbers its names in the order of their first use.
fn trace_of(events: &[Event]) -> (Vec<Vec<u8>>, Vec<Row>) {
    let (mut packets, mut rows) = (vec![clocks()], Vec::new());
    let mut interned: [Option<Vec<&str>>; 4] = Default::default();
    for (timestamp, event) in (BEGAN..).zip(events) {
        let mut fields = vec![number(8, timestamp), number(10, event.sequence), text(900, "unknown")];
        let names = &mut interned[event.sequence as usize];
        if names.is_none() {
            fields.extend([number(42, 1), number(87, 1)]);
        }
        let names = names.get_or_insert_default();
        if event.resets_interning {
            names.clear();
        }
        fields.push(number(13, 2 | u64::from(event.resets_interning)));
        if event.is_interned && !names.contains(&event.name) {
            names.push(event.name);
            fields.push(nested(12, &[nested(2, &[number(1, names.len() as u64), text(2, event.name)])]));
        }
        let id = names.iter().position(|name| *name == event.name).filter(|_| event.is_interned);
        let name = id.map_or(text(23, event.name), |index| number(10, index as u64 + 1));
        let params = match &event.url {
            Some(url) => json!({"method": "GET", "url": url, "upload_id": event.has_upload.then_some("0")}),
            None => json!({"net_error": -3}),
        };
        fields.push(nested(
            11,
            &[nested(4, &[text(6, "URL_REQUEST")]), nested(4, &[text(9, &params.to_string())]), name],
        ));
        packets.push(nested(1, &fields));
        rows.extend(event.url.clone().filter(|_| event.name == REQUEST).map(|url| (timestamp, url, event.has_upload)));
    }
    (packets, rows)
}

fn read(trace: &[u8], chunk_sizes: &[usize]) -> Result<(u64, Vec<Row>), LogFailure> {
    let (mut reader, mut rest, mut sizes) = (LogReader::default(), trace, chunk_sizes.iter().cycle());
    while !rest.is_empty() {
        let chunk;
        (chunk, rest) = rest.split_at(rest.len().min(*sizes.next().unwrap()));
        reader.push(chunk)?;
    }
    let log = reader.finish()?;
    let rows = log.entries.into_iter().map(|entry| (entry.timestamp, entry.url, entry.upload_id.is_some()));
    Ok((log.began, rows.collect()))
}

fn chunk_sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![1..4usize, 1..600usize], 1..6)
}

proptest! {
    #[test]
    fn any_chunking_gives_the_requests_that_were_written(events in events(), sizes in chunk_sizes()) {
        let (packets, rows) = trace_of(&events);
        prop_assert_eq!(read(&packets.concat(), &sizes), Ok((BEGAN, rows)));
    }

    #[test]
    fn dropped_packet_anywhere_makes_the_log_lossy(events in events(), sizes in chunk_sizes(), at in any::<Index>()) {
        let (mut packets, _) = trace_of(&events);
        packets.insert(at.index(packets.len() + 1), nested(1, &[number(10, 1), number(42, 1)]));
        prop_assert_eq!(read(&packets.concat(), &sizes), Err(LogFailure::Lossy));
    }

    #[test]
    fn trace_that_ends_inside_a_packet_is_unreadable(events in events(), sizes in chunk_sizes(), cut in any::<Index>()) {
        let (mut packets, _) = trace_of(&events);
        let last = packets.last_mut().unwrap();
        last.truncate(1 + cut.index(last.len() - 1));
        prop_assert_eq!(read(&packets.concat(), &sizes), Err(LogFailure::Unreadable));
    }

    #[test]
    fn damaged_trace_reads_alike_in_any_chunking(
        events in events(),
        sizes in chunk_sizes(),
        damage in prop::collection::vec((any::<Index>(), prop::collection::vec(any::<u8>(), 0..12)), 1..4),
    ) {
        let mut trace = trace_of(&events).0.concat();
        for (at, bytes) in damage {
            let at = at.index(trace.len());
            trace.splice(at..=at, bytes);
        }
        prop_assert_eq!(read(&trace, &sizes), read(&trace, &[usize::MAX]));
    }
}

#[test]
fn trace_without_its_clock_is_unreadable() {
    assert_eq!(read(&[], &[1]), Err(LogFailure::Unreadable));
    assert_eq!(read(&nested(1, &[number(8, 1)]), &[1]), Err(LogFailure::Unreadable));
}

#[test]
fn request_that_cannot_be_read_is_not_passed_over() {
    for params in [r#"{"url":"http://a.test/"}"#, r#"{"url":"http://a.test/","method":"GE"#] {
        let request = nested(1, &[nested(11, &[text(23, REQUEST), nested(4, &[text(9, params)])])]);
        assert_eq!(read(&[clocks(), request].concat(), &[64]), Err(LogFailure::Unreadable), "{params}");
    }
}

#[test]
fn trace_that_nearly_fills_the_buffer_is_lossy() {
    assert_eq!(LogReader::default().push(&vec![0; BUFFER_BYTES / 8 * 7]), Err(LogFailure::Lossy));
}

/// Each event is its track, `>` for a slice's begin, `<` for its end or `.`, its name and its parameters.
fn log_of(events: &[(u64, char, &str, serde_json::Value)]) -> Result<Log, LogFailure> {
    let mut reader = LogReader::default();
    reader.push(&clocks())?;
    for (timestamp, (track, kind, name, params)) in (BEGAN..).zip(events) {
        let kind = " ><.".find(*kind).unwrap() as u64;
        let event = [nested(4, &[text(9, &params.to_string())]), number(9, kind), number(11, *track), text(23, name)];
        reader.push(&nested(1, &[number(8, timestamp), nested(11, &event)]))?;
    }
    reader.finish()
}

fn attempt() -> serde_json::Value {
    json!({"method": "POST", "url": "http://a.test/ (credentials redacted)", "initiator": "http://a.test"})
}

const SEND: &str = "HTTP_TRANSACTION_HTTP2_SEND_REQUEST_HEADERS";
const RESPONSE: &str = "HTTP_TRANSACTION_READ_RESPONSE_HEADERS";

#[test]
fn sends_and_ends_belong_to_the_attempt_on_their_track() {
    let (none, status) = (json!({}), |status: u16| json!({"headers": [format!("HTTP/1.1 {status}")]}));
    let mut events = Vec::from_iter((1..=4).map(|track| (track, '>', REQUEST, attempt())));
    events.extend((2..=4).map(|track| (track, '>', "HTTP_STREAM_REQUEST", none.clone())));
    events.extend((1..=3).map(|track| (track, '<', "", none.clone())));
    events.extend([
        (1, '>', "URL_REQUEST_DELEGATE_RESPONSE_STARTED", none.clone()),
        (2, '.', "CANCELLED", none.clone()),
        (4, '<', "", json!({"is_chunked": false, "total_size": 7})),
        (4, '.', SEND, none.clone()),
        (4, '.', RESPONSE, status(401)),
        (4, '.', SEND, none.clone()),
        (9, '.', SEND, none.clone()),
    ]);
    let log = log_of(&events).unwrap();
    let stages: Vec<_> = log.entries.iter().map(|entry| (entry.stage, entry.was_sent())).collect();
    let unsent = [(Stage::NeededNoConnection, Some(false)), (Stage::Over, Some(false)), (Stage::Connecting, None)];
    assert_eq!((&stages[..3], stages[3].1), (&unsent[..], Some(true)));
    let sent = &log.entries[3];
    assert_eq!(Vec::from_iter(sent.sends.iter().map(|send| send.status)), [Some(401), None]);
    assert_eq!((sent.url.as_str(), sent.upload_bytes, log.stray_sends.len()), ("http://a.test/", Some(7), 1));
}

/// Chromium ends the slice around a request as soon as its page lets go of it, and the request can still go out.
#[test]
fn end_of_an_outer_slice_does_not_end_the_attempt() {
    let events = [
        (1, '>', "CORS_REQUEST", json!({})),
        (1, '>', REQUEST, attempt()),
        (1, '<', "", json!({})),
        (1, '>', "UPLOAD_DATA_STREAM_INIT", json!({})),
        (1, '<', "", json!({"is_chunked": false, "total_size": 6})),
        (1, '.', SEND, json!({})),
        (1, '.', "CANCELLED", json!({})),
    ];
    assert_eq!(log_of(&events[..3]).unwrap().entries[0].was_sent(), None);
    let entry = &log_of(&events).unwrap().entries[0];
    assert_eq!((entry.was_sent(), entry.upload_bytes), (Some(true), Some(6)));
}

#[test]
fn renamed_attempt_or_send_is_noticed() {
    assert_eq!(log_of(&[(1, '>', "RENAMED", attempt())]).err(), Some(LogFailure::Disagrees));
    let events = [(1, '>', REQUEST, attempt()), (1, '.', "RENAMED", json!({})), (1, '.', RESPONSE, json!({}))];
    assert_eq!(log_of(&events).err(), Some(LogFailure::Disagrees));
}
