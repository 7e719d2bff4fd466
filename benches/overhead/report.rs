//! The tables.

use crate::edges::Edges;
use crate::slowdown::Slowdown;

pub struct Target {
    name: String,
    measured: f64,
    bound: String,
    pub is_met: bool,
}

impl Target {
    pub fn at_most(name: impl Into<String>, measured: f64, limit: f64) -> Self {
        Self { name: name.into(), measured, bound: format!("at most {limit}"), is_met: measured <= limit }
    }

    pub fn below(name: impl Into<String>, measured: f64, limit: f64) -> Self {
        Self { name: name.into(), measured, bound: format!("below {limit:.2}"), is_met: measured < limit }
    }
}

pub fn edges(title: &str, rows: &[Edges]) {
    println!("\n{title}");
    print!("{:<30}{:>7}{:>18}{:>18}{:>18}", "ms, median / maximum", "rounds", "start", "end", "both");
    if rows.iter().any(|row| row.round_trip.is_some()) {
        print!("{:>12}{:>10}", "round trip", "multiple");
    }
    println!();
    for row in rows {
        print!("{:<30}{:>7}", row.name, row.both.count());
        for times in [&row.start, &row.end, &row.both] {
            print!("{:>18}", format!("{:.2} / {:.2}", times.median(), times.max()));
        }
        if let Some((round_trip, multiple)) = row.round_trip.as_ref().zip(row.in_round_trips()) {
            print!("{:>12.3}{multiple:>10.2}", round_trip.median());
        }
        println!();
    }
}

pub fn slowdowns(title: &str, rows: &[Slowdown]) {
    println!("\n{title}. The observers take turns");
    println!("{:<42}{:>7}{:>9}{:>9}{:>9}{:>11}", "ms", "rounds", "median", "minimum", "maximum", "slowdown");
    for Slowdown { name, loop_ms, percent } in rows {
        let (rounds, median, min, max) = (loop_ms.count(), loop_ms.median(), loop_ms.min(), loop_ms.max());
        println!("{name:<42}{rounds:>7}{median:>9.1}{min:>9.1}{max:>9.1}{percent:>+10.1}%");
    }
}

pub fn targets(rows: &[Target]) {
    println!("\n{:<60}{:>9}", "Targets", "measured");
    for Target { name, measured, bound, is_met } in rows {
        println!("{name:<60}{measured:>9.2}  {bound:<14}{}", if *is_met { "met" } else { "MISSED" });
    }
}
