//! React Native leaves some bodies out, and Expo can mix its own events in.

use super::Dialect;
use crate::cdp::network::{Params, RequestParams, header};
use crate::coverage::Cause;
use crate::message::resource_type;

/// No placeholder is this long, so a longer body need not be decoded to be told from one.
const MAX_PLACEHOLDER_BYTES: usize = 64;

pub struct ReactNative;

impl Dialect for ReactNative {
    /// React Native's own events have no type, and those that Expo relays have one.
    fn gap_shown_by(&self, request: &Params<'_>) -> Option<Cause> {
        let has_type = resource_type(&request.resource_type.decode()).is_some();
        (has_type && request.document_url.decode() == "mobile").then_some(Cause::ExpoRelay)
    }

    /// It gives a placeholder for some bodies, and for a streamed one the same empty text as for none.
    fn hides_body(&self, request: &RequestParams<'_>, method: &str) -> bool {
        let short_body = request.post_data.filter(|text| text.raw_len() < MAX_PLACEHOLDER_BYTES);
        match short_body.map(|text| text.decode()).as_deref() {
            Some("") => {
                let may_have_body = ["POST", "PUT", "PATCH"].iter().any(|name| name.eq_ignore_ascii_case(method));
                may_have_body && header(request.headers, "content-length").is_none_or(|length| length != "0")
            }
            Some(text) => text == "[Preview unavailable]" || text.starts_with("[Binary data"),
            None => false,
        }
    }
}
