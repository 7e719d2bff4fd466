//! The one redacted record of a request, which all windows share.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Instant;

use compact_str::CompactString;
use parking_lot::Mutex;
use serde_json::Map;

use super::WindowSet;
use super::canary_hits::MessageHits;
use super::endpoint::{Endpoint, RedactedEndpoint};
use super::origin::RedactedOrigin;
use super::outcome::{RequestOutcome, ResponseSource, often_has_a_body};
use super::raw::{Body, RawRequest};
use super::site::Party;
use crate::cdp::hash;
use crate::clock::millis_between;
use crate::content::Content;
use crate::ownership::Initiator;
use crate::redact::{REDACTED, is_safe_segment};
use crate::restriction::SharedRestriction;
use crate::{TargetKind, summary};

/// About what the keys of the smallest record take in a summary.
const MIN_RECORD_BYTES: usize = 160;

/// Only [`RequestReader`](super::RequestReader) can make one, so whatever holds a record holds nothing raw.
pub struct RedactedRequest {
    pub at: Instant,
    /// Tells equal requests apart from those that only look equal once redacted.
    pub url_hash: u64,
    endpoint: Arc<RedactedEndpoint>,
    method: CompactString,
    /// `None` for a request that only the witness saw.
    target: Option<TargetKind>,
    session: u32,
    resource_type: Option<&'static str>,
    pub initiator: Option<Initiator>,
    /// Set only if a window has `origins`.
    pub origin: Option<Box<RedactedOrigin>>,
    /// A number that the hops of a redirect share, and no other request has.
    pub call: Option<u32>,
    pub has_body: bool,
    /// The size of the body, if the device gave it.
    given_bytes: Option<NonZeroU32>,
    pub(super) has_file_from_disk: bool,
    /// What the windows read of it. Those that want the same share one entry.
    pub(super) contents: Box<[(WindowSet, Content)]>,
    /// Set if a window that wants it has canaries.
    pub(super) hits: Option<Box<Mutex<MessageHits>>>,
    /// Set only if a window reads its content.
    pub(super) has_query: bool,
    /// The windows that have its host among their `first_party_hosts`.
    pub(super) named_by: WindowSet,
    pub outcome: Mutex<RequestOutcome>,
}

impl RedactedRequest {
    pub(super) fn redact(request: &RawRequest<'_>, url: &Endpoint, restriction: Option<&SharedRestriction>) -> Self {
        let mut endpoint = url.redacted.clone();
        let mut method = redact_method(request.method);
        if let Some(secret) = restriction.map(|restriction| restriction.secret_parts(request.method, request.url)) {
            // A secret can span segments, so the whole path goes. That also marks the record as one with a secret.
            if secret.method || secret.host || secret.path {
                Arc::make_mut(&mut endpoint).path = REDACTED.into();
            }
            if secret.host {
                Arc::make_mut(&mut endpoint).host = REDACTED.into();
            }
            if secret.method {
                method = REDACTED.into();
            }
        }
        let given = request.body.with_files().or(request.body.bytes());
        Self {
            at: request.at,
            url_hash: hash(request.url),
            endpoint,
            method,
            target: request.target,
            session: request.session,
            resource_type: request.resource_type,
            initiator: request.initiator,
            origin: request.origin.map(|origin| Box::new(origin.redact(restriction))),
            call: request.call,
            has_body: !matches!(request.body, Body::None),
            given_bytes: given.and_then(|bytes| NonZeroU32::new(bytes.len() as u32)),
            has_file_from_disk: request.body.with_files().is_some(),
            contents: Box::default(),
            hits: None,
            has_query: false,
            named_by: 0,
            outcome: Mutex::new(RequestOutcome {
                party: Party::of(url.raw.host(), request.top_page),
                may_be_queued: request.url.starts_with("https:"),
                ..RequestOutcome::default()
            }),
        }
    }

    /// Changes what the search for canaries found, if it was searched.
    pub fn amend_hits(&self, amend: impl FnOnce(&mut MessageHits)) {
        if let Some(hits) = &self.hits {
            amend(&mut hits.lock());
        }
    }

    pub fn is_witnessed(&self) -> bool {
        self.target.is_none()
    }

    pub fn often_has_a_body(&self) -> bool {
        often_has_a_body(&self.method)
    }

    /// Whether it was reported without a body, and yet may have had one.
    pub fn may_hide_a_body(&self) -> bool {
        !self.has_body && self.outcome.lock().may_hide_a_body(&self.method)
    }

    /// Only the length that was sent shows that a file from disk is missing from a body, or that another was put in for it.
    pub(super) fn lacks_a_piece(&self) -> bool {
        self.given_bytes
            .zip(self.outcome.lock().request_bytes)
            .is_some_and(|(given, sent)| u64::from(given.get()) != sent)
    }

    pub(super) fn weight(&self) -> usize {
        MIN_RECORD_BYTES + self.endpoint.host.len() + self.endpoint.path.len()
    }

    pub(super) fn without_content(&self, window_start: Instant) -> summary::Record {
        let outcome = self.outcome.lock();
        let sent = outcome.was_sent();
        let if_unsent = |name: Option<&str>| name.filter(|_| sent == Some(false)).map(Into::into);
        summary::Record {
            elapsed_ms: millis_between(window_start, self.at),
            host: self.endpoint.host.to_string(),
            path: self.endpoint.path.to_string(),
            method: self.method.to_string(),
            body: Some(Map::new()),
            batch: None,
            target: self.target.map(|kind| kind.name().into()),
            target_number: self.target.map(|_| self.session),
            resource_type: self.resource_type.map(Into::into),
            status: outcome.status.map(u16::from),
            duration_ms: outcome.finished_at.map(|finished| millis_between(self.at, finished)),
            error: outcome.error(&self.method).map(Into::into),
            sent,
            served_by: if_unsent(outcome.source.and_then(ResponseSource::name)),
            blocked: if_unsent(outcome.blocked()),
            repeat_of: None,
            scheme: self.endpoint.scheme_and_port.map(|(scheme, _)| scheme.name().into()),
            port: self.endpoint.scheme_and_port.map(|(_, port)| port),
            request_bytes: outcome.request_bytes.filter(|_| sent == Some(true)),
            response_bytes: outcome.response_bytes.filter(|_| sent == Some(true)),
            source: self.is_witnessed().then(|| "witness".into()),
            node: None,
            late: false,
            due_ms: None,
            initiator: self.initiator.map(|initiator| initiator.name().into()),
            origin: None,
            types: None,
            element_types: None,
            shared_types: None,
            protocol: None,
            canaries: Vec::new(),
            unread: None,
            unread_type_paths: Vec::new(),
            types_elsewhere: Vec::new(),
            field_names: BTreeMap::new(),
            more_field_names: false,
            carries: Vec::new(),
            third_party: None,
            bytes: None,
            count: None,
        }
    }
}

/// A script can send any word as a method.
fn redact_method(method: &str) -> CompactString {
    if !is_safe_segment(method) {
        return REDACTED.into();
    }
    let mut method = CompactString::new(method);
    method.make_ascii_uppercase();
    method
}

pub const PRECONNECT: &str = "preconnect";
pub const PREFLIGHT: &str = "preflight";
pub const WEBSOCKET: &str = "websocket";

/// The summary's name for a CDP `ResourceType`.
pub fn resource_type(cdp_name: &str) -> Option<&'static str> {
    let known = summary::RESOURCE_TYPES.iter().copied().find(|name| name.eq_ignore_ascii_case(cdp_name));
    known.or((!cdp_name.is_empty()).then_some("other"))
}
