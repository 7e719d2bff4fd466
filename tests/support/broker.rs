//! The real `netproof broker`, and a raw client of its socket that shares no code with netproof.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use netproof::Summary;
use serde_json::{Value, json};

use super::{Metro, PATIENCE, Running, Sandbox, assert_valid};

pub struct Broker {
    pub process: Running,
    pub socket: PathBuf,
    pub sandbox: Sandbox,
}

impl Broker {
    pub fn on(metro: &Metro) -> Self {
        Self::start(Sandbox::new(), &format!("--metro {}", metro.url()))
    }

    /// Returns once it listens on `b.sock` in the sandbox.
    pub fn start(sandbox: Sandbox, flags: &str) -> Self {
        let mut process = sandbox.spawn(&format!("broker --socket b.sock {flags}"));
        assert!(process.comes_to_listen(), "{}", process.finish().output());
        Self { process, socket: sandbox.path("b.sock"), sandbox }
    }

    pub fn client(&self) -> Client {
        Client::connect(&self.socket)
    }

    /// A client that names this device in every request. The broker has attached to it.
    pub fn client_of(&self, name: &str) -> Client {
        let mut client = self.client();
        let targets = client.control("resolve-targets", json!({"nameIncludes": name}));
        client.device_id = Some(targets[0]["deviceId"].as_str().unwrap().into());
        client
    }

    pub fn resident_mib(&self) -> u64 {
        let listing = Command::new("ps").args(["-o", "rss=", "-p", &self.process.child.id().to_string()]).output();
        String::from_utf8(listing.unwrap().stdout).unwrap().trim().parse::<u64>().unwrap() >> 10
    }
}

pub struct Client {
    device_id: Option<String>,
    stream: BufReader<UnixStream>,
    last_id: u64,
    /// Lines that came while another was awaited.
    pub unread: Vec<Value>,
}

impl Client {
    pub fn connect(socket: &Path) -> Self {
        let stream = UnixStream::connect(socket).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        Self { device_id: None, stream: BufReader::new(stream), last_id: 0, unread: Vec::new() }
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> std::io::Result<()> {
        self.stream.get_mut().write_all(bytes.as_ref())
    }

    /// Sends a request without waiting for its reply. Unless it says otherwise, it allows for a loaded machine.
    pub fn send(&mut self, mut request: Value) -> u64 {
        self.last_id += 1;
        let keys = request.as_object_mut().unwrap();
        keys.insert("id".into(), self.last_id.into());
        keys.entry("timeoutMs").or_insert(30_000.into());
        keys.extend(self.device_id.iter().map(|id| ("deviceId".into(), json!(id))));
        self.write(format!("{request}\n")).unwrap();
        self.last_id
    }

    /// Takes the oldest line that is `wanted`.
    #[track_caller]
    pub fn take(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&wanted) {
                return self.unread.remove(at);
            }
            let mut line = String::new();
            let length = self.stream.read_line(&mut line).expect("gave up waiting for the broker");
            assert!(length > 0, "the broker closed the connection");
            self.unread.push(serde_json::from_str(&line).unwrap());
        }
    }

    #[track_caller]
    pub fn result_of(&mut self, id: u64) -> Value {
        let mut reply = self.take(|line| line["id"] == id);
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn ask(&mut self, request: Value) -> Value {
        let id = self.send(request);
        self.result_of(id)
    }

    /// The text of the error that the request must get.
    #[track_caller]
    pub fn refusal(&mut self, request: Value) -> String {
        let id = self.send(request);
        let reply = self.take(|line| line["id"] == id);
        reply["error"].as_str().unwrap_or_else(|| panic!("it was not refused: {reply}")).into()
    }

    #[track_caller]
    pub fn command(&mut self, method: &str, params: Value) -> Value {
        self.ask(command(method, params))
    }

    #[track_caller]
    pub fn control(&mut self, action: &str, params: Value) -> Value {
        self.ask(control(action, params))
    }

    #[track_caller]
    pub fn subscribe(&mut self, method: &str) {
        assert_eq!(self.ask(json!({"type": "subscribe", "method": method})), json!({}));
    }

    #[track_caller]
    pub fn event(&mut self) -> Value {
        self.take(|line| line["type"] == "event")
    }

    #[track_caller]
    pub fn start(&mut self, id: &str) {
        assert_eq!(self.control("capture-start", json!({"id": id})), json!({"id": id, "status": "started"}));
    }

    /// The summary must agree with the schema.
    #[track_caller]
    pub fn end(&mut self, id: &str) -> Summary {
        let summary = self.control("capture-end", json!({"id": id}));
        assert_valid(&summary);
        serde_json::from_value(summary).unwrap()
    }

    /// Reads to the end of the connection.
    #[track_caller]
    pub fn wait_for_disconnection(&mut self) {
        if let Err(error) = std::io::copy(&mut self.stream, &mut std::io::sink()) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset, "gave up waiting for the broker to hang up");
        }
    }
}

pub fn command(method: &str, params: Value) -> Value {
    json!({"type": "command", "method": method, "params": params})
}

pub fn control(action: &str, params: Value) -> Value {
    json!({"type": "control", "action": action, "params": params})
}
