//! The values of one message, in one list and one text, so that decoding allocates next to nothing.

use std::borrow::Cow;
use std::ops::Range;

use super::{Attempt, MAX_DECODED_BYTES, MAX_VALUES, ValueId};
use crate::cdp::json::unescape;
use crate::message::Unreadable;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Null,
    Bool,
    Number,
    Text,
    Object,
    List,
    /// The list of a socket.io event: its name, then its arguments. It is no batch.
    Event,
    /// The header of an item in a Sentry envelope, with its `payload`.
    Item,
    /// A file part of a form, or an attachment.
    File,
}

/// A piece of a tree's text, in one word: 32 bits for its start, 31 for its length, and one for whether it has escapes.
#[derive(Clone, Copy, Default)]
pub(super) struct Span(u64);

impl Span {
    #[inline]
    pub fn new(range: Range<usize>, has_escapes: bool) -> Self {
        Self((range.start as u64) << 32 | ((range.end - range.start) as u64) << 1 | u64::from(has_escapes))
    }

    #[inline]
    fn range(self) -> Range<usize> {
        let start = (self.0 >> 32) as usize;
        start..start + (self.0 as u32 >> 1) as usize
    }

    #[inline]
    fn has_escapes(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    pub key: Span,
    pub text: Span,
    /// The first node that is not inside this one.
    pub end: ValueId,
    /// What a string holds. It comes later in the list, so zero stands for nothing.
    pub held: ValueId,
}

/// It holds raw text, so it has no `Debug`.
#[derive(Default)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    pub(super) text: String,
    /// Also counts what came of attempts that failed.
    decoded_bytes: usize,
}

impl Tree {
    #[inline]
    pub fn value(&self, id: ValueId) -> Value<'_> {
        Value { tree: self, id }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        (0..self.nodes.len() as ValueId).map(|id| self.value(id))
    }

    #[cfg(test)]
    pub fn decoded_bytes(&self) -> usize {
        self.decoded_bytes
    }

    pub(super) fn bytes_left(&self) -> usize {
        MAX_DECODED_BYTES.saturating_sub(self.decoded_bytes)
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), Unreadable> {
        self.decoded_bytes += bytes;
        if self.decoded_bytes > MAX_DECODED_BYTES { Err(Unreadable::TooLargeDecoded) } else { Ok(()) }
    }

    pub(super) fn store(&mut self, text: &str) -> Span {
        self.text.push_str(text);
        Span::new(self.text.len() - text.len()..self.text.len(), false)
    }

    /// Adds a value. Those that are added until `close` are inside it.
    #[inline]
    pub(super) fn add(&mut self, kind: Kind, key: Span, text: Span) -> Result<ValueId, Unreadable> {
        if self.nodes.len() >= MAX_VALUES {
            return Err(Unreadable::TooLargeDecoded);
        }
        let id = self.nodes.len() as ValueId;
        self.nodes.push(Node { kind, key, text, end: id + 1, held: 0 });
        Ok(id)
    }

    pub(super) fn add_bare(&mut self, kind: Kind) -> Result<ValueId, Unreadable> {
        self.add(kind, Span::default(), Span::default())
    }

    #[inline]
    pub(super) fn close(&mut self, id: ValueId) {
        self.nodes[id as usize].end = self.nodes.len() as ValueId;
    }

    /// Closes a list of lines. One line alone is no batch.
    pub(super) fn close_lines(&mut self, list: ValueId) -> ValueId {
        self.close(list);
        if self.value(list).children().take(2).count() == 1 { list + 1 } else { list }
    }

    /// Takes back what `decode` added if it finds that the bytes are of another form.
    pub(super) fn attempt(&mut self, decode: impl FnOnce(&mut Self) -> Attempt) -> Attempt {
        let (nodes, text) = (self.nodes.len(), self.text.len());
        let root = decode(self)?;
        if root.is_none() {
            self.nodes.truncate(nodes);
            self.text.truncate(text);
        }
        Ok(root)
    }

    #[inline]
    pub(super) fn raw(&self, span: Span) -> &[u8] {
        &self.text.as_bytes()[span.range()]
    }

    #[inline]
    fn read(&self, span: Span) -> Cow<'_, str> {
        let raw = &self.text[span.range()];
        if span.has_escapes() { unescape(raw).into() } else { raw.into() }
    }
}

#[derive(Clone, Copy)]
pub struct Value<'a> {
    tree: &'a Tree,
    pub id: ValueId,
}

impl<'a> Value<'a> {
    #[inline]
    fn node(self) -> &'a Node {
        &self.tree.nodes[self.id as usize]
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.node().kind
    }

    pub fn is_list(self) -> bool {
        matches!(self.kind(), Kind::List | Kind::Event)
    }

    /// Its name in the object that has it.
    pub fn key(self) -> Cow<'a, str> {
        self.tree.read(self.node().key)
    }

    #[inline(always)]
    pub fn has_key(self, name: &str) -> bool {
        match self.node().key {
            key if key.has_escapes() => self.has_escaped_key(name),
            key => key.range().len() == name.len() && self.tree.raw(key) == name.as_bytes(),
        }
    }

    #[cold]
    fn has_escaped_key(self, name: &str) -> bool {
        self.key() == name
    }

    /// A string's content, or the source of a number or a boolean.
    pub fn text(self) -> Cow<'a, str> {
        self.tree.read(self.node().text)
    }

    /// What it holds if it is a string with JSON or Base64 in it, and otherwise itself.
    #[inline]
    pub fn opened(mut self) -> Self {
        while self.node().held != 0 {
            self.id = self.node().held;
        }
        self
    }

    #[inline]
    pub fn children(self) -> impl Iterator<Item = Value<'a>> {
        let (mut id, end) = (self.id + 1, self.node().end);
        std::iter::from_fn(move || {
            let child = (id < end).then_some(Value { id, ..self })?;
            id = child.node().end;
            Some(child)
        })
    }
}
