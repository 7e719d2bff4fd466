//! Finds, in one pass, the runs of characters that may be encoded text, a number, or the anchor of a phrase.
//!
//! Each shape is a lane of bits in one word. A bit is set if the text so far ends with that much of the shape.
//! One bit stays clear between two lanes, so that nothing is carried from one into the next.

use std::ops::Range;

use super::named::MIN_DIGITS;
use super::needles::HEAD;
use super::numbers::{Number, is_in_a_separator};
use super::phrases::Phrases;
use crate::content::radix::Radix;

#[derive(Clone, Copy)]
pub enum Shape {
    Text(Radix),
    Number,
    Anchor,
}

pub struct Runs {
    /// For each byte, the places in the lanes at which it can stand.
    fits: [u64; 256],
    firsts: u64,
    lasts: u64,
    /// Each with its last bit and its length.
    lanes: Vec<(Shape, u64, usize)>,
    /// The bytes that a form of a canary can have.
    is_text: [bool; 256],
}

impl Runs {
    pub fn of(values: &[String], has_other_letters: bool, numbers: &[Number], phrases: &Phrases) -> Self {
        let is_usual =
            |byte: u8| matches!(byte, b' '..=b'~' | b'\t' | b'\r' | b'\n') || has_other_letters && byte > 127;
        let mut is_text = std::array::from_fn(|byte| is_usual(byte as u8));
        for byte in values.iter().flat_map(|value| value.bytes()) {
            is_text[usize::from(byte)] = true;
        }
        let mut runs = Self { fits: [0; 256], firsts: 0, lasts: 0, lanes: Vec::new(), is_text };
        // Wherever a head begins, two whole groups of Base64 lie inside it.
        for (radix, length) in [(Radix::Base64, 8), (Radix::Hex, 2 * HEAD)] {
            runs.add(Shape::Text(radix), length, |place, byte| {
                radix.digit(byte).is_some_and(|digit| can_encode_text(&is_text, radix, place, digit))
            });
        }
        if let Some(fewest) = numbers.iter().map(Number::digit_count).min() {
            runs.add(Shape::Number, fewest.min(MIN_DIGITS), |place, byte| match place {
                0 => byte.is_ascii_digit() && numbers.iter().any(|number| number.can_begin_with(byte)),
                _ => byte.is_ascii_digit() || is_in_a_separator(byte),
            });
        }
        if phrases.key_bytes > 0 {
            let mut is_in_a_key = vec![[false; 256]; phrases.key_bytes];
            for (place, byte) in phrases.keys().flat_map(|key| key.iter().enumerate()) {
                is_in_a_key[place][usize::from(*byte)] = true;
            }
            runs.add(Shape::Anchor, phrases.key_bytes, |place, byte| {
                is_in_a_key[place][usize::from(byte.to_ascii_lowercase())]
            });
        }
        runs
    }

    fn add(&mut self, shape: Shape, length: usize, fits: impl Fn(usize, u8) -> bool) {
        let first = (u64::BITS - self.lasts.leading_zeros()) as usize + 1;
        for (place, byte) in (0..length).flat_map(|place| (0..=u8::MAX).map(move |byte| (place, byte))) {
            self.fits[usize::from(byte)] |= u64::from(fits(place, byte)) << (first + place);
        }
        let last = 1 << (first + length - 1);
        (self.firsts, self.lasts) = (self.firsts | 1 << first, self.lasts | last);
        self.lanes.push((shape, last, length));
    }

    /// Calls `found` with the start of each place that has a shape.
    #[inline]
    pub fn find(&self, text: &[u8], mut found: impl FnMut(Shape, usize)) {
        let (mut state, mut end) = (0, 0);
        while let Some((length, next_state)) = self.read_to_a_shape(&text[end..], state) {
            (end, state) = (end + length, next_state);
            for (shape, _, length) in self.lanes.iter().filter(|(_, last, _)| state & last != 0) {
                found(*shape, end - length);
            }
        }
    }

    /// How many bytes it takes until a shape ends, and the state there. Inlined, this loop runs short of registers.
    #[inline(never)]
    fn read_to_a_shape(&self, text: &[u8], mut state: u64) -> Option<(usize, u64)> {
        let last = text.iter().position(|byte| {
            state = (2 * state + self.firsts) & self.fits[usize::from(*byte)];
            state & self.lasts != 0
        })?;
        Some((last + 1, state))
    }

    /// The bits around `bit` that decode to text.
    #[inline]
    pub fn text_around(&self, text: &[u8], radix: Radix, bit: usize) -> Range<usize> {
        let is_text = |bit: &usize| radix.byte_at(text, *bit).is_some_and(|byte| self.is_text[usize::from(byte)]);
        let before = (1..=bit / 8).map(|bytes| bit - 8 * bytes).take_while(is_text).count();
        bit - 8 * before..bit + 8 * (bit..).step_by(8).take_while(is_text).count()
    }
}

/// Whether the bits of `digit`, at this place after the start of a byte, can all be bits of text.
fn can_encode_text(is_text: &[bool; 256], radix: Radix, place: usize, digit: u8) -> bool {
    let shift = 16 - radix.bits() - place * radix.bits() % 8;
    let (bits, mask) = (u16::from(digit) << shift, ((1u16 << radix.bits()) - 1) << shift);
    let fits = |(bits, mask): (u8, u8)| (0..=u8::MAX).any(|byte| is_text[usize::from(byte)] && byte & mask == bits);
    bits.to_be_bytes().into_iter().zip(mask.to_be_bytes()).all(fits)
}
