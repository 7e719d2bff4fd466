//! Summary files made by hand, for the commands that only read them.

use serde_json::{Value, json};

pub fn request(elapsed_ms: u64, host: &str, path: &str) -> Value {
    json!({"elapsedMs": elapsed_ms, "host": host, "path": path, "method": "GET", "body": {}})
}

/// A complete summary of one minute, with only the keys that other Recipe v1 hosts write.
pub fn plain_summary(requests: Vec<Value>) -> Value {
    let count_by = |pointer: &str| {
        let mut counts = json!({});
        for request in &requests {
            let count = &mut counts[request.pointer(pointer).and_then(Value::as_str).unwrap_or("unknown")];
            *count = json!(count.as_u64().unwrap_or(0) + 1);
        }
        counts
    };
    json!({
        "schemaVersion": 1, "id": "cart", "status": "complete",
        "startedAtEpochMs": 1_800_000_000_000_u64, "endedAtEpochMs": 1_800_000_060_000_u64, "maxDurationMs": 300_000,
        "reconnects": 0, "droppedRequests": 0, "unavailableReasons": [], "coverageGapReasons": [],
        "uninspectableBodyRequests": 0, "projectedBodyFields": ["type"], "totalRequests": requests.len(),
        "requestsByMethod": count_by("/method"), "requestsByHost": count_by("/host"),
        "requestsByType": count_by("/body/type"), "requests": requests,
    })
}

pub fn with(mut object: Value, keys: Value) -> Value {
    object.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    object
}
