//! Finds the spellings that are looked for as they are, however many there are, without looking at most bytes.

use std::ops::Range;

use super::phrases::begins_with;
use super::spellings::Spelling;

/// No canary is shorter. Needles are looked up by this much of their start.
pub const HEAD: usize = 8;
const GRAM: usize = 4;
/// Every head in a text has a whole gram at a multiple of this, so only those places are looked at.
const STRIDE: usize = HEAD - GRAM + 1;
const GRAM_BITS: u32 = 18;

pub struct Needles {
    /// Each with its head, in the order of those.
    needles: Vec<(u64, Spelling)>,
    /// Those that have no whole head. Only a secret that is to be hidden has any.
    short: Vec<Spelling>,
    pub shortest: usize,
    grams: Vec<u64>,
}

impl Needles {
    pub fn new(spellings: Vec<Spelling>) -> Self {
        let (mut needles, mut short, mut grams) = (Vec::new(), Vec::new(), vec![0; 1 << (GRAM_BITS - 6)]);
        for needle in spellings {
            let Some(head) = head_of(&needle.bytes) else {
                short.push(needle);
                continue;
            };
            for (word, bit) in needle.bytes[..HEAD].array_windows().map(place_of) {
                grams[word] |= bit;
            }
            needles.push((head, needle));
        }
        needles.sort_by_key(|(head, _)| *head);
        let shortest = short.iter().map(|needle| needle.bytes.len()).min().unwrap_or(HEAD);
        Self { needles, short, shortest, grams }
    }

    /// Calls `found` for each needle in `text` until it says to stop. `None` if the text was not searched to its end.
    pub fn find(&self, text: &[u8], mut found: impl FnMut(&Spelling, Range<usize>) -> bool) -> Option<()> {
        let mut try_at = |needle: &Spelling, start: usize| {
            let place = start..start + needle.bytes.len();
            let is_there =
                begins_with(&text[start..], &needle.bytes) && !(needle.is_whole_word && is_in_a_name(text, &place));
            (!is_there || found(needle, place)).then_some(())
        };
        for needle in &self.short {
            for start in 0..text.len() {
                try_at(needle, start)?;
            }
        }
        let mut at = 0;
        while let Some(gram) = text.get(at..).and_then(<[u8]>::first_chunk) {
            let (word, bit) = place_of(gram);
            if self.grams[word] & bit != 0 {
                for start in at.saturating_sub(STRIDE - 1)..=at {
                    if !self.may_have_head(&text[start..]) {
                        continue;
                    }
                    for needle in self.with_head_of(&text[start..]) {
                        try_at(needle, start)?;
                    }
                }
            }
            at += STRIDE;
        }
        Some(())
    }

    /// One gram often matches by chance. The first and the last of a head together seldom do.
    fn may_have_head(&self, text: &[u8]) -> bool {
        let is_known = |gram| {
            let (word, bit) = place_of(gram);
            self.grams[word] & bit != 0
        };
        text.get(..HEAD).is_some_and(|head| head.as_chunks().0.iter().all(is_known))
    }

    fn with_head_of(&self, text: &[u8]) -> impl Iterator<Item = &Spelling> {
        let wanted = head_of(text);
        let first = self.needles.partition_point(|(head, _)| Some(*head) < wanted);
        self.needles[first..].iter().take_while(move |(head, _)| Some(*head) == wanted).map(|(_, needle)| needle)
    }
}

/// In binary data a length comes before a string, and what comes after it can look like a letter.
fn is_in_a_name(text: &[u8], place: &Range<usize>) -> bool {
    let (before, after) = (&text[..place.start], &text[place.end..]);
    let is_in_text = before.last().is_none_or(|byte| matches!(byte, b' '..=b'~'));
    is_in_text && (goes_on_in(before.iter().rev()) || goes_on_in(after.iter()))
}

/// Whether the bytes beside a word, from the nearest on, are more of a name. An escape counts as more, since the text
/// is searched again without its escapes.
fn goes_on_in<'a>(mut beside: impl Iterator<Item = &'a u8>) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    match beside.next() {
        Some(b' ' | b'+') => beside.next().is_some_and(is_letter),
        nearest => nearest.is_some_and(|byte| is_letter(byte) || b"_-%".contains(byte)),
    }
}

/// It is the same in either letter case.
fn head_of(text: &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(*text.first_chunk()?) | 0x2020_2020_2020_2020)
}

/// The word and the bit of a gram, whatever its letter case.
#[inline]
fn place_of(gram: &[u8; GRAM]) -> (usize, u64) {
    let hash = (u32::from_le_bytes(*gram) | 0x2020_2020).wrapping_mul(0x9e37_79b1) >> (32 - GRAM_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}
