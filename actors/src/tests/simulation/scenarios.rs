//! Races that are played on purpose, each over a range of timings.

use super::history::{History, Purpose, Sent};
use super::play::play;
use super::script::Step::{App, AwaitEnd, AwaitStart, End, PanicInTap, Wait};
use super::script::{Action, Beacon, Birth, Fault, Script, Step};
use crate::summary::Status;

const START: Step = Step::Start { ignore_unload: false };
const FETCH: Step = App(Action::Fetch { by: 0, task: 0 });
/// With replies this slow, an unload can take the whole 2 s.
const BUSY: Step = App(Action::Lag(150));
const BEACON: Beacon = Beacon { lateness: 0, repeats_a_fetch: false, has_initiator: true };

/// Fails on a false `complete`.
fn judged(seed: u64, witness: bool, steps: &[&[Step]]) -> History {
    play(&Script { seed, witness, extension: false, steps: steps.concat() }).unwrap_or_else(|report| panic!("{report}"))
}

/// The status of a window and the number of its requests.
fn outcome(history: &History, window: usize) -> (Status, u64) {
    (history.windows[window].summary.status, history.windows[window].summary.total_requests)
}

fn window_with(window: usize, step: Step) -> [Step; 5] {
    [START, AwaitStart(window), step, End(window), AwaitEnd(window)]
}

fn dormant_worker(wakes_after: u64) -> Step {
    Step::Fault(Fault::DormantWorker { wakes_after })
}

#[test]
fn dormant_worker_that_wakes_as_a_window_ends_hides_no_request() {
    for (witness, early) in [false, true].into_iter().flat_map(|witness| (1..30).map(move |early| (witness, early))) {
        // The first window ends just after the worker has woken, and the second stays open across that cut.
        let wakes = [START, START, AwaitStart(0), AwaitStart(1), dormant_worker(100 - early), Wait(100), End(0)];
        judged(early, witness, &[&wakes, &[Wait(2), FETCH].repeat(20), &[End(1)]]);

        // Here it was attached while it slept, so it does not say that it has woken.
        let sleeps = Step::Fault(Fault::StopBeforeNextAttach { wakes_after: 200 - early });
        let found = [START, AwaitStart(0), sleeps, dormant_worker(1), Wait(100), End(0), AwaitEnd(0)];
        judged(early, witness, &[&found, &window_with(1, Wait(200))]);
    }
}

#[test]
fn unexplained_entry_long_after_an_unload_keeps_its_gap_open() {
    for lateness in 50..100 {
        let beacon = Some(Beacon { lateness, has_initiator: false, ..BEACON });
        let unload = App(Action::Navigate { page: 0, beacon });
        let history = judged(lateness, true, &[&[BUSY, START, AwaitStart(0), unload, Wait(4_000), End(0)]]);
        assert_eq!(outcome(&history, 0).0, Status::Partial, "lateness {lateness}");
    }
}

#[test]
fn gap_gets_its_whole_wait_though_pages_keep_unloading_on_a_busy_machine() {
    let unload = App(Action::Navigate { page: 0, beacon: Some(Beacon { lateness: 99, ..BEACON }) });
    for (period, unloads) in (1_000..2_000).step_by(100).flat_map(|period| (4..9).map(move |count| (period, count))) {
        let open = [BUSY, START, START, AwaitStart(0), AwaitStart(1), unload, End(0)];
        let history = judged(period, true, &[&open, &[Wait(period), unload].repeat(unloads), &[Wait(3_000), End(1)]]);
        // Each beacon comes 1,980 ms after its unload, so one that comes this soon is of an unload before the end.
        let returned = history.windows[0].end.returned.0;
        let is_overdue =
            |sent: &Sent| sent.purpose == Purpose::Unload && (returned..returned + 1_900).contains(&sent.at.0);
        let is_complete = outcome(&history, 0).0 == Status::Complete;
        assert!(!is_complete || !history.sent.iter().any(is_overdue), "{unloads} more unloads, {period} ms apart");
    }
}

#[test]
fn worker_is_attached_again_after_a_failed_attach() {
    let fails = [Step::Fault(Fault::RefuseNextAttach), START, AwaitStart(0), dormant_worker(10), Wait(100), End(0)];
    let history = judged(1, false, &[&fails, &[Wait(1_000)], &window_with(1, Wait(100)), &window_with(2, FETCH)]);
    assert_eq!(outcome(&history, 0).0, Status::Partial);
    assert_eq!(outcome(&history, 2), (Status::Complete, 1));
}

#[test]
fn panic_in_a_tap_leaves_the_device_observed() {
    for witness in [false, true] {
        let panics = [START, AwaitStart(0), PanicInTap, FETCH, Wait(100), FETCH, End(0), AwaitEnd(0)];
        assert_eq!(outcome(&judged(1, witness, &[&panics, &window_with(1, FETCH)]), 1), (Status::Complete, 1));
    }
}

#[test]
fn shared_worker_that_closes_as_a_window_starts_leaves_it_complete() {
    let open = window_with(0, App(Action::Open { what: Birth::SharedWorker, by: 0 }));
    let close = App(Action::Close { target: 0, beacon: Some(BEACON) });
    for delay in 0..60 {
        let start = [Wait(1_000), App(Action::Lag(4)), START, Wait(delay), close, AwaitStart(1), FETCH, End(1)];
        let summary = &judged(delay, true, &[&open, &start]).windows[1].summary;
        assert_eq!(summary.status, Status::Complete, "after {delay} ms: {:?}", summary.coverage_gap_reasons);
    }
}
