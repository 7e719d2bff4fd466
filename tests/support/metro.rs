//! Metro's real inspector proxy, in a Node.js process that the test owns.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use super::{App, Cdp, wait_for};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/metro/serve.js");

pub struct Metro {
    pub port: u16,
    child: Child,
}

impl Metro {
    pub fn start() -> Self {
        Self::serve(&["0"])
    }

    /// With the socket on which Expo's CLI takes in Network events.
    pub fn with_expo_relay() -> Self {
        Self::serve(&["0", "--expo-relay"])
    }

    fn serve(args: &[&str]) -> Self {
        let child = Command::new("node").arg(SCRIPT).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.expect("the mobile tests need Node.js 20 or later");
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { port: line.trim().parse().expect("Metro did not start: `make test` installs it"), child }
    }

    /// What `Device::metro` and `--metro` take.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn stop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// A new process on the same port. Apps must connect to it again.
    pub fn restart(&mut self) {
        self.stop();
        *self = Self::serve(&[&self.port.to_string()]);
    }

    /// Another debugger on `app`, as React Native DevTools is. It has been answered once.
    pub fn devtools(&self, app: &App) -> Cdp {
        let socket = wait_for("Metro to list the app", || listed_socket(self.port, &app.id));
        let mut request = socket.into_client_request().unwrap();
        request.headers_mut().insert("Origin", self.url().parse().unwrap());
        let devtools = Cdp::open_socket(request);
        devtools.call("Runtime.enable", serde_json::json!({}));
        devtools
    }
}

impl Drop for Metro {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The debugger URL that the Metro on `port` lists for a device.
pub fn listed_socket(port: u16, device_id: &str) -> Option<String> {
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let mut response = agent.get(format!("http://127.0.0.1:{port}/json/list")).call().unwrap();
    let pages: Vec<Value> = serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap();
    let page = pages.iter().find(|page| page["reactNative"]["logicalDeviceId"] == device_id)?;
    page["webSocketDebuggerUrl"].as_str().map(Into::into)
}
