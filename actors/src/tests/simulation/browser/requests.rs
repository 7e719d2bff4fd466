//! The requests of the scripted browser, and what CDP says of them.

use serde_json::{Value, json};

use super::log_writer::LoggedRequest;
use super::target::TargetId;
use super::{Browser, UPTIME};
use crate::tests::simulation::history::{Purpose, Sent};
use crate::tests::simulation::script::Millis;

pub use crate::ownership::NO_ORIGIN;

impl Browser {
    /// A request of `by` to a URL of its own.
    pub(super) fn new_request(&mut self, by: TargetId) -> LoggedRequest {
        let url = format!("https://api.test/r{}", self.next_number());
        let target = &self.targets[by];
        LoggedRequest { url, initiator: target.origin().into(), site: target.site.clone(), request_type: "other" }
    }

    /// The request for the document or script of a target. An extension loads its own without the network.
    pub(super) fn request_for(&mut self, id: TargetId, url: &str, request_type: &'static str) -> Option<LoggedRequest> {
        url.starts_with("http").then(|| LoggedRequest { url: url.into(), request_type, ..self.new_request(id) })
    }

    /// Puts a request on the network, which CDP does not report by itself.
    pub(super) fn send(&mut self, request: &LoggedRequest, is_owned: bool, purpose: Purpose) {
        let (path, at) = (request.path().into(), self.moment());
        self.history.sent.push(Sent { path, at, is_owned, purpose });
        self.tracing.log(at.0, request);
    }

    pub(super) fn fetch(&mut self, by: TargetId, task: Millis) -> LoggedRequest {
        let (request, request_id) = (self.new_request(by), format!("7.{}", self.next_number()));
        self.send_and_report(by, &request, request_id, task);
        request
    }

    pub(super) fn send_and_report(&mut self, by: TargetId, request: &LoggedRequest, request_id: String, task: Millis) {
        self.send(request, self.targets[by].is_owned, Purpose::Ordinary);
        let (url, made, loader) = (request.url.clone(), self.timestamp(), self.targets[by].loader);
        let kind = if request.request_type == "other" { "Fetch" } else { "Document" };
        let params = json!({
            "requestId": request_id, "documentURL": self.targets[by].url, "request": {"url": url, "method": "GET"},
            "timestamp": made, "type": kind,
        });
        self.hold_event(by, "Network.requestWillBeSent", params);
        // The network process reports the headers itself, so no renderer holds that event.
        if self.targets[by].session.as_ref().is_some_and(|session| session.reports_network) {
            self.emit_on(by, "Network.requestWillBeSentExtraInfo", json!({"requestId": request_id, "headers": {}}));
        }
        self.after(task, move |this| this.hand_over_events(by));
        let response_after = task + self.rng.u64(1..60);
        self.after(response_after, move |this| {
            // A document that has gone hears no more of its requests.
            if this.targets[by].loader == loader {
                let now = this.timestamp();
                let response = json!({"url": url, "status": 200, "connectionId": 1, "remoteIPAddress": "127.0.0.1", "timing": {"requestTime": made}});
                let params = json!({"requestId": request_id, "timestamp": now, "type": kind, "response": response});
                this.hold_event(by, "Network.responseReceived", params);
                this.hold_event(by, "Network.loadingFinished", json!({"requestId": request_id, "timestamp": now}));
                this.hand_over_events(by);
            }
        });
    }

    /// A download's only sign in CDP comes with its response.
    pub(super) fn download(&mut self, by: TargetId, response_after: Millis) {
        let (request, index) = (self.new_request(by), self.history.sent.len());
        self.send(&request, self.targets[by].is_owned, Purpose::Download { answered: None });
        self.note_need_of_witness(by, response_after);
        let loader = self.targets[by].loader;
        self.after(response_after, move |this| {
            if this.targets[by].loader == loader {
                this.history.sent[index].purpose = Purpose::Download { answered: Some(this.moment()) };
                let params = json!({"frameId": this.targets[by].name, "url": request.url});
                this.emit_on(by, "Page.downloadWillBegin", params);
            }
        });
    }

    pub(super) fn call_home(&mut self) {
        let request = LoggedRequest { initiator: NO_ORIGIN.into(), site: "null".into(), ..self.new_request(0) };
        self.send(&request, false, Purpose::Ordinary);
    }

    pub(super) fn note_need_of_witness(&mut self, id: TargetId, lasts: Millis) {
        self.history.needs_witness.extend(self.targets[id].is_owned.then_some(self.span(lasts)));
    }

    /// Seconds on the browser's monotonic clock.
    fn timestamp(&self) -> f64 {
        (UPTIME + self.now()) as f64 / 1e3
    }

    fn hold_event(&mut self, id: TargetId, method: &'static str, params: Value) {
        if let Some(session) = self.targets[id].session.as_mut().filter(|session| session.reports_network) {
            session.held_events.push((method, params));
        }
    }

    pub(super) fn hand_over_events(&mut self, id: TargetId) {
        let events = self.targets[id].session.as_mut().map(|session| std::mem::take(&mut session.held_events));
        events.into_iter().flatten().for_each(|(method, params)| self.emit_on(id, method, params));
    }
}
