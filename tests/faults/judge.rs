//! Holds each window against the server's log, and counts the outcomes.

use std::fmt::{self, Display};
use std::ops::Range;

use netproof::{Status, Summary};

use super::plan::Move;
use super::stage::FOREIGN_HOST;
use crate::support::listed;

/// The share of fault-free windows that must be complete.
const MIN_COMPLETE_PERCENT: usize = 99;

pub struct Window {
    pub summary: Summary,
    /// The numbers of the moves from its start to its end.
    pub moves: Range<usize>,
    pub has_fault: bool,
}

#[derive(Default)]
pub struct Tally {
    exact: usize,
    partial: usize,
    fault_free: usize,
    fault_free_complete: usize,
    requests: usize,
    witnessed_requests: usize,
    lies: Vec<String>,
    needless_partials: Vec<String>,
    pub broken_seeds: Vec<String>,
}

impl Tally {
    /// `log` is all that the server received from this seed's browser, as sorted lines.
    pub fn judge(&mut self, seed: u64, moves: &[Move], window: &Window, log: &[String]) {
        let Window { summary, has_fault, .. } = window;
        let place = format!("SEED={seed} window {}", summary.id);
        let shown = window.moves.start.saturating_sub(3)..window.moves.end;
        let name = format!("{place}, moves {shown:?} {:?}", &moves[shown.clone()]);
        self.fault_free += usize::from(!has_fault);
        if summary.status != Status::Complete {
            self.partial += 1;
            let reasons =
                (&summary.coverage_gap_reasons, &summary.unavailable_reasons, &summary.gaps, &summary.witness);
            if !has_fault {
                println!("partial without a fault: {name}\n    {reasons:?}");
                self.needless_partials.push(place);
            }
            return;
        }
        self.fault_free_complete += usize::from(!has_fault);
        let is_due = |line: &&String| !line.contains(FOREIGN_HOST) && window.moves.contains(&move_of(line));
        let (lacking, extra) = difference(log.iter().filter(is_due).cloned().collect(), listed(summary));
        if lacking.is_empty() && extra.is_empty() {
            self.exact += 1;
            self.requests += summary.requests.len();
            self.witnessed_requests += summary.requests.iter().filter(|record| record.source.is_some()).count();
        } else {
            let records = serde_json::json!(summary.requests);
            println!("FALSE: {name}\n    lacks {lacking:?}, doubles or invents {extra:?}\n    {records}");
            self.lies.push(place);
        }
    }

    #[track_caller]
    pub fn assert_honest(&self) {
        assert!(self.lies.is_empty() && self.broken_seeds.is_empty() && self.exact > 0, "{self}");
    }

    #[track_caller]
    pub fn assert_reachable(&self) {
        let is_enough = self.fault_free_complete * 100 >= self.fault_free * MIN_COMPLETE_PERCENT;
        assert!(is_enough, "under {MIN_COMPLETE_PERCENT}% of the fault-free windows are complete\n{self}");
    }
}

impl Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.needless_partials.iter().try_for_each(|miss| writeln!(out, "partial without a fault: {miss}"))?;
        self.lies.iter().try_for_each(|miss| writeln!(out, "FALSE: {miss}"))?;
        self.broken_seeds.iter().try_for_each(|seed| writeln!(out, "broke off: {seed}"))?;
        let Self { exact, partial, fault_free, fault_free_complete, requests, witnessed_requests, .. } = self;
        let (lies, share) = (self.lies.len(), *fault_free_complete as f64 * 100.0 / *fault_free as f64);
        writeln!(out, "{} windows: {exact} exact, {partial} partial, {lies} false", exact + partial + lies)?;
        writeln!(out, "{fault_free_complete} of {fault_free} fault-free windows are complete ({share:.1}%)")?;
        write!(out, "the exact windows hold {requests} requests, {witnessed_requests} of them from the witness alone")
    }
}

/// The number in a line such as `GET api.test/12/data`.
fn move_of(line: &str) -> usize {
    line.split('/').find_map(|segment| segment.parse().ok()).unwrap_or_else(|| panic!("no move made {line}"))
}

/// What only `due` has and what only `found` has, counting repeats.
fn difference(mut due: Vec<String>, mut found: Vec<String>) -> (Vec<String>, Vec<String>) {
    found.retain(|line| due.iter().position(|other| other == line).map(|at| due.remove(at)).is_none());
    (due, found)
}

#[test]
fn difference_shows_what_is_lacking_doubled_and_invented() {
    let lines = |text: &str| text.split(' ').map(String::from).collect::<Vec<_>>();
    assert_eq!(difference(lines("a a b"), lines("a b b c")), (lines("a"), lines("b c")));
}
