//! What an empty window costs through the broker's socket, in bare CDP round trips through the same Metro.

#[path = "../tests/support/mod.rs"]
mod support;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use serde_json::json;
use support::{App, Broker, Metro, Phone, Sandbox};

const WARM_UP: usize = 200;
const ROUNDS: usize = 1_001;
const MAX_ROUND_TRIPS: f64 = 5.0;

fn timed<T>(act: impl FnOnce() -> T) -> (Duration, T) {
    let began = Instant::now();
    let outcome = act();
    (began.elapsed(), outcome)
}

fn median_us(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}

/// The medians of a round trip and of a window. They take turns, so that both meet the same load.
fn measure(metro: &Metro, app: &App) -> (f64, f64) {
    app.allow_several_debuggers();
    let sandbox = Sandbox::new();
    sandbox.write("settings.toml", "mobile_settle_ms = 0");
    let broker = Broker::start(sandbox, &format!("--metro {} --config settings.toml", metro.url()));
    let (mut client, debugger) = (broker.client_of(&app.id), metro.devtools(app));
    let round = |_| {
        let nothing = json!({"expression": "0", "sourceURL": "", "persistScript": false});
        let (round_trip, _) = timed(|| debugger.call("Runtime.compileScript", nothing));
        let (window, summary) = timed(|| {
            client.control("capture-start", json!({"id": "empty"}));
            client.control("capture-end", json!({"id": "empty"}))
        });
        assert_eq!(summary["status"], "complete", "{summary}");
        (round_trip, window)
    };
    let (mut round_trips, mut windows): (Vec<_>, Vec<_>) = (0..WARM_UP + ROUNDS).map(round).unzip();
    (median_us(round_trips.split_off(WARM_UP)), median_us(windows.split_off(WARM_UP)))
}

fn main() -> ExitCode {
    let phone = Phone::new();
    let (round_trip, window) = measure(&phone.metro, &phone.app);
    let ratio = window / round_trip;
    println!("µs, median of {ROUNDS} rounds, on a Chromium page behind Metro, with no settle time");
    println!("bare CDP round trip      {round_trip:>8.0}");
    println!("start and end a window   {window:>8.0}");
    println!("ratio                    {ratio:>8.2}  (at most {MAX_ROUND_TRIPS} in an optimized build)");
    if ratio > MAX_ROUND_TRIPS && !cfg!(debug_assertions) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
