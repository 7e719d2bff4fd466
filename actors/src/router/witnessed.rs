//! Turns what a segment of the network log says into records, and into what it covers.

use std::num::NonZeroU16;
use std::sync::Arc;

use foldhash::HashMap;

use super::sockets::witnessed_message;
use super::tracker::{CallNumbers, RequestTracker};
use crate::coverage::{LogCoverage, Notice, OpenGap};
use crate::message::{
    Body, Failure, Party, RawRequest, RedactedRequest, RequestOutcome, RequestReader, ResponseSource, Unreadable,
    WindowSet, raw_host,
};
use crate::netlog::{Entry, InterceptedCredentials, Match, Segment, WireSend};
use crate::window::{Delivery, Related, Relation};

/// The error of a send that got no response, and that the browser then repeated.
const DROPPED: &str = "connection_dropped";

pub fn delivery(
    mut segment: Segment,
    gaps: &[OpenGap],
    tracker: &mut RequestTracker,
    reader: &RequestReader,
) -> Delivery {
    let Some(reported) = &mut tracker.reported else { return Delivery::default() };
    let unreported = reported.unreported_messages(&segment, gaps);
    let messages = unreported.into_iter().filter_map(|message| witnessed_message(message, reader)).collect();
    let comparison = reported.compare(&mut segment, gaps);
    let bodies = tracker.take_spare_bodies(&segment, comparison.as_ref().map_or(&[], |it| &it.reported));
    let (Some(reported), credentials) = (&tracker.reported, &tracker.credentials) else { return Delivery::default() };
    let mut records = Records {
        segment: &segment,
        reader,
        credentials,
        numbers: &mut tracker.calls,
        calls: HashMap::default(),
        delivery: Delivery { messages, ..Delivery::default() },
    };
    let log = comparison.map(|comparison| {
        for (record, found) in comparison.reported {
            records.add_match(record.upgrade(), found);
        }
        let bodies = bodies.assign(&comparison.missed, &comparison.foreign_uploads, reported);
        for (entry, body) in comparison.missed.iter().zip(bodies) {
            records.add_missed(entry, body);
        }
        for entry in &comparison.preconnects {
            records.add_missed(entry, None);
        }
        let (from, until, trusted) = (segment.start.running_at, segment.cut_at, segment.trusted);
        Arc::new(LogCoverage { from, until, trusted, checked: comparison.checked, unexplained: comparison.unexplained })
    });
    records.delivery.notices.push(Notice::LogCoverage(log));
    let delivery = records.delivery;
    tracker.credentials.forget_before(segment.start.asked_at);
    delivery
}

struct Records<'a> {
    segment: &'a Segment,
    reader: &'a RequestReader,
    credentials: &'a InterceptedCredentials,
    numbers: &'a mut CallNumbers,
    /// The number of each call, by the place in the log of its first hop.
    calls: HashMap<usize, u32>,
    delivery: Delivery,
}

impl Records<'_> {
    /// `record` is `None` if no open window has the request as CDP reported it.
    fn add_match(&mut self, record: Option<Arc<RedactedRequest>>, found: Match) {
        if let (Match::Same(entry) | Match::Rewritten(entry), Some(record)) = (&found, &record) {
            self.calls.extend(record.call.map(|call| (entry.first_hop, call)));
        }
        match (found, record) {
            (Match::Same(mut entry), record) => {
                entry.made_by = record.as_ref().map_or(entry.made_by, |record| record.initiator);
                self.add_repeats(&entry, record.as_ref());
                record.iter().for_each(|record| self.note_first_send(record, &entry));
            }
            (Match::Rewritten(mut entry), Some(original)) => {
                entry.made_by = original.initiator;
                let (windows, record) = self.read(&entry, entry.sends.first(), None);
                original.amend_hits(|found| found.url.absorb(&self.reader.canaries.in_url(&entry.method, &entry.url)));
                let relation = Relation::Rewrites;
                self.delivery.related.push(Related { windows, record, relation, original: original.clone() });
                self.add_repeats(&entry, Some(&original));
                self.note_first_send(&original, &entry);
            }
            (Match::Rewritten(entry), None) => self.add_missed(&entry, None),
            (Match::NeverBegun | Match::EntryInDoubt, Some(record)) => {
                let mut outcome = record.outcome.lock();
                outcome.is_sent_in_log = Some(false);
                outcome.source = outcome.source.map(|_| ResponseSource::HttpCache);
            }
            (Match::NeverBegun | Match::EntryInDoubt, None) => {}
        }
    }

    fn add_missed(&mut self, entry: &Entry, body: Option<Body>) {
        let (windows, record) = self.read(entry, entry.sends.first(), body);
        self.add_repeats(entry, Some(&record));
        self.note_first_send(&record, entry);
        self.delivery.requests += 1;
        self.delivery.records.push((windows, record));
    }

    fn add_repeats(&mut self, entry: &Entry, original: Option<&Arc<RedactedRequest>>) {
        for (index, send) in entry.sends.iter().enumerate().skip(1) {
            let (windows, record) = self.read(entry, Some(send), None);
            if let Some(next) = entry.sends.get(index + 1) {
                self.note_repeated(&mut record.outcome.lock(), send, next);
            }
            match original.cloned() {
                Some(original) => {
                    // What CDP said of the request's end is about its last send.
                    if index + 1 == entry.sends.len() {
                        let (reported, mut last) = (original.outcome.lock(), record.outcome.lock());
                        last.failure.clone_from(&reported.failure);
                        (last.finished_at, last.response_bytes) = (reported.finished_at, reported.response_bytes);
                    }
                    self.delivery.related.push(Related { windows, record, relation: Relation::Repeats, original });
                }
                None => {
                    self.delivery.requests += 1;
                    self.delivery.records.push((windows, record));
                }
            }
        }
    }

    /// The record of one send, or of an attempt that has none.
    fn read(
        &mut self,
        entry: &Entry,
        send: Option<&WireSend>,
        body: Option<Body>,
    ) -> (WindowSet, Arc<RedactedRequest>) {
        let body =
            &body.unwrap_or(if entry.has_body() { Body::Unreadable(Unreadable::OnlyWitnessed) } else { Body::None });
        let at = self.segment.moment(send.map_or(entry.timestamp, |send| send.timestamp));
        let is_resend = send != entry.sends.first();
        let call = *self.calls.entry(entry.first_hop).or_insert_with(|| self.numbers.take());
        let request = RawRequest {
            resource_type: entry.resource_type(),
            top_page: &entry.top_page(),
            initiator: entry.made_by,
            call: (!is_resend).then_some(call),
            ..RawRequest::new(at, &entry.method, &entry.url, body)
        };
        let (windows, record) = self.reader.read_even_if_unwanted(&request);
        self.search_headers(&record, entry);
        let mut outcome = record.outcome.lock();
        (outcome.is_sent_in_log, outcome.request_bytes) = (entry.was_sent(), entry.upload_bytes);
        outcome.has_body_in_log = Some(entry.has_body());
        outcome.status = send.and_then(|send| NonZeroU16::new(send.status?));
        outcome.failure = (entry.was_sent() == Some(false)).then(|| Box::new(Failure::new("failed", None)));
        drop(outcome);
        (windows, record)
    }

    fn search_headers(&self, record: &RedactedRequest, entry: &Entry) {
        record.amend_hits(|hits| {
            let headers = entry.params_of_sends().flat_map(|params| self.credentials.headers_of(&params, &entry.url));
            hits.logged_headers = (!entry.sends.is_empty()).then(|| self.reader.canaries.in_headers(headers));
        });
    }

    /// The record of a request that went out several times stands for the first send, which CDP says nothing of.
    fn note_first_send(&self, record: &RedactedRequest, entry: &Entry) {
        if !record.is_witnessed() {
            self.search_headers(record, entry);
        }
        let mut outcome = record.outcome.lock();
        outcome.party = match outcome.party {
            Party::ThirdUnlessDriven if !entry.is_driven() => Party::Third,
            Party::ThirdUnlessDriven | Party::Unknown => Party::of(raw_host(&entry.url), &entry.top_page()),
            known => known,
        };
        outcome.is_sent_in_log = entry.was_sent();
        outcome.has_body_in_log = Some(entry.has_body());
        outcome.request_bytes = outcome.request_bytes.or(entry.upload_bytes);
        match &entry.sends[..] {
            [first, next, ..] => self.note_repeated(&mut outcome, first, next),
            // A page that has gone hears of no response, and one that fails a CORS check hears only of that.
            [only] => outcome.status = outcome.status.or(only.status.and_then(NonZeroU16::new)),
            [] => {}
        }
    }

    fn note_repeated(&self, outcome: &mut RequestOutcome, send: &WireSend, next: &WireSend) {
        (outcome.status, outcome.response_bytes) = (send.status.and_then(NonZeroU16::new), None);
        outcome.failure = send.status.is_none().then(|| Box::new(Failure { error: DROPPED.into(), blocked: None }));
        outcome.finished_at = Some(self.segment.moment(next.timestamp));
    }
}
