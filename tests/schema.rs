//! config/summary.schema.json describes real summaries. `capture` and `Sandbox::summary` check each one against it.

use netproof::{Settings, Summary};
use serde_json::{Value, json};

use crate::support::frames::{SESSION, fed_observer, post};
use crate::support::{capture, window};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/summary.schema.json");

fn published() -> Value {
    serde_json::from_str(&std::fs::read_to_string(PATH).unwrap()).unwrap()
}

#[test]
fn published_schema_is_current() {
    let derived = json!(schemars::schema_for!(Summary));
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(PATH, format!("{derived:#}\n")).unwrap();
    }
    assert!(published() == derived, "it is stale: run `UPDATE_SCHEMA=1 cargo test published_schema_is_current`");
}

#[test]
fn schema_accepts_real_output_and_refuses_damaged_output() {
    let (observer, feed) = fed_observer(Settings::default());
    let real = json!(capture(&observer, window().body_json_fields(["type"]), || {
        feed.frame(&post("1", "http://api.test/info", json!([{"type": "candles"}])));
        feed.target_lost(SESSION);
    }));
    let schema = jsonschema::validator_for(&published()).unwrap();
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
