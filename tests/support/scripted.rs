//! A runtime that does what only React Native does: its refusals, its event shapes and its repeated subscribers.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use super::app::{Debugger, Runtime};
use super::{App, Metro};

struct Session {
    debugger: Debugger,
    runtime_enabled: bool,
    /// Each `Network.enable` adds one, and each gets every event.
    network_subscribers: usize,
}

impl Session {
    fn answer(&mut self, command: &Value, network_refusal: Option<i64>) {
        let outcome = match command["method"].as_str().unwrap_or_default() {
            method @ ("Runtime.enable" | "Runtime.disable") => {
                self.runtime_enabled = method == "Runtime.enable";
                Ok(())
            }
            "Runtime.compileScript" => self.runtime_enabled.then_some(()).ok_or(-32600),
            "Network.enable" => network_refusal.map_or(Ok(()), Err).inspect(|()| self.network_subscribers += 1),
            "Network.disable" => {
                self.network_subscribers = 0;
                Ok(())
            }
            _ => Err(-32601),
        };
        self.debugger.send(match outcome {
            Ok(()) => json!({"id": command["id"], "result": {}}),
            Err(code) => json!({"id": command["id"], "error": {"code": code, "message": "not in the script"}}),
        });
    }
}

#[derive(Default)]
struct Script {
    network_refusal: Option<i64>,
    ignores_first_debugger: bool,
    sessions: Mutex<Vec<Weak<Mutex<Session>>>>,
}

impl Runtime for Script {
    fn serve(&self, mut commands: UnboundedReceiver<String>, debugger: Debugger) {
        let session = Arc::new(Mutex::new(Session { debugger, runtime_enabled: false, network_subscribers: 0 }));
        let is_ignored = self.ignores_first_debugger && self.sessions.lock().is_empty();
        self.sessions.lock().push(Arc::downgrade(&session));
        let network_refusal = self.network_refusal;
        tokio::spawn(async move {
            while let Some(command) = commands.recv().await {
                if !is_ignored {
                    session.lock().answer(&serde_json::from_str(&command).unwrap(), network_refusal);
                }
            }
        });
    }
}

pub struct Scripted {
    pub app: App,
    script: Arc<Script>,
}

impl Scripted {
    pub fn start(metro: &Metro, name: &str) -> Self {
        Self::of(metro, name, Script::default())
    }

    /// Answers `Network.enable` with this error code.
    pub fn refusing(metro: &Metro, code: i64) -> Self {
        Self::of(metro, "Pixel", Script { network_refusal: Some(code), ..Script::default() })
    }

    /// Never answers its first debugger, which stays in the middle of attaching.
    pub fn stalling(metro: &Metro) -> Self {
        Self::of(metro, "Pixel", Script { ignores_first_debugger: true, ..Script::default() })
    }

    fn of(metro: &Metro, name: &str, script: Script) -> Self {
        let script = Arc::new(script);
        Self { app: App::start(metro, name, script.clone()), script }
    }

    pub fn get(&self, path: &str) {
        self.request("GET", path, json!({}), "");
    }

    /// Reports a request to `api.test`, which is never made.
    pub fn request(&self, method: &str, path: &str, headers: Value, post_data: &str) {
        let url = format!("https://api.test{path}");
        let request = json!({"url": url, "method": method, "headers": headers, "postData": post_data});
        let id = format!("00000000-0000-4000-8000-{:012x}", fastrand::u64(..1 << 48));
        let params = json!({"requestId": id, "loaderId": "", "documentURL": "mobile", "request": request,
            "timestamp": 1.5, "wallTime": 1.5, "initiator": {"type": "script"}});
        self.emit("Network.requestWillBeSent", params);
    }

    /// Sends an event to each debugger, as often as it has enabled the domain.
    pub fn emit(&self, method: &str, params: Value) {
        let event = json!({"method": method, "params": params});
        for session in self.script.sessions.lock().iter().filter_map(Weak::upgrade) {
            let session = session.lock();
            let is_network = method.starts_with("Network.");
            let times = if is_network { session.network_subscribers } else { session.runtime_enabled.into() };
            (0..times).for_each(|_| session.debugger.send(&event));
        }
    }
}
