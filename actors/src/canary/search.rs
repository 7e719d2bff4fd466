//! Looks for canaries in any bytes, by undoing each encoding that a piece of them may have and looking again.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;

use super::escapes::Escape;
use super::needles::{HEAD, Needles};
use super::runs::{Radix, Runs, Shape};
use crate::cdp::hash_bytes;
use crate::compression::{Compression, MAX_DECODED_BYTES, STREAM_BYTES};

/// The decoder's four layers, three forms inside them, and the escapes of the JSON that holds those.
const MAX_DEPTH: u8 = 10;
/// The bytes that one search may look at, in all their decodings together.
const MAX_WORK: usize = 8 * MAX_DECODED_BYTES;
/// What a find is charged, to bound their number.
const FIND_WORK: usize = 256;

/// What is prepared once for a set of values. It holds them, so it has no `Debug`.
pub struct Finder {
    needles: Needles,
    runs: Runs,
    is_ascii: bool,
}

pub struct Found {
    /// Its place among the finder's values.
    pub canary: usize,
    pub range: Range<usize>,
    /// From the inside out.
    pub encodings: SmallVec<[&'static str; 3]>,
}

/// Why a search did not see everything.
#[derive(Clone, Copy)]
pub enum Overrun {
    Size,
    Depth,
}

/// The search of one message, whose parts share its bounds.
pub struct Search<'a> {
    finder: &'a Finder,
    work_left: usize,
    pub overrun: Option<Overrun>,
}

impl Finder {
    pub fn of(values: &[String]) -> Self {
        let needles = Needles::of(values);
        let is_ascii = values.iter().all(|value| value.is_ascii());
        Self { runs: Runs::of(values, needles.has_numbers()), needles, is_ascii }
    }

    pub fn search(&self) -> Search<'_> {
        Search { finder: self, work_left: MAX_WORK, overrun: None }
    }
}

impl Search<'_> {
    /// The canaries in `text`, each place in its simplest form.
    pub fn find(&mut self, text: &[u8]) -> Vec<Found> {
        self.in_bytes(text, 0)
    }

    fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        if self.work_left == 0 {
            self.overrun = Some(Overrun::Size);
        }
        self.work_left > 0
    }

    /// What one stream gives as far as it is valid, and whether it is all of `input`.
    pub fn inflate(&mut self, compression: Compression, mut input: &[u8]) -> (Vec<u8>, bool) {
        if !self.spend(STREAM_BYTES) {
            return (Vec::new(), false);
        }
        let mut output = Vec::with_capacity((input.len() * 8).min(STREAM_BYTES));
        let is_valid = compression.inflate(&mut input, MAX_DECODED_BYTES + 1, &mut output).is_ok();
        self.spend(output.len());
        if output.len() > MAX_DECODED_BYTES {
            self.overrun = Some(Overrun::Size);
        }
        (output, is_valid && input.is_empty())
    }

    /// Bytes that may have compression on a line of its own, as the files of a form and of an envelope do.
    fn in_bytes(&mut self, bytes: &[u8], depth: u8) -> Vec<Found> {
        let mut found = self.in_text(bytes, depth, &mut Vec::new());
        for start in [0].into_iter().chain(memchr::memchr_iter(b'\n', bytes).map(|at| at + 1)) {
            // Words can begin like zlib, but none goes on like it for long.
            if Compression::marked_in(&bytes[start..]).is_some() && !bytes[start..].iter().take(16).all(is_printable) {
                found.extend(self.in_compressed(&bytes[start..], start..bytes.len(), depth));
            }
        }
        found
    }

    fn in_compressed(&mut self, bytes: &[u8], source: Range<usize>, depth: u8) -> Vec<Found> {
        let Some(compression) = Compression::marked_in(bytes).filter(|_| self.may_go_below(depth)) else {
            return Vec::new();
        };
        let (inflated, _) = self.inflate(compression, bytes);
        lifted(self.in_bytes(&inflated, depth + 1), None, |_| source.clone()).collect()
    }

    fn may_go_below(&mut self, depth: u8) -> bool {
        if depth >= MAX_DEPTH {
            self.overrun.get_or_insert(Overrun::Depth);
        }
        depth < MAX_DEPTH
    }

    /// `seen` has the hashes of the texts that undoing escapes in another order has led to.
    fn in_text(&mut self, text: &[u8], depth: u8, seen: &mut Vec<u64>) -> Vec<Found> {
        let (finder, mut found) = (self.finder, Vec::new());
        if text.len() < HEAD || !self.spend(text.len()) {
            return found;
        }
        let searched = finder.needles.find(text, |needle, range| {
            found.push(Found { canary: needle.canary, range, encodings: needle.hash.into_iter().collect() });
            self.spend(FIND_WORK)
        });
        self.overrun = self.overrun.or(searched.is_none().then_some(Overrun::Size));
        self.in_runs(text, depth, &mut found);
        for escape in Escape::ALL.into_iter().filter(|escape| *escape != Escape::UpperCase || !finder.is_ascii) {
            let Some(unescaped) = escape.undo(text) else { continue };
            let hash = hash_bytes(&unescaped.text);
            if !seen.contains(&hash) && self.may_go_below(depth) && self.spend(seen.len()) {
                seen.push(hash);
                let inner = self.in_text(&unescaped.text, depth + 1, seen);
                found.extend(lifted(inner, escape.name(), |range| unescaped.source_of(range)));
            }
        }
        found.sort_by_key(|it| (it.canary, it.range.start, Reverse(it.range.end), it.encodings.len()));
        found.dedup_by(|later, kept| later.canary == kept.canary && later.range.end <= kept.range.end);
        found
    }

    fn in_runs(&mut self, text: &[u8], depth: u8, found: &mut Vec<Found>) {
        let finder = self.finder;
        // For each radix and alignment, the bit up to which it has been decoded.
        let mut decoded_until = [[0; 8]; 2];
        finder.runs.find(text, |shape, start| match shape {
            _ if self.work_left == 0 => {}
            Shape::Number if start > 0 && text[start - 1].is_ascii_digit() => {}
            Shape::Number => {
                for (canary, end) in finder.needles.numbers_at(text, start).filter(|_| self.spend(FIND_WORK)) {
                    found.push(Found { canary, range: start..end, encodings: SmallVec::new() });
                }
            }
            Shape::Text(radix) => {
                let bit = start * radix.bits();
                let until = &mut decoded_until[radix as usize][bit % 8];
                if bit >= *until {
                    let bits = finder.runs.text_around(text, radix, bit);
                    *until = bits.end;
                    if bits.len() >= 8 * HEAD && self.may_go_below(depth) {
                        let inner = self.in_text(&decode(text, radix, bits.clone()), depth + 1, &mut Vec::new());
                        found.extend(lifted(inner, Some(radix.name()), |range| radix.source_of(bits.start, range)));
                    }
                }
            }
            // These starts are short, so long Base64 of anything has many by chance.
            Shape::Compressed(_) if start > 0 && is_inside_a_word(&text[..start]) => {}
            Shape::Compressed(radix) => {
                let bit = start * radix.bits();
                let first = decode(text, radix, bit..bit + 24);
                if Compression::marked_in(&first).is_some() {
                    let bytes = decode(text, radix, bit..usize::MAX);
                    let source = radix.source_of(bit, &(0..bytes.len()));
                    self.spend(bytes.len());
                    found.extend(lifted(self.in_compressed(&bytes, source, depth), Some(radix.name()), Range::clone));
                }
            }
        });
    }
}

fn is_printable(byte: &u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace()
}

/// Whether what follows is in the middle of a long run. A short prefix, such as `0x` or `v1_`, does not make it so.
fn is_inside_a_word(before: &[u8]) -> bool {
    let is_digit = |byte: &u8| Radix::Base64.digit(*byte).is_some();
    before.last().is_some_and(u8::is_ascii_alphanumeric)
        && before.iter().rev().take(3).filter(|it| is_digit(it)).count() == 3
}

fn decode(text: &[u8], radix: Radix, bits: Range<usize>) -> SmallVec<[u8; 64]> {
    bits.step_by(8).map_while(|bit| radix.byte_at(text, bit)).collect()
}

/// Finds in a decoded text, as finds in the text that it came from.
fn lifted(
    inner: Vec<Found>,
    encoding: Option<&'static str>,
    source_of: impl Fn(&Range<usize>) -> Range<usize>,
) -> impl Iterator<Item = Found> {
    inner.into_iter().map(move |mut found| {
        found.range = source_of(&found.range);
        found.encodings.extend(encoding);
        found
    })
}
