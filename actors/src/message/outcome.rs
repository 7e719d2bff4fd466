//! What became of a request. The router fills it in after the windows have the record.

use std::num::NonZeroU16;
use std::time::Instant;

use super::site::Party;

const MAX_ERROR_BYTES: usize = 48;
/// A request fails with one of these, or with a name that begins so, before it has a connection.
const CONNECTION_ERRORS: &[&str] = &[
    "net::ERR_NAME_NOT_RESOLVED",
    "net::ERR_CONNECTION_REFUSED",
    "net::ERR_ADDRESS_UNREACHABLE",
    "net::ERR_UNSAFE_PORT",
    "net::ERR_CERT_",
];

/// What gave a request its response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResponseSource {
    Network,
    /// The network process's cache.
    HttpCache,
    /// A renderer's cache, or a prefetch that was made earlier.
    Memory,
    ServiceWorker,
    /// A redirect that the browser made up, as for HSTS.
    Browser,
    /// A driver's mock.
    Interception,
    Unknown,
}

impl ResponseSource {
    /// The summary's `servedBy`.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::HttpCache | Self::Memory => Some("cache"),
            Self::ServiceWorker => Some("service_worker"),
            Self::Browser => Some("browser"),
            Self::Interception => Some("interception"),
            Self::Network | Self::Unknown => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub error: Box<str>,
    /// Why the browser refused to send the request.
    pub blocked: Option<&'static str>,
}

impl Failure {
    /// Keeps Chromium's name for a network error. Other texts can quote a URL, and become `failed`.
    pub fn new(text: &str, blocked: Option<&'static str>) -> Self {
        let is_plain = |name: &&str| {
            name.len() <= MAX_ERROR_BYTES
                && name[5..].bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        };
        let name = text.find("net::ERR_").and_then(|at| text[at..].split('.').next()).filter(is_plain);
        Self { error: name.unwrap_or("failed").into(), blocked }
    }

    pub fn is_abort(&self) -> bool {
        &*self.error == "net::ERR_ABORTED"
    }

    fn came_before_sending(&self) -> bool {
        self.blocked.is_some() || CONNECTION_ERRORS.iter().any(|name| self.error.starts_with(name))
    }
}

#[derive(Debug, Default)]
pub struct RequestOutcome {
    /// The network log can settle one that CDP left open.
    pub party: Party,
    pub status: Option<NonZeroU16>,
    pub source: Option<ResponseSource>,
    /// Few requests fail, and a window holds many.
    pub failure: Option<Box<Failure>>,
    pub finished_at: Option<Instant>,
    pub request_bytes: Option<u64>,
    pub response_bytes: Option<u64>,
    /// Whether CDP reported that its headers went out.
    pub has_sent_headers: bool,
    /// Whether it may have used HTTP/2, where CDP reports headers as sent while they still wait in a queue.
    pub may_be_queued: bool,
    /// The network log's word, which outranks CDP's.
    pub is_sent_in_log: Option<bool>,
    pub has_body_in_log: Option<bool>,
}

impl RequestOutcome {
    /// `None` if it is not known.
    pub fn was_sent(&self) -> Option<bool> {
        self.is_sent_in_log.or(match self.source {
            Some(ResponseSource::Network) => Some(true),
            // A worker that races the network has one of its two legs answer, and the other is a request of its own.
            Some(ResponseSource::ServiceWorker) => Some(false),
            None if self.has_sent_headers && self.may_be_queued && self.is_aborted() => None,
            _ if self.has_sent_headers => Some(true),
            Some(ResponseSource::Unknown) => None,
            Some(_) => Some(false),
            None => self.failure.as_deref().is_some_and(Failure::came_before_sending).then_some(false),
        })
    }

    fn is_aborted(&self) -> bool {
        self.failure.as_deref().is_some_and(Failure::is_abort)
    }

    /// Whether a request that CDP reported without a body may have had one, as a streamed upload does.
    ///
    /// An empty POST or PUT goes out with a length of zero. An empty PATCH has no length, and is rare enough to doubt.
    /// An empty DELETE or OPTIONS is not, so without the log their streamed bodies are outside the claim.
    pub fn may_hide_a_body(&self, method: &str) -> bool {
        let lacks_a_length = || self.was_sent().unwrap_or(self.has_sent_headers) && self.request_bytes.is_none();
        self.has_body_in_log.unwrap_or_else(|| often_has_a_body(method) && lacks_a_length())
    }

    /// Chromium aborts a response with no body if the app does not read it, which is no failure.
    pub fn error(&self, method: &str) -> Option<&str> {
        let has_no_body = self.status.is_some_and(|status| method == "HEAD" || matches!(status.get(), 204 | 205 | 304));
        Some(&*self.failure.as_ref()?.error).filter(|error| !(has_no_body && *error == "net::ERR_ABORTED"))
    }

    pub fn blocked(&self) -> Option<&'static str> {
        self.failure.as_ref()?.blocked
    }
}

pub fn often_has_a_body(method: &str) -> bool {
    !matches!(method, "GET" | "HEAD" | "DELETE" | "OPTIONS")
}
