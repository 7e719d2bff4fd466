//! A stand-in for a browser on a loopback WebSocket. It answers every command, and sends the frames it is given.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::{self, Message};

/// Adds one text frame to `bytes`, as it goes over the wire.
pub fn encode(frame: &str, bytes: &mut Vec<u8>) {
    Frame::message(frame.to_owned(), OpCode::Data(Data::Text), true).format(bytes).unwrap();
}

/// It serves one client at a time.
#[derive(Clone)]
pub struct StandIn {
    pub url: String,
    client: Arc<Mutex<Option<TcpStream>>>,
}

impl StandIn {
    /// Each of `sessions` is a page that is there when a client attaches.
    pub fn start(sessions: Vec<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self { url: format!("ws://{}/", listener.local_addr().unwrap()), client: Arc::default() };
        let server = this.clone();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|client| server.serve(client, &sessions)));
        this
    }

    /// Sends frames that were encoded before. It blocks while the client is behind, and fails if there is none.
    pub fn send(&self, encoded: &[u8]) -> bool {
        self.client.lock().as_mut().is_some_and(|client| client.write_all(encoded).is_ok())
    }

    pub fn send_json(&self, frame: &Value) {
        let mut bytes = Vec::new();
        encode(&frame.to_string(), &mut bytes);
        self.send(&bytes);
    }

    fn serve(&self, client: TcpStream, sessions: &[String]) {
        client.set_nodelay(true).unwrap();
        let writer = client.try_clone().unwrap();
        let Ok(mut socket) = tungstenite::accept(client) else { return };
        *self.client.lock() = Some(writer);
        while let Ok(Message::Text(command)) = socket.read() {
            let command: Value = serde_json::from_str(&command).unwrap();
            let holds_new_targets = command["params"]["waitForDebuggerOnStart"] == true;
            if command["method"] == "Target.setAutoAttach" && command["sessionId"].is_null() && holds_new_targets {
                for session in sessions {
                    let target = json!({"targetId": session, "type": "page", "url": "http://app.test/"});
                    let params = json!({"sessionId": session, "targetInfo": target, "waitingForDebugger": false});
                    self.send_json(&json!({"method": "Target.attachedToTarget", "params": params}));
                }
            }
            self.send_json(&json!({"id": command["id"], "result": {}, "sessionId": command["sessionId"]}));
        }
        *self.client.lock() = None;
    }
}
