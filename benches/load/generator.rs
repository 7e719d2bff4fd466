//! Sends a scenario's requests to its devices, each when it is due.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use indicatif::ProgressBar;

use crate::Fallible;
use crate::exchange::Exchange;
use crate::memory::resident_kib;
use crate::rig::Rig;
use crate::scenario::{Scenario, Transport};

/// Shorter sleeps would spend a core on wake-ups. The delay counts as latency.
const MIN_SLEEP: Duration = Duration::from_micros(250);
/// Without a pace, a feed gets this much at a time, and the next when the one before it is read.
const STRIDE_BYTES: usize = 2 << 20;

/// The state after a tenth of the requests.
pub struct Checkpoint {
    /// Read, which leaves out what waits in a socket or a queue.
    pub requests: u64,
    pub elapsed: Duration,
    pub resident_kib: u64,
}

pub struct Course {
    pub checkpoints: Vec<Checkpoint>,
    /// Until the last request was sent.
    pub sending: Duration,
    /// Until the last request was read.
    pub elapsed: Duration,
}

pub fn generate(scenario: &Scenario, rigs: &mut [Rig], progress: &ProgressBar) -> Fallible<Course> {
    let exchanges = scenario.body_bytes.iter().map(|bytes| Exchange::new(*bytes, scenario.path_bytes));
    let mut exchanges: Vec<_> = exchanges.collect();
    let stride = (STRIDE_BYTES / exchanges.iter().map(Exchange::bytes).max().unwrap_or(1)).max(1) as u64;
    // A socket holds the sender back by itself.
    let must_hold_back = scenario.rate.is_none() && scenario.transport == Transport::Feed;
    let loss_interval = scenario.requests.div_ceil(scenario.target_losses + 1);
    let mut checkpoints = Vec::new();
    let (start, start_epoch) = (Instant::now(), SystemTime::now().duration_since(UNIX_EPOCH)?);
    let mut now = Duration::ZERO;
    for index in 0..scenario.requests {
        let due = match scenario.rate {
            Some(rate) => Duration::from_secs_f64((index - index % scenario.burst) as f64 / rate),
            None => start.elapsed(),
        };
        // A sender that is behind need not read the clock.
        if scenario.rate.is_some() && due > now {
            now = start.elapsed();
            if due > now {
                rigs.iter_mut().try_for_each(Rig::flush)?;
                std::thread::sleep(due.saturating_sub(start.elapsed()).max(MIN_SLEEP));
                now = start.elapsed();
            }
        }
        let rig = &mut rigs[(index % scenario.devices) as usize];
        if index > 0 && index.is_multiple_of(loss_interval) {
            rig.lose_target()?;
        }
        let number = rig.requests;
        let finishes = number * scenario.unfinished_percent % 100 >= scenario.unfinished_percent;
        let exchange = &mut exchanges[number as usize % scenario.body_bytes.len()];
        rig.send_request(exchange.stamp(number, (start_epoch + due).as_micros() as u64, finishes))?;
        if must_hold_back && rig.requests.is_multiple_of(stride) {
            rig.catch_up(stride)?;
        }
        if index.is_multiple_of(1_024) {
            progress.set_position(index);
        }
        if (index + 1) * 10 >= (checkpoints.len() as u64 + 1) * scenario.requests {
            let requests = rigs.iter().map(|rig| rig.observer.stats().requests).sum();
            checkpoints.push(Checkpoint { requests, elapsed: start.elapsed(), resident_kib: resident_kib() });
        }
    }
    rigs.iter_mut().try_for_each(Rig::flush)?;
    let sending = start.elapsed();
    rigs.iter().try_for_each(|rig| rig.catch_up(0))?;
    Ok(Course { checkpoints, sending, elapsed: start.elapsed() })
}
