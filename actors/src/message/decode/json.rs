//! JSON, and lines of it.
//!
//! serde_json refuses the lone surrogates that `JSON.stringify` writes for a cut emoji, and copies each escaped string.

use super::tree::{Kind, Span, Tree};
use super::{Attempt, MAX_DEPTH, ValueId};
use crate::cdp::json::find_special;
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
        let mut parser = Parser { bytes: text.as_bytes(), at: 0, offset: self.text.len() };
        match read(&mut parser, self) {
            Ok(()) if parser.peek().is_none() => {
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
    bytes: &'a [u8],
    at: usize,
    /// Where `bytes` will begin in the tree's text.
    offset: usize,
}

impl Parser<'_> {
    fn lines(&mut self, tree: &mut Tree) -> Parsed {
        let is_container = |byte| matches!(byte, Some(b'{' | b'['));
        let may_go_on = is_container(self.peek());
        loop {
            self.value(tree, Span::default(), 0)?;
            let end = self.at;
            if !(may_go_on && is_container(self.peek()) && self.bytes[end..self.at].contains(&b'\n')) {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, tree: &mut Tree, key: Span, depth: usize) -> Parsed {
        let (kind, text) = match self.peek().ok_or(Stop::NotJson)? {
            b'"' => (Kind::Text, self.string()?),
            b'{' => return self.container(tree, Kind::Object, key, depth).map(|end| self.at = end),
            b'[' => return self.container(tree, Kind::List, key, depth).map(|end| self.at = end),
            _ => self.literal()?,
        };
        tree.add(kind, key, text).map(drop).map_err(|_| Stop::PastBound)
    }

    /// Returns where it ends. It works on a copy of the parser, which can stay in registers.
    fn container(self, tree: &mut Tree, kind: Kind, key: Span, depth: usize) -> Parsed<usize> {
        let id = tree.add(kind, key, Span::default()).ok().filter(|_| depth < MAX_DEPTH).ok_or(Stop::PastBound)?;
        let closer = if kind == Kind::Object { b'}' } else { b']' };
        let mut inside = Self { at: self.at + 1, ..self };
        if inside.take(closer).is_ok() {
            return Ok(inside.at);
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
                return inside.take(closer).map(|()| inside.at);
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Parsed<Span> {
        self.take(b'"')?;
        let (start, mut has_escapes) = (self.at, false);
        loop {
            let at = find_special(self.bytes, self.at).ok_or(Stop::NotJson)?;
            if self.bytes[at] == b'"' {
                self.at = at + 1;
                return Ok(Span::new(self.offset + start..self.offset + at, has_escapes));
            }
            match &self.bytes[at + 1..] {
                [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => {}
                [b'u', a, b, c, d, ..] if [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit) => {}
                _ => return Err(Stop::NotJson),
            }
            (self.at, has_escapes) = (at + 2, true);
        }
    }

    #[inline(always)]
    fn literal(&mut self) -> Parsed<(Kind, Span)> {
        let rest = &self.bytes[self.at..];
        let (kind, length) = match rest {
            [b'n', b'u', b'l', b'l', ..] => (Kind::Null, 4),
            [b't', b'r', b'u', b'e', ..] => (Kind::Bool, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Bool, 5),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                let in_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
                (Kind::Number, rest.iter().take_while(in_number).count())
            }
            _ => return Err(Stop::NotJson),
        };
        self.at += length;
        Ok((kind, Span::new(self.offset + self.at - length..self.offset + self.at, false)))
    }

    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, wanted: u8) -> Parsed {
        if self.bytes.get(self.at) != Some(&wanted) && self.peek() != Some(wanted) {
            return Err(Stop::NotJson);
        }
        self.at += 1;
        Ok(())
    }
}
