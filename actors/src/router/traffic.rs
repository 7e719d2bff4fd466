//! Follows a device's requests from event to event, and makes each one's record.

use std::time::Instant;

use compact_str::CompactString;
use foldhash::HashMap;

use super::flights::{Flight, Flights};
use crate::coverage::{Cause, Doubt, Notice};
use crate::request::{Body, RawRequest, Record, ServedBy, Sieve, WEBSOCKET, host_of};
use crate::target::{Event, Profile, Request, RequestKey, Response, hash};
use crate::window::Delivery;
use crate::witness::Sightings;

/// The host of a socket past this many is unknown.
const MAX_SOCKETS: usize = 4_096;

#[derive(Default)]
pub struct Traffic {
    flights: Flights,
    socket_hosts: HashMap<RequestKey, CompactString>,
    /// Rises with each loss, after which a runtime may give out the same request ids again.
    era: u32,
    /// `None` if the witness is off.
    pub sightings: Option<Sightings>,
}

impl Traffic {
    pub fn new(sightings: Option<Sightings>) -> Self {
        Self { sightings, ..Self::default() }
    }

    /// Starts afresh. The witness would take what is forgotten for requests that CDP missed, so it keeps its sightings.
    pub fn reset(&mut self) {
        *self = Self::new(self.sightings.take());
    }

    pub fn handle_loss(&mut self) {
        self.era = self.era.wrapping_add(1);
    }

    pub fn unanswered(&self) -> u64 {
        self.flights.unanswered()
    }

    #[inline]
    pub fn handle_event(&mut self, event: Event, from: &Profile, at: Instant, sieve: &Sieve, delivery: &mut Delivery) {
        let mut doubt = |cause: Cause| delivery.notices.push(Notice::Doubt(Doubt::new(cause, Some(from.kind), at)));
        match event {
            Event::Request(key, request) => self.handle_request(key, &request, from, at, sieve, delivery),
            Event::Response(key, response) => match self.flights.answer(key) {
                Some(flight) => {
                    flight.record.iter().for_each(|record| note_response(record, response));
                    if let Some(sightings) = &mut self.sightings {
                        sightings.answer(flight.sighting, response.served_by != Some(ServedBy::ServiceWorker), at);
                    }
                    if response.script_url.is_some_and(|url| url != flight.first_hop) {
                        doubt(Cause::HiddenRedirect);
                    }
                }
                None => response.if_unseen.into_iter().for_each(doubt),
            },
            Event::ServedFromMemory(key) => {
                let Some(flight) = self.flights.get(key) else { return };
                flight.record.iter().for_each(|record| record.outcome.lock().served_by = Some(ServedBy::Cache));
                self.sightings.iter_mut().for_each(|sightings| sightings.answer(flight.sighting, false, at));
            }
            Event::Finished(key) => self.finish(key, None, at),
            Event::Failed(key, error) => self.finish(key, Some(error), at),
            Event::SocketSent(key) => delivery.socket_messages.push((key, self.socket_hosts.get(&key).cloned())),
            Event::SocketClosed(key) => {
                self.socket_hosts.remove(&key);
                self.flights.answer(key);
            }
            Event::BodySize(..) => {}
            Event::Doubt(cause) => doubt(cause),
        }
    }

    #[inline]
    fn handle_request(
        &mut self,
        key: RequestKey,
        request: &Request,
        from: &Profile,
        at: Instant,
        sieve: &Sieve,
        delivery: &mut Delivery,
    ) {
        let (session, mut first_hop) = (hash(&from.session), fingerprint(request));
        let mut echoed = false;
        if let Some(known) = self.flights.get(key) {
            let is_same = if request.redirected_by.is_some() { known.echoed } else { known.first_hop == first_hop };
            if known.session != session && known.era == self.era && is_same {
                known.echoed = true;
                return;
            }
            if let Some(response) = request.redirected_by {
                (first_hop, echoed) = (known.first_hop, known.echoed);
                known.record.iter().for_each(|record| note_response(record, response));
                self.finish(key, None, at);
            }
        }
        if request.resource_type == Some(WEBSOCKET) && self.socket_hosts.len() < MAX_SOCKETS {
            self.socket_hosts.insert(key, host_of(&request.url));
        }
        let Request { method, url, body, resource_type, .. } = request;
        let raw = RawRequest { at, method, url, body, target: Some(from.kind), resource_type: *resource_type };
        let sifted = sieve.sift(&raw);
        let record = sifted.as_ref().map(|(_, record)| record.clone());
        let sighting = self.sightings.as_mut().map_or(0, |sightings| sightings.add(method, url, request.made, at));
        self.flights
            .insert(key, Flight { record, sighting, era: self.era, session, first_hop, echoed, answered: false });
        delivery.requests += 1;
        delivery.records.extend(sifted);
    }

    #[inline]
    fn finish(&mut self, key: RequestKey, error: Option<Box<str>>, at: Instant) {
        let Some(flight) = self.flights.answer(key) else { return };
        self.sightings.iter_mut().for_each(|sightings| sightings.answer(flight.sighting, true, at));
        if let Some(record) = flight.record.take() {
            let mut outcome = record.outcome.lock();
            (outcome.error, outcome.finished_at) = (error, Some(at));
        }
    }
}

#[inline]
fn note_response(record: &Record, response: Response) {
    let mut outcome = record.outcome.lock();
    outcome.status = Some(response.status).filter(|status| *status != 0);
    outcome.served_by = response.served_by.or(outcome.served_by);
}

/// For a request without a body, the hash of its URL.
#[inline]
fn fingerprint(request: &Request) -> u64 {
    hash(&request.url) ^ if let Body::Text(text) = &request.body { hash(text).rotate_left(1) } else { 0 }
}
