//! What one request costs, on frames recorded from Chromium.

use std::hint::black_box;
use std::time::{Duration, Instant};

use netproof::{Barrier, Device, Observer, Settings, TargetKind, WindowSpec};
use netproof_actors::request::{Body, RawRequest, Sieve};
use serde_json::Value;

const FRAMES: &str = include_str!("data/chromium-frames.ndjson");
const ROUNDS: usize = 101;

fn window(index: usize) -> WindowSpec {
    WindowSpec::new(format!("w{index}")).url_includes(["127.0.0.1"]).body_json_fields(["type", "req.coin"])
}

fn median(mut round: impl FnMut() -> Duration) -> Duration {
    let mut times: Vec<_> = (0..ROUNDS).map(|_| round()).collect();
    times.sort();
    times[ROUNDS / 2]
}

/// Filter, redact and read the fields.
fn sift(requests: &[(&str, &str, Body)], windows: usize) -> Duration {
    let mut sieve = Sieve::default();
    (0..windows).for_each(|slot| drop(sieve.add(slot, &window(slot))));
    median(|| {
        let at = Instant::now();
        for (method, url, body) in requests {
            black_box(sieve.sift(&RawRequest { at, method, url, body, target: None, resource_type: None }));
        }
        at.elapsed()
    })
}

/// From a frame's text to the windows. A window that keeps nothing marks the moment when all frames are in.
fn feed(frames: &[Value], windows: usize) -> Result<Duration, netproof::Error> {
    let (device, feed) = Device::feed_with_barrier(Barrier::reached);
    let observer = Observer::new_blocking(device, Settings::default())?;
    let mut sessions: Vec<_> = frames.iter().filter_map(|frame| frame["sessionId"].as_str()).collect();
    sessions.sort();
    sessions.dedup();
    sessions.iter().for_each(|session| feed.target_attached(session, TargetKind::Page));
    Ok(median(|| {
        (0..windows).for_each(|index| observer.start_blocking(window(index)).unwrap());
        let began = Instant::now();
        FRAMES.lines().for_each(|frame| feed.frame(frame));
        observer.start_blocking(WindowSpec::new("mark")).unwrap();
        let elapsed = began.elapsed();
        observer.end_blocking("mark").unwrap();
        (0..windows).for_each(|index| assert!(observer.end_blocking(&format!("w{index}")).unwrap().total_requests > 0));
        elapsed
    }))
}

fn main() -> Result<(), netproof::Error> {
    let frames: Vec<Value> = FRAMES.lines().map(|line| netproof_actors::cdp::parse(line).unwrap()).collect();
    let requests = frames.iter().map(|frame| &frame["params"]["request"]).filter_map(|request| {
        let body = request["postData"].as_str().map_or(Body::None, |text| Body::Text(text.into()));
        Some((request["method"].as_str()?, request["url"].as_str()?, body))
    });
    let requests: Vec<_> = requests.collect();
    let each = |total: Duration| total.as_secs_f64() * 1e6 / requests.len() as f64;
    println!("µs for each of {} requests, median of {ROUNDS} rounds", requests.len());
    println!("windows  filter, redact, read  frames to windows");
    for windows in [1, 15] {
        println!("{windows:>7}  {:>20.2}  {:>17.2}", each(sift(&requests, windows)), each(feed(&frames, windows)?));
    }
    Ok(())
}
