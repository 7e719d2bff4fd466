//! Finds out what form some bytes have, layer by layer.

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::tree::{Kind, Tree};
use super::{Attempt, MAX_LAYERS, ValueId};
use crate::canary::Radix;
use crate::compression::Compression;
use crate::message::Unreadable;

const MAX_WORD_BYTES: usize = 32;
/// Fewer bytes than this are not worth setting a decompressor up for.
const MIN_UNMARKED_BYTES: usize = 8;
const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_decode_padding_mode(DecodePaddingMode::Indifferent)
    .with_decode_allow_trailing_bits(true);
static BASE64: [GeneralPurpose; 2] = [GeneralPurpose::new(&STANDARD, LENIENT), GeneralPurpose::new(&URL_SAFE, LENIENT)];

impl Tree {
    /// Adds a query, without its `?`, as an object.
    pub fn add_query(&mut self, query: &str) -> Result<ValueId, Unreadable> {
        let root = self.opening_strings(0, |tree| tree.query_fields(query))?;
        root.ok_or(Unreadable::UnknownText)
    }

    /// Adds a body or the payload of a socket message. A batch is a list.
    pub fn add_body(&mut self, bytes: &[u8]) -> Result<ValueId, Unreadable> {
        match self.any_form(bytes, 0)? {
            Some(root) => Ok(root),
            None if is_word(bytes.trim_ascii()) => self.add_bare(Kind::Null),
            None if str::from_utf8(bytes).is_ok() => Err(Unreadable::UnknownText),
            None => Err(Unreadable::UnknownBytes),
        }
    }

    /// `layers` are around `bytes` already.
    fn any_form(&mut self, bytes: &[u8], layers: u8) -> Attempt {
        if let Some(root) = self.known_form(bytes, layers)? {
            return Ok(Some(root));
        }
        for compression in
            Compression::UNMARKED.into_iter().filter(|_| bytes.len() >= MIN_UNMARKED_BYTES && !is_word(bytes))
        {
            if let Some(root) = self.compressed(compression, bytes, layers)? {
                return Ok(Some(root));
            }
        }
        Ok(None)
    }

    fn known_form(&mut self, bytes: &[u8], layers: u8) -> Attempt {
        if let Some(compression) = Compression::marked_in(bytes)
            && let Some(root) = self.compressed(compression, bytes, layers)?
        {
            return Ok(Some(root));
        }
        let framed = |tree: &mut Self| tree.envelope(bytes)?.map_or_else(|| tree.multipart(bytes), |id| Ok(Some(id)));
        if let Some(root) = self.opening_strings(layers, framed)? {
            return Ok(Some(root));
        }
        let Ok(text) = simdutf8::basic::from_utf8(bytes) else { return Ok(None) };
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).trim_ascii();
        match text.as_bytes().first() {
            None => Ok(None),
            Some(b'{' | b'[') => self.opening_strings(layers, |tree| tree.json(text)),
            Some(b'"') => self.whole_string(text, layers),
            Some(_) => self.unquoted(text, layers),
        }
    }

    /// A body that is one JSON string is what that string is.
    fn whole_string(&mut self, json: &str, layers: u8) -> Attempt {
        let Some(string) = self.json(json)? else { return Ok(None) };
        let text = self.value(string).text().into_owned();
        self.spend(text.len())?;
        Ok(self.inside(text.as_bytes(), layers)?.or(is_word(text.as_bytes()).then_some(string)))
    }

    fn unquoted(&mut self, text: &str, layers: u8) -> Attempt {
        if let Some(bytes) = self.unencoded(text)?
            && let Some(root) = self.inside(&bytes, layers)?
        {
            return Ok(Some(root));
        }
        if is_word(text.as_bytes()) {
            return Ok(None);
        }
        // Padded Base64 would pass for a form with one name and no value.
        let is_padded = text.len().is_multiple_of(4) && !text.trim_end_matches('=').contains(['=', '&']);
        self.opening_strings(layers, |tree| match tree.socket_io(text)? {
            None if is_padded || !text.contains('=') => tree.json(text),
            None => tree.form(text),
            packets => Ok(packets),
        })
    }

    /// Base64, or JSON that is percent-encoded as a whole.
    fn unencoded(&mut self, text: &str) -> Attempt<Vec<u8>> {
        let bytes = if text.starts_with('%') { Some(percent_decode_str(text).collect()) } else { from_base64(text) };
        let bytes = bytes.filter(|bytes: &Vec<u8>| bytes != text.as_bytes());
        self.spend(bytes.as_ref().map_or(0, Vec::len))?;
        Ok(bytes)
    }

    fn compressed(&mut self, compression: Compression, bytes: &[u8], layers: u8) -> Attempt {
        self.inflate(compression, bytes)?.map_or(Ok(None), |bytes| self.inside(&bytes, layers))
    }

    /// Decodes what came out of one more layer.
    fn inside(&mut self, bytes: &[u8], layers: u8) -> Attempt {
        self.any_form(bytes, one_more(layers)?)
    }

    /// Runs `decode`, and then decodes what the strings that it added hold.
    fn opening_strings(&mut self, layers: u8, decode: impl FnOnce(&mut Self) -> Attempt) -> Attempt {
        let first = self.nodes.len();
        let Some(root) = decode(self)? else { return Ok(None) };
        for id in first..self.nodes.len() {
            if self.nodes[id].kind == Kind::Text && may_hold_a_layer(self.raw(self.nodes[id].text)) {
                let text = self.value(id as ValueId).text().into_owned();
                self.nodes[id].held = self.held_by(text.trim_ascii(), layers)?.unwrap_or_default();
            }
        }
        Ok(Some(root))
    }

    fn held_by(&mut self, text: &str, layers: u8) -> Attempt {
        match text.as_bytes() {
            [b'{' | b'[' | b'"', ..] => {
                self.spend(text.len())?;
                // Only a string that does hold JSON is a layer too many.
                let json = |tree: &mut Self| tree.json(text)?.map(|held| one_more(layers).map(|_| held)).transpose();
                self.opening_strings(layers + 1, json)
            }
            // A form turns the `+` of Base64 that was not escaped into a space.
            bytes if may_hold_a_layer(bytes) => match self.unencoded(&text.replace(' ', "+"))? {
                Some(bytes) => self.known_form(&bytes, one_more(layers)?),
                None => Ok(None),
            },
            _ => Ok(None),
        }
    }
}

fn one_more(layers: u8) -> Result<u8, Unreadable> {
    if layers < MAX_LAYERS { Ok(layers + 1) } else { Err(Unreadable::TooManyLayers) }
}

pub fn from_base64(text: &str) -> Option<Vec<u8>> {
    BASE64.iter().find_map(|engine| engine.decode(text).ok())
}

/// Whether it is at most one short word, such as `ping`.
pub fn is_word(text: &[u8]) -> bool {
    text.len() <= MAX_WORD_BYTES && text.iter().all(u8::is_ascii_alphanumeric)
}

/// Whether a string begins like JSON, or like encoded JSON or compression. It may still have its escapes.
#[inline(always)]
pub fn may_hold_a_layer(text: &[u8]) -> bool {
    match text {
        [b'{' | b'[' | b'"' | b'\\' | b' ' | b'\n' | b'\r' | b'\t', ..] => true,
        [b'%', b'5' | b'7', b'B' | b'b', ..] => true,
        // In Base64, `{`, `[`, `"`, white space, gzip, zlib and zstd begin with one of these.
        [b'e' | b'W' | b'I' | b'C' | b'D' | b'H' | b'K', _, _, _, ..] => start_in_base64(text).is_some_and(|start| {
            matches!(
                start.trim_ascii_start(),
                [] | [b'{'] | [b'{', b'"' | b'}' | b' ' | b'\t'..=b'\r', ..] | [b'[' | b'"', ..]
            ) || Compression::marked_in(&start).is_some()
        }),
        _ => false,
    }
}

/// The first three bytes, with a zero for padding.
fn start_in_base64(text: &[u8]) -> Option<[u8; 3]> {
    let byte = |place: usize| Radix::Base64.byte_at(text, 8 * place);
    Some([byte(0)?, byte(1)?, if text.get(3) == Some(&b'=') { 0 } else { byte(2)? }])
}
