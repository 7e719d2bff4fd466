//! The names under which a baseline lists a message. They are the same in every run of a flow.

use netproof_actors::redact::{MAX_PATH_CHARS, REDACTED};
use netproof_actors::summary::{Record, Summary};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use crate::assertion::message::Message;
use crate::assertion::pattern::{HostPattern, ID_SEGMENT, is_id};

/// The resource types whose file names change with each build.
pub(super) const ASSETS: [&str; 4] = ["script", "stylesheet", "image", "font"];
/// A captured path must not be read back as a wildcard or an id.
const ESCAPED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'%').add(b'*').add(b'{').add(b'}').add(b'/').add(b'?').add(b'#').add(b';').add(b'\\');

/// `None` if any of the host is redacted, or it would not be read back as just itself.
pub(super) fn host_name<'m>(message: &'m Message<'_>) -> Option<&'m str> {
    message.host.as_deref().filter(|name| !name.contains('*') && HostPattern::parse_without_port(name).is_ok())
}

/// The kind of asset. A service worker that passes a request on fetches the same one.
pub(super) fn asset_kind(message: &Message<'_>, summary: &Summary) -> Option<&'static str> {
    let record = message.record;
    let original = summary.requests.get(message.call).filter(|it| it.host == record.host && it.path == record.path);
    let is_of_kind = |kind: &&str| original.unwrap_or(record).resource_type.as_deref() == Some(kind);
    ASSETS.into_iter().find(is_of_kind).filter(|_| record.method == "GET")
}

/// Such as `POST /orders/{id}/cancel`. `None` if the method or the path is not known in full.
pub(super) fn call_name(record: &Record) -> Option<String> {
    let method = Some(record.method.to_ascii_uppercase()).filter(|method| is_method(method))?;
    let path = record.path.strip_prefix('/').filter(|_| record.path.chars().count() < MAX_PATH_CHARS)?;
    Some(format!("{method} /{}", path.split('/').map(segment_name).collect::<Vec<_>>().join("/")))
}

pub(super) fn is_method(word: &str) -> bool {
    word.starts_with(|it: char| it.is_ascii_uppercase())
        && word.bytes().all(|it| matches!(it, b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_'))
}

/// Whether [`call_name`] could have given this path, which then needs no pattern.
pub(super) fn is_as_written_by_netproof(path: &str) -> bool {
    path.split('/').all(|segment| segment == ID_SEGMENT || segment_name(segment) == segment)
}

fn segment_name(segment: &str) -> String {
    let bytes: Vec<_> = percent_decode_str(segment).collect();
    match percent_encode(&bytes, ESCAPED).to_string() {
        // Only the recorder writes the mark without escapes.
        name if name == REDACTED && segment != REDACTED => "%3Credacted%3E".into(),
        name if is_id(&name) => ID_SEGMENT.into(),
        name => name.strip_prefix(':').map(|rest| format!("%3A{rest}")).unwrap_or(name),
    }
}
