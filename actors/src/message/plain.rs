//! Reads the wanted fields of a plain JSON body in one pass, where that gives all that the decoder would.
//!
//! In doubt it gives nothing, which only costs time.

use std::ops::Range;

use compact_str::ToCompactString;

use super::decode::{Kind, MAX_DEPTH, Tokens, may_hold_a_layer};
use super::fields::{FieldId, Node, is_same_key};
use super::projection::{FieldValue, Projection};

/// The decoder has the bounds that a larger body needs.
const MAX_BYTES: usize = 64 << 10;

/// The last key of a window's type path, and the field that the path is.
pub type TypeKey = (String, FieldId);

/// The wanted fields, if no string has an escape or holds a layer, and each type key is at its path.
#[inline]
pub fn project(body: &str, root: &Node, type_keys: &[TypeKey]) -> Option<Projection> {
    if body.len() > MAX_BYTES || !body.starts_with(['{', '[']) {
        return None;
    }
    let mut pass = Pass { body, type_keys, type_keys_seen: 0, element: 0, projection: Projection::default() };
    let mut tokens = Tokens::new(body);
    pass.value(&mut tokens, Some(root), 0)?;
    let times_read = |(_, field): &TypeKey| pass.projection.found.iter().filter(|found| found.field == *field).count();
    let is_whole = tokens.peek().is_none() && pass.type_keys_seen == type_keys.iter().map(times_read).sum::<usize>();
    is_whole.then_some(pass.projection)
}

struct Pass<'a> {
    body: &'a str,
    type_keys: &'a [TypeKey],
    type_keys_seen: usize,
    /// The place in a batch, and 0 otherwise.
    element: u32,
    projection: Projection,
}

impl Pass<'_> {
    /// Reads the value that `node` stands for. With no node, nothing in it is wanted.
    #[inline(always)]
    fn value(&mut self, tokens: &mut Tokens<'_>, node: Option<&Node>, depth: usize) -> Option<()> {
        let (kind, text) = match tokens.peek()? {
            b'{' => (Kind::Object, 0..0),
            b'[' => (Kind::List, 0..0),
            // Only the decoder can follow a path into a string.
            b'"' if node.is_some_and(|node| !node.children.is_empty()) => return None,
            b'"' => (Kind::Text, self.string(tokens)?),
            _ => tokens.literal()?,
        };
        if let Some(field) = node.and_then(|node| node.field) {
            self.projection.keep(self.element, field, FieldValue::of_kind(kind, self.body.get(text)?));
        }
        match kind {
            Kind::Object | Kind::List if depth >= MAX_DEPTH => return None,
            Kind::Object => tokens.at = self.object(*tokens, node, depth)?,
            Kind::List => tokens.at = self.list(*tokens, node, depth)?,
            _ => {}
        }
        Some(())
    }

    /// Returns where it ends. It works on a copy of the tokens, which can stay in registers.
    fn object(&mut self, mut tokens: Tokens<'_>, node: Option<&Node>, depth: usize) -> Option<usize> {
        tokens.take(b'{')?;
        let mut has_more = tokens.peek()? != b'}';
        while has_more {
            let key = tokens.bytes.get(self.string(&mut tokens)?)?;
            tokens.take(b':')?;
            self.value(&mut tokens, node.and_then(|node| node.child(key)), depth + 1)?;
            has_more = tokens.take(b',').is_some();
        }
        tokens.take(b'}').map(|()| tokens.at)
    }

    /// At the top of the body, a list is a batch.
    fn list(&mut self, mut tokens: Tokens<'_>, node: Option<&Node>, depth: usize) -> Option<usize> {
        tokens.take(b'[')?;
        let (mut has_more, mut length) = (tokens.peek()? != b']', 0);
        while has_more {
            let inner = if depth == 0 {
                self.element = length;
                node
            } else {
                node.and_then(|node| node.child(length.to_compact_string().as_bytes()))
            };
            self.value(&mut tokens, inner, depth + 1)?;
            (has_more, length) = (tokens.take(b',').is_some(), length + 1);
        }
        if depth == 0 {
            self.projection.batch = Some(length);
        }
        tokens.take(b']').map(|()| tokens.at)
    }

    #[inline(always)]
    fn string(&mut self, tokens: &mut Tokens<'_>) -> Option<Range<usize>> {
        let (range, has_escapes) = tokens.string()?;
        let string = tokens.bytes.get(range.clone())?;
        for (key, _) in self.type_keys {
            self.type_keys_seen += usize::from(is_same_key(key, string));
        }
        (!has_escapes && !may_hold_a_layer(string)).then_some(range)
    }
}

/// Whether a query has no type key, and nothing to decode.
#[inline]
pub fn is_plain_query(query: &str, type_keys: &[TypeKey]) -> bool {
    let is_plain = |pair: &[u8]| {
        let name_len = pair.iter().position(|byte| matches!(byte, b'=' | b'%' | b'+' | b'"')).unwrap_or(pair.len());
        let (name, value) = match pair.split_at(name_len) {
            (name, [b'=', value @ ..] | value @ []) => (name, value),
            _ => return false,
        };
        let has_key = |key: &str| key.is_empty() || name.windows(key.len()).any(|piece| is_same_key(key, piece));
        !(value.iter().take(4).any(|byte| matches!(byte, b'%' | b'+'))
            || may_hold_a_layer(value)
            || type_keys.iter().any(|(key, _)| has_key(key)))
    };
    query.is_empty() || query.as_bytes().split(|byte| *byte == b'&').all(is_plain)
}
