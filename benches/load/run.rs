//! Runs one scenario in this process, and measures it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use netproof::{Latency, Observer, WindowSpec};
use serde::{Deserialize, Serialize};

use crate::Fallible;
use crate::audit::Books;
use crate::generator::{Checkpoint, generate};
use crate::memory::{resident_kib, status_kib};
use crate::rig::Rig;
use crate::scenario::Scenario;

const PROBE_PAUSE: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    #[serde(flatten)]
    pub books: Books,
    pub seconds: f64,
    pub requests_per_second: f64,
    /// Of the device with the worst 99th percentile.
    pub latency: Latency,
    pub peak_mib: f64,
    pub growth_mib: Option<f64>,
    pub slowdown: Option<f64>,
    pub capacity: Option<f64>,
    pub overload: Option<f64>,
    pub slowest_edge_ms: Option<f64>,
}

pub fn run(mut scenario: Scenario) -> Fallible<Figures> {
    let capacity = scenario.overload.map(|_| capacity(&scenario)).transpose()?;
    scenario.rate = scenario.rate.or(scenario.overload.zip(capacity).map(|(times, capacity)| times * capacity));
    let mut rigs = start(&scenario)?;
    let (keep_probing, stop) = mpsc::channel();
    let observer = rigs[0].observer.clone();
    let prober = scenario.probe_edges.then(|| std::thread::spawn(move || slowest_edge(&observer, &stop)));

    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} requests, {eta} left")?;
    let progress = ProgressBar::new(scenario.requests).with_style(style);
    let course = generate(&scenario, &mut rigs, &progress)?;
    progress.finish_and_clear();
    drop(keep_probing);
    let slowest_edge = prober.map(|prober| prober.join().expect("the prober does not panic")).transpose()?;

    let mut books = Books::default();
    let stats = rigs.iter().map(|rig| books.close(&scenario, rig)).collect::<Fallible<Vec<_>>>()?;
    let latencies = stats.iter().map(|stats| stats.request_latency);
    let highest_kib = course.checkpoints.iter().map(|checkpoint| checkpoint.resident_kib).max();
    let peak_kib = status_kib("VmHWM:").unwrap_or_else(resident_kib).max(highest_kib.unwrap_or(0));
    let (first, last) = (course.checkpoints.first(), course.checkpoints.last());
    let pace = |checkpoint: &Checkpoint| checkpoint.elapsed.as_secs_f64() / checkpoint.requests as f64;
    Ok(Figures {
        seconds: course.elapsed.as_secs_f64(),
        requests_per_second: books.requests_read as f64 / course.elapsed.as_secs_f64(),
        latency: latencies.max_by_key(|latency| latency.p99_us).unwrap_or_default(),
        peak_mib: peak_kib as f64 / 1024.0,
        growth_mib: first.zip(highest_kib).map(|(first, highest)| (highest - first.resident_kib) as f64 / 1024.0),
        slowdown: first.zip(last).map(|(first, last)| pace(last) / pace(first)),
        capacity,
        overload: capacity.map(|capacity| books.requests_sent as f64 / course.sending.as_secs_f64() / capacity),
        slowest_edge_ms: slowest_edge.map(|edge| edge.as_secs_f64() * 1e3),
        books,
    })
}

fn start(scenario: &Scenario) -> Fallible<Vec<Rig>> {
    (0..scenario.devices).map(|_| Rig::start(scenario)).collect()
}

/// The requests a second that devices like the scenario's can read without dropping any.
fn capacity(scenario: &Scenario) -> Fallible<f64> {
    let trial = Scenario { requests: scenario.requests.div_ceil(25), target_losses: 0, ..scenario.clone() };
    let mut rigs = start(&trial)?;
    let course = generate(&trial, &mut rigs, &ProgressBar::hidden())?;
    rigs.iter().for_each(|rig| rig.observer.close_blocking());
    Ok(trial.requests as f64 / course.elapsed.as_secs_f64())
}

/// Starts and ends one more window, over and over, until the sender of `stop` is dropped.
fn slowest_edge(observer: &Observer, stop: &Receiver<()>) -> Fallible<Duration> {
    let mut slowest = Duration::ZERO;
    loop {
        let before = Instant::now();
        observer.start_blocking(WindowSpec::new("probe"))?;
        let started = Instant::now();
        observer.end_blocking("probe")?;
        slowest = slowest.max(started - before).max(started.elapsed());
        if stop.recv_timeout(PROBE_PAUSE) != Err(RecvTimeoutError::Timeout) {
            return Ok(slowest);
        }
    }
}
