//! Says when one pass over a JSON body gives all that the decoder would. In doubt it says no, which only costs time.

use super::decode::may_hold_a_layer;
use super::fields::{FieldId, Node};
use super::projection::Projection;

/// The decoder has the bounds that a larger body needs.
const MAX_BYTES: usize = 64 << 10;

/// The last key of a window's type path, and the field that the path is.
pub type TypeKey = (String, FieldId);

/// The wanted fields, if no string holds a layer and each type key is at its path.
#[inline]
pub fn project(body: &str, root: &Node, type_keys: &[TypeKey]) -> Option<Projection> {
    if body.len() > MAX_BYTES || !body.starts_with(['{', '[']) {
        return None;
    }
    let (mut rest, mut keys_seen) = (body.as_bytes(), 0);
    while let Some(opening) = rest.iter().position(|byte| *byte == b'"') {
        let end = crate::cdp::json::find_special(rest, opening + 1).filter(|end| rest[*end] == b'"')?;
        let string = &rest[opening + 1..end];
        if may_hold_a_layer(string) {
            return None;
        }
        keys_seen += type_keys.iter().filter(|(key, _)| key.as_bytes() == string).count();
        rest = &rest[end + 1..];
    }
    let projection = Projection::of(body, root).ok().filter(|projection| !projection.enters_a_string)?;
    let times_read = |(_, field): &TypeKey| projection.found.iter().filter(|found| found.field == *field).count();
    (keys_seen == type_keys.iter().map(times_read).sum::<usize>()).then_some(projection)
}

/// Whether a query has no type key, and nothing to decode.
#[inline]
pub fn is_plain_query(query: &str, type_keys: &[TypeKey]) -> bool {
    query.is_empty()
        || query.split('&').all(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let is_escaped_early = value.bytes().take(4).any(|byte| matches!(byte, b'%' | b'+'));
            !(is_escaped_early
                || name.contains(['%', '+', '"'])
                || may_hold_a_layer(value.as_bytes())
                || type_keys.iter().any(|(key, _)| name.contains(key.as_str())))
        })
}
