//! What counts as secret-shaped.

use percent_encoding::percent_decode_str;

/// A body field whose name contains one of these is refused.
const SENSITIVE_WORDS: [&str; 10] =
    ["address", "account", "user", "token", "secret", "password", "key", "cookie", "authorization", "mnemonic"];
const MAX_VALUE_CHARS: usize = 256;
const MAX_SEGMENT_CHARS: usize = 64;
/// Every shape but an e-mail address, a JWT and a URL is at least this long.
const SHORTEST_RUN: usize = 20;

pub fn sensitive_word_in(field: &str) -> Option<&'static str> {
    let field = field.to_lowercase();
    SENSITIVE_WORDS.into_iter().find(|word| field.contains(word))
}

/// Whether a string from a request body may be kept.
#[inline]
pub fn is_safe_value(value: &str) -> bool {
    // Most values are one short word, which fits no shape.
    if value.len() < SHORTEST_RUN && value.bytes().all(|byte| is_base64url(&byte)) {
        return true;
    }
    let is_encoded_secret = || value.contains('%') && is_secret_shaped(&percent_decode_str(value).decode_utf8_lossy());
    !(is_longer_than(value, MAX_VALUE_CHARS) || is_secret_shaped(value) || is_encoded_secret())
}

/// Whether a percent-decoded path segment may be kept.
#[inline]
pub fn is_safe_segment(segment: &str) -> bool {
    !is_longer_than(segment, MAX_SEGMENT_CHARS) && !is_secret_shaped(segment) && !has_api_key(segment.as_bytes())
}

fn is_longer_than(text: &str, chars: usize) -> bool {
    text.len() > chars && text.chars().nth(chars).is_some()
}

#[inline]
fn is_secret_shaped(text: &str) -> bool {
    let bytes = text.as_bytes();
    bytes.iter().any(|byte| matches!(byte, b'.' | b'@' | b'='))
        && (has_email(text) || has_jwt(text) || has_private_url_part(text))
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
        run.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3
            || runs(run, u8::is_ascii_hexdigit).any(|hex| hex.len() >= 32)
    })
}

fn has_api_key(bytes: &[u8]) -> bool {
    let mixes = |run: &[u8]| run.iter().any(u8::is_ascii_digit) && run.iter().any(u8::is_ascii_alphabetic);
    bytes.len() >= SHORTEST_RUN && runs(bytes, is_base64url).any(|run| run.len() >= SHORTEST_RUN && mixes(run))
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

/// A recovery phrase: twelve lower-case words in a row.
fn has_word_list(text: &str) -> bool {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let mut in_a_row = 0;
    words.filter(|word| !word.is_empty()).any(|word| {
        in_a_row = if word.chars().all(char::is_lowercase) { in_a_row + 1 } else { 0 };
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
