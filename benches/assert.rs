//! What 20 patterns add to `assert` on a summary of 10,000 records.

use std::process::Command;
use std::time::{Duration, Instant};

use netproof_actors::summary::{Counts, Summary};
use serde_json::{Value, json};

const RECORDS: u64 = 10_000;
const ROUNDS: usize = 15;
const MAX_RATIO: f64 = 2.0;

fn record(number: u64) -> Value {
    json!({
        "elapsedMs": number, "host": format!("h{}.shop.test", number % 7), "method": "POST", "body": {},
        "path": format!("/api/v{}/items/{number}", number % 4), "types": [format!("event{}", number % 40)],
        "carries": ["body"], "target": "page", "resourceType": "fetch", "status": 200, "durationMs": 9, "sent": true,
    })
}

fn summary() -> Summary {
    let mut json: Value = serde_json::from_str(include_str!("../tests/fixtures/released/complete.json")).unwrap();
    (json["requests"], json["totalRequests"]) = ((0..RECORDS).map(record).collect(), RECORDS.into());
    json["scope"] = json!({
        "device": "browser", "urlIncludes": [], "urlExcludes": [], "methods": [], "typeField": "type",
        "typeFields": ["type"], "canaries": ["email"], "ignoreUnload": false, "witnessed": true, "notCovered": [],
    });
    let mut summary: Summary = serde_json::from_value(json).unwrap();
    let Counts { by_method, by_host, by_type } = Counts::of(&summary.requests, "type");
    (summary.requests_by_method, summary.requests_by_host, summary.requests_by_type) = (by_method, by_host, by_type);
    summary
}

fn main() {
    let file = tempfile::NamedTempFile::new().unwrap();
    netproof::write_summary(file.path(), &summary()).unwrap();
    let five_patterns = |number| {
        [
            format!("--forbidden-requests=canary=email host!=h{number}.shop.test"),
            format!("--forbidden-requests=POST /**/v{number}/**/cancel"),
            format!("--forbidden-requests=*.ads{number}.test status=5xx"),
            format!("--required-requests=type=event{number}"),
            format!("--required-requests=POST *.shop.test/api/v{number}/**"),
        ]
    };
    let patterns: Vec<_> = (0..4).flat_map(five_patterns).collect();
    let time = |flags: &[String]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_netproof"));
        command.arg("assert").arg(file.path()).arg("--required-status=complete").args(flags);
        let start = Instant::now();
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        start.elapsed()
    };
    let rounds = (0..ROUNDS).map(|_| (time(&[]), time(&patterns)));
    let (without, with) = rounds.fold((Duration::MAX, Duration::MAX), |best, it| (best.0.min(it.0), best.1.min(it.1)));
    let ratio = with.div_duration_f64(without);
    println!(
        "assert on {RECORDS} records: {without:.1?} with no pattern, {with:.1?} with 20, {ratio:.2} times as long"
    );
    assert!(ratio <= MAX_RATIO, "the patterns may make it at most {MAX_RATIO} times as long");
}
