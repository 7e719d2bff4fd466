use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

type Wrap = fn(&[u8]) -> Vec<u8>;

/// What a client can put around a message. Bytes that are not text go into a string as Base64.
const WRAPS: [Wrap; 14] = [
    |inner| gzip(inner),
    |inner| zlib(inner),
    |inner| deflate(inner),
    |inner| zstd(inner),
    |inner| base64(inner).into(),
    |inner| json!(as_text(inner)).to_string().into(),
    |inner| json!({"data": as_json(inner)}).to_string().into(),
    |inner| json!({"data": as_string(inner)}).to_string().into(),
    |inner| json!({"type": "cart", "list": [1, as_json(inner)]}).to_string().into(),
    |inner| json!([{"type": "cart"}, as_json(inner)]).to_string().into(),
    |inner| format!("{{}}\n{}", json!({"line": as_json(inner)})).into(),
    |inner| format!("v=1&data={}", escaped(as_string(inner))).into(),
    |inner| multipart(&[(r#"name="data""#, as_string(inner).as_bytes())]),
    |inner| format!("42{}", json!(["emit", as_json(inner)])).into(),
];

fn as_text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.into()).unwrap_or_else(|_| base64(bytes))
}

/// A string holds JSON, or Base64 of it or of its compression.
fn as_string(bytes: &[u8]) -> String {
    if matches!(bytes[0], b'{' | b'[') && bytes.is_ascii() { as_text(bytes) } else { base64(gzip(bytes)) }
}

fn as_json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).ok().filter(Value::is_object).unwrap_or_else(|| json!(as_string(bytes)))
}

fn wrapped() -> impl Strategy<Value = Vec<u8>> {
    let wrap = |wraps: Vec<Wrap>| wraps.iter().fold(br#"{"type":"planted"}"#.to_vec(), |inner, wrap| wrap(&inner));
    prop::collection::vec(select(&WRAPS[..]), 0..7).prop_map(wrap)
}

proptest! {
    #[test]
    fn planted_type_is_found_or_the_message_is_in_doubt(body in wrapped()) {
        for (record, _) in read_in(&[typed_by("type"), with_field("type")], "http://a.test/", &body) {
            let is_found = record.types("type").contains(&Some("planted".into()));
            prop_assert!(is_found || record.unread.is_some() || !record.unread_type_paths.is_empty());
        }
    }

    #[test]
    fn damaged_message_causes_no_panic(mut body in wrapped(), damage in any::<Vec<(Index, u8)>>(), cut: Index) {
        for (at, byte) in damage.iter().take(cut.index(4)) {
            *at.get_mut(&mut body) = *byte;
        }
        read(auto().body_json_fields(["data.*.type"]), "", &body);
        read(auto(), &format!("?{}", String::from_utf8_lossy(&body)), &body[..cut.index(body.len())]);
    }

    #[test]
    fn any_text_causes_no_panic(text in r#"(4[0-6]|[-/,=&%#.\[\]{}()":\\\n\x1eé1a]|query|eyJ|"""){0,16}"#) {
        read(auto(), &format!("?query={text}"), &text);
        read(auto(), &format!("?{text}"), json!({"query": text}).to_string());
    }

    #[test]
    fn list_is_json_exactly_when_serde_json_says_so(inner in r#"([\[\]{}":,\\]|"a"|1 |null|\\u0041){0,8}"#) {
        let text = format!("[{inner}]");
        let why = unread_body(read(typed_by("type"), "", &text));
        let is_no_word = |item: &Value| item.as_str().is_some_and(|it| !it.chars().all(char::is_alphanumeric));
        match serde_json::from_str::<Vec<Value>>(&text) {
            Ok(list) if list.iter().any(is_no_word) => prop_assert!(matches!(why, None | Some(Unreadable::UnknownValue))),
            Ok(_) => prop_assert_eq!(why, None),
            Err(_) => prop_assert!(!matches!(why, None | Some(Unreadable::UnknownValue))),
        }
    }
}

#[test]
fn string_in_a_list_is_a_doubt_unless_it_is_a_word() {
    let why = |text| unread_body(read(typed_by("type"), "", text));
    let expected = [None, Some(Unreadable::UnknownValue), Some(Unreadable::UnknownText)];
    assert_eq!([r#"["a"]"#, r#"[":","a"]"#, r#"[":""#].map(why), expected);
}
