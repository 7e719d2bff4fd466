//! One device's habits are not held against another.

use super::*;
use crate::WindowSpec;

#[test]
fn redirected_script_is_a_gap_in_chromium_and_none_in_react_native() {
    for (kind, expected) in [(TargetKind::Page, vec![GapReason::UnreportedRequest]), (TargetKind::App, vec![])] {
        let summary = with_pipeline(Limits::HARD, async |pipeline, feed| {
            feed.target_attached("it", kind);
            pipeline.start(WindowSpec::new("w")).await.unwrap();
            let sent = json!({"requestId": "7", "request": {"url": "http://a.test/old.js", "method": "GET"}});
            feed.frame(&frame("it", "Network.requestWillBeSent", sent));
            let response = json!({"url": "http://a.test/new.js", "status": 200});
            let received = json!({"requestId": "7", "type": "Script", "response": response});
            feed.frame(&frame("it", "Network.responseReceived", received));
            pipeline.end("w").await.unwrap()
        });
        assert_eq!((summary.total_requests, reasons(&summary)), (1, expected), "{kind:?}");
    }
}

#[test]
fn empty_body_is_not_taken_for_a_stream_if_a_hop_comes_after_its_headers() {
    let summary = with_pipeline(Limits::HARD, async |pipeline, feed| {
        feed.target_attached("it", TargetKind::Page);
        pipeline.start(WindowSpec::new("w").protocols(["auto"])).await.unwrap();
        let send = |method, params| feed.frame(&frame("it", method, params));
        let request = json!({"url": "http://a.test/", "method": "POST"});
        send("Network.requestWillBeSent", json!({"requestId": "7", "request": request}));
        for _ in 0..3 {
            send("Network.requestWillBeSentExtraInfo", json!({"requestId": "7", "headers": {"Content-Length": "0"}}));
        }
        for _ in 0..2 {
            let redirect = json!({"url": "http://a.test/", "status": 307});
            send(
                "Network.requestWillBeSent",
                json!({"requestId": "7", "request": request, "redirectResponse": redirect}),
            );
        }
        pipeline.end("w").await.unwrap()
    });
    let seen: Vec<_> = summary.requests.iter().map(|record| (record.request_bytes, record.unread.is_some())).collect();
    assert_eq!(seen, [(Some(0), false); 3]);
}
