//! Credentials that say what they are: by a prefix, a scheme or a name.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

/// A body field whose name contains one of these is refused.
const SENSITIVE_WORDS: [&str; 10] =
    ["address", "account", "user", "token", "secret", "password", "key", "cookie", "authorization", "mnemonic"];
/// The values under these are too short or too plain to have a shape.
const UNSAFE_KEYS: [&str; 6] = ["cvv", "cvv2", "cvc", "cvc2", "ssn", "iban"];
/// Before a `=`, these are sensitive too.
const CREDENTIAL_NAMES: [&str; 8] = ["auth", "pass", "passwd", "pwd", "session", "sessionid", "sid", "sig"];

/// How the keys of well-known services begin.
#[rustfmt::skip]
pub(super) const KEY_PREFIXES: [&str; 25] = [
    "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_",
    "AKIA", "AIza", "GOCSPX-",
    "xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-",
    "ghp_", "gho_", "ghr_", "ghs_", "ghu_", "github_pat_", "glpat-",
    "sk-ant-", "sk-proj-", "shpat_", "shpss_",
];

pub fn sensitive_word_in(field: &str) -> Option<&'static str> {
    let field = field.to_lowercase();
    SENSITIVE_WORDS.into_iter().find(|word| field.contains(word))
}

/// Whether no value at this dotted path may be kept, whatever it looks like.
pub fn has_unsafe_last_key(path: &str) -> bool {
    let is_index = |key: &&str| *key == "*" || key.bytes().all(|byte| byte.is_ascii_digit());
    let last = path.rsplit(['.', '?']).find(|key| !is_index(key)).unwrap_or_default();
    is_among(last, &UNSAFE_KEYS)
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn has_key_prefix(bytes: &[u8]) -> bool {
    let starts_a_word =
        |at: &usize| bytes[*at].is_ascii_alphabetic() && (*at == 0 || !bytes[at - 1].is_ascii_alphanumeric());
    // No prefix has fewer than four bytes.
    let mut words = (0..bytes.len().saturating_sub(3)).filter(starts_a_word).map(|at| &bytes[at..]);
    words.any(|word| {
        KEY_PREFIXES.iter().any(|prefix| word[0] == prefix.as_bytes()[0] && word.starts_with(prefix.as_bytes()))
    })
}

/// The value of an `Authorization` header. `Basic plan` and `Bearer bonds` are not.
pub fn has_authorization(text: &str) -> bool {
    text.match_indices([' ', '+']).any(|(at, _)| {
        let scheme = text[..at].rsplit(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
        let in_token = |letter: char| letter.is_ascii_alphanumeric() || "-._~+/".contains(letter);
        let token = text[at + 1..].trim_start().split(|letter| !in_token(letter)).next().unwrap_or_default();
        let is_login = |bytes: Vec<u8>| String::from_utf8(bytes).is_ok_and(|login| login.contains(':'));
        let is_short_word = token.len() < 6 && token.bytes().all(|byte| byte.is_ascii_alphabetic());
        scheme.eq_ignore_ascii_case("bearer") && !is_short_word
            || scheme.eq_ignore_ascii_case("basic") && BASE64_STANDARD_NO_PAD.decode(token).is_ok_and(is_login)
    })
}

/// `name=value`, where the name is sensitive.
pub fn has_sensitive_pair(text: &str) -> bool {
    text.match_indices('=').any(|(at, _)| {
        let in_name = |letter: char| letter.is_ascii_alphanumeric() || "_-.[]".contains(letter);
        let name = text[..at].trim_end().rsplit(|letter| !in_name(letter)).next().unwrap_or_default();
        let mut words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
        text[at + 1..].starts_with(|letter| !matches!(letter, '=' | '&'))
            && (sensitive_word_in(name).is_some()
                || words.any(|word| is_among(word, &UNSAFE_KEYS) || is_among(word, &CREDENTIAL_NAMES)))
    })
}
