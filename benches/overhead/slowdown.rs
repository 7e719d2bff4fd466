//! How much longer a page takes over a loop of fetches while it is observed.

use netproof::{Observer, WindowSpec};

use crate::samples::Samples;
use crate::support::capture;
use crate::workload::Workload;

pub const FETCHES: usize = 100;

pub trait Watcher {
    /// Attaches, times the loop, checks that every request was seen, and detaches: the next turn owes it nothing.
    fn time_loop(&mut self, workload: Workload) -> f64;
}

pub struct Unobserved;

impl Watcher for Unobserved {
    fn time_loop(&mut self, workload: Workload) -> f64 {
        workload.fetch(FETCHES)
    }
}

pub struct Netproof<'a>(pub &'a dyn Fn() -> Observer, pub WindowSpec);

impl Watcher for Netproof<'_> {
    fn time_loop(&mut self, workload: Workload) -> f64 {
        let mut elapsed = 0.0;
        workload.assert_exact(&capture(&self.0(), self.1.clone(), || elapsed = workload.fetch(FETCHES)));
        elapsed
    }
}

pub struct Slowdown {
    pub name: &'static str,
    pub loop_ms: Samples,
    /// The median of each round's slowdown against the first watcher in that same round.
    pub percent: f64,
}

/// Each round gives every watcher a turn, and begins with a different one. A first round warms them up.
pub fn compare<const N: usize>(
    workload: Workload,
    rounds: usize,
    mut watchers: [(&'static str, &mut dyn Watcher); N],
) -> [Slowdown; N] {
    let round = |first: usize| {
        let mut times = [0.0; N];
        for turn in (first..first + N).map(|turn| turn % N) {
            times[turn] = watchers[turn].1.time_loop(workload);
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
