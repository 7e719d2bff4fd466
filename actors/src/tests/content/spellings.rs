//! A value is found, and hidden, as apps really write it. Hashes and charsets are as Python's hashlib and codecs give them.

use super::canaries::{EMAIL, in_body, watching};
use super::*;
use crate::Scrubber;

const NAME: &str = "José Müller";
const PHONE: &str = "+1 (650) 555-1212";
const PHRASE: &str = "legal winner thank year wave sausage worth useful word index title yellow";
const KEY: &str = "0x2c70e12b7a0646f92279f427c7b38e7334d8e5389cff167a1dc30e73f826b683";
const KEY_BYTES: [u8; 32] = [
    44, 112, 225, 43, 122, 6, 70, 249, 34, 121, 244, 39, 199, 179, 142, 115, 52, 216, 229, 56, 156, 255, 22, 122, 29,
    195, 14, 115, 248, 38, 182, 131,
];

#[track_caller]
fn assert_found_and_hidden(value: &str, sent: &str) {
    assert!(!in_body(value, sent).is_empty(), "{sent}");
    let scrubber = Scrubber::new([value]);
    assert!(scrubber.is_in(sent) && in_body(value, &*scrubber.scrub(sent)).is_empty(), "{sent}");
}

#[track_caller]
fn assert_not_found(value: &str, sent: &str) {
    assert!(in_body(value, sent).is_empty(), "{sent}");
}

#[test]
fn text_is_found_in_the_charset_of_any_page() {
    for (value, sent) in [
        (NAME, "Jos%E9+M%FCller"),
        (NAME, "JOS%C9+M%DCLLER"),
        (NAME, "Jos%E9%A0M%FCller"),
        (NAME, "Jose%CC%81+Mu%CC%88ller"),
        ("Иван Петров", "%C8%E2%E0%ED+%CF%E5%F2%F0%EE%E2"),
        ("иван петров", "%E9%D7%C1%CE+%F0%C5%D4%D2%CF%D7"),
        ("山田太郎さんの住所", "%8ER%93c%91%BE%98Y%82%B3%82%F1%82%CC%8FZ%8F%8A"),
        ("山田太郎さんの住所", "%1B%24B%3B3EDB%40O%3A%245%24s%24N%3D%3B%3Dj%1B%28B"),
        ("北京市朝阳区建国路", "%B1%B1%BE%A9%CA%D0%B3%AF%D1%F4%C7%F8%BD%A8%B9%FA%C2%B7"),
        ("Łukasz Müller", "%26%23321%3Bukasz+M%FCller"),
        (NAME, "eyJuIjoiSm9z6SBN/GxsZXIifQ=="),
    ] {
        assert_found_and_hidden(value, &format!("name={sent}&next=1"));
        assert_eq!(read(watching(value), &format!("/{sent}"), "").canaries[0].place, "path", "{sent}");
    }
    assert_eq!(in_body(NAME, "name=Jos%E9+M%FCller"), ["body charset+percent"]);
}

#[test]
fn title_is_found_as_a_slug() {
    assert_found_and_hidden("Anna Müller's divorce", "page=/notes/anna-mullers-divorce");
    assert_found_and_hidden(NAME, "user=jose_muller");
    assert_not_found(NAME, "user=jose_miller");
}

#[test]
fn text_is_found_in_utf16_with_no_mark() {
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        for value in [EMAIL, NAME] {
            let file = Vec::from_iter(format!("名前,{value}").encode_utf16().flat_map(bytes_of));
            assert_eq!(in_body(value, multipart(&[(r#"name="f"; filename="f""#, &file)])), ["body utf16"]);
        }
    }
}

#[test]
fn text_is_found_with_other_spaces_quotes_and_domains() {
    for (value, sent) in [
        (NAME, "<b>José&nbsp;Müller</b>"),
        (NAME, "José\u{202f}Müller"),
        ("Jose\u{301}phine", "Joséphine"),
        (r#"pass"word"1"#, r#"1,"pass""word""1""#),
        ("jane@bücher.test", "jane@xn--bcher-kva.test"),
        ("jane@xn--bcher-kva.test", "jane@BÜCHER.test"),
        ("Jane.Doe+shop@gmail.com", "janedoe@gmail.com"),
    ] {
        assert_found_and_hidden(value, sent);
    }
    assert_not_found("test+k3x9@example.test", "placeholder: test@example.test");
}

#[test]
fn address_and_phone_are_found_as_advertisers_hash_them() {
    for (value, hash) in [
        (PHONE, "1e231c66011e7a2d867a9cfae267a6aff103cf4913640b6e71a99850fc0ffbc8"),
        (PHONE, "e323ec626319ca94ee8bff2e4c87cf613be6ea19919ed1364124e16807ab3176"),
        (PHONE, "5eed6d50c9a69704a9a72b4af7d14d04d33e4460039e101b525f5d4f8a106a38"),
        ("(650) 555-1212", "1e231c66011e7a2d867a9cfae267a6aff103cf4913640b6e71a99850fc0ffbc8"),
        ("+44 (0)20 7946 0958", "f0bf0228144d9fe2bdf1da2d8ca698f17bf1410ee688b075c27062e47b6f0b6d"),
        ("+44 20 7946 0958", "b836458990b2939fc83b05a25ec2c4cf39a7f663f9ef39b922b467836bbebe99"),
        ("Jane.Doe+shop@gmail.com", "d6117306485ed0e50afab3ac871e98f81699151f30281527d63ff5f233656c69"),
        ("Jane.Doe+shop@gmail.com", "3037d7b4a791c60878b60f6a2c1c3d5acef0746e4dc143c0f1ee8a3f2e94d546"),
        (EMAIL, "dd5b1d64247cfae0d89902929aded3a522b77ef5d83ce295bdd46f8f80630941"),
        ("jane@bücher.test", "a59e1ac23accd1e226e3465a83da865cd861e8780e31eb97cbdc1c317f256c6b"),
    ] {
        assert_found_and_hidden(value, hash);
        assert_eq!(in_body(value, json!([{"a": 1}, {"ud": hash}]).to_string()), ["body sha256 1"], "{value}");
    }
    let digest = [
        30, 35, 28, 102, 1, 30, 122, 45, 134, 122, 156, 250, 226, 103, 166, 175, 241, 3, 207, 73, 19, 100, 11, 110,
        113, 169, 152, 80, 252, 15, 251, 200,
    ];
    assert_eq!(in_body(PHONE, json!({"ph": digest}).to_string()), ["body sha256+binary+bytes"]);
}

#[test]
fn phone_is_found_however_it_is_dialled() {
    for (value, all) in [
        (PHONE, "+16505551212|650.555.1212|(650)\u{a0}555\u{2011}1212|tel:6505551212|001-650-555-1212|+1.6505551212"),
        ("(650) 555-1212", "+16505551212|16505551212|650 555 1212"),
        ("+33 6 12 34 56 78", "06.12.34.56.78|612345678|+33 (0)6 12 34 56 78"),
        ("+353 85 012 3456", "085 012 3456"),
        ("020 7946 0958", "+442079460958|2079460958"),
    ] {
        for sent in all.split('|') {
            assert_found_and_hidden(value, &json!({"phone": sent}).to_string());
        }
    }
    for sent in ["1766505551212", "a6505551212f", "0.6505551212", "65055.51212", "77-6505551212", "[650,555,1212]"] {
        assert_not_found(PHONE, sent);
    }
    assert_not_found("192.168.10.10", "192.168.101.0");
}

#[test]
fn words_are_found_with_any_separators_or_numbering() {
    let words: Vec<_> = PHRASE.split(' ').collect();
    let numbered = |each: fn(usize, &str) -> String| {
        String::from_iter(words.iter().enumerate().map(|(index, word)| each(index + 1, word)))
    };
    for sent in [
        json!(words).to_string(),
        format!("{:#}", json!({"seed": words})),
        json!({"seed": words.join("\n")}).to_string(),
        words.join(",").to_uppercase(),
        words.join("\r\n"),
        words.concat(),
        escaped(words.join(", ")),
        format!("<a>x{}</a>", base64(words.join("\t"))),
        numbered(|number, word| format!("{number}. {word}\n")),
        numbered(|number, word| format!("w{number}={word}&")),
        numbered(|number, word| format!(r#"{{"index":{number},"word":"{word}"}},"#)),
        numbered(|_, word| format!(r#"{{"word":"{word}"}},"#)),
        numbered(|_, word| format!("<li>{word}</li>")),
    ] {
        assert_found_and_hidden(PHRASE, &sent);
        let left = Scrubber::new([PHRASE]).scrub(&sent).to_lowercase();
        assert!(["legal", "sausage", "title", "yellow"].iter().all(|word| !left.contains(word)), "{left}");
    }
    let mut cbor = Vec::new();
    ciborium::into_writer(&words, &mut cbor).unwrap();
    let form = multipart(&Vec::from_iter(words.iter().map(|word| (r#"name="words[]""#, word.as_bytes()))));
    for body in [cbor, form, json!({"type": "Buffer", "data": PHRASE.as_bytes()}).to_string().into()] {
        assert_eq!(in_body(PHRASE, &body).len(), 1, "{}", body.escape_ascii());
    }
}

#[test]
fn six_words_in_a_row_count_and_a_sentence_does_not() {
    let words: Vec<_> = PHRASE.split(' ').collect();
    for row in words.windows(6) {
        assert_found_and_hidden(PHRASE, &json!(row).to_string());
        assert_not_found(PHRASE, &json!(row[1..]).to_string());
    }
    assert_not_found(
        PHRASE,
        "The legal winner will thank you this year, and wave a sausage that is worth a useful word.",
    );
    for sent in ["3 houses on Larkspur Lane", "13, Larkspur Lane", "3-larkspur-lanes"] {
        assert_not_found("3 Larkspur Lane", sent);
    }
    assert_not_found(NAME, "José met Müller");
}

#[test]
fn hex_is_found_as_its_bytes() {
    assert_eq!(in_body(KEY, json!({"key": KEY_BYTES}).to_string()), ["body binary+bytes"]);
    assert_eq!(in_body(KEY, [b"\xff\0", &KEY_BYTES[..], b"\x01"].concat()), ["body binary"]);
    assert_eq!(in_body(KEY, json!([{"a": 1}, {"key": KEY}]).to_string()), ["body plain 1"]);
    assert_found_and_hidden(KEY, &json!({"key": KEY_BYTES}).to_string());
    for (before, prefix) in [(0, ""), (1, "x"), (2, "xy"), (3, "xyz")] {
        let encoded = base64([&[0xfe; 3][..before], &KEY_BYTES, b"\xff"].concat());
        assert_found_and_hidden(KEY, &format!("{prefix}{encoded}"));
        assert_found_and_hidden(KEY, &format!("{prefix}{}", encoded.replace('+', "-").replace('/', "_")));
    }
}

#[test]
fn long_value_is_found_by_its_start_in_another_charset() {
    let value = "Müller".repeat(682);
    assert_found_and_hidden(&value, &format!("name={}", "M%FCller".repeat(682)));
}
