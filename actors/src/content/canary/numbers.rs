//! Numbers, which are found by their digits with any separators, and the ways to write a phone number.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use super::named::is_number;
use super::needles::HEAD;

/// A form writes a space as `+`. The last ones are spaces and dashes that formatters put in to keep a number on one line.
const SEPARATORS: [&str; 13] =
    [" ", "-", "+", ".", "/", "(", ")", "\u{a0}", "\u{2009}", "\u{202f}", "\u{2010}", "\u{2011}", "\u{2013}"];
/// The most that stand between two digits.
const MAX_SEPARATORS: usize = 8;
/// Of a phone number with its country code.
const PHONE_DIGITS: RangeInclusive<usize> = HEAD..=15;
/// A shorter number without a plus is not taken for a phone's.
pub const MIN_NATIONAL_DIGITS: usize = 10;

/// It holds a value, so it has no `Debug`.
pub struct Number {
    pub canary: usize,
    digits: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The digits of the value. They count between any non-digits.
    Given,
    /// Another way to write a phone number. It must stand apart, so that no piece of an id or a time passes for it.
    Rewritten,
    /// What follows `+` and the country code, for a phone number whose country is not known.
    AfterAnyCountry,
}

/// None if the value is no number.
pub fn numbers_of(canary: usize, value: &str) -> Vec<Number> {
    let digits: String = value.chars().filter(char::is_ascii_digit).collect();
    let is_phone = is_phone(value, &digits);
    let mut numbers = Vec::new();
    if is_phone || is_number(value) {
        numbers.push(Number { canary, digits: digits.clone(), kind: Kind::Given });
    }
    if is_phone {
        let others = ways_to_dial(value, &digits)
            .into_iter()
            .filter(|(other, kind)| other != &digits || *kind != Kind::Rewritten);
        numbers.extend(others.map(|(digits, kind)| Number { canary, digits, kind }));
    }
    numbers
}

fn has_plus(value: &str) -> bool {
    value.trim_start_matches('(').starts_with('+')
}

fn is_phone(value: &str, digits: &str) -> bool {
    let is_dialled = |letter: char| letter.is_ascii_digit() || separator_at(letter.to_string().as_bytes()).is_some();
    let is_other =
        digits.len() < MIN_NATIONAL_DIGITS || is_decimal(value.as_bytes()) || value.parse::<Ipv4Addr>().is_ok();
    PHONE_DIGITS.contains(&digits.len()) && value.chars().all(is_dialled) && (has_plus(value) || !is_other)
}

fn is_decimal(text: &[u8]) -> bool {
    text.iter().filter(|byte| !byte.is_ascii_digit()).eq(b".")
}

fn ways_to_dial(value: &str, digits: &str) -> Vec<(String, Kind)> {
    let (country, rest) = match digits.as_bytes() {
        _ if has_plus(value) => digits.split_at(country_code_length(digits.as_bytes())),
        [b'0', b'0', b'1'..=b'9', ..] => digits[2..].split_at(country_code_length(&digits.as_bytes()[2..])),
        [b'0', b'1'..=b'9', ..] => {
            return vec![(digits[1..].into(), Kind::Rewritten), (digits[1..].into(), Kind::AfterAnyCountry)];
        }
        // North America writes its numbers with neither a plus nor a zero.
        [b'1', b'2'..=b'9', ..] if digits.len() == 11 => digits.split_at(1),
        [b'2'..=b'9', ..] if digits.len() == 10 => {
            let with_country = (format!("1{digits}"), Kind::Rewritten);
            return vec![with_country, (digits.into(), Kind::AfterAnyCountry)];
        }
        _ => return Vec::new(),
    };
    let national = rest.strip_prefix('0').unwrap_or(rest);
    let trunk = match country {
        "7" => "8",
        "36" => "06",
        _ => "0",
    };
    let prefixes = ["", trunk, country, &format!("{country}0"), &format!("00{country}")].map(str::to_owned);
    prefixes.map(|prefix| (prefix + national, Kind::Rewritten)).into()
}

/// No country code of E.164 begins with another, so its first two digits tell its length.
fn country_code_length(digits: &[u8]) -> usize {
    match digits {
        [b'1' | b'7', ..] => 1,
        [b'2', b'0' | b'7', ..]
        | [b'3', b'0'..=b'4' | b'6' | b'9', ..]
        | [b'4', b'0' | b'1' | b'3'..=b'9', ..]
        | [b'5', b'1'..=b'8', ..]
        | [b'6', b'0'..=b'6', ..]
        | [b'8', b'1' | b'2' | b'4' | b'6', ..]
        | [b'9', b'0'..=b'5' | b'8', ..] => 2,
        _ => 3,
    }
}

impl Number {
    /// Google and TikTok hash a phone number with its `+`, and Meta and Snap without.
    pub fn as_hashed(&self) -> Vec<String> {
        let may_have_plus = PHONE_DIGITS.contains(&self.digits.len()) && !self.digits.starts_with('0');
        may_have_plus.then(|| format!("+{}", self.digits)).into_iter().chain([self.digits.clone()]).collect()
    }

    pub fn digit_count(&self) -> usize {
        self.digits.len()
    }

    pub fn can_begin_with(&self, byte: u8) -> bool {
        if self.kind == Kind::AfterAnyCountry { byte.is_ascii_digit() } else { self.digits.as_bytes()[0] == byte }
    }

    /// Where it ends, if it begins at `start`, which is the first digit of a run.
    pub fn end_from(&self, text: &[u8], start: usize) -> Option<usize> {
        let (follows_plus, mut end) = (text[..start].ends_with(b"+"), start);
        if self.kind == Kind::AfterAnyCountry {
            end += country_code_length(&text[start..]);
            if !follows_plus || !text.get(start..end)?.iter().all(u8::is_ascii_digit) {
                return None;
            }
        }
        for digit in self.digits.bytes() {
            for _ in 0..MAX_SEPARATORS {
                let Some(length) = separator_at(&text[end..]) else { break };
                end += length;
            }
            end += (text.get(end) == Some(&digit)).then_some(1)?;
        }
        let goes_on = match self.kind {
            Kind::Given => text.get(end).is_some_and(u8::is_ascii_digit),
            _ => is_joined(text[..start].iter().rev()) || is_joined(text[end..].iter()),
        };
        (!goes_on && (follows_plus || !is_decimal(&text[start..end]))).then_some(end)
    }
}

/// Whether the bytes beside a number, from the nearest on, make it a piece of an id, a time or a fraction.
fn is_joined<'a>(mut beside: impl Iterator<Item = &'a u8>) -> bool {
    match beside.next() {
        Some(b'.' | b'-' | b':') => beside.next().is_some_and(u8::is_ascii_digit),
        nearest => nearest.is_some_and(u8::is_ascii_alphanumeric),
    }
}

/// The length of the separator that `text` begins with.
fn separator_at(text: &[u8]) -> Option<usize> {
    if text.first()?.is_ascii_digit() {
        return None;
    }
    // Alone, the last byte of a no-break space is that space in most other charsets.
    let mut all = SEPARATORS.iter().map(|separator| separator.as_bytes()).chain([&b"\xa0"[..]]);
    all.find(|separator| text.starts_with(separator)).map(<[u8]>::len)
}

pub fn is_in_a_separator(byte: u8) -> bool {
    SEPARATORS.iter().any(|separator| separator.as_bytes().contains(&byte))
}
