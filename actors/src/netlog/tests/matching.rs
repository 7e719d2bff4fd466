//! Which entries of the log count as missed by CDP. Times are milliseconds, and the segment begins at 10,000.

use std::time::{Duration, Instant};

use proptest::prelude::*;

use crate::ExtensionId;
use crate::coverage::LogFailure;
use crate::coverage::{Cause, OpenGap};
use crate::message::ResponseSource;
use crate::netlog::entry::Stage;
use crate::netlog::{Entry, Log, Match, WireSend};
use crate::netlog::{ReportedRequests, Segment, TraceStart};
use std::sync::Weak;

const URL: &str = "http://a.test/x";

struct Bench {
    reported: ReportedRequests,
    zero: Instant,
    segment_from: u64,
    /// How long the trace took to start.
    clock_error: Duration,
    gaps: Vec<OpenGap>,
    /// What the last segment had for each reported request.
    matches: Vec<String>,
}

/// When each missed and each unexplained thing happened.
type Found = (Vec<u64>, Vec<u64>);

fn entry(url: &str, millis: u64) -> Entry {
    let (url, method, initiator) = (url.into(), "GET".into(), "http://a.test".into());
    let (timestamp, stage) = (millis * 1_000_000, Stage::Over);
    let sends = vec![WireSend { timestamp, status: Some(200) }];
    Entry { timestamp, stage, sends, url, method, initiator, request_type: "other".into(), ..Entry::default() }
}

impl Bench {
    fn new() -> Self {
        Self {
            reported: ReportedRequests::new(None),
            zero: Instant::now(),
            segment_from: 10_000,
            clock_error: Duration::ZERO,
            gaps: Vec::new(),
            matches: Vec::new(),
        }
    }

    fn at(&self, millis: u64) -> Instant {
        self.zero + Duration::from_millis(millis)
    }

    /// CDP reports a renderer's request.
    fn see(&mut self, url: &str, made: u64) -> u32 {
        self.reported.add(("GET", url), Some(made as f64 / 1e3), self.at(made), Weak::new())
    }

    fn answer(&mut self, number: u32, reached_network: bool, millis: u64) {
        let source = if reached_network { ResponseSource::Network } else { ResponseSource::Memory };
        self.reported.handle_response(number, source, None, self.at(millis));
    }

    /// A request whose response says when it began, and what answered it.
    fn complete(&mut self, url: &str, source: ResponseSource, began: u64) {
        let number = self.see(url, began - 5);
        self.reported.handle_response(number, source, Some(began as f64 / 1e3), self.at(began + 50));
    }

    fn unload(&mut self, millis: u64) {
        self.gaps.push(OpenGap::new(Cause::Closed, None, self.at(millis)));
    }

    /// Reads the next ten seconds of the log.
    fn compare(&mut self, entries: impl Into<Vec<Entry>>) -> Result<Found, LogFailure> {
        let entries: Vec<_> = entries.into();
        let (log, began) = (
            Log { began: self.segment_from * 1_000_000, has_events: !entries.is_empty(), entries, ..Log::default() },
            self.at(self.segment_from),
        );
        self.segment_from += 10_000;
        let mut segment = Segment {
            log,
            start: TraceStart { asked_at: began - self.clock_error, running_at: began },
            cut_at: self.at(self.segment_from),
            trusted: None,
        };
        let findings = self.reported.compare(&mut segment, &self.gaps)?;
        let describe = |(_, found): &(_, Match)| match found {
            Match::Same(entry) => format!("same {}", entry.timestamp / 1_000_000),
            Match::Rewritten(entry) => format!("rewritten {}", entry.url),
            Match::NeverBegun => "never begun".into(),
            Match::EntryInDoubt => "in doubt".into(),
        };
        self.matches = findings.reported.iter().map(describe).collect();
        let millis = |at: Instant| (at - self.zero).as_millis() as u64;
        let missed = findings.missed.iter().map(|entry| entry.timestamp / 1_000_000).collect();
        Ok((missed, findings.unexplained.into_iter().map(millis).collect()))
    }
}

fn missed(times: &[u64]) -> Result<Found, LogFailure> {
    Ok((times.into(), Vec::new()))
}

#[test]
fn fragment_and_credentials_do_not_tell_requests_apart_but_query_and_method_do() {
    let mut bench = Bench::new();
    bench.see("http://me:pw@a.test/x#top", 11_000);
    let post = Entry { method: "POST".into(), ..entry(URL, 11_002) };
    assert_eq!(
        bench.compare([entry("http://a.test/x?q", 11_001), post, entry(URL, 11_003)]),
        missed(&[11_001, 11_002])
    );
}

#[test]
fn request_answered_without_the_network_hides_no_entry() {
    let mut bench = Bench::new();
    let cached = bench.see(URL, 11_000);
    bench.answer(cached, false, 11_010);
    assert_eq!(bench.compare([entry(URL, 11_005)]), missed(&[11_005]));
}

#[test]
fn request_hides_no_entry_from_before_it_was_made_or_after_it_was_answered() {
    let mut bench = Bench::new();
    let blocked = bench.see(URL, 11_000);
    bench.answer(blocked, true, 11_010);
    assert_eq!(bench.compare([entry(URL, 10_990), entry(URL, 11_020)]), missed(&[10_990, 11_020]));
}

#[test]
fn answered_request_chooses_before_an_earlier_one_that_still_waits() {
    let mut bench = Bench::new();
    bench.see(URL, 11_000);
    let answered = bench.see(URL, 11_100);
    bench.answer(answered, true, 11_200);
    assert_eq!(bench.compare([entry(URL, 11_150), entry(URL, 11_220)]), missed(&[]));
}

#[test]
fn report_of_the_browser_takes_the_nearest_entry_even_an_earlier_one() {
    let mut bench = Bench::new();
    bench.reported.add(("GET", URL), None, bench.at(12_000), Weak::new());
    assert_eq!(bench.compare([entry(URL, 11_000), entry(URL, 11_990), entry(URL, 12_500)]), missed(&[11_000, 12_500]));
}

#[test]
fn request_matches_once_across_segments() {
    let mut bench = Bench::new();
    bench.see(URL, 19_000);
    assert_eq!(bench.compare([entry(URL, 19_001)]), missed(&[]));
    assert_eq!(bench.compare([entry(URL, 21_000)]), missed(&[21_000]));
}

#[test]
fn match_with_a_request_from_before_the_segment_is_unexplained() {
    let mut bench = Bench::new();
    bench.see(URL, 9_000);
    assert_eq!(bench.compare([entry(URL, 11_000)]), Ok((vec![], vec![11_000])));
}

#[test]
fn download_is_unexplained_unless_the_log_has_it() {
    let mut bench = Bench::new();
    bench.reported.expect_download(URL, bench.at(11_000));
    bench.reported.expect_download("http://a.test/later", bench.at(21_000));
    assert_eq!(bench.compare([entry(URL, 10_900)]), missed(&[10_900]));
    assert_eq!(bench.compare([]), Ok((vec![], vec![21_000])));
}

#[test]
fn browsers_own_call_is_left_out_and_one_without_an_initiator_is_unexplained() {
    let from = |initiator: &str, millis| Entry { initiator: initiator.into(), ..entry(URL, millis) };
    let entries = [from("not an origin", 11_000), from("devtools://devtools", 12_000), from("", 13_000)];
    assert_eq!(Bench::new().compare(entries), Ok((vec![], vec![13_000])));
}

#[test]
fn extension_owns_its_own_entries_and_those_of_its_frames_only() {
    let origin = format!("chrome-extension://{}", "a".repeat(32));
    let mut bench = Bench { reported: ReportedRequests::new(ExtensionId::parse(&"a".repeat(32))), ..Bench::new() };
    let own = Entry { initiator: origin.clone(), ..entry(URL, 11_000) };
    let framed = Entry { network_isolation_key: format!("{origin} http://a.test"), ..entry(URL, 12_000) };
    let other_tab = Entry { network_isolation_key: "http://a.test http://a.test".into(), ..entry(URL, 13_000) };
    assert_eq!(bench.compare([own, framed, other_tab]), missed(&[11_000, 12_000]));
}

#[test]
fn segment_whose_sightings_were_pushed_out_is_lossy_and_the_next_is_not() {
    let mut bench = Bench::new();
    for _ in 0..40_000 {
        bench.see(URL, 11_000);
    }
    assert_eq!(bench.compare([]), Err(LogFailure::Lossy));
    assert_eq!(bench.compare([]), missed(&[]));
}

proptest! {
    #[test]
    fn as_many_are_missed_as_cdp_did_not_report_however_equal_requests_overlap(
        requests in prop::collection::vec((10_010..10_300u64, 0..50u64, prop::option::of(1..50u64), any::<bool>()), 0..12),
    ) {
        let (mut bench, mut entries) = (Bench::new(), Vec::new());
        for &(made, queued, took, is_reported) in &requests {
            entries.push(entry(URL, made + queued));
            if is_reported {
                let number = bench.see(URL, made);
                took.into_iter().for_each(|took| bench.answer(number, true, made + queued + took));
            }
        }
        let (missed, unexplained) = bench.compare(entries).unwrap();
        let unreported = requests.iter().filter(|(.., is_reported)| !is_reported).count();
        prop_assert_eq!((missed.len(), unexplained.len()), (unreported, 0));
    }
}

#[test]
fn unanswered_request_leaves_a_much_later_entry_unexplained() {
    let mut bench = Bench::new();
    bench.see(URL, 11_000);
    assert_eq!(bench.compare([entry(URL, 12_000)]), Ok((Vec::new(), vec![12_000])));
}

#[test]
fn attempt_that_needed_no_connection_is_neither_missed_nor_matched() {
    let mut bench = Bench::new();
    bench.see(URL, 11_000);
    let cache_only = Entry { sends: Vec::new(), stage: Stage::NeededNoConnection, ..entry(URL, 11_001) };
    assert_eq!(bench.compare([cache_only, entry(URL, 11_002)]), missed(&[]));
    assert_eq!(bench.matches, ["same 11002"]);
}

#[test]
fn near_an_unload_only_a_request_whose_headers_went_out_takes_a_send() {
    for (has_sent_headers, found, missed_times) in [(true, "same 11100", &[][..]), (false, "in doubt", &[11_100])] {
        let mut bench = Bench::new();
        let number = bench.see(URL, 11_000);
        has_sent_headers.then(|| bench.reported.handle_headers_sent(number, bench.at(11_100)));
        bench.unload(11_105);
        assert_eq!(bench.compare([entry(URL, 11_100)]), missed(missed_times));
        assert_eq!(bench.matches, [found]);
    }
}

#[test]
fn response_from_the_network_without_a_send_discredits_the_log_until_it_has_one() {
    let mut bench = Bench::new();
    bench.complete(URL, ResponseSource::Network, 11_000);
    assert_eq!(bench.compare([entry("http://a.test/other", 11_030)]), Err(LogFailure::Disagrees));
    assert_eq!(bench.compare([]), Err(LogFailure::Disagrees));
    bench.complete(URL, ResponseSource::Network, 31_000);
    assert_eq!([bench.compare([entry(URL, 31_000)]), bench.compare([])], [missed(&[]), missed(&[])]);
}

#[test]
fn request_that_began_before_the_segment_or_was_answered_after_it_needs_no_send() {
    let mut bench = Bench::new();
    bench.complete(URL, ResponseSource::Network, 9_990);
    bench.complete(URL, ResponseSource::Network, 19_990);
    assert_eq!(bench.compare([]), missed(&[]));
}

#[test]
fn send_at_the_moment_that_a_request_began_is_that_request_whatever_its_url_or_initiator() {
    let mut bench = Bench::new();
    bench.complete(URL, ResponseSource::Network, 11_000);
    bench.complete(URL, ResponseSource::Network, 12_000);
    let unowned = Entry { initiator: "not an origin".into(), ..entry(URL, 12_000) };
    let entries = [entry("http://b.test/new", 11_000), entry("http://b.test/beacon", 11_002), unowned];
    assert_eq!(bench.compare(entries), missed(&[11_002]));
    assert_eq!(bench.matches, ["rewritten http://b.test/new", "same 12000"]);
}

#[test]
fn cache_hit_takes_only_the_send_that_began_with_it() {
    let mut bench = Bench::new();
    bench.complete(URL, ResponseSource::HttpCache, 11_000);
    bench.complete(URL, ResponseSource::HttpCache, 12_000);
    assert_eq!(bench.compare([entry(URL, 11_000), entry(URL, 12_030)]), missed(&[12_030]));
}

#[test]
fn request_that_failed_without_an_entry_never_began() {
    let mut bench = Bench::new();
    let number = bench.see(URL, 11_000);
    bench.reported.handle_end(number, bench.at(11_001));
    assert_eq!(bench.compare([]), missed(&[]));
    assert_eq!(bench.matches, ["never begun"]);
}

#[test]
fn beacon_that_goes_out_after_its_document_gave_it_up_takes_its_entry() {
    let mut bench = Bench::new();
    let number = bench.see(URL, 11_000);
    bench.reported.handle_abort(number, bench.at(11_001));
    bench.unload(11_001);
    bench.reported.handle_headers_sent(number, bench.at(11_412));
    assert_eq!(bench.compare([entry(URL, 11_410), entry(URL, 11_420)]), missed(&[11_420]));
    assert_eq!(bench.matches, ["same 11410"]);
}

#[test]
fn aborted_request_takes_a_later_entry_only_if_that_hides_no_send_and_no_beacon() {
    let unsent = |millis| Entry { sends: Vec::new(), ..entry(URL, millis) };
    for (logged, unloads, found, missed_times) in [
        (unsent(11_900), false, "same 11900", &[][..]),
        (entry(URL, 11_010), false, "in doubt", &[11_010]),
        (unsent(11_010), true, "in doubt", &[11_010]),
        (unsent(11_001), true, "same 11001", &[]),
    ] {
        let mut bench = Bench::new();
        let number = bench.see(URL, 11_000);
        bench.reported.handle_abort(number, bench.at(11_002));
        unloads.then(|| bench.unload(11_002));
        assert_eq!(bench.compare([logged]), missed(missed_times));
        assert_eq!(bench.matches, [found]);
    }
}

#[test]
fn request_aborted_just_before_the_cut_may_still_go_out() {
    let mut bench = Bench::new();
    let number = bench.see(URL, 19_990);
    bench.reported.handle_abort(number, bench.at(19_991));
    assert_eq!(bench.reported.oldest_about_to_be_sent(bench.at(19_995)), Some(bench.at(19_990)));
    assert_eq!(bench.reported.oldest_about_to_be_sent(bench.at(20_240)), None);
    assert_eq!((bench.compare([]), bench.matches.len()), (missed(&[]), 0));
    bench.reported.handle_headers_sent(number, bench.at(20_012));
    assert!(bench.compare([entry(URL, 20_010)]).unwrap().0.is_empty());
    assert_eq!(bench.matches, ["same 20010"]);
}

#[test]
fn request_from_before_the_log_ran_does_not_take_the_entry_of_a_later_one() {
    for first_began in [9_990, 10_010] {
        let mut bench = Bench { clock_error: Duration::from_millis(30), ..Bench::new() };
        for (began, answered) in [(first_began, 10_100), (10_050, 10_110)] {
            let number = bench.see(URL, began);
            bench.reported.handle_response(
                number,
                ResponseSource::Network,
                Some(began as f64 / 1e3),
                bench.at(answered),
            );
        }
        assert_eq!(bench.compare([entry(URL, 10_051)]), missed(&[]));
    }
}

#[test]
fn request_that_was_queued_at_the_cut_and_is_answered_since_has_its_entry() {
    let mut bench = Bench::new();
    bench.complete(URL, ResponseSource::Network, 19_990);
    let queued = Entry { stage: Stage::Connecting, sends: Vec::new(), ..entry(URL, 19_990) };
    assert_eq!(bench.compare([queued]), missed(&[]));
    assert_eq!(bench.matches, ["same 19990"]);
}

#[test]
fn request_from_just_before_the_log_hides_no_beacon() {
    for (beacon, expected) in [
        (entry(URL, 10_100), (vec![10_100], vec![])),
        (entry(URL, 10_005), (vec![], vec![10_005])),
        // It is listed by itself, since a rewrite would say that the request was not sent.
        (entry("http://b.test/beacon", 10_005), (vec![10_005], vec![10_005])),
    ] {
        let mut bench = Bench::new();
        bench.complete(URL, ResponseSource::Network, 9_990);
        assert_eq!(bench.compare([beacon]), Ok(expected));
    }
}

#[test]
fn fonts_look_into_the_cache_is_not_missed_if_the_log_stops_during_it() {
    for (load_flags, stage, missed_times) in
        [(0x1000c, Stage::Begun, &[][..]), (0x10004, Stage::Begun, &[19_999]), (0x1000c, Stage::Connecting, &[19_999])]
    {
        let mut bench = Bench::new();
        bench.complete(URL, ResponseSource::Network, 20_010);
        let cut_short = Entry { sends: Vec::new(), load_flags, stage, ..entry(URL, 19_999) };
        assert_eq!(bench.compare([cut_short]), missed(missed_times));
    }
}
