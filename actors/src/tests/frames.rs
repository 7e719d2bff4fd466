//! The frame readers against serde_json, on every spelling of a frame and on damaged ones.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Map, Value, json};

use crate::cdp::json::{Read, Text};
use crate::cdp::network::{Params, Topic, header, sent_body_size};
use crate::cdp::{Envelope, parse};

const REQUEST: &str = "Network.requestWillBeSent";

fn params_of(topic: Topic, frame: &str) -> Read<Params<'_>> {
    Params::of(frame, topic)
}

/// The choices that JSON leaves to a writer. With none, it writes as Chromium does.
struct Spelling(Vec<u8>, usize);

impl Spelling {
    fn choose(&mut self, among: usize) -> usize {
        self.1 += 1;
        self.0.get(self.1 % self.0.len().max(1)).map_or(0, |choice| usize::from(*choice) % among)
    }

    fn space(&mut self) -> &'static str {
        ["", "", "", "", " ", "\n", "\r\n\t"][self.choose(7)]
    }

    fn string(&mut self, text: &str) -> String {
        let spell = |letter: char| match (self.choose(12), letter) {
            (1, _) => letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
            (2, _) => letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect(),
            (3.., '/') => "\\/".into(),
            (_, '"' | '\\' | '\0'..' ') => {
                let quoted = json!(letter).to_string();
                quoted[1..quoted.len() - 1].into()
            }
            _ => letter.to_string(),
        };
        format!("\"{}\"", text.chars().map(spell).collect::<String>())
    }

    fn write(&mut self, value: &Value) -> String {
        let text = match value {
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.write(item)).collect();
                format!("[{}{}]", items.join(","), self.space())
            }
            Value::Object(members) => {
                let (mut left, mut written): (Vec<_>, _) = (members.iter().collect(), Vec::new());
                while !left.is_empty() {
                    let (key, value) = left.remove(self.choose(left.len()));
                    written.push(format!("{}{}{}:{}", self.space(), self.string(key), self.space(), self.write(value)));
                }
                format!("{{{}{}}}", written.join(","), self.space())
            }
            other => other.to_string(),
        };
        format!("{}{text}{}", self.space(), self.space())
    }
}

fn spelled(frames: impl Strategy<Value = Value>) -> impl Strategy<Value = String> {
    let choices = prop_oneof![1 => Just(Vec::new()), 3 => prop::collection::vec(any::<u8>(), 1..40)];
    (frames, choices).prop_map(|(frame, choices)| Spelling(choices, 0).write(&frame))
}

/// Text that looks like the structure around it.
fn text() -> BoxedStrategy<Value> {
    const PIECES: &[&str] = &[
        "a",
        "1.7",
        "http://a.test/",
        "\"",
        "\\",
        "\\u0041",
        "}",
        "{",
        "]",
        ",",
        " ",
        "\n\r\t\u{8}\u{c}\0",
        "é",
        "😀",
        r#","sessionId":""#,
        r#""requestId":"9""#,
    ];
    prop::collection::vec(select(PIECES), 1..5).prop_map(|pieces| pieces.concat().into()).boxed()
}

/// Eighths are exact in both readers.
fn seconds() -> BoxedStrategy<Value> {
    prop_oneof![any::<u32>().prop_map(|eighths| json!(f64::from(eighths) / 8.0)), Just(json!(1e21)), Just(json!(7))]
        .boxed()
}

/// A value that must be stepped over, though it has the keys that matter elsewhere.
fn decoy() -> BoxedStrategy<Value> {
    const KEYS: &[&str] = &["id", "method", "sessionId", "params", "requestId", "url", "status", "response", "type"];
    let leaf = prop_oneof![text(), seconds(), Just(json!(null)), Just(json!(true)), Just(json!(-1))];
    let nest = |inner: BoxedStrategy<Value>| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((select(KEYS), inner), 0..3).prop_map(Value::from_iter),
        ]
    };
    leaf.prop_recursive(3, 6, 2, nest).boxed()
}

type Members = Vec<(&'static str, BoxedStrategy<Value>)>;

/// Half of the objects have every member, so that a reader can stop early. In the rest some are null or absent.
fn object(required: Members, optional: Members) -> BoxedStrategy<Value> {
    let (keys, values): (Vec<_>, Vec<_>) = required.iter().chain(&optional).cloned().unzip();
    let fates = prop::option::of(prop::collection::vec(0..6u8, optional.len()));
    let build = move |(values, fates): (Vec<Value>, Option<Vec<u8>>)| {
        let mut members: Map<_, _> = keys.iter().map(ToString::to_string).zip(values).collect();
        for (key, fate) in keys[required.len()..].iter().zip(fates.unwrap_or_default()) {
            match fate {
                0 => members[*key] = Value::Null,
                1 => drop(members.shift_remove(*key)),
                _ => {}
            }
        }
        Value::Object(members)
    };
    (values, fates).prop_map(build).boxed()
}

fn event() -> impl Strategy<Value = Value> {
    let (flag, count) = (any::<bool>().prop_map(Value::from).boxed(), (0..600).prop_map(Value::from).boxed());
    let (text, decoy) = (text(), decoy());
    let some = |keys: &[&'static str], value: &BoxedStrategy<Value>| -> Members {
        keys.iter().map(|key| (*key, value.clone())).collect()
    };
    let headers = ("headers", object(vec![], some(&["Content-Type", "url", "status"], &text)));
    let request = [some(&["url", "method", "postData"], &text), vec![headers.clone(), ("hasPostData", flag.clone())]];
    let request = object(vec![], [request.concat(), some(&["postDataEntries"], &decoy)].concat());
    let timing = object(vec![], vec![("dnsStart", seconds()), ("requestTime", seconds())]);
    let response = vec![("url", text.clone()), ("status", count.clone()), headers];
    let flags = some(&["fromDiskCache", "fromServiceWorker", "fromPrefetchCache"], &flag);
    let response =
        object(vec![], [response, flags, vec![("timing", timing)], some(&["securityDetails"], &decoy)].concat());
    let of = |method: &str, members: Members| {
        let params = object(some(&["requestId"], &text), [members, some(&["initiator"], &decoy)].concat());
        object(vec![("method", Just(json!(method)).boxed()), ("params", params)], some(&["sessionId"], &text))
    };
    let (when, kind) = (("timestamp", seconds()), ("type", text.clone()));
    let sent = vec![("documentURL", text.clone()), ("request", request), when.clone(), ("wallTime", seconds())];
    prop_oneof![
        3 => of(REQUEST, [sent, vec![("redirectResponse", response.clone()), kind.clone()]].concat()),
        3 => of("Network.responseReceived", vec![when, kind, ("response", response.clone())]),
        1 => of("Network.loadingFinished", some(&["encodedDataLength"], &count)),
        1 => of("Network.dataReceived", some(&["dataLength"], &count)),
        1 => of("Network.loadingFailed", some(&["errorText"], &text)),
        1 => of("Network.webSocketCreated", some(&["url"], &text)),
        1 => of("Network.webSocketHandshakeResponseReceived", vec![("response", response)]),
        1 => of("Network.webSocketFrameError", some(&["errorMessage"], &text)),
    ]
}

fn any_frame() -> impl Strategy<Value = Value> {
    let id = any::<i32>().prop_map(Value::from).boxed();
    let reply = object(vec![("id", id), ("result", decoy())], vec![("sessionId", text())]);
    let other_event = object(vec![("method", text()), ("params", decoy())], vec![("sessionId", text())]);
    prop_oneof![reply, other_event, event()]
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn assert_same_headers(source: &str, plain: &Value) {
    assert_eq!(&serde_json::from_str(source).unwrap_or(Value::Null), plain);
    assert_eq!(header(source, "content-type").as_deref(), plain["Content-Type"].as_str());
}

fn assert_same_params(params: &Params<'_>, plain: &Value) {
    let either = |first: &Value, second: &Value| if first.is_null() { second.clone() } else { first.clone() };
    let optional = |text: Option<Text<'_>>| json!(text.map(Text::decode));
    assert_eq!(params.request_id.decode(), string(&plain["requestId"]));
    assert_eq!((params.timestamp, params.wall_time), (plain["timestamp"].as_f64(), plain["wallTime"].as_f64()));
    assert_eq!(params.resource_type.decode(), string(&plain["type"]));
    assert_eq!(params.document_url.decode(), string(&plain["documentURL"]));
    assert_eq!(params.error_text.decode(), string(&either(&plain["errorText"], &plain["errorMessage"])));
    assert_eq!(params.data_length, plain["dataLength"].as_u64().unwrap_or_default());

    let request = &plain["request"];
    assert_eq!(optional(params.url), either(&plain["url"], &request["url"]));
    assert_eq!(optional(params.request.method), request["method"]);
    assert_eq!(optional(params.request.post_data), request["postData"]);
    assert_eq!(params.request.has_post_data, request["hasPostData"] == true);
    assert_same_headers(params.request.headers, &request["headers"]);

    let plain = either(&plain["response"], &plain["redirectResponse"]);
    assert_eq!(params.response.is_some(), plain.is_object());
    let Some(response) = &params.response else { return };
    assert_eq!(response.url.decode(), string(&plain["url"]));
    assert_eq!(u64::from(response.status), plain["status"].as_u64().unwrap_or_default());
    assert_eq!(response.from_disk_cache, plain["fromDiskCache"] == true);
    assert_eq!(response.from_prefetch_cache, plain["fromPrefetchCache"] == true);
    assert_eq!(response.from_service_worker, plain["fromServiceWorker"] == true);
    assert_eq!(response.request_time, plain["timing"]["requestTime"].as_f64());
    assert_same_headers(response.headers, &plain["headers"]);
}

/// Replaces a few short stretches of a frame.
fn damaged(frames: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    const SPLINTERS: &[&str] = &["", "\"", "\\", "\\u", "\\ud800", "\\u+1é", "{", "}", "[", "]", ",", ":", "n", "😀"];
    let edits = prop::collection::vec((any::<Index>(), 0..12usize, select(SPLINTERS)), 1..4);
    (frames, edits).prop_map(|(mut frame, edits)| {
        for (at, length, splinter) in edits {
            let at = at.index(frame.len() + 1);
            frame.replace_range(frame.floor_char_boundary(at)..frame.floor_char_boundary(at + length), splinter);
        }
        frame
    })
}

proptest! {
    #[test]
    fn envelope_agrees_with_serde_json(frame in spelled(any_frame())) {
        let plain: Value = serde_json::from_str(&frame).unwrap();
        let (method, session) = (string(&plain["method"]).into(), string(&plain["sessionId"]).into());
        prop_assert_eq!(Envelope::of(&frame), Ok(Envelope { id: plain["id"].as_i64(), method, session }));
    }

    #[test]
    fn params_agree_with_serde_json(frame in spelled(event())) {
        let plain: Value = serde_json::from_str(&frame).unwrap();
        let topic = Topic::of(string(&plain["method"])).unwrap();
        assert_same_params(&params_of(topic, &frame).unwrap(), &plain["params"]);
    }

    #[test]
    fn frame_that_is_cut_off_is_refused(frame in spelled(event()), cut in any::<Index>()) {
        let frame = &frame[..frame.floor_char_boundary(cut.index(frame.trim_end().len()))];
        prop_assert!(params_of(Topic::Request, frame).is_err() && Envelope::of(frame).is_err() && parse(frame).is_none());
    }

    #[test]
    fn damaged_frame_is_read_without_a_panic(frame in damaged(spelled(any_frame()))) {
        let _ = (Envelope::of(&frame), header(&frame, "method"));
        for topic in [Topic::Request, Topic::Response, Topic::Finished] {
            let Ok(params) = params_of(topic, &frame) else { continue };
            let texts = [params.url, params.request.post_data, params.response.map(|response| response.url)];
            texts.into_iter().flatten().for_each(|text| drop(text.decode()));
            prop_assert!(!params.request_id.decode().is_empty());
        }
        if let Ok(plain) = serde_json::from_str::<Value>(&frame) {
            prop_assert_eq!(parse(&frame), Some(plain));
        }
    }

    #[test]
    fn lone_surrogates_read_as_in_a_lossy_decoding(units in prop::collection::vec(select(&[0x5c, 0x75, 0xd83d, 0xde00_u16][..]), 1..8)) {
        let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
        let frame = format!(r#"{{"params":{{"requestId":"{escaped}"}}}}"#);
        let expected = String::from_utf16_lossy(&units);
        prop_assert_eq!(params_of(Topic::Request, &frame).unwrap().request_id.decode(), &*expected);
        prop_assert_eq!(&parse(&frame).unwrap()["params"]["requestId"], &expected);
    }

    #[test]
    fn body_size_is_that_of_the_header_of_that_very_name(
        name in select(&["Content-Length", "content-length", "X-Content-Length", "Length"][..]),
        size in any::<u32>(),
        before in text(),
        id_comes_first in any::<bool>(),
    ) {
        let headers = json!({"A": before, "B": r#""content-length":"1""#, name: size.to_string()});
        let frame = match id_comes_first {
            true => super::frame("s", "Network.requestWillBeSentExtraInfo", json!({"requestId": "1.1", "headers": headers})),
            false => json!({"sessionId": "s", "params": {"headers": headers, "requestId": "1.1"}}).to_string(),
        };
        let found = sent_body_size(&frame);
        prop_assert_eq!(found, name.eq_ignore_ascii_case("content-length").then_some(size as usize));
    }
}
