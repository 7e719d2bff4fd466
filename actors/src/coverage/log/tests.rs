//! Which gaps the log closes. Times are milliseconds from the start of the window.

use std::sync::LazyLock;
use std::time::Duration;

use super::*;
use crate::coverage::{Cause, Coverage, CoverageReport, Notice, Slowness};
use crate::summary::Status;

fn at(millis: u64) -> Instant {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    *START + Duration::from_millis(millis)
}

fn gap(cause: Cause, millis: u64) -> Notice {
    Notice::Gap(OpenGap::new(cause, None, at(millis)))
}

fn segment(from: u64, until: u64) -> LogCoverage {
    let (from, until) = (at(from), at(until));
    LogCoverage { from, until, trusted: Some((from, until)), checked: Vec::new(), unexplained: Vec::new() }
}

fn heard(log: LogCoverage) -> Notice {
    Notice::LogCoverage(Ok(Arc::new(log)))
}

fn verdict(notices: impl IntoIterator<Item = Notice>) -> CoverageReport {
    let mut coverage = Coverage::new(at(0), false, true);
    coverage.handle_activity();
    notices.into_iter().for_each(|notice| coverage.handle_notice(notice));
    coverage.finish(at(9_000))
}

fn blind_intervals(verdict: CoverageReport) -> Vec<(u64, u64, String)> {
    let intervals = verdict.witness.unwrap().blind_intervals;
    intervals.into_iter().map(|blind| (blind.from_ms, blind.to_ms, blind.reason)).collect()
}

#[test]
fn log_closes_only_the_gaps_whose_requests_it_has() {
    let status = |cause| verdict([gap(cause, 1_000), heard(segment(0, 9_000))]).status;
    for cause in [Cause::Closed, Cause::RanEarly, Cause::Unloaded, Cause::Download, Cause::HiddenRedirect] {
        assert_eq!(status(cause), Status::Complete, "{cause:?}");
    }
    for cause in [Cause::Crashed, Cause::Disconnected, Cause::NoAnswer, Cause::QueueFull, Cause::MaxRequests] {
        assert_eq!(status(cause), Status::Partial, "{cause:?}");
    }
}

#[test]
fn unload_needs_the_log_from_its_start_until_half_a_second_after() {
    let status = |from, until| verdict([gap(Cause::Unloaded, 1_000), heard(segment(from, until))]).status;
    assert_eq!(status(1_000, 1_500), Status::Complete);
    assert_eq!((status(1_001, 9_000), status(0, 1_499)), (Status::Partial, Status::Partial));
}

#[test]
fn two_segments_do_not_add_up_to_close_a_gap() {
    let verdict = verdict([gap(Cause::Unloaded, 1_000), heard(segment(0, 1_200)), heard(segment(1_200, 9_000))]);
    assert_eq!(verdict.status, Status::Partial);
}

#[test]
fn segment_closes_nothing_outside_its_barriers() {
    for trusted in [None, Some((at(2_000), at(9_000)))] {
        let log = LogCoverage { trusted, ..segment(0, 9_000) };
        assert_eq!(verdict([gap(Cause::Closed, 1_000), heard(log)]).status, Status::Partial);
    }
}

#[test]
fn unexplained_entry_keeps_the_gaps_near_it_open_and_says_so() {
    let log = LogCoverage { unexplained: vec![at(700)], ..segment(0, 9_000) };
    let verdict = verdict([gap(Cause::Unloaded, 1_000), gap(Cause::Unloaded, 5_000), heard(log)]);
    assert_eq!(verdict.gaps.iter().map(|gap| gap.from_ms).collect::<Vec<_>>(), [1_000]);
    assert!(verdict.gap_reasons[0].contains("could not be attributed"), "{:?}", verdict.gap_reasons);
}

#[test]
fn log_that_was_never_had_leaves_the_window_blind_and_unwitnessed() {
    let verdict = verdict([gap(Cause::Closed, 1_000), Notice::LogCoverage(Err(LogFailure::Taken))]);
    assert!(!verdict.is_witnessed && verdict.gap_reasons[0].contains("another client"));
    assert_eq!(blind_intervals(verdict), [(0, 9_000, LogFailure::Taken.to_string())]);
}

#[test]
fn blind_intervals_are_the_stretches_between_segments_each_with_its_reason() {
    let lossy = Notice::LogCoverage(Err(LogFailure::Lossy));
    let verdict =
        verdict([heard(segment(0, 1_000)), lossy, heard(segment(3_000, 4_000)), heard(segment(4_010, 8_990))]);
    assert_eq!(verdict.status, Status::Complete);
    let expected =
        [(1_000, 3_000, LogFailure::Lossy.to_string()), (4_000, 4_010, LogFailure::BetweenSegments.to_string())];
    assert_eq!(blind_intervals(verdict), expected);
}

#[test]
fn endless_blind_intervals_stay_a_short_list_that_spans_them_all() {
    let blind = blind_intervals(verdict((0..90).map(|index| heard(segment(index * 100, index * 100 + 90)))));
    assert_eq!((blind.len(), blind[0].0, blind.last().unwrap().1), (MAX_BLIND_INTERVALS, 90, 8_900));
}

#[test]
fn entries_from_before_the_window_are_not_counted_as_checked() {
    let mut window = WindowLogCoverage::new(at(500));
    let log = LogCoverage { checked: vec![at(499), at(500), at(600)], ..segment(0, 1_000) };
    window.handle_log(&Ok(Arc::new(log)), &mut Vec::new());
    assert_eq!(window.finish(at(1_000)).1.checked, 2);
}

#[test]
fn unexplained_entry_keeps_a_gap_open_for_as_long_as_an_unload_can_take() {
    let status = |entry| {
        let log = LogCoverage { unexplained: vec![at(entry)], ..segment(0, 9_000) };
        verdict([gap(Cause::Unloaded, 1_000), heard(log)]).status
    };
    assert_eq!([2_100, 3_000, 3_001].map(status), [Status::Partial, Status::Partial, Status::Complete]);
}

#[test]
fn slow_barrier_makes_a_recent_gap_need_more_of_the_log() {
    let status = |barrier_began, until| {
        let slowness = Slowness { barrier_began: at(barrier_began), extra_wait: Duration::from_millis(600) };
        verdict([gap(Cause::Unloaded, 1_000), Notice::Slowness(slowness), heard(segment(0, until))]).status
    };
    assert_eq!((status(1_600, 2_099), status(1_600, 2_100)), (Status::Partial, Status::Complete));
    assert_eq!(status(2_100, 1_500), Status::Complete);
}
