//! How much longer a page takes over a loop of fetches while it is observed.

use netproof::{Observer, WindowSpec};

use crate::samples::Samples;
use crate::support::capture;
use crate::workload::Workload;

pub const FETCHES: usize = 100;

/// Attaches, times the page, checks that every request was seen, and detaches: the next turn owes it nothing.
pub type Turn<'a> = &'a mut dyn FnMut() -> f64;

pub fn under_netproof(workload: Workload, observer: Observer, window: WindowSpec) -> f64 {
    let mut elapsed = 0.0;
    workload.assert_exact(&capture(&observer, window, || elapsed = workload.fetch(FETCHES)));
    elapsed
}

pub struct Slowdown {
    pub name: &'static str,
    pub loop_ms: Samples,
    /// The median of each round's slowdown against the first watcher in that same round.
    pub percent: f64,
}

/// Each round gives every watcher a turn, and begins with a different one. A first round warms them up.
pub fn compare<const N: usize>(rounds: usize, mut watchers: [(&'static str, Turn<'_>); N]) -> [Slowdown; N] {
    let round = |first: usize| {
        let mut times = [0.0; N];
        for turn in (first..first + N).map(|turn| turn % N) {
            times[turn] = watchers[turn].1();
        }
        times
    };
    let rounds: Vec<_> = (0..=rounds).map(round).collect();
    std::array::from_fn(|index| {
        let (mut loop_ms, mut ratios) = (Samples::default(), Samples::default());
        for times in &rounds[1..] {
            loop_ms.push(times[index]);
            ratios.push(times[index] / times[0]);
        }
        Slowdown { name: watchers[index].0, loop_ms, percent: (ratios.median() - 1.0) * 100.0 }
    })
}
