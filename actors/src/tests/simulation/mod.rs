//! The real pipeline against a scripted browser, in virtual time. The script knows what was sent, and judges each
//! window that says `complete`.
//!
//! `SEED=7 cargo test -p netproof-actors --lib random_windows` replays one seed. With `FRAMES=1` a failure also shows
//! the frames.

mod browser;
mod history;
mod judge;
mod play;
mod random;
mod scenarios;
mod script;

use std::ops::Range;

use history::History;
use parking_lot::Mutex;
use play::play;
use random::WINDOWS_PER_SEED;
use script::Script;

use crate::summary::{Status, Summary};

/// Without this floor, a pipeline that always said `partial` would pass.
const MIN_PERCENT_COMPLETE: usize = 96;

#[derive(Default)]
struct Tally {
    windows: usize,
    complete: usize,
    requests: usize,
    only_in_the_log: usize,
    fault_free: usize,
    needless_partials: Vec<String>,
    failures: Vec<String>,
}

impl Tally {
    fn add(&mut self, script: &Script, played: Result<History, String>) {
        let seed = script.seed;
        let history = match played {
            Ok(history) => history,
            Err(report) => return self.failures.push(report),
        };
        for window in &history.windows {
            let Summary { id, status, requests, coverage_gap_reasons, .. } = &window.summary;
            let is_fault_free = judge::is_fault_free(script, &history, window);
            self.windows += 1;
            self.fault_free += usize::from(is_fault_free);
            if *status == Status::Complete {
                self.complete += 1;
                self.requests += requests.len();
                self.only_in_the_log += requests.iter().filter(|record| record.source.is_some()).count();
            } else if is_fault_free {
                self.needless_partials.push(format!("seed {seed}, {id}: {coverage_gap_reasons:?}"));
            }
        }
    }
}

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} is {text:?}, and must be a whole number")))
}

fn seeds_for(windows: u64) -> Range<u64> {
    let first = setting("SEED").unwrap_or(1);
    first..first + setting("WINDOWS").unwrap_or(windows).div_ceil(WINDOWS_PER_SEED as u64)
}

fn play_seeds(seeds: Range<u64>) {
    let (tally, unplayed) = (Mutex::new(Tally::default()), Mutex::new(seeds.clone()));
    std::thread::scope(|threads| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            threads.spawn(|| {
                for script in std::iter::from_fn(|| unplayed.lock().next()).map(random::script) {
                    let played = play(&script);
                    tally.lock().add(&script, played);
                }
            });
        }
    });
    let Tally { windows, complete, requests, only_in_the_log, fault_free, needless_partials, failures } =
        tally.into_inner();
    needless_partials.iter().for_each(|partial| println!("needless partial: {partial}"));
    let proven = fault_free - needless_partials.len();
    println!("seeds {seeds:?}: {windows} windows, of which {complete} are complete and exact");
    println!("they list {requests} requests, of which only the log had {only_in_the_log}");
    println!("fault-free and complete: {proven} of {fault_free} ({:.1}%)", 100.0 * proven as f64 / fault_free as f64);
    if let Some(first) = failures.first() {
        let headlines: Vec<_> = failures.iter().filter_map(|report| report.lines().next()).collect();
        panic!("{first}\n{} seeds failed, and SEED=n replays one:\n{}", failures.len(), headlines.join("\n"));
    }
    // One seed has too few windows for a share to mean anything.
    let is_replay = seeds.count() == 1;
    assert!(is_replay || fault_free * 4 >= windows, "too few windows are fault-free");
    assert!(is_replay || proven * 100 >= fault_free * MIN_PERCENT_COMPLETE, "too many windows are needlessly partial");
}

#[test]
fn random_windows_are_never_falsely_complete() {
    play_seeds(seeds_for(if setting("SEED").is_some() { 1 } else { 2_000 }));
}

#[test]
#[ignore = "`make soak` runs it"]
fn soak() {
    play_seeds(seeds_for(100_000));
}

#[test]
fn seed_replays_exactly() {
    for seed in 1..=8 {
        let [first, second] = [(); 2].map(|()| {
            let history = play(&random::script(seed)).unwrap_or_else(|report| panic!("{report}"));
            let summaries = history.windows.into_iter().map(|window| {
                let lasted = window.summary.ended_at_epoch_ms - window.summary.started_at_epoch_ms;
                format!("{:?}", Summary { started_at_epoch_ms: 0, ended_at_epoch_ms: lasted, ..window.summary })
            });
            history.transcript.iter().map(|line| format!("{line:?}")).chain(summaries).collect::<Vec<_>>()
        });
        assert_eq!(first.iter().zip(&second).find(|(first, second)| first != second), None, "seed {seed}");
        assert_eq!(first.len(), second.len(), "seed {seed}");
    }
}
