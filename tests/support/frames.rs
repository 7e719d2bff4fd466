//! A feed device and the CDP frames to give it, for tests that need no browser.

use netproof::{Device, Feed, Observer, Settings, TargetKind};
use serde_json::{Value, json};

pub const SESSION: &str = "page-session";

/// An observer of one page, whose barrier is reached at once.
pub fn fed_observer(settings: Settings) -> (Observer, Feed) {
    let (device, feed) = Device::feed_with_barrier(|barrier| barrier.reached());
    let observer = Observer::new_blocking(device, settings).unwrap();
    feed.target_attached(SESSION, TargetKind::Page);
    (observer, feed)
}

pub fn event(method: &str, params: Value) -> String {
    json!({"method": method, "params": params, "sessionId": SESSION}).to_string()
}

pub fn get(id: &str, url: &str) -> String {
    request(id, json!({"url": url, "method": "GET", "headers": {}}))
}

pub fn post(id: &str, url: &str, body: Value) -> String {
    request(id, json!({"url": url, "method": "POST", "headers": {}, "postData": body.to_string(), "hasPostData": true}))
}

pub fn request(id: &str, request: Value) -> String {
    event(
        "Network.requestWillBeSent",
        json!({"requestId": id, "request": request, "timestamp": 100.0, "type": "Fetch"}),
    )
}

pub fn response(id: &str, url: &str, status: u16) -> String {
    let response = json!({"url": url, "status": status, "headers": {}, "timing": {"requestTime": 100.1}});
    event(
        "Network.responseReceived",
        json!({"requestId": id, "timestamp": 100.2, "type": "Fetch", "response": response}),
    )
}

pub fn finished(id: &str) -> String {
    event("Network.loadingFinished", json!({"requestId": id, "timestamp": 100.3}))
}
