//! Follows a device's requests from event to event, and makes each one's record.

use std::time::Instant;

use compact_str::CompactString;
use foldhash::HashMap;

use super::recent::{RecentRequest, RecentRequests};
use crate::cdp::{RequestKey, hash};
use crate::coverage::{Cause, Notice, OpenGap};
use crate::message::{Body, RawRequest, RedactedRequest, RequestReader, ServedBy, WEBSOCKET};
use crate::netlog::ReportedRequests;
use crate::redact::host_of;
use crate::session::{Event, Profile, Request, Response};
use crate::window::Delivery;

/// The host of a socket past this many is unknown.
const MAX_SOCKETS: usize = 4_096;

#[derive(Default)]
pub struct RequestTracker {
    recent: RecentRequests,
    socket_hosts: HashMap<RequestKey, CompactString>,
    /// Rises with each loss, after which a runtime may give out the same request ids again.
    loss_generation: u32,
    /// `None` if the witness is off.
    pub reported: Option<ReportedRequests>,
}

impl RequestTracker {
    pub fn new(reported: Option<ReportedRequests>) -> Self {
        Self { reported, ..Self::default() }
    }

    /// Starts afresh. The witness would take what is forgotten for requests that CDP missed, so it keeps its reported requests.
    pub fn reset(&mut self) {
        *self = Self::new(self.reported.take());
    }

    pub fn handle_loss(&mut self) {
        self.loss_generation = self.loss_generation.wrapping_add(1);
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
        let mut gap = |cause: Cause| delivery.notices.push(Notice::Gap(OpenGap::new(cause, Some(from.kind), at)));
        match event {
            Event::Request(key, request) => self.handle_request(key, &request, from, at, reader, delivery),
            Event::Response(key, response) => match self.recent.answer(key) {
                Some(recent) => {
                    recent.record.iter().for_each(|record| note_response(record, response));
                    if let Some(reported) = &mut self.reported {
                        reported.answer(recent.report, response.served_by != Some(ServedBy::ServiceWorker), at);
                    }
                    if response.script_url.is_some_and(|url| url != recent.first_hop) {
                        gap(Cause::HiddenRedirect);
                    }
                }
                None => response.if_unseen.into_iter().for_each(gap),
            },
            Event::ServedFromMemory(key) => {
                let Some(recent) = self.recent.get(key) else { return };
                recent.record.iter().for_each(|record| record.outcome.lock().served_by = Some(ServedBy::Cache));
                self.reported.iter_mut().for_each(|reported| reported.answer(recent.report, false, at));
            }
            Event::Finished(key) => self.finish(key, None, at),
            Event::Failed(key, error) => self.finish(key, Some(error), at),
            Event::SocketSent(key) => delivery.socket_messages.push((key, self.socket_hosts.get(&key).cloned())),
            Event::SocketClosed(key) => {
                self.socket_hosts.remove(&key);
                self.recent.answer(key);
            }
            Event::BodySize(..) => {}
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
        let mut duplicated = false;
        if let Some(known) = self.recent.get(key) {
            let is_same = if request.redirected_by.is_some() { known.duplicated } else { known.first_hop == first_hop };
            if known.session != session && known.loss_generation == self.loss_generation && is_same {
                known.duplicated = true;
                return;
            }
            if let Some(response) = request.redirected_by {
                (first_hop, duplicated) = (known.first_hop, known.duplicated);
                known.record.iter().for_each(|record| note_response(record, response));
                self.finish(key, None, at);
            }
        }
        if request.resource_type == Some(WEBSOCKET) && self.socket_hosts.len() < MAX_SOCKETS {
            self.socket_hosts.insert(key, host_of(&request.url));
        }
        let Request { method, url, body, resource_type, .. } = request;
        let raw = RawRequest { at, method, url, body, target: Some(from.kind), resource_type: *resource_type };
        let wanted = reader.read(&raw);
        let record = wanted.as_ref().map(|(_, record)| record.clone());
        let report = self.reported.as_mut().map_or(0, |reported| reported.add(method, url, request.made, at));
        self.recent.insert(
            key,
            RecentRequest {
                record,
                report,
                loss_generation: self.loss_generation,
                session,
                first_hop,
                duplicated,
                answered: false,
            },
        );
        delivery.requests += 1;
        delivery.records.extend(wanted);
    }

    #[inline]
    fn finish(&mut self, key: RequestKey, error: Option<Box<str>>, at: Instant) {
        let Some(recent) = self.recent.answer(key) else { return };
        self.reported.iter_mut().for_each(|reported| reported.answer(recent.report, true, at));
        if let Some(record) = recent.record.take() {
            let mut outcome = record.outcome.lock();
            (outcome.error, outcome.finished_at) = (error, Some(at));
        }
    }
}

#[inline]
fn note_response(record: &RedactedRequest, response: Response) {
    let mut outcome = record.outcome.lock();
    outcome.status = Some(response.status).filter(|status| *status != 0);
    outcome.served_by = response.served_by.or(outcome.served_by);
}

/// For a request without a body, the hash of its URL.
#[inline]
fn fingerprint(request: &Request) -> u64 {
    hash(&request.url) ^ if let Body::Text(text) = &request.body { hash(text).rotate_left(1) } else { 0 }
}
