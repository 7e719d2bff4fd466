//! Follows a device's requests from event to event, and makes each one's record.

use std::num::NonZeroU16;
use std::sync::{Arc, Weak};
use std::time::Instant;

use foldhash::HashSet;

use super::headers::SentHeaders;
use super::recent::{RecentRequest, RecentRequests};
use super::sockets::OpenSockets;
use crate::cdp::{RequestKey, hash, hash_bytes};
use crate::coverage::{Cause, Notice, OpenGap};
use crate::message::{
    Body, Failure, RawRequest, RedactedRequest, RequestReader, ResponseSource, Unreadable, WEBSOCKET, often_has_a_body,
};
use crate::netlog::{
    Candidates, InterceptedBodies, InterceptedBody, InterceptedCredentials, Match, ReportedRequests, Segment,
};
use crate::ownership::Initiator;
use crate::session::{Event, Profile, Request, Response};
use crate::window::Delivery;

#[derive(Default)]
pub struct RequestTracker {
    recent: RecentRequests,
    pub sockets: OpenSockets,
    /// Rises with each loss, after which a runtime may give out the same request ids again.
    loss_generation: u32,
    pub calls: CallNumbers,
    /// `None` if the witness is off.
    pub reported: Option<ReportedRequests>,
    pub intercepted: InterceptedBodies,
    sent_headers: SentHeaders,
    pub credentials: InterceptedCredentials,
}

/// Gives each call of the app a number, by which a window finds the hops of a redirect.
#[derive(Default)]
pub struct CallNumbers(u32);

impl CallNumbers {
    pub fn take(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(1);
        self.0
    }
}

impl RequestTracker {
    pub fn new(reported: Option<ReportedRequests>) -> Self {
        Self { reported, ..Self::default() }
    }

    /// Starts afresh, but for the reported requests: the witness would take those that it forgot for ones that CDP missed.
    /// The numbers of calls go on too, since open windows hold the earlier ones.
    pub fn reset(&mut self) {
        *self = Self { calls: std::mem::take(&mut self.calls), ..Self::new(self.reported.take()) };
    }

    pub fn handle_loss(&mut self) {
        self.loss_generation = self.loss_generation.wrapping_add(1);
    }

    /// A body is kept until its request is answered, since until then the log may list that request by itself.
    pub fn handle_intercepted(&mut self, body: InterceptedBody) {
        if let Some(reported) = &self.reported {
            self.intercepted.add(body, reported);
        }
    }

    /// The bodies that can belong to an entry which the log lists by itself. Such an entry is either unreported, or
    /// that of a request in doubt, as when a frame gives up its beacon and the browser sends it all the same.
    pub fn take_spare_bodies(&mut self, segment: &Segment, matches: &[(Weak<RedactedRequest>, Match)]) -> Candidates {
        let in_doubt = matches.iter().filter(|(_, found)| matches!(found, Match::EntryInDoubt));
        let in_doubt: HashSet<_> = in_doubt.map(|(record, _)| record.as_ptr()).collect();
        self.intercepted.take(segment.start.asked_at, segment.cut_at, |key| {
            let Some(recent) = self.recent.get(key) else { return false };
            recent.record.as_ref().is_none_or(|record| !in_doubt.contains(&Arc::as_ptr(record)))
        })
    }

    pub fn unanswered(&self) -> u64 {
        self.recent.unanswered()
    }

    #[inline]
    pub fn handle_event(
        &mut self,
        event: Event,
        from: &Profile,
        at: Instant,
        reader: &RequestReader,
        delivery: &mut Delivery,
    ) {
        let mut gap = |cause: Cause| {
            delivery.notices.push(Notice::Gap(OpenGap::new(cause, Some(from.kind), at).within(from.context)))
        };
        match event {
            Event::Request(key, request) => self.handle_request(key, &request, from, at, reader, delivery),
            Event::HeadersSent(key, body_size) => {
                self.handle_headers_sent(key, body_size, at);
                if let Some(size) = body_size
                    && (size == 0 || reader.canaries.windows != 0)
                {
                    self.sent_headers.handle_body_size(key, size);
                }
            }
            Event::Headers { key, headers, may_lack_cookies } => {
                let mut found = reader.canaries.in_reported_headers(&headers);
                found.unread = found.unread.or(may_lack_cookies.then_some(Unreadable::HeadersNotReported));
                self.sent_headers.handle_headers(key, found);
            }
            Event::Response(key, response) => match self.handle_response(key, response, at) {
                Some(first_hop) if response.script_url.is_some_and(|url| url != first_hop) => {
                    gap(Cause::HiddenRedirect)
                }
                Some(_) => self.intercepted.forget(key),
                None => response.if_unseen.into_iter().for_each(gap),
            },
            Event::ServedFromMemory(key) => {
                let Some(recent) = self.recent.get(key) else { return };
                recent.is_from_memory = true;
                recent.record.iter().for_each(|record| record.outcome.lock().source = Some(ResponseSource::Memory));
                if let Some(reported) = &mut self.reported {
                    reported.handle_response(recent.report, ResponseSource::Memory, None, at);
                }
            }
            Event::Finished(key, wire_bytes) => self.finish(key, wire_bytes, None, at),
            Event::Failed(key, failure) => self.finish(key, None, Some(failure), at),
            Event::SocketSent(sent) => {
                let reported = self.reported.as_mut().map(|reported| &mut reported.messages);
                self.sockets.handle_sent(sent, (from, at), reported, reader, delivery);
            }
            Event::SocketClosed(key) => {
                self.sockets.handle_closed(key, at);
                self.recent.answer(key);
            }
            Event::Gap(cause) => gap(cause),
        }
    }

    #[inline]
    fn handle_request(
        &mut self,
        key: RequestKey,
        request: &Request,
        from: &Profile,
        at: Instant,
        reader: &RequestReader,
        delivery: &mut Delivery,
    ) {
        let (session, mut first_hop) = (hash(&from.session), fingerprint(request));
        let (mut duplicated, mut sent_headers, mut initiator) = (false, 0i8, request.initiator);
        let mut call = self.calls.take();
        if let Some(known) = self.recent.get(key) {
            let is_same = if request.redirected_by.is_some() { known.duplicated } else { known.first_hop == first_hop };
            if known.session != session && known.loss_generation == self.loss_generation && is_same {
                known.duplicated = true;
                return;
            }
            if let Some(response) = request.redirected_by {
                (first_hop, duplicated, call) = (known.first_hop, known.duplicated, known.call);
                // A call to Metro that is sent elsewhere is no longer one.
                initiator = if known.initiator == Some(Initiator::Metro) { initiator } else { known.initiator };
                let went_out = response.source == ResponseSource::Network && !known.is_from_memory;
                sent_headers = known.sent_headers.saturating_sub(went_out.into());
                self.handle_response(key, response, at);
                self.finish(key, response.wire_bytes, None, at);
            }
        }
        if request.resource_type == Some(WEBSOCKET) {
            self.sockets.handle_created(key, request, initiator);
        }
        let Request { method, url, body, resource_type, top_page, .. } = request;
        let (target, resource_type) = (Some(from.kind), *resource_type);
        let raw = RawRequest {
            at,
            method,
            url,
            body,
            target,
            session: session as u32,
            resource_type,
            top_page,
            initiator,
            origin: request.origin.as_deref(),
            call: Some(call),
        };
        let wanted = reader.read(&raw);
        let record = wanted.as_ref().map(|(_, record)| record.clone());
        // Only a length of zero tells an empty body from a streamed one.
        if reader.canaries.windows != 0 || matches!(body, Body::None) && often_has_a_body(method) {
            self.sent_headers.handle_request(key, (request, from.kind), record.as_ref(), reader);
        }
        let report = self.reported.as_mut().map_or(0, |reported| {
            reported.add((method, url), request.made, at, record.as_ref().map(Arc::downgrade).unwrap_or_default())
        });
        if let (Some(reported), Body::Withheld(_) | Body::Unreadable(_)) = (&mut self.reported, body) {
            reported.handle_body_of_unknown_size(report);
        }
        let early_headers = self.recent.take_early_headers(key);
        let recent = RecentRequest {
            record,
            report,
            loss_generation: self.loss_generation,
            session,
            first_hop,
            call,
            initiator,
            duplicated,
            answered: false,
            is_from_memory: false,
            sent_headers: sent_headers.saturating_add(early_headers.is_some().into()),
        };
        if recent.sent_headers > 0 {
            note_headers_sent(&recent, self.reported.as_mut(), early_headers.flatten(), at);
        }
        self.recent.insert(key, recent);
        delivery.requests += 1;
        delivery.records.extend(wanted);
    }

    #[inline]
    fn handle_headers_sent(&mut self, key: RequestKey, body_size: Option<usize>, at: Instant) {
        let Some(recent) = self.recent.get(key) else { return self.recent.keep_early_headers(key, body_size) };
        recent.sent_headers = recent.sent_headers.saturating_add(1);
        if recent.sent_headers == 1 {
            note_headers_sent(recent, self.reported.as_mut(), body_size, at);
        }
    }

    /// Returns the hash of the request's first hop, or `None` if the request is not known.
    #[inline]
    fn handle_response(&mut self, key: RequestKey, response: Response, at: Instant) -> Option<u64> {
        let recent = self.recent.answer(key)?;
        // A response from memory is a copy of the one that came over the network.
        let source = if recent.is_from_memory { ResponseSource::Memory } else { response.source };
        if let Some(record) = &recent.record {
            let mut outcome = record.outcome.lock();
            (outcome.status, outcome.source) = (NonZeroU16::new(response.status), Some(source));
        }
        if let Some(reported) = &mut self.reported {
            reported.handle_response(recent.report, source, response.began, at);
        }
        Some(recent.first_hop)
    }

    #[inline]
    fn finish(&mut self, key: RequestKey, wire_bytes: Option<u64>, failure: Option<Failure>, at: Instant) {
        let Some(recent) = self.recent.answer(key) else { return };
        match &mut self.reported {
            Some(reported) if failure.as_ref().is_some_and(Failure::is_abort) => {
                reported.handle_abort(recent.report, at)
            }
            Some(reported) => reported.handle_end(recent.report, at),
            None => {}
        }
        // The event for its headers can still come, with the only sign of whether it had a body.
        let record = if recent.sent_headers > 0 { recent.record.take() } else { recent.record.clone() };
        if let Some(record) = record {
            let mut outcome = record.outcome.lock();
            (outcome.finished_at, outcome.response_bytes) = (Some(at), wire_bytes);
            if let Some(failure) = failure {
                outcome.failure = Some(Box::new(failure));
            }
        }
    }
}

#[inline]
fn note_headers_sent(
    recent: &RecentRequest,
    reported: Option<&mut ReportedRequests>,
    body_size: Option<usize>,
    at: Instant,
) {
    if let Some(record) = &recent.record {
        let mut outcome = record.outcome.lock();
        outcome.has_sent_headers = true;
        outcome.request_bytes = body_size.map(|size| size as u64).or(outcome.request_bytes);
    }
    reported.into_iter().for_each(|reported| reported.handle_headers_sent(recent.report, at));
}

/// For a request without a body, the hash of its URL.
#[inline]
fn fingerprint(request: &Request) -> u64 {
    hash(&request.url) ^ request.body.bytes().map_or(0, |bytes| hash_bytes(bytes).rotate_left(1))
}
