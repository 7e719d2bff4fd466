//! Filters, redacts and reads a request once, for all open windows together.

use std::sync::Arc;
use std::time::Instant;

use compact_str::CompactString;

use super::fields::{FieldId, Fields};
use super::filter::{Filter, Globs};
use super::projection::Projection;
use super::record::{BodyReading, RedactedRequest};
use super::unreadable::Unreadable;
use crate::{TargetKind, WindowSpec};

/// One bit for each of a device's window slots.
pub type WindowSet = u16;

/// A request body as the device gave it. Like the rest of a raw request, it has no `Debug`.
#[derive(Clone)]
pub enum Body {
    None,
    Text(String),
    /// Bytes that are not UTF-8.
    Bytes(Vec<u8>),
    /// Not in the frame, and to be had from the device under this request id.
    Withheld(CompactString),
    Unreadable(Unreadable),
}

impl Body {
    pub(crate) fn of_text(text: String, max_bytes: usize) -> Self {
        if text.len() > max_bytes { Self::Unreadable(Unreadable::TooLarge) } else { Self::Text(text) }
    }

    pub fn of_bytes(bytes: Vec<u8>, max_bytes: usize) -> Self {
        if bytes.len() > max_bytes {
            return Self::Unreadable(Unreadable::TooLarge);
        }
        String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }

    /// What was sent, if it is at hand.
    #[inline]
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::Bytes(bytes) => Some(bytes),
            Self::None | Self::Withheld(_) | Self::Unreadable(_) => None,
        }
    }
}

pub struct RawRequest<'a> {
    pub at: Instant,
    pub method: &'a str,
    pub url: &'a str,
    pub body: &'a Body,
    /// `None` for a request that only the witness saw.
    pub target: Option<TargetKind>,
    pub resource_type: Option<&'static str>,
}

#[derive(Default)]
pub struct RequestReader {
    unfiltered: WindowSet,
    filters: Vec<(WindowSet, Filter)>,
    reading_bodies: WindowSet,
    fields: Fields,
}

impl RequestReader {
    /// Adds the window in `slot`, and returns the ids of its body fields.
    pub fn add(&mut self, slot: usize, spec: &WindowSpec) -> Vec<FieldId> {
        let window = 1 << slot;
        match Filter::of(spec) {
            Some(filter) => self.filters.push((window, filter)),
            None => self.unfiltered |= window,
        }
        if spec.reads_content() {
            self.reading_bodies |= window;
        }
        self.fields.acquire(&spec.body_json_fields)
    }

    pub fn remove(&mut self, slot: usize, fields: &[FieldId]) {
        let window = 1 << slot;
        self.filters.retain(|(owner, _)| *owner != window);
        self.unfiltered &= !window;
        self.reading_bodies &= !window;
        self.fields.release(fields);
    }

    pub fn globs_of(&self, slot: usize) -> Globs {
        let filter = self.filters.iter().find(|(owner, _)| *owner == 1 << slot);
        filter.map(|(_, filter)| filter.globs.clone()).unwrap_or_default()
    }

    pub fn reads_bodies(&self) -> bool {
        self.reading_bodies != 0
    }

    pub fn wants_body(&self, method: &str, url: &str) -> bool {
        self.matching(method, url) & self.reading_bodies != 0
    }

    /// The request's record and the windows that want it, if any does.
    pub fn read(&self, request: &RawRequest<'_>) -> Option<(WindowSet, Arc<RedactedRequest>)> {
        let windows = self.matching(request.method, request.url);
        (windows != 0).then(|| (windows, self.redact(request, windows)))
    }

    /// For a request that a window may want because it has another that this one is about.
    pub(crate) fn read_even_if_unwanted(&self, request: &RawRequest<'_>) -> (WindowSet, Arc<RedactedRequest>) {
        let windows = self.matching(request.method, request.url);
        (windows, self.redact(request, windows))
    }

    #[inline]
    fn redact(&self, request: &RawRequest<'_>, windows: WindowSet) -> Arc<RedactedRequest> {
        let body = match request.body {
            Body::None => BodyReading::NoBody,
            _ if windows & self.reading_bodies == 0 => BodyReading::Unread,
            Body::Text(text) => {
                Projection::of(text, self.fields.root()).map_or_else(BodyReading::Unreadable, BodyReading::Read)
            }
            Body::Bytes(_) => BodyReading::Unreadable(Unreadable::NotJson),
            Body::Withheld(_) => BodyReading::Unreadable(Unreadable::NotRetrievable),
            Body::Unreadable(why) => BodyReading::Unreadable(*why),
        };
        Arc::new(RedactedRequest::redact(request, body))
    }

    #[inline]
    fn matching(&self, method: &str, url: &str) -> WindowSet {
        let matches = self.filters.iter().filter(|(_, filter)| filter.matches(method, url));
        matches.fold(self.unfiltered, |windows, (window, _)| windows | window)
    }
}
