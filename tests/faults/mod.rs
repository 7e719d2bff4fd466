//! The fault campaign: seeded random flows and faults on real Chromium, which try to make `complete` or a pass lie.

mod invariant;
mod judge;
mod plan;
mod planting;
mod stage;
mod step;
mod verdicts;

use std::collections::HashMap;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;
use std::{env, thread};

use netproof::{Device, Observer, Settings, WindowSpec};
use parking_lot::Mutex;

use crate::support::{Server, wait_until};
use judge::{Received, Tally, Window};
use plan::{Fault, Move, Plan};
use stage::Stage;
use step::{Beacon, Step};

/// Each seed has a browser of its own.
const WINDOWS_PER_SEED: usize = 25;
const BROWSERS: usize = 3;
/// The edge timeout keeps its default: on a busy machine a shorter one fails the first start of a new browser.
const SETTINGS: &str = "max_reconnect_delay_ms = 100";

/// Returns the windows, and the server's log from when the browser has gone.
fn play(plan: &Plan, reached: &AtomicUsize) -> (Vec<Window>, Received) {
    let server = Server::start();
    let mut stage = Stage::new(&server, plan);
    let mut device = Device::attach(stage.proxy.url()).witness(plan.is_witnessed).intercept(plan.allows_interception);
    if let Some(extension) = &stage.extension {
        device = device.extension_id(&extension.id);
    }
    let observer = Observer::new_blocking(device, Settings::from_toml(SETTINGS).unwrap()).unwrap();
    let (mut starts, mut windows, mut last_fault) = (HashMap::new(), Vec::new(), None);
    for (number, next) in plan.moves.iter().enumerate() {
        stage.number = number;
        reached.store(number, Relaxed);
        match *next {
            Move::Start(id) => {
                let spec = WindowSpec::new(id.to_string()).canaries(planting::canaries_of(plan, id));
                let spec = plan.readings[id].iter().fold(spec, |spec, reading| reading.apply_to(spec, plan.key));
                observer.start_blocking(spec).unwrap();
                starts.insert(id, number);
            }
            Move::End(id) => {
                let (summary, start) = (observer.end_blocking(&id.to_string()).unwrap(), starts[&id]);
                // The requests of the stage's own set-up have the number 0, which may be a start's.
                let moves = start + 1..number;
                windows.push(Window {
                    summary,
                    moves,
                    has_fault: last_fault > Some(start),
                    reading: plan.readings[id],
                });
            }
            Move::Do(step) => {
                stage.perform(step);
                if step.needs_witness() && !plan.is_witnessed {
                    last_fault = Some(number);
                }
            }
            Move::Disturb(step) => {
                amid_other_windows(&observer, || stage.perform(step));
                last_fault = Some(number);
            }
            Move::Inject(fault) => {
                stage.inject(fault);
                last_fault = Some(number);
            }
            Move::Heal(fault) => {
                stage.heal(fault);
                wait_until("the observer to reach the browser", || observer.targets_blocking().is_ok());
            }
        }
    }
    stage.settle();
    drop((observer, stage));
    (windows, Received { hits: server.hits(), messages: server.messages() })
}

fn amid_other_windows(observer: &Observer, act: impl FnOnce() + Send) {
    thread::scope(|scope| {
        observer.start_blocking(WindowSpec::new("other")).unwrap();
        let acting = scope.spawn(act);
        while observer.end_blocking("other").map(|_| !acting.is_finished()).unwrap() {
            observer.start_blocking(WindowSpec::new("other")).unwrap();
        }
    });
}

/// Plays each seed for its number of windows.
fn campaign(seeds: impl Iterator<Item = (u64, usize)> + Send, browsers: usize) -> Tally {
    let (seeds, tally) = (Mutex::new(seeds), Mutex::new(Tally::default()));
    let next = || seeds.lock().next();
    let work = || {
        while let Some((seed, windows)) = next() {
            let (plan, reached, began) = (Plan::draw(seed, windows), AtomicUsize::new(0), Instant::now());
            let Ok((windows, received)) = catch_unwind(|| play(&plan, &reached)) else {
                let made = &plan.moves[..=reached.into_inner()];
                let last_moves = &made[made.len().saturating_sub(12)..];
                tally.lock().broken_seeds.push(format!("SEED={seed} at the last of {last_moves:?}"));
                continue;
            };
            windows.iter().for_each(|window| tally.lock().judge(seed, &plan, window, &received));
            println!("seed {seed}: {} windows in {:.0?}", windows.len(), began.elapsed());
        }
    };
    thread::scope(|scope| (0..browsers).for_each(|_| drop(scope.spawn(work))));
    tally.into_inner()
}

/// Too few windows to measure a share, so only a false `complete` or a wrong verdict fails.
#[test]
fn a_few_seeds() {
    const WINDOWS: usize = 8;
    let wanted: [fn(&Plan) -> bool; 4] = [
        |plan| plan.is_extension && plan.is_witnessed,
        |plan| !plan.is_extension && !plan.is_witnessed,
        |plan| plan.moves.iter().filter(|next| **next == Move::Inject(Fault::Crash)).count() == 2 && !plan.is_extension,
        |plan| {
            let starts_after_slow_unload = |moves: &[Move]| {
                matches!(moves, [Move::End(_), Move::Do(Step::Navigate { beacon: Beacon::Slow, .. }), Move::Start(_)])
            };
            plan.is_witnessed && !plan.is_extension && plan.moves.windows(3).any(starts_after_slow_unload)
        },
    ];
    let seeds = wanted.map(|is_wanted| (1..).find(|seed| is_wanted(&Plan::draw(*seed, WINDOWS))).unwrap());
    campaign(seeds.into_iter().map(|seed| (seed, WINDOWS)), 1).assert_honest();
}

#[test]
#[ignore = "takes minutes: run `make faults`"]
fn long_campaign() {
    let variable = |name: &str, default: u64| {
        let parse =
            |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}"));
        env::var(name).map_or(default, parse)
    };
    let (windows, first_seed, began) = (variable("WINDOWS", 2_000) as usize, variable("SEED", 1), Instant::now());
    let shares = (0..windows).step_by(WINDOWS_PER_SEED).map(|done| WINDOWS_PER_SEED.min(windows - done));
    let tally = campaign((first_seed..).zip(shares), BROWSERS);
    tally.assert_honest();
    tally.assert_reachable();
    println!("{tally}\nin {:.0?}", began.elapsed());
}
