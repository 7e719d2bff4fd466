//! A canary whose value is known only when its window ends.

use netproof::{Assertion, Error, Feed, Observer, Outcome, Settings, Summary, Unreadable, WindowError, WindowSpec};
use serde_json::json;

use crate::support::frames::{event, fed_observer};
use crate::support::{outcome_of, record, wait_until, window};

const PHRASE: &str = "legal winner thank year wave sausage worth useful";

fn awaiting() -> WindowSpec {
    window().canaries_later(["phrase"])
}

fn post(feed: &Feed, path: &str, body: &str) {
    let request = json!({"url": format!("http://a.test{path}"), "method": "POST", "postData": body});
    feed.frame(&event("Network.requestWillBeSent", json!({"requestId": path, "request": request})));
    feed.frame(&event("Network.requestWillBeSentExtraInfo", json!({"requestId": path, "headers": {}})));
}

fn end_with_phrase(observer: &Observer) -> Summary {
    observer.give_canaries_blocking("test", [("phrase", PHRASE)]).unwrap();
    observer.end_blocking("test").unwrap()
}

fn never_sent_to(path: &str, summary: &Summary) -> Outcome {
    outcome_of(summary, Assertion::new().forbidden_requests([format!("{path} canary=phrase")]))
}

#[test]
fn value_is_found_in_what_came_before_it_and_hidden_in_every_open_window() {
    let (observer, feed) = fed_observer(Settings::default());
    observer.start_blocking(awaiting()).unwrap();
    observer.start_blocking(WindowSpec::new("beside")).unwrap();
    post(&feed, "/list", &json!(Vec::from_iter(PHRASE.split(' '))).to_string());
    post(&feed, &format!("/in/{}", PHRASE.replace(' ', "-")), "{}");
    post(&feed, "/clean", "{}");
    let summary = end_with_phrase(&observer);
    assert_eq!(["/list", "/in/*", "/clean"].map(|path| never_sent_to(path, &summary))[..2], [Outcome::Failed; 2]);
    assert!(record(&summary, "/clean").canaries.is_empty() && record(&summary, "/clean").unread.is_none());
    for kept in [summary, observer.end_blocking("beside").unwrap()] {
        assert!(kept.total_requests == 3 && !json!(kept).to_string().contains("sausage"), "{kept:?}");
    }
}

#[test]
fn value_that_never_came_or_was_not_awaited_is_an_error() {
    let (observer, feed) = fed_observer(Settings::default());
    observer.start_blocking(awaiting()).unwrap();
    observer.start_blocking(WindowSpec::new("beside")).unwrap();
    post(&feed, &format!("/in/{}", PHRASE.replace(' ', "-")), "{}");
    for (name, value) in [("other", PHRASE), ("phrase", "short")] {
        let refusal = observer.give_canaries_blocking("test", [(name, value)]).unwrap_err().to_string();
        assert!(refusal.starts_with("canaries ") && !refusal.contains(value), "{refusal}");
    }
    let ended = observer.end_blocking("test");
    assert!(matches!(ended, Err(Error::Window(WindowError::CanaryNeverCame { .. }))), "{ended:?}");
    let beside = observer.end_blocking("beside").unwrap();
    assert!(beside.total_requests == 1 && !json!(beside).to_string().contains("sausage"), "{beside:?}");
    observer.start_blocking(awaiting()).unwrap();
    assert!(observer.start_blocking(WindowSpec::new("twice").canaries([("a", PHRASE)]).canaries_later(["a"])).is_err());
}

#[test]
fn what_was_sent_past_the_bound_leaves_the_check_unproven() {
    let (observer, feed) = fed_observer(Settings::default());
    observer.start_blocking(awaiting()).unwrap();
    post(&feed, "/first", PHRASE);
    let filler = json!({"text": " ".repeat(1_000_000)}).to_string();
    for count in 1..=35 {
        post(&feed, &format!("/filler/{count}"), &filler);
        wait_until("the filler to be read", || observer.stats().requests > count);
    }
    let summary = end_with_phrase(&observer);
    assert_eq!(record(&summary, "/first").unread.as_ref().unwrap().body, Some(Unreadable::NoLongerHeld));
    assert_eq!(
        ["/first", "/filler/35"].map(|path| never_sent_to(path, &summary)),
        [Outcome::Unproven, Outcome::Passed]
    );
}

#[test]
fn window_that_closed_itself_still_hides_the_value() {
    let (observer, feed) = fed_observer(Settings::default());
    observer.start_blocking(awaiting().max_duration_ms(1_000)).unwrap();
    post(&feed, &format!("/in/{}", PHRASE.replace(' ', "-")), "{}");
    wait_until("the window to close itself", || observer.stats().open_windows.is_empty());
    let summary = end_with_phrase(&observer);
    assert!(summary.total_requests == 1 && !json!(summary).to_string().contains("sausage"), "{summary:?}");
    assert_ne!(never_sent_to("a.test", &summary), Outcome::Passed);
}

#[test]
fn awaiting_window_that_is_forgotten_leaves_nothing_to_show_beside_it() {
    let (observer, feed) = fed_observer(Settings::default());
    observer.start_blocking(WindowSpec::new("beside")).unwrap();
    observer.start_blocking(awaiting().max_duration_ms(1_000)).unwrap();
    post(&feed, "/in/wintergreen", "{}");
    // Only 16 windows that have closed themselves are remembered.
    for first in [0, 8] {
        for number in first..first + 8 {
            observer.start_blocking(WindowSpec::new(format!("w{number}")).max_duration_ms(1_000)).unwrap();
        }
        wait_until("the windows to close themselves", || observer.stats().open_windows.len() == 1);
    }
    let kept = observer.end_blocking("beside").unwrap();
    assert!(kept.total_requests == 1 && !json!(kept).to_string().contains("wintergreen"), "{kept:?}");
}

#[test]
fn window_that_never_learns_the_value_shows_nothing_of_it() {
    let (observer, feed) = fed_observer(Settings::default());
    let is_closed = |id| observer.stats().open_windows.iter().all(|open| open.id != id);
    observer.start_blocking(WindowSpec::new("earlier").max_duration_ms(1_000)).unwrap();
    post(&feed, "/before", "{}");
    wait_until("the earlier window to close itself", || is_closed("earlier"));

    observer.start_blocking(awaiting()).unwrap();
    observer.start_blocking(WindowSpec::new("ends-first")).unwrap();
    for id in ["expires-and-ends-first", "expires"] {
        observer.start_blocking(WindowSpec::new(id).max_duration_ms(1_000)).unwrap();
    }
    post(&feed, "/in/wintergreen", "{}");
    wait_until("the windows to close themselves", || is_closed("expires"));
    let mut beside = Vec::from(["ends-first", "expires-and-ends-first"].map(|id| observer.end_blocking(id).unwrap()));
    observer.end_blocking("test").unwrap_err();
    beside.push(observer.end_blocking("expires").unwrap());
    for kept in beside {
        assert!(kept.total_requests == 1 && !json!(kept).to_string().contains("wintergreen"), "{kept:?}");
        assert_eq!(outcome_of(&kept, Assertion::new().forbidden_requests(["a.test/in/*"])), Outcome::Unproven);
    }
    assert_eq!(observer.end_blocking("earlier").unwrap().requests[0].path, "/before");
}
