//! The floor: a client that enables some domains, lets each intercepted request go, and throws all other frames away unread.

use std::thread;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{Message, connect};

use crate::slowdown::FETCHES;
use crate::workload::Workload;

/// `port` is the browser's debugging port.
pub fn time_loop(port: u16, domains: &[&str], workload: Workload) -> f64 {
    let (mut socket, _) = connect(format!("ws://127.0.0.1:{port}/devtools/page/{}", workload.tab.id)).unwrap();
    let command =
        |method: &str, params| Message::text(json!({"id": 1, "method": method, "params": params}).to_string());
    for domain in domains {
        socket.send(command(&format!("{domain}.enable"), json!({}))).unwrap();
        while serde_json::from_str::<Value>(socket.read().unwrap().to_text().unwrap()).unwrap()["id"] != 1 {}
    }
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut finished = 0;
            while finished < FETCHES {
                let frame = socket.read().unwrap().into_data();
                if frame.starts_with(br#"{"method":"Network.loadingFinished""#) {
                    finished += 1;
                } else if frame.starts_with(br#"{"method":"Fetch.requestPaused""#) {
                    let paused: Value = serde_json::from_slice(&frame).unwrap();
                    let params = json!({"requestId": paused["params"]["requestId"]});
                    socket.send(command("Fetch.continueRequest", params)).unwrap();
                }
            }
        });
        workload.fetch(FETCHES)
    })
}
