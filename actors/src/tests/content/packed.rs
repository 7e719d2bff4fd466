//! A canary in packed data is found or leaves its message unread, and ordinary data raises no doubt.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::canaries::{EMAIL, watching};
use super::wrappings::{KNOWN, UNKNOWN, Wrap, file_part, protobuf};
use super::*;
use crate::Scrubber;

fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| random.u8(..)).collect()
}

/// It is too large for an id, even once it is compressed.
fn event(seed: u64, email: &str) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let ids: Vec<String> = (0..16).map(|_| (0..16).map(|_| random.lowercase()).collect()).collect();
    json!({"event": "viewed", "ids": ids, "email": email}).to_string().into()
}

fn wrap(message: Vec<u8>, wraps: &[(&str, Wrap)]) -> Vec<u8> {
    wraps.iter().fold(message, |inner, (_, wrap)| wrap(&inner))
}

/// Whether the canary was found, and whether the URL or the body may hide it.
fn search(query: &str, body: &[u8]) -> (bool, bool) {
    let record = read(watching(EMAIL), query, body);
    let is_unread = record.unread.is_some_and(|unread| unread.unsearched().any(|(part, _)| part != "headers"));
    (!record.canaries.is_empty(), is_unread)
}

#[test]
fn each_pair_of_known_formats_is_opened() {
    for (inner, outer) in KNOWN.iter().flat_map(|inner| KNOWN.iter().map(move |outer| (*inner, *outer))) {
        let [leaking, clean] = [EMAIL, "none"].map(|email| wrap(event(1, email), &[inner, outer]));
        assert!(search("", &leaking).0, "{} in {}", inner.0, outer.0);
        assert_eq!(search("", &clean), (false, false), "{} in {}", inner.0, outer.0);
        if let Ok(text) = str::from_utf8(&leaking) {
            let scrubbed = Scrubber::new([EMAIL]).scrub(text).into_owned();
            assert!(!search("", scrubbed.as_bytes()).0, "{} in {}", inner.0, outer.0);
        }
    }
}

#[test]
fn value_that_is_packed_alone_is_found_though_it_is_as_small_as_an_id() {
    for (name, wrap) in KNOWN {
        let body = json!({"id": base64(wrap(EMAIL.as_bytes()))}).to_string();
        assert!(search("", body.as_bytes()).0, "{name}");
    }
}

/// Scrambled data can read as some format by chance, so the default run is the same each time. `PROPTEST_CASES` draws anew.
fn config() -> ProptestConfig {
    let mut config = ProptestConfig::default();
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn canary_in_any_nest_is_found_or_unread(
        seed: u64,
        wraps in prop::collection::vec(prop_oneof![4 => select(KNOWN), 1 => select(UNKNOWN)], 1..=5),
        is_in_query: bool,
    ) {
        let sent = wrap(event(seed, EMAIL), &wraps);
        let (is_found, is_unread) = if is_in_query { search(&format!("?d={}", escaped(sent)), b"") } else { search("", &sent) };
        prop_assert!(is_found || is_unread, "{:?}", Vec::from_iter(wraps.iter().map(|(name, _)| name)));
    }

    #[test]
    fn damaged_nest_causes_no_panic(wraps in prop::collection::vec(select(KNOWN), 1..=3), at: Index, byte: u8, cut: Index) {
        let mut sent = wrap(EMAIL.into(), &wraps);
        read(watching(EMAIL).protocols(["auto"]), "", &sent[..cut.index(sent.len())]);
        *at.get_mut(&mut sent) = byte;
        read(watching(EMAIL).protocols(["auto"]), "", sent);
    }
}

#[test]
fn unopened_data_is_named_with_its_place_and_size() {
    let unopened = |query: &str, body: Vec<u8>| json!(read(watching(EMAIL), query, body).unread.unwrap().unopened);
    let named = |part, path| json!({"in": part, "path": path, "bytes": 300});
    let events = json!({"events": [{"payload": base64(noise(300))}], "jane": noise(200)});
    assert_eq!(unopened("", events.to_string().into()), named("body", "events.*.payload"));
    assert_eq!(unopened("", json!({"jane": base64(noise(300))}).to_string().into()), named("body", "<any>"));
    assert_eq!(unopened("", noise(300)), named("body", ""));
    assert_eq!(unopened(&format!("?d={}", escaped(base64(noise(300)))), Vec::new()), named("url", "d"));
    assert_eq!(unopened("", file_part(&noise(300)))["bytes"], 300);
}

#[test]
fn small_body_of_unknown_bytes_is_unread_even_with_no_control_character() {
    let scrambled: Vec<_> = json!({"email": EMAIL}).to_string().bytes().map(|byte| byte ^ 0xa5).collect();
    assert_eq!(search("", &scrambled), (false, true));
}

#[test]
fn text_around_packed_data_does_not_hide_it() {
    let (text, leak) = (b"1 0 obj << /Type /Page >> endobj\n".repeat(400), event(1, EMAIL));
    let between = |packed: Vec<u8>| [&text, &packed, &text].map(Vec::as_slice).concat();
    assert_eq!(search("", &between(zlib(&leak))), (true, false));
    assert_eq!(search("", &between(zlib(event(1, "none")))), (false, false));
    assert_eq!(search("", &between(noise(600))), (false, true));
    assert!(search("", &[b"BM".to_vec(), gzip(&leak)].concat()).0);
    assert!(search("", format!("d: {:#}", json!(gzip(&leak))).as_bytes()).0);
    let lines = Vec::from_iter(gzip(&leak).chunks(57).map(base64));
    for body in [json!(lines), json!({"author": base64(noise(300))})] {
        assert_eq!(search("", body.to_string().as_bytes()), (false, true), "{body}");
    }
}

#[test]
fn bytes_written_as_latin1_are_unread_even_with_no_control_character_of_ascii() {
    let letters = noise(600).into_iter().filter(|byte| *byte >= b' ').map(char::from);
    let data: String = "a plain beginning, ".repeat(4).chars().chain(letters).collect();
    assert_eq!(search("", json!({"data": data}).to_string().as_bytes()), (false, true));
}

#[test]
fn segment_of_a_path_is_opened() {
    let packed = lz_str::compress_to_encoded_uri_component(&json!({"email": EMAIL}).to_string());
    assert!(search(&format!("/v1/{packed}/pixel"), b"").0);
}

#[test]
fn number_in_a_binary_format_is_searched() {
    let mut body = Vec::new();
    ciborium::into_writer(&json!({"card": 4_111_111_111_111_111u64}), &mut body).unwrap();
    assert_eq!(read(watching("4111 1111 1111 1111"), "", body).canaries.len(), 1);
}

#[test]
fn header_is_in_doubt_unless_it_is_named_like_a_token() {
    let mut reader = RequestReader::default();
    reader.add(0, &watching(EMAIL));
    let is_unread = |name: &str, bytes| {
        reader
            .canaries
            .in_headers([(name.into(), Some(format!("v=1 {}", base64(noise(bytes))).into()))])
            .unread
            .is_some()
    };
    assert!(is_unread("X-Context", 300) && is_unread("Cookie", 5_000));
    assert!(!is_unread("X-Context", 64) && !is_unread("Cookie", 3_000) && !is_unread("Authorization", 900));
}

#[test]
fn ordinary_data_raises_no_doubt() {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let call_data: Vec<u8> = (0..12).flat_map(|word| [vec![0; 12], noise(20 + word)[..20].to_vec()].concat()).collect();
    let png = [&b"\x89PNG\r\n\x1a\n"[..], &noise(2_000)].concat();
    let script = "function(e,t){return e&&t?[e.id,t[0]]:{a:!0,b:e%2|1,c:~t^3,d:`$@#`<e+t*4/2-1};}".repeat(9);
    for value in [
        json!(hex(&noise(64))),
        json!(format!("0x{}", hex(&noise(115)))),
        json!(format!("0xa9059cbb{}", hex(&call_data))),
        json!(format!("{}.{}.{}", base64(r#"{"alg":"RS256"}"#), base64(event(1, "none")), base64(noise(256)))),
        json!({"recaptchaToken": base64(noise(1_500))}),
        json!(format!("data:image/png;base64,{}", base64(&png))),
        json!(format!("url(data:font/woff2;base64,{})", base64([&b"wOF2\0\x01\0\0"[..], &noise(900)].concat()))),
        json!(Vec::from_iter(0..250)),
        json!(noise(32)),
        json!(Vec::from_iter((0..80).flat_map(|step| [10 + step, 200 - step]))),
        json!(Vec::from_iter(noise(200).iter().map(|byte| byte % 2 * 100))),
        json!(Vec::from_iter(noise(16 * 13_000).chunks(16).map(hex))),
        json!({"token": {"value": base64(noise(300))}, "sessionId": base64(noise(200)), "code": base64(noise(400))}),
        json!("ERROR_PAYMENT_METHOD_DECLINED_BY_ISSUER/".repeat(6)),
        json!(String::from_iter(noise(420).iter().map(|byte| char::from(b'0' + byte % 2)))),
        json!(script),
        json!("M12.5,3.25L4.75-8.5c1.2,3.4,5.6,7.8,9.1,2.3z".repeat(9)),
        json!("/ReallyLongCamelCasePathOfSomeEnterpriseService/WithManyMoreWordsInIt".repeat(4)),
        json!("吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ。".repeat(9)),
        json!("天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往秋收冬藏闰余成岁律吕调阳🙂→ภาษาไทย한국어".repeat(4)),
        json!("\u{1b}[31mЗдравствуйте\u{1b}[0m, مرحبا بالعالم ".repeat(9)),
        json!("a".repeat(900)),
    ] {
        assert_eq!(search("", json!({"data": value}).to_string().as_bytes()), (false, false), "{value}");
    }
    let japanese = format!("msg={}", "%82%B1%82%F1%82%C9%82%BF%82%CD%90%A2%8AE%81B".repeat(10));
    assert_eq!(search("", japanese.as_bytes()), (false, false));
    for file in [png, b"Jos\xe9 M\xfcller, caf\xe9\r\n".repeat(20)] {
        assert_eq!([search("", &file), search("", &file_part(&file))], [(false, false); 2]);
    }
}

#[test]
fn paths_go_into_binary_formats() {
    let repeated = protobuf(&[protobuf(b"a"), protobuf(b"b")].concat());
    assert_eq!(types(read(typed_by("2"), "", &repeated)), json!(["purchase"]));
    assert_eq!(types(read(typed_by("3.3.*"), "", &repeated)), json!(["a", "b"]));
    assert_eq!(unread_body(read(auto(), "", &repeated)), Some(Unreadable::NoKnownType));
    for (name, wrap) in KNOWN.iter().filter(|(name, _)| ["msgpack", "cbor", "latin1"].contains(name)) {
        let body = wrap(&gzip(r#"{"type":"track"}"#));
        assert_eq!(types(read(typed_by("data.type"), "", body)), json!(["track"]), "{name}");
    }
}

#[test]
fn bombs_of_each_format_stop_at_a_bound() {
    let zeros = vec![b'0'; 9 << 20];
    let of = |name: &str| KNOWN.iter().find(|(known, _)| *known == name).unwrap().1;
    let deep = |name| (0..200).fold(b"text".to_vec(), |inner, _| of(name)(&inner));
    let nested = |byte| [vec![byte; 100_000], vec![1; 9_000]].concat();
    for bomb in [of("zip")(&zeros), deep("protobuf"), deep("grpc"), deep("cbor"), nested(0x91), nested(0x81)] {
        let (is_found, is_unread) = search("", &bomb);
        assert!(!is_found && is_unread, "{}", bomb[..20].escape_ascii());
    }
}

#[test]
fn body_that_was_sent_with_more_than_was_read_is_unread() {
    let (mut reader, at, body) = (RequestReader::default(), Instant::now(), Body::Text("a=1".into()));
    reader.add(0, &watching(EMAIL));
    for (sent, why) in [(2, Some(Unreadable::PieceMissing)), (3, None), (4, Some(Unreadable::PieceMissing))] {
        let (_, record) = reader.read(&RawRequest::new(at, "POST", "https://a.test/", &body)).unwrap();
        record.outcome.lock().request_bytes = Some(sent);
        assert_eq!(unread_body(View::new(&watching(EMAIL), 0).show(&record, at)), why);
    }
}
