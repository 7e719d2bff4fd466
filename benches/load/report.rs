//! The results, as tables.

use serde::Serialize;

use crate::run::Figures;
use crate::targets::Verdict;

#[derive(Serialize)]
pub struct Outcome {
    pub scenario: String,
    /// Absent if the scenario failed.
    pub figures: Option<Figures>,
    pub targets: Vec<Verdict>,
}

pub fn print(outcomes: &[Outcome]) {
    let figures = outcomes.iter().filter_map(|outcome| Some(figures_row(&outcome.scenario, outcome.figures.as_ref()?)));
    let head = [
        "scenario",
        "events",
        "requests/s",
        "p50 ms",
        "p99 ms",
        "p99.9 ms",
        "max ms",
        "kept",
        "filtered",
        "capped",
        "dropped frames",
        "peak MiB",
    ];
    print_table(head, 1, figures);
    let verdicts =
        outcomes.iter().flat_map(|outcome| outcome.targets.iter().map(|it| verdict_row(&outcome.scenario, it)));
    print_table(["scenario", "target", "measured", "wanted", ""], 2, verdicts);
}

fn figures_row(name: &str, figures: &Figures) -> [String; 12] {
    let Figures { books, latency, .. } = figures;
    let millis = |micros: u64| format!("{:.2}", micros as f64 / 1e3);
    [
        name.into(),
        books.events_sent.to_string(),
        format!("{:.0}", figures.requests_per_second),
        millis(latency.p50_us),
        millis(latency.p99_us),
        millis(latency.p999_us),
        millis(latency.max_us),
        books.kept.to_string(),
        books.filtered.to_string(),
        books.capped.to_string(),
        books.dropped_frames.to_string(),
        format!("{:.1}", figures.peak_mib),
    ]
}

fn verdict_row(name: &str, verdict: &Verdict) -> [String; 5] {
    [
        name.into(),
        verdict.what.into(),
        verdict.measured.map_or("none".into(), |measured| ((measured * 100.0).round() / 100.0).to_string()),
        format!("{} {}", verdict.bound, verdict.limit),
        if verdict.met { "met" } else { "MISSED" }.into(),
    ]
}

/// The first `labels` columns are aligned left, and the others right.
fn print_table<const N: usize>(head: [&str; N], labels: usize, rows: impl Iterator<Item = [String; N]>) {
    let rows: Vec<_> = std::iter::once(head.map(String::from)).chain(rows).collect();
    let widths: [_; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    println!();
    for row in &rows {
        let cells = row.iter().zip(widths).enumerate();
        let cells = cells.map(
            |(column, (cell, width))| {
                if column < labels { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
            },
        );
        println!("{}", cells.collect::<Vec<_>>().join("  ").trim_end());
    }
}
