//! Turns the Network frames of one target into events.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Event, Profile, Request, Response};
use crate::cdp::json::{Malformed, Read};
use crate::cdp::network::{Params, RequestParams, ResponseParams, Topic, header, sent_body_size};
use crate::cdp::{Frames, RequestKey, hash};
use crate::coverage::Cause;
use crate::journal::Note;
use crate::message::{Body, ServedBy, Unreadable, WEBSOCKET, error_name, resource_type};
use crate::redact::is_network_url;
use crate::target_kind::TargetKind;

/// A request that the page made just before collection began reaches the network a little later.
const HANDOVER: Duration = Duration::from_millis(50);

pub struct EventReader {
    pub profile: Arc<Profile>,
    /// What the frames read so far say to the target's journal, if it has one.
    pub notes: Vec<Note>,
    max_body_bytes: usize,
}

impl EventReader {
    pub fn new(profile: Arc<Profile>, max_body_bytes: usize) -> Self {
        Self { profile, notes: Vec::new(), max_body_bytes }
    }

    pub fn read(&mut self, frames: &Frames) -> Vec<Event> {
        let mut events = Vec::with_capacity(frames.len());
        for (topic, frame) in frames.iter() {
            if self.read_one(topic, frame, frames.at, &mut events).is_err() {
                events.push(Event::Gap(Cause::UnreadableFrame));
            }
        }
        events
    }

    fn read_one(&mut self, topic: Topic, frame: &str, at: Instant, events: &mut Vec<Event>) -> Read<()> {
        if topic == Topic::SentHeaders {
            let size = sent_body_size(frame);
            events.extend(size.map(|(id, size)| Event::BodySize(RequestKey::of(&id.decode()), size)));
            return Ok(());
        }
        let params = Params::of(frame, topic)?;
        let key = RequestKey::of(&params.request_id.decode());
        if self.profile.binding.is_some() {
            Note::read(topic, key, &params, &mut self.notes);
        }
        match topic {
            Topic::Request => {
                let method = params.request.method.ok_or(Malformed)?.decode();
                let kind = resource_type(&params.resource_type.decode());
                // React Native's own events have no type.
                if self.profile.kind == TargetKind::App && kind.is_some() && params.document_url.decode() == "mobile" {
                    events.push(Event::Gap(Cause::ExpoRelay));
                }
                events.extend(self.request(&params, &method, kind)?.map(|request| Event::Request(key, request)));
            }
            Topic::SocketCreated => {
                events
                    .extend(self.request(&params, "GET", Some(WEBSOCKET))?.map(|request| Event::Request(key, request)));
            }
            Topic::Response => {
                let response = params.response.as_ref().ok_or(Malformed)?;
                let if_unseen = self.meaning_if_unseen(&params, response, at);
                let is_script = is_made_by_browser(&params) && params.resource_type.decode() == "Script";
                let script_url = (is_script && !response.from_service_worker).then(|| hash(&response.url.decode()));
                events.push(Event::Response(key, Response { if_unseen, script_url, ..answer(response) }));
            }
            Topic::SocketResponse => {
                events.push(Event::Response(key, answer(params.response.as_ref().ok_or(Malformed)?)));
                events.push(Event::Finished(key));
            }
            Topic::ServedFromMemory => events.push(Event::ServedFromMemory(key)),
            Topic::Finished => events.push(Event::Finished(key)),
            Topic::Failed | Topic::SocketError => {
                events.push(Event::Failed(key, error_name(&params.error_text.decode())))
            }
            Topic::SocketSent => events.push(Event::SocketSent(key)),
            Topic::SocketClosed => events.push(Event::SocketClosed(key)),
            Topic::SentHeaders | Topic::Data => {}
        }
        Ok(())
    }

    /// `None` for a load that is not a request, such as `data:`.
    fn request(&self, params: &Params<'_>, method: &str, kind: Option<&'static str>) -> Read<Option<Request>> {
        let url = params.url.ok_or(Malformed)?.decode();
        Ok(is_network_url(&url).then(|| Request {
            method: method.into(),
            url: url.into_owned(),
            body: self.body(params, method),
            resource_type: kind,
            redirected_by: params.response.as_ref().map(answer),
            wall_time: params.wall_time,
            made: params.timestamp.filter(|_| params.response.is_none() && !is_made_by_browser(params)),
        }))
    }

    fn body(&self, params: &Params<'_>, method: &str) -> Body {
        if self.profile.kind == TargetKind::App && hides_its_body(&params.request, method) {
            return Body::Unreadable(Unreadable::NotRetrievable);
        }
        // An escape is at most six bytes long, so a longer text need not be decoded to know that it is too large.
        match params.request.post_data.filter(|text| text.raw_len() > 0) {
            Some(text) if text.raw_len() / 6 > self.max_body_bytes => Body::Unreadable(Unreadable::TooLarge),
            Some(text) => Body::of_text(text.decode().into_owned(), self.max_body_bytes),
            None if params.request.has_post_data => Body::Withheld(params.request_id.decode().into()),
            None => Body::None,
        }
    }

    fn meaning_if_unseen(&self, params: &Params<'_>, response: &ResponseParams<'_>, at: Instant) -> Option<Cause> {
        if !is_network_url(&response.url.decode()) {
            return None;
        }
        // The browser makes a target's own navigation or script request, and can do so before anyone is attached.
        if is_made_by_browser(params) && self.profile.is_new && self.profile.kind != TargetKind::Worker {
            return Some(Cause::RanEarly);
        }
        let age = Duration::try_from_secs_f64(params.timestamp? - response.request_time?).unwrap_or_default();
        let collected_for = at.saturating_duration_since(self.profile.collecting_since?);
        (collected_for.saturating_sub(HANDOVER) > age).then_some(Cause::UnseenRequest)
    }
}

/// React Native gives a placeholder for some bodies, and for a streamed one the same empty text as for none.
fn hides_its_body(request: &RequestParams<'_>, method: &str) -> bool {
    match request.post_data.filter(|text| text.raw_len() < 64).map(|text| text.decode()).as_deref() {
        Some("") => {
            let may_have_body = ["POST", "PUT", "PATCH"].iter().any(|name| name.eq_ignore_ascii_case(method));
            may_have_body && header(request.headers, "content-length").is_none_or(|length| length != "0")
        }
        Some(text) => text == "[Preview unavailable]" || text.starts_with("[Binary data"),
        None => false,
    }
}

/// The ids of a renderer's own requests have a dot.
fn is_made_by_browser(params: &Params<'_>) -> bool {
    !params.request_id.decode().contains('.')
}

fn answer(response: &ResponseParams<'_>) -> Response {
    let from_worker = response.from_service_worker.then_some(ServedBy::ServiceWorker);
    let served_by = from_worker.or(response.from_cache.then_some(ServedBy::Cache));
    Response { status: response.status, served_by, if_unseen: None, script_url: None }
}
