//! What a frame is and whose it is, found without reading its contents.

use std::borrow::Cow;

use serde_json::Value;

use super::json::{JsonReader, Read, take_unicode_escape};

/// The top-level keys of a frame. It is a reply if it has an `id`, and otherwise an event.
#[derive(Debug, Default, PartialEq)]
pub struct Envelope<'a> {
    pub id: Option<i64>,
    pub method: Cow<'a, str>,
    /// Empty for the connection's own session.
    pub session: Cow<'a, str>,
}

impl<'a> Envelope<'a> {
    #[inline]
    pub(crate) fn of(frame: &'a str) -> Read<Self> {
        Self::from_edges(frame).map_or_else(|| Self::from_all_keys(frame), Ok)
    }

    /// Chromium puts `method` first and `sessionId` last, so the middle of its events need not be looked at.
    #[inline]
    fn from_edges(frame: &'a str) -> Option<Self> {
        let method = JsonReader::new(frame.strip_prefix(r#"{"method":"#)?).string().ok()?.decode();
        let open = frame.strip_suffix(r#""}"#)?;
        let (before, session) = open.split_at(memchr::memrchr2(b'"', b'\\', open.as_bytes())? + 1);
        before.ends_with(r#","sessionId":""#).then(|| Self { id: None, method, session: session.into() })
    }

    fn from_all_keys(frame: &'a str) -> Read<Self> {
        let mut envelope = Self::default();
        JsonReader::new(frame).object(|key, value| {
            match key {
                "id" => envelope.id = Some(value.number()? as i64),
                "method" => envelope.method = value.string()?.decode(),
                "sessionId" => envelope.session = value.string()?.decode(),
                _ => value.skip()?,
            }
            Ok(())
        })?;
        Ok(envelope)
    }
}

/// Reads a whole frame, with U+FFFD for each lone surrogate. For frames that are rare.
pub fn parse(frame: &str) -> Option<Value> {
    serde_json::from_str(frame).or_else(|_| serde_json::from_str(&without_lone_surrogates(frame))).ok()
}

fn without_lone_surrogates(mut rest: &str) -> String {
    let mut repaired = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        repaired.push_str(plain);
        repaired.push('\\');
        let mut after = escape.chars();
        let code = after.next();
        rest = after.as_str();
        let is_lone = code == Some('u') && take_unicode_escape(&mut rest).is_none();
        repaired.push_str(if is_lone { "ufffd" } else { &escape[..escape.len() - rest.len()] });
    }
    repaired + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn session_of_the_params_is_not_the_session_of_the_frame() {
        let frame = r#"{"method":"Target.detachedFromTarget","params":{"a":1,"sessionId":"child"}}"#;
        assert_eq!(Envelope::of(frame).unwrap().session, "");
    }

    #[test]
    fn lone_surrogates_are_replaced_and_pairs_and_escaped_backslashes_are_not() {
        let value = parse(r#"["a\ud800b", "\ud83d\ude00", "\\ud800", "\udc00\ud800\n"]"#).unwrap();
        assert_eq!(value, serde_json::json!(["a\u{fffd}b", "😀", "\\ud800", "\u{fffd}\u{fffd}\n"]));
    }
}
