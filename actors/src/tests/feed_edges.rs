//! The edges of a window on a feed.

use serde_json::json;

use super::{SESSION, in_virtual_time, reasons, request};
use crate::summary::GapReason;
use crate::{FeedSource, Limits, Pipeline, Source, TargetKind, WindowSpec};

#[test]
fn frames_that_were_fed_before_a_dropped_barrier_stay_on_their_side_of_the_edge() {
    in_virtual_time(async {
        let (source, feed) = FeedSource::new(Some(Box::new(drop)));
        feed.target_attached(SESSION, TargetKind::Page);
        let pipeline = Pipeline::spawn(Source::Feed(source), Limits::HARD);
        let send = |ids: std::ops::Range<usize>, url| ids.for_each(|id| feed.frame(&request(SESSION, id, url, None)));
        send(0..5_000, "https://before.test/");
        pipeline.start(WindowSpec::new("a").max_requests(10_000)).await.unwrap();
        send(5_000..10_000, "https://inside.test/");
        let summary = pipeline.end("a").await.unwrap();
        assert_eq!(json!(summary.requests_by_host), json!({"inside.test": 5_000}));
        assert!(reasons(&summary).contains(&GapReason::TargetUnresponsive));
    });
}
