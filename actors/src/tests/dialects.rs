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
