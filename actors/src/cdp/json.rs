//! A JSON reader for the few frames that come with every request.
//!
//! It steps over headers and stacks without building or checking them, which makes it several times faster than
//! serde_json on these frames, and it accepts the lone surrogates that Chromium sends. It reads every valid document
//! as serde_json does. It notices a document that is cut off, but is no validator.

use std::borrow::Cow;

use wide::u8x16;

/// The text is not JSON of the expected shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

pub type Read<T> = Result<T, Malformed>;

/// The inside of a JSON string, with its escapes still in place.
#[derive(Clone, Copy, Default)]
pub struct Text<'a> {
    raw: &'a str,
    escaped: bool,
}

impl<'a> Text<'a> {
    pub fn raw_len(self) -> usize {
        self.raw.len()
    }

    /// A lone surrogate becomes U+FFFD.
    #[inline]
    pub fn decode(self) -> Cow<'a, str> {
        if self.escaped { Cow::Owned(unescape(self.raw)) } else { Cow::Borrowed(self.raw) }
    }
}

pub fn unescape(raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    let mut rest = raw;
    loop {
        let plain = find_special(rest.as_bytes(), 0).unwrap_or(rest.len());
        text.push_str(&rest[..plain]);
        let mut escape = rest[plain..].chars();
        let (Some(_backslash), Some(code)) = (escape.next(), escape.next()) else { return text };
        rest = escape.as_str();
        text.push(match code {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'b' => '\u{8}',
            'f' => '\u{c}',
            'u' => take_unicode_escape(&mut rest).unwrap_or(char::REPLACEMENT_CHARACTER),
            itself => itself,
        });
    }
}

/// Reads the digits after `\u`, and the second half if they begin a surrogate pair. `None` is a lone surrogate.
pub fn take_unicode_escape(rest: &mut &str) -> Option<char> {
    let unit = |text: &str| u16::from_str_radix(text.get(..4)?, 16).ok();
    let first = unit(rest)?;
    *rest = &rest[4..];
    if let Some(whole) = char::from_u32(first.into()) {
        return Some(whole);
    }
    let second = unit(rest.strip_prefix("\\u")?)?;
    let pair = char::decode_utf16([first, second]).next()?.ok()?;
    *rest = &rest[6..];
    Some(pair)
}

/// The next quote or backslash. Looks at 16 bytes at a time: most strings are too short for `memchr` to pay off.
#[inline(always)]
pub fn find_special(bytes: &[u8], mut at: usize) -> Option<usize> {
    while let Some(chunk) = bytes.get(at..)?.first_chunk() {
        let equal_to = |byte| u8x16::from_array(*chunk).simd_eq(u8x16::splat(byte));
        let found = (equal_to(b'"') | equal_to(b'\\')).to_bitmask();
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += chunk.len();
    }
    bytes[at..].iter().position(|byte| matches!(byte, b'"' | b'\\')).map(|offset| at + offset)
}

/// Where the next quote is, or the backslashes right before it. Chromium writes a binary body as millions of `\u`
/// escapes, which this passes in one step.
#[cold]
fn skip_to_quote(bytes: &[u8], from: usize) -> Read<usize> {
    let quote = from + memchr::memchr(b'"', &bytes[from..]).ok_or(Malformed)?;
    Ok(quote - bytes[from..quote].iter().rev().take_while(|byte| **byte == b'\\').count())
}

#[cold]
fn padded(end: &[u8]) -> [u8; 16] {
    std::array::from_fn(|at| end.get(at).copied().unwrap_or(b' '))
}

pub struct JsonReader<'a> {
    text: &'a str,
    at: usize,
    stopped: bool,
}

impl<'a> JsonReader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, stopped: false }
    }

    /// Calls `member` with each key. It must read or skip that key's value.
    #[inline]
    pub fn object(&mut self, mut member: impl FnMut(&str, &mut Self) -> Read<()>) -> Read<()> {
        self.expect(b'{')?;
        if self.peek()? == b'}' {
            return self.expect(b'}');
        }
        loop {
            let key = self.string()?;
            self.expect(b':')?;
            if self.peek()? == b'n' {
                // A null member reads as an absent one.
                self.skip()?;
            } else {
                member(&key.decode(), self)?;
            }
            if self.stopped {
                return Ok(());
            }
            if self.peek()? != b',' {
                return self.expect(b'}');
            }
            self.at += 1;
        }
    }

    /// Leaves the rest of the document unread, if `condition` holds.
    #[inline]
    pub fn stop_if(&mut self, condition: bool) {
        self.stopped |= condition;
    }

    #[inline(always)]
    pub fn string(&mut self) -> Read<Text<'a>> {
        self.expect(b'"')?;
        let start = self.at;
        let escaped = self.finish_string()?;
        Ok(Text { raw: self.text.get(start..self.at - 1).ok_or(Malformed)?, escaped })
    }

    pub fn number(&mut self) -> Read<f64> {
        self.raw()?.parse().map_err(|_| Malformed)
    }

    pub fn boolean(&mut self) -> Read<bool> {
        self.raw()?.parse().map_err(|_| Malformed)
    }

    /// The source text of the next value.
    pub fn raw(&mut self) -> Read<&'a str> {
        self.peek()?;
        let start = self.at;
        self.skip()?;
        self.text.get(start..self.at).ok_or(Malformed)
    }

    #[inline]
    pub fn skip(&mut self) -> Read<()> {
        match self.peek()? {
            b'"' => {
                self.at += 1;
                self.finish_string().map(drop)
            }
            b'{' | b'[' => self.skip_nested(),
            _ => {
                let ends = |byte: &u8| matches!(byte, b',' | b'}' | b']' | b'\0'..=b' ');
                let length = self.text.as_bytes()[self.at..].iter().position(ends).ok_or(Malformed)?;
                self.at += length;
                if length == 0 { Err(Malformed) } else { Ok(()) }
            }
        }
    }

    /// Only brackets and backslashes are looked at one by one. Of the quotes between them it matters only how many there are.
    fn skip_nested(&mut self) -> Read<()> {
        let (bytes, mut at, mut depth, mut quotes) = (self.text.as_bytes(), self.at, 0usize, 0);
        while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty()) {
            let chunk = u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
            // A square bracket differs from its brace in this one bit.
            let as_braces = chunk | u8x16::splat(0x20);
            let brackets = as_braces.simd_eq(u8x16::splat(b'{')) | as_braces.simd_eq(u8x16::splat(b'}'));
            let marks = (brackets | chunk.simd_eq(u8x16::splat(b'\\'))).to_bitmask();
            let quotes_here = chunk.simd_eq(u8x16::splat(b'"')).to_bitmask();
            if marks == 0 {
                (at, quotes) = (at + 16, quotes ^ quotes_here);
                continue;
            }
            let offset = marks.trailing_zeros() as usize;
            (at, quotes) = (at + offset + 1, quotes ^ quotes_here & ((1 << offset) - 1));
            match rest[offset] {
                b'\\' => at += 1,
                _ if quotes.count_ones() % 2 == 1 => {}
                b'{' | b'[' => depth += 1,
                _ if depth > 1 => depth -= 1,
                _ => {
                    self.at = at;
                    return Ok(());
                }
            }
        }
        Err(Malformed)
    }

    /// Moves past the closing quote, and says whether there were escapes.
    #[inline(always)]
    fn finish_string(&mut self) -> Read<bool> {
        let bytes = self.text.as_bytes();
        let (mut at, mut escaped) = (self.at, false);
        loop {
            at = find_special(bytes, at).ok_or(Malformed)?;
            if bytes[at] == b'"' {
                self.at = at + 1;
                return Ok(escaped);
            }
            at = if bytes.get(at + 1) == Some(&b'u') { skip_to_quote(bytes, at + 2)? } else { at + 2 };
            escaped = true;
        }
    }

    #[inline(always)]
    fn peek(&mut self) -> Read<u8> {
        loop {
            match *self.text.as_bytes().get(self.at).ok_or(Malformed)? {
                b'\0'..=b' ' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    fn expect(&mut self, wanted: u8) -> Read<()> {
        let found = self.peek()?;
        self.at += 1;
        if found == wanted { Ok(()) } else { Err(Malformed) }
    }
}
