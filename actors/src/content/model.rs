//! A decoded message: a tree whose leaves are text, numbers or bytes.
//!
//! A leaf that a format could open holds what came out of it. So gzip of JSON is a leaf of bytes, which holds a leaf of
//! text, which holds an object. All values are in one list and all bytes in one buffer, which keeps allocations few.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use crate::cdp::json::unescape;

/// The place of a value in its tree. A value comes just before all that is inside it.
pub type ValueId = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueKind {
    Null,
    Bool,
    Number,
    Text,
    /// A file, or anything else that is no string.
    Bytes,
    Object,
    List,
    /// The list of a socket.io event: its name, then its arguments. It is no batch.
    Event,
    /// The header of an item in a Sentry envelope, with its `payload`.
    Item,
    /// An object whose keys are field numbers.
    Protobuf,
    /// Values that together are all of a leaf, such as the files of an archive. No path goes into them.
    Pieces,
}

/// A piece of a tree's bytes. It fits in one register, since a parser passes one on for each value.
#[derive(Clone, Copy, Default)]
pub(super) struct Span(u64);

impl Span {
    /// No tree has 2 GiB, so the top bit is free.
    const HAS_ESCAPES: u64 = 1 << 63;

    pub fn new(range: Range<usize>, has_escapes: bool) -> Self {
        Self(range.start as u64 | (range.end as u64) << 32 | if has_escapes { Self::HAS_ESCAPES } else { 0 })
    }

    pub fn range(self) -> Range<usize> {
        self.0 as u32 as usize..((self.0 & !Self::HAS_ESCAPES) >> 32) as usize
    }

    /// Whether it is the inside of a JSON string that has escapes.
    fn has_escapes(self) -> bool {
        self.0 & Self::HAS_ESCAPES != 0
    }
}

pub(super) struct Node {
    pub kind: ValueKind,
    pub key: Span,
    /// Where the value is written.
    pub source: Span,
    /// The first node that is not inside this one.
    pub end: ValueId,
    /// What a leaf was opened into. A leaf of which only some was opened holds itself.
    pub held: Option<ValueId>,
}

/// A leaf whose bytes are written nowhere else in the tree, such as a body or what was inflated from it.
pub(super) struct Layer {
    pub value: ValueId,
    /// The index of the layer that it came out of.
    pub outer: Option<usize>,
    /// How it was written there, for the `as` of a canary.
    pub encoding: Option<&'static str>,
}

/// It holds raw text, so it has no `Debug`.
#[derive(Default)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    pub(crate) bytes: Vec<u8>,
    pub(super) layers: SmallVec<[Layer; 4]>,
}

impl Tree {
    pub(super) fn value(&self, id: ValueId) -> Value<'_> {
        Value { tree: self, id }
    }

    /// The names of all members, each on a line.
    pub fn all_keys(&self) -> String {
        let keys = self.nodes.iter().map(|node| self.read(node.key)).filter(|key| !key.is_empty());
        Vec::from_iter(keys).join("\n")
    }

    fn read(&self, span: Span) -> Cow<'_, str> {
        let text = String::from_utf8_lossy(&self.bytes[span.range()]);
        if span.has_escapes() { unescape(&text).into() } else { text }
    }
}

#[derive(Clone, Copy)]
pub struct Value<'a> {
    tree: &'a Tree,
    pub id: ValueId,
}

impl<'a> Value<'a> {
    fn node(self) -> &'a Node {
        &self.tree.nodes[self.id as usize]
    }

    pub fn kind(self) -> ValueKind {
        self.node().kind
    }

    pub fn is_list(self) -> bool {
        matches!(self.kind(), ValueKind::List | ValueKind::Event)
    }

    pub fn is_container(self) -> bool {
        self.is_list() || matches!(self.kind(), ValueKind::Object | ValueKind::Item | ValueKind::Protobuf)
    }

    /// Whether it is a leaf of which a format has opened all.
    pub fn is_opened(self) -> bool {
        self.node().held.is_some_and(|held| held != self.id)
    }

    /// Its name in the object that has it.
    pub fn key(self) -> Cow<'a, str> {
        self.tree.read(self.node().key)
    }

    /// The same, for comparing, which needs no check that it is text.
    #[inline]
    pub fn key_bytes(self) -> Cow<'a, [u8]> {
        let key = self.node().key;
        if key.has_escapes() {
            self.key().into_owned().into_bytes().into()
        } else {
            self.tree.bytes[key.range()].into()
        }
    }

    #[inline]
    pub fn has_key(self, name: &str) -> bool {
        *self.key_bytes() == *name.as_bytes()
    }

    /// A string's content, or the source of a number or a boolean.
    pub fn text(self) -> Cow<'a, str> {
        self.tree.read(self.node().source)
    }

    /// Its bytes as they are written, with any escapes.
    pub fn written(self) -> &'a [u8] {
        &self.tree.bytes[self.place()]
    }

    /// Where those are among the bytes of the tree.
    pub fn place(self) -> Range<usize> {
        self.node().source.range()
    }

    /// Its own id, and those of all that is inside it or that it holds.
    pub fn ids(self) -> Range<ValueId> {
        self.id..self.node().end
    }

    /// Itself, what it holds, what that holds, and so on.
    pub fn unwrapped(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |outer| {
            let held = outer.node().held?;
            (held != outer.id).then_some(Self { id: held, ..*outer })
        })
    }

    /// The object or list that it holds, if it holds one, and otherwise itself.
    pub fn opened(self) -> Self {
        self.unwrapped().find(|inner| inner.is_container()).unwrap_or(self)
    }

    /// The members of an object, or the elements of a list.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.parts_among(if self.is_container() { self.id + 1..self.node().end } else { 0..0 })
    }

    /// The values directly inside it, also if it is a leaf that was opened.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.parts_among(self.id + 1..self.node().end)
    }

    fn parts_among(self, mut rest: Range<ValueId>) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let child = Self { id: rest.next()?, ..self };
            rest.start = child.node().end;
            Some(child)
        })
    }

    pub fn member(self, key: &str) -> Option<Self> {
        self.children().find(|member| member.has_key(key))
    }
}
