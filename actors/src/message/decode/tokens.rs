//! The smallest pieces of JSON. The decoder and the one-pass reader share them, and so agree on what is JSON.

use std::ops::Range;

use super::tree::Kind;
use crate::cdp::json::find_special;

/// Each method gives `None` if the text does not go on with what it reads.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0 }
    }

    /// Where the inside of the string is, and whether it has escapes.
    #[inline(always)]
    pub fn string(&mut self) -> Option<(Range<usize>, bool)> {
        self.take(b'"')?;
        let (start, mut has_escapes) = (self.at, false);
        loop {
            let at = find_special(self.bytes, self.at)?;
            if self.bytes[at] == b'"' {
                self.at = at + 1;
                return Some((start..at, has_escapes));
            }
            match &self.bytes[at + 1..] {
                [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => {}
                [b'u', a, b, c, d, ..] if [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit) => {}
                _ => return None,
            }
            (self.at, has_escapes) = (at + 2, true);
        }
    }

    /// A null, a boolean or a number.
    #[inline(always)]
    pub fn literal(&mut self) -> Option<(Kind, Range<usize>)> {
        let rest = &self.bytes[self.at..];
        let (kind, length) = match rest {
            [b'n', b'u', b'l', b'l', ..] => (Kind::Null, 4),
            [b't', b'r', b'u', b'e', ..] => (Kind::Bool, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Bool, 5),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                let in_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
                (Kind::Number, rest.iter().take_while(in_number).count())
            }
            _ => return None,
        };
        self.at += length;
        Some((kind, self.at - length..self.at))
    }

    /// Steps over white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    pub fn take(&mut self, wanted: u8) -> Option<()> {
        (self.bytes.get(self.at) == Some(&wanted) || self.peek() == Some(wanted)).then(|| self.at += 1)
    }
}
