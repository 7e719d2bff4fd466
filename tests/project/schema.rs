//! The JSON Schemas in config/ describe real data. `capture` and `Sandbox::summary` check each summary against its own.

use netproof::{Assertion, Settings, Summary, Verdict, WindowSpec};
use schemars::schema_for;
use serde_json::{Value, json};

use crate::support::frames::{SESSION, fed_observer, post};
use crate::support::{capture, window};

fn path(name: &str) -> String {
    format!("{}/config/{name}.schema.json", env!("CARGO_MANIFEST_DIR"))
}

fn published(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(path(name)).unwrap()).unwrap()
}

#[test]
fn published_schema_is_current() {
    for (name, derived) in [
        ("summary", json!(schema_for!(Summary))),
        ("window", json!(schema_for!(WindowSpec))),
        ("checks", json!(schema_for!(Assertion))),
        ("verdict", json!(schema_for!(Verdict))),
    ] {
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(path(name), format!("{derived:#}\n")).unwrap();
        }
        assert!(published(name) == derived, "{name} is stale: run `UPDATE_SCHEMA=1 cargo test is_current`");
    }
}

#[test]
fn schemas_of_input_take_each_form_that_netproof_takes() {
    let [window, checks] = ["window", "checks"].map(|name| jsonschema::validator_for(&published(name)).unwrap());
    for (fields, is_valid) in [
        (json!({"id": "a", "protocols": "auto", "canaries": {"email": "jane@example.test"}}), true),
        (json!({"id": "a", "protocols": ["jsonrpc"], "max_requests": 5}), true),
        (json!({"id": "a", "protocols": 1}), false),
    ] {
        assert_eq!(window.is_valid(&fields), is_valid, "{fields}");
        assert_eq!(serde_json::from_value::<WindowSpec>(fields).is_ok(), is_valid);
    }
    for (fields, is_valid) in [
        (json!({"forbidden_statuses": [500, "4xx"], "counts": {"/a": 1, "/b": "1..3"}, "baseline": "a.json"}), true),
        (json!({"max_per_type": 1, "max_per_path": {"/a": 1}, "baseline": ["shop.test"]}), true),
        (json!({"forbidden_type": ["order"]}), false),
        (json!({"allowed_hosts": null}), false),
        (json!({"max_per_type": null}), false),
    ] {
        assert_eq!(checks.is_valid(&fields), is_valid, "{fields}");
        assert_eq!(serde_json::from_value::<Assertion>(fields).is_ok(), is_valid);
    }
}

#[test]
fn schema_accepts_real_output_and_refuses_damaged_output() {
    let (observer, feed) = fed_observer(Settings::default());
    let real = json!(capture(&observer, window().body_json_fields(["type"]), || {
        feed.frame(&post("1", "http://api.test/info", json!([{"type": "candles"}])));
        feed.target_lost(SESSION);
    }));
    let schema = jsonschema::validator_for(&published("summary")).unwrap();
    assert!(schema.is_valid(&real));
    for (pointer, wrong) in [
        ("/status", json!("whole")),
        ("/totalRequests", json!(-1)),
        ("/requests/0/host", json!(null)),
        ("/gaps/0", json!({})),
    ] {
        let mut damaged = real.clone();
        *damaged.pointer_mut(pointer).unwrap() = wrong;
        assert!(!schema.is_valid(&damaged), "{pointer}");
    }
}
