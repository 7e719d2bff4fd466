//! The floor: a client that enables the Network domain, and throws its frames away unread.

use std::thread;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{Message, connect};

use crate::slowdown::FETCHES;
use crate::workload::Workload;

/// `port` is the browser's debugging port.
pub fn time_loop(port: u16, workload: Workload) -> f64 {
    let (mut socket, _) = connect(format!("ws://127.0.0.1:{port}/devtools/page/{}", workload.tab.id)).unwrap();
    socket.send(Message::text(json!({"id": 1, "method": "Network.enable"}).to_string())).unwrap();
    while serde_json::from_str::<Value>(socket.read().unwrap().to_text().unwrap()).unwrap()["id"] != 1 {}
    thread::scope(|scope| {
        scope.spawn(move || {
            let frames = std::iter::repeat_with(|| socket.read().unwrap().into_data());
            frames.filter(|frame| frame.starts_with(br#"{"method":"Network.loadingFinished""#)).nth(FETCHES - 1)
        });
        workload.fetch(FETCHES)
    })
}
