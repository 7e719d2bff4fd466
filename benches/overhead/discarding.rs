//! The floor: a client that enables the Network domain, and throws its frames away unread.

use std::thread;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{Message, connect};

use crate::slowdown::{FETCHES, Watcher};
use crate::workload::Workload;

/// With the address of the browser's debugging port.
pub struct Discarding(pub u16);

impl Watcher for Discarding {
    fn time_loop(&mut self, workload: Workload) -> f64 {
        let (mut socket, _) = connect(format!("ws://127.0.0.1:{}/devtools/page/{}", self.0, workload.tab.id)).unwrap();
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
}
