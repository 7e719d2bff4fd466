//! JSON, and lines of it.
//!
//! serde_json refuses the lone surrogates that `JSON.stringify` writes for a cut emoji, and copies each escaped string.

use std::ops::Range;

use super::tree::{Kind, Span, Tree};
use super::{Attempt, MAX_DEPTH, Tokens, ValueId};
use crate::message::Unreadable;

impl Tree {
    /// One value, or objects and lists on lines of their own, as a list.
    pub(super) fn json(&mut self, text: &str) -> Attempt {
        self.attempt(|tree| {
            let lines = tree.add_bare(Kind::List)?;
            let is_json = tree.parse(text, Parser::lines)?;
            Ok(is_json.then(|| tree.close_lines(lines)))
        })
    }

    /// Exactly one value, which is added where the tree now ends.
    pub(super) fn json_value(&mut self, text: &str, key: Span) -> Attempt {
        self.attempt(|tree| {
            let id = tree.nodes.len() as ValueId;
            Ok(tree.parse(text, |parser, tree| parser.value(tree, key, 0))?.then_some(id))
        })
    }

    fn parse<'a>(
        &mut self,
        text: &'a str,
        read: impl FnOnce(&mut Parser<'a>, &mut Self) -> Parsed,
    ) -> Result<bool, Unreadable> {
        self.nodes.reserve((text.len() / 16).min(1_024));
        let mut parser = Parser { tokens: Tokens::new(text), offset: self.text.len() };
        match read(&mut parser, self) {
            Ok(()) if parser.tokens.peek().is_none() => {
                self.text.push_str(text);
                Ok(true)
            }
            Ok(()) | Err(Stop::NotJson) => Ok(false),
            Err(Stop::PastBound) => Err(Unreadable::TooLargeDecoded),
        }
    }
}

enum Stop {
    NotJson,
    PastBound,
}

type Parsed<T = ()> = Result<T, Stop>;

#[derive(Clone, Copy)]
struct Parser<'a> {
    tokens: Tokens<'a>,
    /// Where the text will begin in the tree's text.
    offset: usize,
}

impl Parser<'_> {
    fn lines(&mut self, tree: &mut Tree) -> Parsed {
        let is_container = |byte| matches!(byte, Some(b'{' | b'['));
        let may_go_on = is_container(self.tokens.peek());
        loop {
            self.value(tree, Span::default(), 0)?;
            let end = self.tokens.at;
            if !(may_go_on
                && is_container(self.tokens.peek())
                && self.tokens.bytes[end..self.tokens.at].contains(&b'\n'))
            {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, tree: &mut Tree, key: Span, depth: usize) -> Parsed {
        let (kind, text) = match self.tokens.peek().ok_or(Stop::NotJson)? {
            b'"' => (Kind::Text, self.string()?),
            b'{' => return self.container(tree, Kind::Object, key, depth).map(|end| self.tokens.at = end),
            b'[' => return self.container(tree, Kind::List, key, depth).map(|end| self.tokens.at = end),
            _ => self.literal()?,
        };
        tree.add(kind, key, text).map(drop).map_err(|_| Stop::PastBound)
    }

    /// Returns where it ends. It works on a copy of the parser, which can stay in registers.
    fn container(self, tree: &mut Tree, kind: Kind, key: Span, depth: usize) -> Parsed<usize> {
        let id = tree.add(kind, key, Span::default()).ok().filter(|_| depth < MAX_DEPTH).ok_or(Stop::PastBound)?;
        let closer = if kind == Kind::Object { b'}' } else { b']' };
        let mut inside = self;
        inside.tokens.at += 1;
        if inside.take(closer).is_ok() {
            return Ok(inside.tokens.at);
        }
        loop {
            let mut key = Span::default();
            if kind == Kind::Object {
                key = inside.string()?;
                inside.take(b':')?;
            }
            inside.value(tree, key, depth + 1)?;
            if inside.take(b',').is_err() {
                tree.close(id);
                return inside.take(closer).map(|()| inside.tokens.at);
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Parsed<Span> {
        let (range, has_escapes) = self.tokens.string().ok_or(Stop::NotJson)?;
        Ok(self.span(range, has_escapes))
    }

    #[inline(always)]
    fn literal(&mut self) -> Parsed<(Kind, Span)> {
        let (kind, range) = self.tokens.literal().ok_or(Stop::NotJson)?;
        Ok((kind, self.span(range, false)))
    }

    #[inline(always)]
    fn span(&self, range: Range<usize>, has_escapes: bool) -> Span {
        Span::new(self.offset + range.start..self.offset + range.end, has_escapes)
    }

    #[inline(always)]
    fn take(&mut self, wanted: u8) -> Parsed {
        self.tokens.take(wanted).ok_or(Stop::NotJson)
    }
}
