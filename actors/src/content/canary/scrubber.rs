//! Hides canaries in text that is about to be stored or shown.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use super::search::Finder;
use super::spellings::Spellings;
use crate::redact::REDACTED;

/// A longer text is searched in pieces that end with a line, so that its size alone never overruns a search.
const PIECE_BYTES: usize = 1 << 20;
/// The words of a phrase can each have a line, so a piece begins this far before the end of the last.
const OVERLAP_BYTES: usize = 4_096;
/// There is room for all that can be typed in a window, beside the canaries of many.
const MAX_HIDDEN_VALUES: usize = 12_288;

/// The default hides nothing. It has no `Debug`, because it holds the values.
#[derive(Clone, Default)]
pub struct Scrubber {
    finder: Option<Arc<Finder>>,
    /// In lower case, and in order.
    values: Arc<BTreeSet<String>>,
    spans_lines: bool,
    hides_everything: bool,
}

impl Scrubber {
    pub fn new(values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let values = values.into_iter().map(|value| value.as_ref().to_owned());
        let values: Vec<_> = values.filter(|value| !value.trim().is_empty()).collect();
        Self {
            finder: (!values.is_empty()).then(|| Arc::new(Finder::of(&values, Spellings::to_hide(&values)))),
            values: Arc::new(values.iter().map(|value| value.to_lowercase()).collect()),
            spans_lines: values.iter().any(|value| value.contains('\n')),
            hides_everything: false,
        }
    }

    /// For when any text could hold a value that is not known.
    pub(crate) fn of_everything() -> Self {
        Self { hides_everything: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.finder.is_none() && !self.hides_everything
    }

    /// Whether `text` has a canary in any form, or could not be searched in full.
    pub fn is_in(&self, text: &str) -> bool {
        !self.ranges_in(text).is_empty()
    }

    pub(crate) fn has_value_that_begins_with(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.values.range(text.clone()..).next().is_some_and(|value| value.starts_with(&text))
    }

    /// `text` with each form of a canary replaced. A piece that could not be searched in full is replaced as a whole.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (mut scrubbed, mut copied) = (String::new(), 0);
        for range in self.ranges_in(text) {
            scrubbed.extend([&text[copied..range.start], REDACTED]);
            copied = range.end;
        }
        if copied == 0 { text.into() } else { (scrubbed + &text[copied..]).into() }
    }

    /// Replaces each segment of a path that has any of a canary.
    pub(crate) fn scrub_segments(&self, text: &str) -> Option<String> {
        let segments: Vec<_> = text.split('/').collect();
        let hits = self.hits_in_joined(&segments, "/");
        let shown = segments.iter().zip(&hits).map(|(segment, is_hit)| if *is_hit { REDACTED } else { segment });
        hits.contains(&true).then(|| shown.collect::<Vec<_>>().join("/"))
    }

    /// Those of `texts` that have a canary, or a piece of one that they have together, as the words of a list do.
    pub(crate) fn holders_among(&self, texts: &[String]) -> HashSet<String> {
        let distinct: HashSet<_> = texts.iter().collect();
        let mut holders: HashSet<_> = distinct.into_iter().filter(|text| self.is_in(text)).cloned().collect();
        let others: Vec<_> = texts.iter().filter(|text| !holders.contains(*text)).map(String::as_str).collect();
        if let (Some(finder), [_, _, ..]) = (&self.finder, &others[..]) {
            let is_hit = self.hits_in_joined(&others, ",");
            holders.extend(others.iter().zip(is_hit).filter(|(_, is_hit)| *is_hit).map(|(text, _)| (*text).into()));
            holders.extend(finder.phrases.pieces_among(&others).into_iter().map(Into::into));
        }
        holders
    }

    /// For each piece, whether it has any of a canary once all are joined.
    fn hits_in_joined(&self, pieces: &[&str], separator: &str) -> Vec<bool> {
        let (ranges, mut start) = (self.ranges_in(&pieces.join(separator)), 0);
        let mut hits = Vec::new();
        for piece in pieces {
            let next = ranges.get(ranges.partition_point(|range| range.end <= start));
            hits.push(!piece.is_empty() && next.is_some_and(|range| range.start < start + piece.len()));
            start += piece.len() + separator.len();
        }
        hits
    }

    /// Where the canaries are, in order and apart from each other.
    pub fn ranges_in(&self, text: &str) -> Vec<Range<usize>> {
        let Some(finder) = &self.finder else {
            return Vec::from_iter((self.hides_everything && !text.is_empty()).then_some(0..text.len()));
        };
        let (mut ranges, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let line_end = text.as_bytes()[start..].get(PIECE_BYTES..).and_then(|far| memchr::memchr(b'\n', far));
            let end = match line_end {
                Some(at) if !self.spans_lines => start + PIECE_BYTES + at + 1,
                _ => text.len(),
            };
            for range in finder.places_to_hide(&text[start..end]) {
                ranges.push(text.floor_char_boundary(start + range.start)..text.ceil_char_boundary(start + range.end));
            }
            start = if end < text.len() { text.floor_char_boundary(end - OVERLAP_BYTES) } else { end };
        }
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, kept| {
            let overlaps = later.start < kept.end;
            kept.end = if overlaps { kept.end.max(later.end) } else { kept.end };
            overlaps
        });
        ranges
    }
}

/// The values that have been named so far. Past their bound none is forgotten: all text is hidden.
#[derive(Default)]
pub struct HiddenValues {
    values: BTreeSet<String>,
    /// Whether there is a value that nobody knows, which any text could hold.
    has_unknown: bool,
    scrubber: Option<Scrubber>,
}

impl HiddenValues {
    pub fn add(&mut self, values: impl IntoIterator<Item = impl Into<String>>) {
        for value in values {
            if self.values.len() <= MAX_HIDDEN_VALUES && self.values.insert(value.into()) {
                self.scrubber = None;
            }
        }
    }

    pub fn add_unknown(&mut self) {
        (self.has_unknown, self.scrubber) = (true, None);
    }

    pub fn scrubber(&mut self) -> Scrubber {
        let make = || match self.values.len() {
            ..=MAX_HIDDEN_VALUES if !self.has_unknown => Scrubber::new(&self.values),
            _ => Scrubber::of_everything(),
        };
        self.scrubber.get_or_insert_with(make).clone()
    }
}
