//! The command and the broker on the real inspector.

use netproof::GapReason;
use serde_json::json;

use super::Rig;
use crate::support::{Broker, Sandbox, assert_partial};

#[test]
#[ignore = "make test-react-native"]
fn record_works_directly_and_through_a_broker() {
    let rig = Rig::new();
    let assert_records = |flags: String| {
        let sandbox = Sandbox::new();
        let mut recording = sandbox.spawn(&format!("record {flags} --out s.json"));
        recording.wait_for_line("recording");
        rig.server.clear_log();
        rig.get("api.test/info");
        recording.interrupt().exits(0).says("complete");
        rig.assert_exact(&sandbox.summary("s.json"), 1);
    };
    assert_records(format!("--metro {}", rig.metro.url()));
    let broker = Broker::on(&rig.metro);
    assert_records(format!("--broker {}", broker.socket.display()));
    assert_eq!(rig.app.debuggers_so_far(), 2);
}

#[test]
#[ignore = "make test-react-native"]
fn reload_raises_a_brokers_generation_on_the_same_session() {
    let rig = Rig::new();
    let broker = Broker::on(&rig.metro);
    let mut client = broker.client_of("pixel");
    client.start("reload");
    rig.app.reload();
    assert_partial(&client.end("reload"), GapReason::TargetLost);
    assert_eq!(client.control("list-target-identities", json!({}))[0]["generation"], 2);

    client.start("next");
    rig.get("api.test/info");
    rig.assert_exact(&client.end("next"), 1);
    assert_eq!(rig.app.debuggers_so_far(), 1);
}
