//! One field: its name, and which of the values that it goes through are worth keeping.

use std::sync::Arc;

use crate::content::canary::{MIN_NATIONAL_DIGITS, is_searchable};
use crate::redact::is_safe_segment;
use crate::summary::{TYPED, TYPED_UNNAMED};

const MAX_NAME_BYTES: usize = 34;
/// A value that is half typed is looked for by this much of its beginning.
const HEAD_CHARS: usize = 16;
/// The longest e-mail address or number that is kept at each of its keys.
const MAX_HASHED_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The field had it between two keys.
    Half,
    /// The field had it before some of it was deleted.
    Longest,
    /// The field has it still, or had it until it was replaced or cleared.
    Whole,
    /// It is one of the secrets that are withheld from an agent, and is followed whatever it is like.
    Secret,
}

#[derive(Default)]
pub struct Field {
    value: String,
    has_grown: bool,
}

impl Field {
    pub fn value(&self) -> &str {
        &self.value
    }

    /// Takes the lines that are new in the field, and calls `keep` with what it had before them.
    pub fn enter(&mut self, lines: Vec<String>, mut keep: impl FnMut(&str, Stage)) {
        let is_one_line = lines.len() == 1;
        for new in lines {
            let old = std::mem::replace(&mut self.value, new);
            let grows = self.value.len() > old.len();
            let (shorter, longer) = if grows { (&old, &self.value) } else { (&self.value, &old) };
            // A mask is read only now and then, so several keys can have come since.
            let goes_on = grows && !is_searchable(&old) && self.value.starts_with(&old);
            if !(is_one_line && (goes_on || is_one_key_apart(shorter, longer))) {
                keep(&old, Stage::Whole);
            } else if self.has_grown && !grows {
                keep(without_scheme(&old), Stage::Longest);
            } else if !is_short_number(&old) {
                keep(if may_be_hashed(&old) { &old } else { head_of(&old) }, Stage::Half);
            }
            self.has_grown = grows;
        }
    }
}

/// Whether `longer` is `shorter` with a character put in, or with two, as a mask does that adds a separator.
fn is_one_key_apart(shorter: &str, longer: &str) -> bool {
    let same_at_start = shorter.bytes().zip(longer.bytes()).take_while(|(a, b)| a == b).count();
    longer.as_bytes().ends_with(&shorter.as_bytes()[same_at_start..])
        && longer.chars().count() <= shorter.chars().count() + 2
}

/// The beginning of a value, such as `Checkout`, can be a part of many a name that an app sends.
pub fn is_one_word(text: &str) -> bool {
    let word = text.trim_end();
    word.chars().count() < HEAD_CHARS && word.chars().all(char::is_alphabetic)
}

/// On its way to `1234567890`, a field has `123456789`, which is many a test's id.
fn is_short_number(text: &str) -> bool {
    !text.contains(char::is_alphabetic) && text.bytes().filter(u8::is_ascii_digit).count() < MIN_NATIONAL_DIGITS
}

/// Every address on the web begins alike, so that part would be found everywhere.
fn without_scheme(value: &str) -> &str {
    let link = value.split_once("://").filter(|(scheme, _)| !scheme.contains(' '));
    link.map_or(value, |(_, rest)| rest.strip_prefix("www.").unwrap_or(rest))
}

fn head_of(value: &str) -> &str {
    let value = without_scheme(value);
    value.char_indices().nth(HEAD_CHARS).map_or(value, |(end, _)| &value[..end])
}

/// The e-mail addresses in a longer line. An app sends each of a list by itself.
pub fn addresses_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|letter: char| letter.is_whitespace() || ",;:<>()\"".contains(letter));
    // A package and its version, as in `react@18.2.0`, are no address.
    let has_top_domain = |word: &str| word.rsplit_once('.').is_some_and(|(_, top)| top.len() > 1 && is_one_word(top));
    let words = words.map(|word| word.trim_end_matches(['.', '!', '?']));
    words.filter(move |word| is_address(word) && has_top_domain(word) && *word != line.trim())
}

fn is_address(text: &str) -> bool {
    text.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && domain.contains('.'))
}

/// Trackers hash an e-mail address or a number as soon as it looks like one. And the search for the
/// beginning of a number does not find a longer one.
pub fn may_be_hashed(value: &str) -> bool {
    value.len() <= MAX_HASHED_BYTES && (is_address(value) || !value.contains(char::is_alphabetic))
}

/// The canary's name, from the first of the page's names that is a plain word. Others may be data, or new on each load.
pub fn name_among(names: &[String]) -> Arc<str> {
    for name in names {
        // Forms name their fields as in `user[email]` and `user.email`, and `autocomplete` as in `shipping email`.
        let word = name.rsplit(['[', ']', '.', ' ']).find(|word| !word.is_empty()).unwrap_or_default();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-[]. ".contains(&byte));
        let is_word = word.len() <= MAX_NAME_BYTES && word.starts_with(|first: char| first.is_ascii_alphabetic());
        if is_plain && is_word && is_safe_segment(word) {
            return format!("{TYPED}.{word}").into();
        }
    }
    TYPED_UNNAMED.into()
}
