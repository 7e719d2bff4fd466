//! Searches the headers of a request.

use std::borrow::Cow;

use super::{Canaries, Part};
use crate::cdp::json::JsonReader;
use crate::message::Unreadable;

/// A name, and its value unless that was withheld.
pub type Header<'a> = (Cow<'a, str>, Option<Cow<'a, str>>);

impl Canaries {
    /// `object` is the source text of CDP's headers.
    pub fn in_reported_headers(&self, object: &str) -> Part {
        let mut headers: Vec<Header<'_>> = Vec::new();
        let read = JsonReader::new(object).object(|name, value| {
            let source = value.raw()?;
            let text = JsonReader::new(source).string().map_or(source.into(), |text| text.decode());
            headers.push((name.to_owned().into(), Some(text)));
            Ok(())
        });
        headers.extend(read.is_err().then_some(("".into(), None)));
        self.in_headers(headers)
    }

    pub fn in_headers<'a>(&self, headers: impl IntoIterator<Item = Header<'a>>) -> Part {
        self.part(|search, hits| {
            let mut unread = None;
            for (name, value) in headers {
                let place = match name.to_ascii_lowercase().as_str() {
                    "host" | ":authority" => "host",
                    // It is the URL's path and query over again.
                    ":path" => continue,
                    "cookie" => "cookie",
                    "referer" => "referrer",
                    _ => "header",
                };
                unread = unread.or(value.is_none().then_some(Unreadable::HeadersNotReported));
                for text in [name].into_iter().chain(value) {
                    self.name(&search.find(text.as_bytes()), |_| place, hits);
                }
            }
            unread
        })
    }
}
