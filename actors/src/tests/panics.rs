use super::*;
use crate::containment::tripwire;
use crate::summary::Status;
use crate::{WindowError, WindowSpec};

/// The end of a window in which `actor` panicked, after checking that the next window works.
fn end_after_panic_in(actor: &'static str) -> Result<Summary, WindowError> {
    with_pipeline(Limits::HARD, async |pipeline, feed| {
        pipeline.start(WindowSpec::new("w")).await.unwrap();
        tripwire::arm(actor);
        feed.frame(&request(SESSION, 1, "http://a.test/", None));
        let ended = pipeline.end("w").await;
        pipeline.start(WindowSpec::new("w")).await.unwrap();
        feed.frame(&request(SESSION, 2, "http://a.test/", None));
        let next = pipeline.end("w").await.unwrap();
        assert_eq!((next.status, next.total_requests), (Status::Complete, 1));
        ended
    })
}

#[test]
fn panic_in_a_target_the_router_or_its_search_makes_the_window_partial() {
    for actor in ["target", "router", "search"] {
        assert_eq!(reasons(&end_after_panic_in(actor).unwrap()), [GapReason::EventsLost], "{actor}");
    }
}

#[test]
fn panic_in_a_window_makes_its_end_an_error() {
    assert!(matches!(end_after_panic_in("window"), Err(WindowError::Stopped)));
}
