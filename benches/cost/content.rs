//! Reading the types of a real PostHog batch, which is gzip, with all protocols on.

use std::hint::black_box;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use netproof::WindowSpec;
use netproof_actors::message::{Body, RawRequest, RequestReader};
use rustix::time::ClockId;
use serde_json::{Value, json};

fn request() -> Value {
    serde_json::from_str(include_str!("../../tests/fixtures/wire/posthog.json")).unwrap()
}

/// Like Node, it starts from the Base64 that the browser gives.
pub fn read(times: usize) -> Duration {
    let (request, mut reader) = (request(), RequestReader::default());
    reader.add(0, &WindowSpec::new("content").protocols(["auto"]));
    let [method, url, base64] = ["method", "url", "bodyBase64"].map(|key| request[key].as_str().unwrap());
    let (at, before) = (Instant::now(), crate::cpu(ClockId::ThreadCPUTime));
    for _ in 0..times {
        let body = &Body::of_bytes(BASE64_STANDARD.decode(base64).unwrap(), usize::MAX);
        let raw = RawRequest { at, method, url, body, target: None, resource_type: None, page_host: "shop.test" };
        black_box(reader.read(&raw).unwrap());
    }
    crate::cpu(ClockId::ThreadCPUTime) - before
}

/// Asks the Node baseline for the same.
pub fn question(times: usize) -> Value {
    json!({"batch": request(), "rounds": times})
}
