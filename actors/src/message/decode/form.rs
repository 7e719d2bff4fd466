//! Queries, URL-encoded forms, lines of them, and multipart forms.

use std::borrow::Cow;
use std::convert::Infallible;

use futures_util::{FutureExt, stream};
use smallvec::SmallVec;

use super::tree::{Kind, Span, Tree};
use super::{Attempt, MAX_VALUES, ValueId};
use crate::message::Unreadable;

const MAX_NAME_BYTES: usize = 256;
/// The rest of a name with more steps is one key.
const MAX_NAME_STEPS: usize = 16;

/// A name, and its value unless it is a file.
type Field<'a> = (Cow<'a, str>, Option<Cow<'a, str>>);

/// A field whose name is split into keys: `events[0][type]` and `events.0.type` have three.
struct Nested<'a> {
    keys: SmallVec<[&'a str; 2]>,
    value: Option<&'a str>,
}

impl Tree {
    /// Any names will do in a query, but for one that is JSON itself, which no path could name.
    pub(super) fn query_fields(&mut self, query: &str) -> Attempt {
        let fields = url_encoded(query)?;
        if fields.iter().any(|(name, _)| name.contains('"')) { Ok(None) } else { self.add_fields(&fields).map(Some) }
    }

    pub(super) fn form(&mut self, text: &str) -> Attempt {
        self.attempt(|tree| {
            let lines = tree.add_bare(Kind::List)?;
            for line in text.lines().filter(|line| !line.is_empty()) {
                if !line.contains('=') || line.contains(|letter: char| letter.is_control() && letter != '\t') {
                    return Ok(None);
                }
                let fields = url_encoded(line)?;
                if !fields.iter().all(|(name, _)| is_field_name(name)) {
                    return Ok(None);
                }
                tree.add_fields(&fields)?;
            }
            Ok(Some(tree.close_lines(lines)))
        })
    }

    /// The boundary is taken from the first line.
    pub(super) fn multipart(&mut self, bytes: &[u8]) -> Attempt {
        let line = bytes.strip_prefix(b"--").and_then(|rest| rest.split(|byte| *byte == b'\r').next());
        let Some(boundary) = line.and_then(|line| str::from_utf8(line).ok()) else { return Ok(None) };
        // An empty form is its closing line alone.
        if boundary.ends_with("--") && bytes.trim_ascii_end().len() == boundary.len() + 2 {
            return self.add_fields(&[]).map(Some);
        }
        let mut parts = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(bytes.to_vec())]), boundary);
        let read = async {
            let mut fields: Vec<Field<'_>> = Vec::new();
            while let Some(part) = parts.next_field().await.ok()? {
                let (name, is_file) = (part.name()?.to_owned(), part.file_name().is_some());
                let content = part.bytes().await.ok()?;
                let value = if is_file { None } else { Some(String::from_utf8(content.into()).ok()?.into()) };
                fields.push((name.into(), value));
            }
            Some(fields)
        };
        // All the bytes are there, so it never waits.
        read.now_or_never().flatten().map(|fields| self.add_fields(&fields)).transpose()
    }

    fn add_fields(&mut self, fields: &[Field<'_>]) -> Result<ValueId, Unreadable> {
        let mut nested: Vec<_> =
            fields.iter().map(|(name, value)| Nested { keys: keys_in(name), value: value.as_deref() }).collect();
        // Shorter keys come first, which puts indexes in their order.
        let order = |key: &&str| key.len();
        nested
            .sort_by(|a, b| a.keys.iter().map(|key| (order(key), key)).cmp(b.keys.iter().map(|key| (order(key), key))));
        let form = self.add_bare(Kind::Object)?;
        self.add_nested(&nested, 0)?;
        self.close(form);
        Ok(form)
    }

    /// The sorted `fields` share their first `depth` keys, and each has another.
    fn add_nested(&mut self, fields: &[Nested<'_>], depth: usize) -> Result<(), Unreadable> {
        let goes_on = |field: &Nested<'_>| field.keys.len() > depth + 1;
        for group in fields.chunk_by(|a, b| goes_on(a) && goes_on(b) && a.keys[depth] == b.keys[depth]) {
            let key = self.store(group[0].keys[depth]);
            if goes_on(&group[0]) {
                let is_index = |field: &Nested<'_>| field.keys[depth + 1].bytes().all(|byte| byte.is_ascii_digit());
                let kind = if group.iter().all(is_index) { Kind::List } else { Kind::Object };
                let id = self.add(kind, key, Span::default())?;
                self.add_nested(group, depth + 1)?;
                self.close(id);
            } else {
                let text = self.store(group[0].value.unwrap_or_default());
                self.add(if group[0].value.is_some() { Kind::Text } else { Kind::File }, key, text)?;
            }
        }
        Ok(())
    }
}

fn url_encoded(text: &str) -> Result<Vec<Field<'_>>, Unreadable> {
    let pairs = form_urlencoded::parse(text.as_bytes()).take(MAX_VALUES + 1);
    let fields: Vec<_> = pairs.map(|(name, value)| (name, Some(value))).collect();
    if fields.len() > MAX_VALUES { Err(Unreadable::TooLargeDecoded) } else { Ok(fields) }
}

/// Other text with an `=` in it, such as XML, must not pass for a form.
fn is_field_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.[]$*~:@/ ".contains(letter);
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_plain) && name.matches(' ').count() < 3
}

fn keys_in(name: &str) -> SmallVec<[&str; 2]> {
    name.splitn(MAX_NAME_STEPS, ['.', '[']).map(|key| key.strip_suffix(']').unwrap_or(key)).collect()
}
