use std::time::Duration;

use super::*;
use crate::summary::Status;
use crate::{Mark, NodeStatus, WindowError, WindowSpec};

#[test]
fn summary_stays_under_its_size_cap_with_the_costliest_records_and_filters() {
    with_pipeline(Limits::HARD, async |pipeline, feed| {
        let filters = (0..20).map(|index| format!("{index}{}", "\u{1}".repeat(250)));
        let spec = WindowSpec::new("w").max_requests(10_000).body_json_fields(["type"]).url_excludes(filters);
        pipeline.start(spec).await.unwrap();
        for id in 0..6_000 {
            let body = json!({"type": format!("{id} {}", "\"-".repeat(120))}).to_string();
            feed.frame(&request(SESSION, id, &format!("http://h{id}.test{}", "/ab".repeat(400)), Some(&body)));
        }
        let summary = pipeline.end("w").await.unwrap();
        assert_eq!(reasons(&summary), [GapReason::MaxBytes]);
        assert_eq!(summary.total_requests + summary.dropped_requests, 6_000);
        let bytes = serde_json::to_vec(&summary).unwrap().len();
        assert!((2 << 20..=4 << 20).contains(&bytes), "{bytes} bytes");
    });
}

#[test]
fn small_size_cap_keeps_the_records_that_fit() {
    for (limit, sockets) in [(4_096, 0), (8_192, 0), (8_192, 70), (40_000, 0)] {
        with_pipeline(Limits { max_summary_bytes: limit, ..Limits::HARD }, async |pipeline, feed| {
            for (requests, expected) in [(3, vec![]), (500, vec![GapReason::MaxBytes])] {
                pipeline.start(WindowSpec::new("w")).await.unwrap();
                (0..requests).for_each(|id| {
                    feed.frame(&request(SESSION, id, &format!("http://a.test{}", "/ab".repeat(60)), None))
                });
                for id in 0..sockets {
                    feed.frame(&frame(SESSION, "Network.webSocketFrameSent", json!({"requestId": format!("s{id}")})));
                }
                let summary = pipeline.end("w").await.unwrap();
                assert_eq!(reasons(&summary), expected);
                assert!(summary.total_requests >= 3 && serde_json::to_vec(&summary).unwrap().len() <= limit);
                assert_eq!(summary.requests_by_host["a.test"] + summary.dropped_requests, requests as u64);
            }
        });
    }
}

#[test]
fn node_events_count_against_the_size_cap_and_leave_room_for_records() {
    with_pipeline(Limits::HARD, async |pipeline, feed| {
        pipeline.start_run(WindowSpec::new("run")).await.unwrap();
        for id in 0..9_000 {
            let mark = Mark { node_id: format!("{id:0>256}"), action: "a".repeat(256), status: NodeStatus::Passed };
            pipeline.mark("run".into(), mark).await;
        }
        (0..2_000)
            .for_each(|id| feed.frame(&request(SESSION, id, &format!("http://a.test{}", "/ab".repeat(300)), None)));
        let summary = pipeline.end("run").await.unwrap();
        assert!(serde_json::to_vec(&summary).unwrap().len() <= 4 << 20);
        assert!(summary.total_requests > 500, "{}", summary.total_requests);
        assert_eq!(summary.node_events.unwrap().len() as u64 + summary.dropped_node_events.unwrap(), 9_000);
    });
}

#[test]
fn only_the_newest_sixteen_expired_windows_keep_their_summaries() {
    with_pipeline(Limits::HARD, async |pipeline, _feed| {
        for index in 0..17 {
            pipeline.start(WindowSpec::new(format!("w{index}")).max_duration_ms(10)).await.unwrap();
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        assert!(matches!(pipeline.end("w0").await, Err(WindowError::NotOpen { .. })));
        let summary = pipeline.end("w1").await.unwrap();
        assert_eq!(reasons(&summary), [GapReason::MaxDuration]);
        assert_eq!(summary.ended_at_epoch_ms - summary.started_at_epoch_ms, 10);
    });
}

#[test]
fn overflowing_feed_is_partial_and_the_next_window_is_complete() {
    with_pipeline(Limits::HARD, async |pipeline, feed| {
        pipeline.start(WindowSpec::new("w").methods(["PUT"])).await.unwrap();
        let frame = request(SESSION, 1, "http://a.test/", None);
        (0..40_000).for_each(|_| feed.frame(&frame));
        assert_eq!(reasons(&pipeline.end("w").await.unwrap()), [GapReason::EventsLost]);
        assert_eq!(pipeline.stats().requests + pipeline.stats().dropped_frames, 40_000);
        pipeline.start(WindowSpec::new("w")).await.unwrap();
        assert_eq!(pipeline.end("w").await.unwrap().status, Status::Complete);
    });
}

#[test]
fn request_on_two_sessions_is_one_record_unless_the_bodies_differ() {
    with_pipeline(Limits::HARD, async |pipeline, feed| {
        feed.target_attached("other", TargetKind::Worker);
        pipeline.start(WindowSpec::new("w")).await.unwrap();
        feed.frame(&request(SESSION, 1, "http://a.test/once", None));
        feed.frame(&request("other", 1, "http://a.test/once", None));
        feed.frame(&request(SESSION, 2, "http://a.test/twice", Some("1")));
        feed.frame(&request("other", 2, "http://a.test/twice", Some("2")));
        assert_eq!(pipeline.end("w").await.unwrap().total_requests, 3);
    });
}

#[test]
fn request_id_that_comes_again_after_a_loss_is_a_new_request() {
    with_pipeline(Limits::HARD, async |pipeline, feed| {
        feed.frame(&request(SESSION, 1, "http://a.test/boot", None));
        feed.target_lost(SESSION);
        feed.target_attached("reloaded", TargetKind::Page);
        pipeline.start(WindowSpec::new("w")).await.unwrap();
        feed.frame(&request("reloaded", 1, "http://a.test/boot", None));
        assert_eq!(pipeline.end("w").await.unwrap().total_requests, 1);
    });
}

#[test]
fn response_to_an_unseen_request_is_a_gap_only_if_it_began_after_collection_did() {
    with_pipeline(Limits::HARD, async |pipeline, feed| {
        for (age_in_seconds, expected) in [(60.0, vec![]), (0.5, vec![GapReason::EventsLost])] {
            pipeline.start(WindowSpec::new("w")).await.unwrap();
            tokio::time::sleep(Duration::from_secs(1)).await;
            let response = json!({"url": "http://a.test/", "status": 200, "timing": {"requestTime": 100.0}});
            let params = json!({"requestId": "1.1", "timestamp": 100.0 + age_in_seconds, "response": response});
            feed.frame(&frame(SESSION, "Network.responseReceived", params));
            assert_eq!(reasons(&pipeline.end("w").await.unwrap()), expected);
        }
    });
}
