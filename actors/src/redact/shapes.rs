//! What counts as secret-shaped.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::credentials::{has_authorization, has_key_prefix, has_sensitive_pair};
use super::names::is_made_of_words;
use super::numbers::{has_card_number, has_phone_number};

const MAX_VALUE_CHARS: usize = 256;
const MAX_SEGMENT_CHARS: usize = 64;
const MAX_WORDS_IN_A_CALL: usize = 5;
/// A token, a UUID and a phrase are at least this long.
const SHORTEST_RUN: usize = 20;
/// Text that still has escapes after this many decodings is taken for a secret.
const MAX_DECODINGS: usize = 4;

/// Whether a string from a request body may be kept.
pub fn is_safe_value(value: &str) -> bool {
    !is_longer_than(value, MAX_VALUE_CHARS) && !hides_a_secret(value)
}

/// Whether a percent-decoded path segment is kept.
pub fn is_kept_segment(segment: &str) -> bool {
    is_safe_segment(segment) || is_list_of_calls(segment)
}

/// Such as tRPC's `cart.get,order.create`, which can be of any length. The words of a recovery phrase are no such names.
fn is_list_of_calls(segment: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-~".contains(&byte))
            && is_safe_segment(name)
    };
    let joins_words = |three: &[u8]| {
        three[0].is_ascii_lowercase() && !three[1].is_ascii_lowercase() && three[2].is_ascii_alphabetic()
    };
    let compound = segment.split(',').filter(|name| name.as_bytes().windows(3).any(joins_words)).count();
    // Groups of six words, with commas between them, would pass one by one.
    let is_short = |name: &str| name.split(['.', '_', '-', '~']).count() <= MAX_WORDS_IN_A_CALL;
    2 * compound > segment.split(',').count() && segment.split(',').all(|name| is_name(name) && is_short(name))
}

/// Whether a percent-decoded path segment is too short and too plain to be a secret.
pub fn is_safe_segment(segment: &str) -> bool {
    !is_longer_than(segment, MAX_SEGMENT_CHARS) && !hides_a_secret(segment) && !has_api_key(segment.as_bytes())
}

/// Whether one label of a host may be kept.
pub fn is_safe_label(label: &str) -> bool {
    // Punycode and the content ids of IPFS look random, and are public names.
    let is_public = || {
        label.starts_with("xn--") && !has_uuid(label.as_bytes())
            || label.len() >= 59 && ["baf", "k51", "k2k"].iter().any(|start| label.starts_with(start))
    };
    !is_secret_shaped(label) || is_public()
}

fn is_longer_than(text: &str, chars: usize) -> bool {
    text.len() > chars && text.chars().nth(chars).is_some()
}

/// Whether it is secret-shaped as it is, or once percent-decoded, however often.
fn hides_a_secret(text: &str) -> bool {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_DECODINGS {
        if is_secret_shaped(&text) {
            return true;
        }
        match percent_decode_str(&text).into() {
            Cow::Borrowed(_) => return false,
            Cow::<[u8]>::Owned(decoded) => text = String::from_utf8_lossy(&decoded).into_owned().into(),
        }
    }
    true
}

fn is_secret_shaped(text: &str) -> bool {
    let bytes = text.as_bytes();
    let has_punctuation = bytes.iter().any(|byte| matches!(byte, b'.' | b'@' | b'='));
    let has_space = bytes.iter().any(|byte| matches!(byte, b' ' | b'+'));
    has_punctuation && (has_email(text) || has_jwt(text) || has_private_url_part(text) || has_sensitive_pair(text))
        || has_space && (has_authorization(text) || has_phone_number(bytes))
        || has_key_prefix(bytes)
        || has_card_number(bytes)
        || bytes.len() >= SHORTEST_RUN && (has_long_token(bytes) || has_uuid(bytes) || has_word_list(text))
}

fn runs(bytes: &[u8], member: impl Fn(&u8) -> bool) -> impl Iterator<Item = &[u8]> {
    bytes.split(move |byte| !member(byte))
}

fn is_base64url(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

fn has_long_token(bytes: &[u8]) -> bool {
    runs(bytes, u8::is_ascii_alphanumeric).filter(|run| run.len() >= 24).any(|run| {
        run.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3 && !is_made_of_words(run)
            || runs(run, u8::is_ascii_hexdigit).any(|hex| hex.len() >= 32)
    })
}

fn has_api_key(bytes: &[u8]) -> bool {
    let mixes = |run: &[u8]| run.iter().any(u8::is_ascii_digit) && run.iter().any(u8::is_ascii_alphabetic);
    bytes.len() >= SHORTEST_RUN
        && runs(bytes, is_base64url).any(|run| run.len() >= SHORTEST_RUN && mixes(run) && !is_made_of_words(run))
}

fn has_uuid(bytes: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| {
        if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    bytes.windows(36).any(|candidate| candidate.iter().enumerate().all(fits))
}

/// `eyJ` is how `{"` begins in base64.
fn has_jwt(text: &str) -> bool {
    text.match_indices("eyJ").any(|(at, _)| {
        let token = text.as_bytes()[at..].iter().take_while(|byte| is_base64url(byte) || matches!(byte, b'.' | b'='));
        token.filter(|byte| **byte == b'.').count() >= 2
    })
}

/// The credentials, query or fragment of a URL inside other text.
fn has_private_url_part(text: &str) -> bool {
    let has_credentials =
        text.split("://").skip(1).any(|rest| rest.split('/').next().is_some_and(|host| host.contains('@')));
    has_credentials || text.find(['?', '#']).is_some_and(|start| text[start..].contains('='))
}

fn has_email(text: &str) -> bool {
    text.match_indices('@').any(|(at, _)| {
        let in_domain = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '.');
        let domain = text[at + 1..].split(|letter| !in_domain(letter)).next().unwrap_or_default();
        let is_suffix = |label: &str| label.chars().take(2).filter(|letter| letter.is_alphabetic()).count() == 2;
        // `logo@2x.png` is a picture.
        let is_scale = matches!(domain.as_bytes(), [b'1'..=b'4', b'x', b'.', ..])
            && matches!(&domain[3..], "png" | "jpg" | "jpeg" | "gif" | "webp" | "avif" | "svg");
        text[..at].ends_with(|letter: char| !letter.is_whitespace())
            && domain.split('.').skip(1).any(is_suffix)
            && !is_scale
    })
}

/// A recovery phrase: twelve words in a row, which may be numbered.
fn has_word_list(text: &str) -> bool {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).map(|word| word.trim_matches(char::is_numeric));
    let mut in_a_row = 0;
    words.filter(|word| !word.is_empty()).any(|word| {
        in_a_row = if word.chars().all(char::is_alphabetic) { in_a_row + 1 } else { 0 };
        in_a_row >= 12
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_secret_shape_is_refused_alone_and_inside_other_text() {
        let phrase = "abandon ability able about above absent absorb abstract absurd abuse access accident";
        let hex = "deadbeef".repeat(4);
        let (uuid, token) = ("123e4567-e89b-12d3-a456-426614174000", "abcdefghijklmnopqrstu123");
        for secret in [&hex, token, uuid, "eyJhbGc.eyJz.c2ln", "a@b.co", "zoë@müller.de", phrase] {
            assert!(!is_safe_value(secret), "{secret}");
            assert!(!is_safe_value(&format!("Id=({secret}), X")), "{secret}");
        }
    }

    #[test]
    fn secrets_in_disguise_are_refused() {
        let phrase = "one-two-three-four-five-six-seven-eight-nine-ten-eleven-twelve";
        for secret in ["bob@1x.com", "bob%40example.com", "https://me:pw@localhost/", "/cb?code=hunter2", phrase] {
            assert!(!is_safe_value(secret), "{secret}");
        }
    }

    #[test]
    fn values_just_short_of_a_shape_are_kept() {
        let eleven_words = "one two three four five six seven eight nine ten eleven";
        let hex = &"deadbeef".repeat(4)[1..];
        let ordinary = ["eth_signTypedData_v4", "abcdefghijklmnopqrstuv12", "react@18.2.0", "logo@2x.png", "@me", ""];
        for value in ordinary.into_iter().chain([eleven_words, hex, &"é".repeat(256)]) {
            assert!(is_safe_value(value), "{value}");
        }
        assert!(!is_safe_value(&"é".repeat(257)));
    }

    #[test]
    fn path_segments_are_held_to_a_stricter_rule() {
        assert!(!is_safe_segment("abcdefghi-klmnopqr_1"));
        assert!(!is_safe_segment("abcdefghi-klmnopqr_1.json"));
        assert!(!is_safe_segment(&"z".repeat(65)));
        assert!(is_safe_segment("bcdefghi-klmnopqr_1"));
        assert!(is_safe_segment("a-long-segment-without-digits"));
    }
}
