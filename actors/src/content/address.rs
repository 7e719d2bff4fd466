//! What the path of a request's URL says about its content.

use compact_str::CompactString;
use percent_encoding::percent_decode_str;

use crate::redact::is_kept_segment;

/// The end of a URL's path. It is raw, so it has no `Debug`.
#[derive(Clone, Copy, Default)]
pub struct Address<'a> {
    /// The last segment, whether or not a slash follows it.
    pub(super) last: &'a str,
    pub(super) parent: &'a str,
    /// Whether a script asked for it. The path of a page, a file or a preflight names no call.
    pub(super) is_call: bool,
}

impl<'a> Address<'a> {
    pub fn of(method: &str, path: &'a str, resource_type: Option<&str>) -> Self {
        let mut segments = path.trim_end_matches('/').rsplit(['/']);
        let is_call = !matches!(method, "OPTIONS" | "WS")
            && matches!(resource_type, None | Some("fetch" | "xhr" | "eventsource" | "ping" | "other"));
        Self { last: segments.next().unwrap_or_default(), parent: segments.next().unwrap_or_default(), is_call }
    }

    /// The names in the last segment. `None` if it may not be kept.
    pub(super) fn calls(&self) -> Option<Vec<CompactString>> {
        let segment = percent_decode_str(self.last.split(';').next().unwrap_or_default()).decode_utf8_lossy();
        is_kept_segment(&segment).then(|| segment.split(',').filter(|name| !name.is_empty()).map(Into::into).collect())
    }
}
