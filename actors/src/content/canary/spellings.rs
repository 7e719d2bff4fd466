//! The ways in which apps write a value. They are made once, so that nothing has to guess how a message was written.

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use sha2::Digest;
use smallvec::SmallVec;

use super::charsets::in_charsets;
use super::named::is_number;
use super::needles::HEAD;
use super::numbers::{Number, numbers_of};
use super::phrases::words_of;
use crate::content::radix::Radix;

/// The rarer spellings are many, so they are made of only this much of a value. A longer one is found by its start.
const MAX_RESPELLED_CHARS: usize = 256;

/// No keyboard has this character, so it can mark a value wherever that is passed on as text.
const WHOLE_WORD_MARK: char = '\0';

/// The same value, to be found and hidden only where it is no part of a longer name or of a sentence.
pub fn as_whole_word(word: &str) -> String {
    format!("{}{WHOLE_WORD_MARK}", word.trim())
}

/// From the inside out.
pub type Encodings = SmallVec<[&'static str; 3]>;

/// It holds a value, so it has no `Debug`. Letters of ASCII match in either case.
pub struct Spelling {
    /// The place of its value among all.
    pub canary: usize,
    pub bytes: Vec<u8>,
    pub encodings: &'static [&'static str],
    pub is_whole_word: bool,
}

#[derive(Default)]
pub struct Spellings {
    /// These are looked for as they are.
    pub needles: Vec<Spelling>,
    /// Words with a space between them, which stands for any separator.
    pub phrases: Vec<Spelling>,
    pub numbers: Vec<Number>,
    /// Whether any has a letter outside ASCII.
    pub has_other_letters: bool,
}

impl Spellings {
    /// A number that is a canary counts only between non-digits, since a longer one can hold it by chance.
    pub fn to_find(values: &[String]) -> Self {
        let mut all = Self::of(values, |value| !is_number(value));
        all.needles.retain(|needle| needle.bytes.len() >= HEAD);
        all
    }

    /// What is to be hidden may be of any length, and is hidden wherever it stands.
    pub fn to_hide(values: &[String]) -> Self {
        Self::of(values, |_| true)
    }

    fn of(values: &[String], is_text: fn(&str) -> bool) -> Self {
        let mut all = Self::default();
        for (canary, value) in values.iter().enumerate() {
            let (word, first_needle) = (value.strip_suffix(WHOLE_WORD_MARK), all.needles.len());
            let value = word.unwrap_or(value);
            let trimmed = value.trim();
            let numbers = numbers_of(canary, trimmed);
            if is_text(trimmed) {
                all.add_text(canary, trimmed, numbers.is_empty());
            }
            if let Some(bytes) = bytes_of_hex(trimmed) {
                let in_base64 = base64_at_each_offset(&bytes);
                all.needles.extend(spelled(canary, &["binary"], [bytes]));
                all.needles.extend(spelled(canary, &["binary", "base64"], in_base64));
            }
            let mut hashed = vec![value.into(), trimmed.into(), trimmed.to_lowercase()];
            hashed.extend(normal_forms(trimmed).into_iter().chain(normal_forms(&trimmed.to_lowercase())));
            hashed.extend(addresses_of(trimmed, |_| true));
            hashed.extend(numbers.iter().flat_map(Number::as_hashed));
            for text in distinct(hashed) {
                all.add_hashes(canary, &text);
            }
            all.numbers.extend(numbers);
            for needle in &mut all.needles[first_needle..] {
                needle.is_whole_word = word.is_some() && matches!(needle.encodings, [] | ["charset"]);
            }
        }
        all
    }

    fn add_text(&mut self, canary: usize, value: &str, may_have_words: bool) {
        let start: String = value.chars().take(MAX_RESPELLED_CHARS).collect();
        // With other providers, an address without its dots or its tag can be someone else's, or a placeholder.
        let addresses = addresses_of(value, |domain| matches!(domain, "gmail.com" | "googlemail.com"));
        let cases = cases_of(&start);
        // The older charsets have whole letters, and no accents by themselves.
        let composed = distinct(cases.iter().map(|text| compose(text)).chain(addresses.clone()));
        let starts = distinct(cases.iter().flat_map(|text| normal_forms(text)).chain(addresses));
        let wholes = distinct([value.to_ascii_lowercase(), lower(value), lower(&value.to_uppercase())]);
        let slug = Some(as_in_a_slug(&start)).filter(|slug| slug.len() >= HEAD);
        let texts = distinct(wholes.iter().chain(&starts).chain(&slug));
        self.has_other_letters |= texts.iter().any(|text| !text.is_ascii());

        self.needles.extend(spelled(canary, &[], texts.iter().flat_map(|text| punctuations_of(text))));
        self.needles.extend(spelled(canary, &["charset"], composed.iter().flat_map(|text| in_charsets(text))));
        self.needles.extend(spelled(canary, &["utf16"], starts.iter().flat_map(|text| in_utf16(text))));
        if may_have_words {
            let words = composed.iter().filter_map(|text| words_of(text));
            self.phrases.extend(spelled(canary, &[], texts.iter().filter_map(|text| words_of(text))));
            self.phrases.extend(spelled(canary, &["charset"], words.flat_map(|words| in_charsets(&words))));
        }
    }

    fn add_hashes(&mut self, canary: usize, text: &str) {
        let digests: [(&'static [&'static str], _); 4] = [
            (&["md5", "binary"], md5::Md5::digest(text).to_vec()),
            (&["sha1", "binary"], sha1::Sha1::digest(text).to_vec()),
            (&["sha256", "binary"], sha2::Sha256::digest(text).to_vec()),
            (&["sha512", "binary"], sha2::Sha512::digest(text).to_vec()),
        ];
        for (encodings, digest) in digests {
            let nibbles = digest.iter().flat_map(|byte| [byte >> 4, byte & 15]);
            let hex = nibbles.map(|nibble| b"0123456789abcdef"[usize::from(nibble)]).collect();
            self.needles.extend(spelled(canary, &encodings[..1], in_base64(&digest).into_iter().chain([hex])));
            self.needles.extend(spelled(canary, encodings, [digest]));
        }
    }
}

/// Bytes that were read out of hex, or a hash out of Base64, were sent in their usual form, and are named as that.
pub fn simplify(encodings: &mut Encodings) {
    match encodings[..] {
        ["binary", "hex", ..] => drop(encodings.drain(..2)),
        [_, "binary", "hex" | "base64", ..] => drop(encodings.drain(1..3)),
        _ => {}
    }
}

fn spelled(
    canary: usize,
    encodings: &'static [&'static str],
    all: impl IntoIterator<Item = impl Into<Vec<u8>>>,
) -> impl Iterator<Item = Spelling> {
    let all = distinct(all.into_iter().map(|bytes| bytes.into().to_ascii_lowercase()));
    all.into_iter().filter(|bytes| !bytes.is_empty()).map(move |bytes| Spelling {
        canary,
        bytes,
        encodings,
        is_whole_word: false,
    })
}

/// Letter by letter, as the search lowers a text.
fn lower(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}

/// The search can lower only UTF-8, so other charsets need each usual case spelled out.
fn cases_of(text: &str) -> Vec<String> {
    let (mut capitalized, mut is_first) = (String::new(), true);
    for letter in lower(text).chars() {
        if is_first {
            capitalized.extend(letter.to_uppercase());
        } else {
            capitalized.push(letter);
        }
        is_first = !letter.is_alphabetic();
    }
    distinct([text.into(), lower(text), text.to_uppercase(), capitalized].map(|it: String| it.to_ascii_lowercase()))
}

/// `é` is one character or two, and keyboards and file systems differ in which they give.
fn normal_forms(text: &str) -> [String; 2] {
    [compose(text), DecomposingNormalizerBorrowed::new_nfd().normalize(text).into()]
}

/// Apps make a path of a title by dropping its accents and apostrophes. Any separator stands for a space anyway.
fn as_in_a_slug(text: &str) -> String {
    let decomposed = DecomposingNormalizerBorrowed::new_nfd().normalize(text);
    lower(&decomposed.replace(|letter| matches!(letter, '\u{300}'..='\u{36f}' | '\'' | '’'), ""))
}

fn compose(text: &str) -> String {
    ComposingNormalizerBorrowed::new_nfc().normalize(text).into()
}

fn punctuations_of(text: &str) -> [String; 6] {
    // A form sends a line break as CR LF, and a space as `+`. CSV doubles a quote.
    let in_form = text.replace("\r\n", "\n").replace('\n', "\r\n");
    let bare = text.strip_prefix("0x").unwrap_or(text);
    [text.into(), bare.into(), text.replace(' ', "+"), in_form.replace(' ', "+"), in_form, text.replace('"', "\"\"")]
}

fn in_utf16(text: &str) -> [Vec<u8>; 2] {
    let bare = text.strip_prefix("0x").unwrap_or(text);
    [u16::to_le_bytes, u16::to_be_bytes].map(|bytes_of| bare.encode_utf16().flat_map(bytes_of).collect())
}

/// An e-mail address in lower case, with its domain in Punycode and in Unicode. If `is_shortened` says so of the domain,
/// also without the dots and the `+tag` of its name, as Google asks of advertisers.
fn addresses_of(value: &str, is_shortened: fn(&str) -> bool) -> Vec<String> {
    let address = value.to_lowercase();
    let is_one_word = value.len() <= MAX_RESPELLED_CHARS && !value.contains(char::is_whitespace);
    let Some((name, domain)) = address.split_once('@') else { return Vec::new() };
    if !is_one_word || name.is_empty() || !domain.contains('.') {
        return Vec::new();
    }
    let mut names = vec![name.to_owned()];
    if is_shortened(domain) {
        let untagged = name.split_once('+').map_or(name, |(untagged, _)| untagged);
        names.extend([name.replace('.', ""), untagged.into(), untagged.replace('.', "")]);
    }
    let mut addresses = Vec::new();
    for domain in
        [domain.to_owned(), idna::domain_to_unicode(domain).0].into_iter().chain(idna::domain_to_ascii(domain))
    {
        addresses.extend(names.iter().filter(|name| !name.is_empty()).map(|name| format!("{name}@{domain}")));
    }
    addresses
}

/// The bytes of a key, an account or a UUID. Fewer than a head's would be met by chance.
fn bytes_of_hex(value: &str) -> Option<Vec<u8>> {
    let digits = value.strip_prefix("0x").or(value.strip_prefix("0X")).unwrap_or(value).replace('-', "");
    let is_hex = !is_number(value) && digits.len() >= 2 * HEAD && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    let padding = (digits.len() % 2 == 1).then_some(b'0');
    is_hex.then(|| Radix::Hex.decode(padding.into_iter().chain(digits.bytes())))
}

fn in_base64(bytes: &[u8]) -> [Vec<u8>; 2] {
    [BASE64_STANDARD_NO_PAD.encode(bytes).into(), BASE64_URL_SAFE_NO_PAD.encode(bytes).into()]
}

/// The search decodes only those parts of a longer run that give text, so bytes are looked for as they are encoded.
/// Each spelling has the characters that do not depend on the bytes around.
fn base64_at_each_offset(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut all = Vec::new();
    for offset in 0..3_usize {
        let own = (8 * offset).div_ceil(6)..8 * (offset + bytes.len()) / 6;
        all.extend(in_base64(&[&[0; 2][..offset], bytes].concat()).map(|text| text[own.clone()].to_vec()));
    }
    all
}

fn distinct<T: Ord>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut all = Vec::from_iter(all);
    all.sort();
    all.dedup();
    all
}
