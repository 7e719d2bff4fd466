//! A request or socket message as the device gave it. Nothing here has a `Debug`.

use std::time::Instant;

use compact_str::CompactString;

use super::origin::RawOrigin;
use super::site::TopPage;
use crate::TargetKind;
use crate::ownership::Initiator;
use crate::summary::Unreadable;

#[derive(Clone)]
pub enum Body {
    None,
    Text(String),
    /// Bytes that are not UTF-8.
    Bytes(Vec<u8>),
    Upload(Box<Upload>),
    /// Not in the frame, and to be had from the device under this request id.
    Withheld(CompactString),
    Unreadable(Unreadable),
}

/// A form with files from the visitor's disk.
///
/// The files are those that were chosen under the same names, so they are only very likely the ones that were sent. No
/// type, field or canary is taken from them, and they rule out no canary. All that they can do is raise a doubt.
#[derive(Clone, Default)]
pub struct Upload {
    /// As the device gave it, with each of those files empty.
    pub form: Vec<u8>,
    pub with_files: Vec<u8>,
}

impl Body {
    pub(crate) fn of_text(text: String, max_bytes: usize) -> Self {
        if text.len() > max_bytes { Self::Unreadable(Unreadable::TooLarge) } else { Self::Text(text) }
    }

    pub fn of_bytes(bytes: Vec<u8>, max_bytes: usize) -> Self {
        match bytes.len() {
            0 => Self::None,
            length if length > max_bytes => Self::Unreadable(Unreadable::TooLarge),
            _ => String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text),
        }
    }

    /// `None` if there is no body.
    pub(super) fn content(&self) -> Option<Result<&[u8], Unreadable>> {
        match self {
            Self::Withheld(_) => Some(Err(Unreadable::NotRetrievable)),
            Self::Unreadable(why) => Some(Err(*why)),
            Self::None | Self::Text(_) | Self::Bytes(_) | Self::Upload(_) => self.bytes().map(Ok),
        }
    }

    /// What was sent, if it is at hand.
    #[inline]
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::Bytes(bytes) => Some(bytes),
            Self::Upload(upload) => Some(&upload.form),
            Self::None | Self::Withheld(_) | Self::Unreadable(_) => None,
        }
    }

    pub(super) fn with_files(&self) -> Option<&[u8]> {
        if let Self::Upload(upload) = self { Some(&upload.with_files) } else { None }
    }
}

pub struct RawRequest<'a> {
    pub at: Instant,
    pub method: &'a str,
    pub url: &'a str,
    pub body: &'a Body,
    /// `None` for a request that only the witness saw.
    pub target: Option<TargetKind>,
    /// A hash that tells its target from others of that kind.
    pub session: u32,
    pub resource_type: Option<&'static str>,
    pub top_page: &'a TopPage,
    pub initiator: Option<Initiator>,
    pub origin: Option<&'a RawOrigin>,
    /// A number that the hops of a redirect share, and no other request has.
    pub call: Option<u32>,
}

impl<'a> RawRequest<'a> {
    /// One of which nothing else is known.
    #[inline]
    pub fn new(at: Instant, method: &'a str, url: &'a str, body: &'a Body) -> Self {
        Self {
            at,
            method,
            url,
            body,
            target: None,
            session: 0,
            resource_type: None,
            top_page: &TopPage::Unknown,
            initiator: None,
            origin: None,
            call: None,
        }
    }
}
