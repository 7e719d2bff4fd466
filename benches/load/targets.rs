//! What a scenario should reach, and whether it did.

use serde::{Deserialize, Serialize};

use crate::run::Figures;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Targets {
    min_rate: Option<f64>,
    max_p99_ms: Option<f64>,
    max_slowdown: Option<f64>,
    max_peak_mib: Option<f64>,
    max_growth_mib: Option<f64>,
    pub min_overload: Option<f64>,
    pub max_edge_ms: Option<f64>,
    lossless: bool,
    windows_full: bool,
    windows_lose_events: bool,
}

#[derive(Serialize)]
pub struct Verdict {
    pub what: &'static str,
    pub measured: Option<f64>,
    pub bound: &'static str,
    pub limit: f64,
    pub met: bool,
}

impl Targets {
    pub fn judge(&self, figures: &Figures) -> Vec<Verdict> {
        let books = &figures.books;
        let count = |count: u64| Some(count as f64);
        let none_if = |wanted: bool| wanted.then_some(0.0);
        let all_if = |wanted: bool| wanted.then_some(books.windows as f64);
        let verdicts = [
            at_least("requests/s", Some(figures.requests_per_second), self.min_rate),
            at_least("times capacity sent", figures.overload, self.min_overload),
            at_most("dropped frames", count(books.dropped_frames), none_if(self.lossless)),
            at_most(
                "windows with a gap besides caps",
                count(books.windows_with_gaps_besides_caps),
                none_if(self.lossless),
            ),
            at_least("full windows", count(books.full_windows), all_if(self.windows_full)),
            at_least(
                "windows partial by events_lost",
                count(books.windows_that_lost_events),
                all_if(self.windows_lose_events),
            ),
            at_most("p99 latency, ms", Some(figures.latency.p99_us as f64 / 1e3), self.max_p99_ms),
            at_most("time a request, all / first tenth", figures.slowdown, self.max_slowdown),
            at_most("slowest start or end, ms", figures.slowest_edge_ms, self.max_edge_ms),
            at_most("peak memory, MiB", Some(figures.peak_mib), self.max_peak_mib),
            at_most("growth after first tenth, MiB", figures.growth_mib, self.max_growth_mib),
        ];
        verdicts.into_iter().flatten().collect()
    }
}

fn at_least(what: &'static str, measured: Option<f64>, limit: Option<f64>) -> Option<Verdict> {
    limit.map(|limit| Verdict { what, measured, bound: "at least", limit, met: measured.is_some_and(|it| it >= limit) })
}

fn at_most(what: &'static str, measured: Option<f64>, limit: Option<f64>) -> Option<Verdict> {
    limit.map(|limit| Verdict { what, measured, bound: "at most", limit, met: measured.is_some_and(|it| it <= limit) })
}
