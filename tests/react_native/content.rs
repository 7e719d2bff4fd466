//! Types, socket messages and canaries, and the bodies that each platform does not show whole.

use netproof::{Assertion, GapReason, Outcome, Summary, WindowSpec};
use serde_json::json;

use super::Rig;
use crate::support::{Metro, assert_complete, assert_partial, body, outcome_of, window};

const CANARY: &str = "canary-7f3a-plum";

fn typed() -> WindowSpec {
    window().body_json_fields(["type"])
}

fn searched() -> WindowSpec {
    window().canaries([("email", CANARY)])
}

fn forbids(summary: &Summary, pattern: &str) -> Outcome {
    outcome_of(summary, Assertion::new().forbidden_requests([pattern]))
}

#[test]
#[ignore = "make test-react-native"]
fn types_of_bodies_and_socket_messages_decide_a_check() {
    let rig = Rig::new();
    let summary = rig.capture(typed(), || {
        rig.app.post(&rig.server.url("api.test/info"), json!({"type": "candles", "note": "é"}));
        let mut socket = rig.app.open_socket(&rig.server.socket_url("rpc.test/v1"));
        socket.send(json!({"type": "subscribe"}), false);
        socket.send(json!({"type": "order"}), true);
    });
    rig.assert_exact(&summary, 2);
    assert_eq!(body(&summary, "/info"), json!({"type": "candles"}));
    assert_eq!(summary.messages.len(), rig.server.messages().len());
    for sent in ["type=candles host=api.test", "type=subscribe host=rpc.test", "type=order host=rpc.test"] {
        assert_eq!(forbids(&summary, sent), Outcome::Failed, "{sent}");
    }
    assert_eq!(forbids(&summary, "type=refund"), Outcome::Passed);
}

#[test]
#[ignore = "make test-react-native"]
fn canary_is_found_in_each_part_and_never_kept() {
    let rig = Rig::new();
    let (url, socket_url) = (rig.server.url("api.test/info"), rig.server.socket_url("rpc.test/v1"));
    let send = |value: &str, part| match part {
        "query" => rig.app.get(&format!("{url}?to={value}")),
        "header" => rig.app.fetch("GET", &url, json!({"x-user": value}), ""),
        "body" => rig.app.post(&url, json!({"user": value})),
        _ => rig.app.open_socket(&socket_url).send(json!({"user": value}), part == "binary"),
    };
    for part in ["query", "header", "body", "text", "binary"] {
        for (value, expected) in [(CANARY, Outcome::Failed), ("someone", Outcome::Passed)] {
            let summary = rig.capture(searched(), || send(value, part));
            rig.assert_exact(&summary, 1);
            assert_eq!(forbids(&summary, "canary=email"), expected, "{value} in {part}");
            assert!(!json!(summary).to_string().contains(CANARY));
        }
    }
}

#[test]
#[ignore = "make test-react-native"]
fn post_with_no_body_is_complete_only_where_an_empty_text_means_none() {
    for (platform, fetch, is_sound) in
        [("android", "plain", true), ("ios", "plain", false), ("android", "reported_by_expo", false)]
    {
        let rig = Rig::of(Metro::start(), platform);
        rig.app.tell(json!({"order": "evaluation", "value": fetch}));
        let summary = rig.capture(typed(), || rig.app.fetch("POST", &rig.server.url("api.test/ping"), json!({}), ""));
        if is_sound {
            rig.assert_exact(&summary, 1);
            assert_eq!(forbids(&summary, "type=order"), Outcome::Passed);
        } else {
            assert_partial(&summary, GapReason::BodyUninspectable);
        }
    }
}

#[test]
#[ignore = "make test-react-native"]
fn body_that_is_not_shown_whole_proves_no_absence() {
    let start = "a".repeat(512 << 10);
    let cases = [
        ("android", "text/plain", format!("{start}... (truncated, 600000 bytes total)")),
        ("android", "multipart/form-data", "--a\r\n\r\n[Binary data, 12 bytes]\r\n--a--".into()),
        ("android", "application/json", "\u{1f}\u{fffd}\u{8}".into()),
        ("ios", "text/plain", start),
        ("ios", "application/x-protobuf", "cut at a zero".into()),
        ("ios", "image/png", "[Preview unavailable]".into()),
    ];
    for of_platform in cases.chunk_by(|one, next| one.0 == next.0) {
        let rig = Rig::of(Metro::start(), of_platform[0].0);
        for (platform, kind, shown) in of_platform {
            let send = || drop(rig.app.report("POST", "https://api.test/upload", json!({"Content-Type": kind}), shown));
            assert_ne!(forbids(&rig.capture(searched(), send), "canary=email"), Outcome::Passed, "{platform} {kind}");
            assert_complete(&rig.capture(window(), send));
        }
    }
}
