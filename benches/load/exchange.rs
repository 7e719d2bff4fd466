//! The six frames of a recorded POST, rendered once. A new request only overwrites a few digits in them.

use std::fs::File;
use std::io::{BufRead, BufReader};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::scenario::LANES;
use crate::stand_in::encode;

pub const SESSION: &str = "B219970AA776C7BB00987143CEC54A08";
/// Read line by line, so that it adds nothing to the memory that is measured.
const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/data/chromium-frames.ndjson");

pub struct Frame {
    pub websocket_header: Vec<u8>,
    pub text: String,
    id_at: usize,
}

pub struct Exchange {
    frames: Vec<Frame>,
    lane_at: usize,
    wall_time_at: usize,
}

impl Exchange {
    pub fn new(body_bytes: usize, path_bytes: usize) -> Self {
        let mut frames = recorded_post();
        let body = |padding: &str| json!({"type": "l2Book", "req": {"coin": "BTC"}, "note": padding}).to_string();
        let body = body(&"x".repeat(body_bytes - body("").len()));
        let path: String = "/lane/00/".chars().chain("items/".chars().cycle()).take(path_bytes).collect();
        let params = &mut frames[0]["params"];
        params["wallTime"] = json!(1_000_000_000.000_001);
        params["request"]["url"] = json!(format!("http://app.test{path}"));
        params["request"]["postDataEntries"] = json!([{"bytes": BASE64_STANDARD.encode(&body)}]);
        params["request"]["postData"] = json!(body);
        let frames: Vec<_> = frames.into_iter().map(Frame::new).collect();
        let request = &frames[0].text;
        Self { lane_at: after(request, "/lane/"), wall_time_at: after(request, r#""wallTime":"#), frames }
    }

    pub fn bytes(&self) -> usize {
        self.frames.iter().map(|frame| frame.text.len()).sum()
    }

    /// The frames of a device's request `number`. One that never finishes has only the first.
    pub fn stamp(&mut self, number: u64, due_epoch_us: u64, finishes: bool) -> &[Frame] {
        let request = &mut self.frames[0].text;
        overwrite::<2>(request, self.lane_at, number % LANES);
        overwrite::<10>(request, self.wall_time_at, due_epoch_us / 1_000_000);
        overwrite::<6>(request, self.wall_time_at + 11, due_epoch_us % 1_000_000);
        let count = if finishes { self.frames.len() } else { 1 };
        let frames = &mut self.frames[..count];
        frames.iter_mut().for_each(|frame| overwrite::<10>(&mut frame.text, frame.id_at, number));
        frames
    }
}

impl Frame {
    fn new(mut frame: Value) -> Self {
        frame["sessionId"] = json!(SESSION);
        frame["params"]["requestId"] = json!("7.0000000000");
        let text = frame.to_string();
        let mut encoded = Vec::new();
        encode(&text, &mut encoded);
        let websocket_header = encoded[..encoded.len() - text.len()].to_vec();
        Self { websocket_header, id_at: after(&text, r#""requestId":"7."#), text }
    }
}

fn recorded_post() -> Vec<Value> {
    let lines = BufReader::new(File::open(RECORDING).expect(RECORDING)).lines().map(Result::unwrap);
    let mut frames = lines
        .skip_while(|line| !line.contains(r#""postData""#))
        .map(|line| netproof_actors::cdp::parse(&line).unwrap())
        .peekable();
    let id = frames.peek().expect("the recording has a POST")["params"]["requestId"].clone();
    frames.filter(|frame| frame["params"]["requestId"] == id).collect()
}

fn after(text: &str, marker: &str) -> usize {
    text.find(marker).expect(marker) + marker.len()
}

fn overwrite<const WIDTH: usize>(text: &mut String, at: usize, mut value: u64) {
    let mut digits = [b'0'; WIDTH];
    for digit in digits.iter_mut().rev() {
        *digit += (value % 10) as u8;
        value /= 10;
    }
    text.replace_range(at..at + WIDTH, str::from_utf8(&digits).unwrap());
}
