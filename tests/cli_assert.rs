//! `netproof assert` gives each outcome its exit code.

use netproof::{Settings, WindowSpec};
use serde_json::{Value, json};

use crate::support::frames::{SESSION, fed_observer, post};
use crate::support::{Sandbox, capture, window};

const NO_ORDERS: &str = "--required-status complete --forbidden-types order";

/// Three summaries of one `candles` request: complete.json, partial.json, and fieldless.json with no body fields.
fn summaries() -> Sandbox {
    let (sandbox, (observer, feed)) = (Sandbox::new(), fed_observer(Settings::default()));
    let write = |name: &str, spec: WindowSpec, lose_target: bool| {
        let summary = capture(&observer, spec, || {
            feed.frame(&post(name, "http://api.test/info", json!({"type": "candles"})));
            if lose_target {
                feed.target_lost(SESSION);
            }
        });
        sandbox.write(name, format!("{:#}", json!(summary)));
    };
    write("complete.json", window().body_json_fields(["type"]), false);
    write("fieldless.json", window(), false);
    write("partial.json", window().body_json_fields(["type"]), true);
    sandbox
}

fn edited(sandbox: &Sandbox, edit: impl FnOnce(&mut Value)) -> String {
    let mut summary = serde_json::from_str(&sandbox.read("complete.json")).unwrap();
    edit(&mut summary);
    summary.to_string()
}

#[test]
fn passed_failed_invalid_and_unproven() {
    let sandbox = summaries();
    for (file, checks, code) in [
        ("complete", NO_ORDERS, 0),
        ("complete", "--id test --required-status complete --required-max-requests 1", 0),
        ("partial", "--required-types candles --required-min-requests 1", 0),
        ("complete", "--required-min-requests 2", 1),
        ("complete", "--required-types order", 1),
        ("complete", "--required-status complete --required-max-requests 0", 1),
        ("partial", "--required-status complete --forbidden-types candles", 1),
        ("complete", "", 2),
        ("complete", "--forbidden-types order", 2),
        ("complete", "--id other --required-min-requests 1", 2),
        ("partial", NO_ORDERS, 3),
        ("partial", "--required-min-requests 2", 3),
        ("fieldless", NO_ORDERS, 3),
    ] {
        let finished = sandbox.run(&format!("assert {file}.json {checks}"));
        assert_eq!(finished.code, Some(code), "{file} {checks}: {}", finished.output());
    }
}

#[test]
fn output_shows_what_decides_a_check() {
    let sandbox = summaries();
    sandbox
        .run("assert complete.json --required-status complete --forbidden-types candles")
        .exits(1)
        .says("api.test/info");
    sandbox.run(&format!("assert partial.json {NO_ORDERS}")).exits(3).says("target_lost");
    sandbox.run(&format!("assert complete.json {NO_ORDERS}")).exits(0).says("websocket_messages");
    let printed = sandbox.run(&format!("assert partial.json {NO_ORDERS} --json")).exits(3).stdout;
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["outcome"], "unproven");
}

#[test]
fn damaged_summary_is_refused() {
    let sandbox = summaries();
    for damaged in [
        String::new(),
        "[]".into(),
        sandbox.read("complete.json")[..100].into(),
        edited(&sandbox, |summary| summary["requests"] = json!([])),
        edited(&sandbox, |summary| summary["requestsByType"] = json!({"other": 1})),
        edited(&sandbox, |summary| summary["status"] = json!("whole")),
        edited(&sandbox, |summary| summary["schemaVersion"] = json!(2)),
    ] {
        sandbox.write("damaged.json", damaged);
        sandbox.run(&format!("assert damaged.json {NO_ORDERS}")).exits(2).says("damaged.json");
    }
    sandbox.run(&format!("assert missing.json {NO_ORDERS}")).exits(2).says("missing.json");
}

#[test]
fn summary_from_another_host_or_editor_is_accepted() {
    let sandbox = summaries();
    let older_keys_only = edited(&sandbox, |summary| {
        let newer = ["gaps", "sockets", "scope", "untypedBodyRequests"];
        summary.as_object_mut().unwrap().retain(|key, _| !newer.contains(&key.as_str()));
        summary["requests"] = json!([{"elapsedMs": 1, "host": "api.test", "path": "/info", "method": "POST", "body": {"type": "candles"}}]);
    });
    for text in [older_keys_only, format!("\u{feff}{}", sandbox.read("complete.json").replace('\n', "\r\n"))] {
        sandbox.write("other.json", text);
        sandbox.run(&format!("assert other.json {NO_ORDERS}")).exits(0);
    }
}
