//! The app's requests. They are really made, and reported with the calls that both platforms make.

use std::net::TcpStream;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket, http};
use ureq::Agent;

use super::Inspector;

static CLIENT: LazyLock<Agent> =
    LazyLock::new(|| Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false).build().into());

fn new_id() -> String {
    format!("00000000-0000-4000-8000-{:012x}", fastrand::u64(..1 << 48))
}

/// Every host is this machine.
fn on_loopback(url: &http::Uri) -> String {
    format!("127.0.0.1:{}", url.port_u16().unwrap())
}

impl Inspector {
    pub fn get(&self, url: &str) {
        self.fetch("GET", url, json!({}), "");
    }

    pub fn post(&self, url: &str, body: Value) {
        self.fetch("POST", url, json!({"content-type": "application/json"}), &body.to_string());
    }

    /// A redirect is followed with the same method, and with no report.
    pub fn fetch(&self, method: &str, url: &str, headers: Value, body: &str) {
        let id = self.report(method, url, headers.clone(), body);
        let mut url: http::Uri = url.parse().unwrap();
        loop {
            let target = format!("http://{}{}", on_loopback(&url), url.path_and_query().unwrap());
            let mut request = http::Request::builder().method(method).uri(target);
            for (name, value) in headers.as_object().unwrap() {
                request = request.header(name, value.as_str().unwrap());
            }
            let request = request.header("host", url.authority().unwrap().as_str());
            let response = match method {
                "GET" => CLIENT.run(request.body(()).unwrap()),
                _ => CLIENT.run(request.body(body).unwrap()),
            };
            let (head, mut content) = response.unwrap().into_parts();
            content.read_to_vec().unwrap();
            let header = |name| head.headers.get(name).map(|value| value.to_str().unwrap());
            let Some(next) = header("location") else {
                let (url, headers) =
                    (url.to_string(), json!({"Content-Type": header("content-type").unwrap_or_default()}));
                let status = head.status.as_u16();
                return self
                    .tell(json!({"order": "response", "id": id, "url": url, "status": status, "headers": headers}));
            };
            url = next.parse().unwrap();
        }
    }

    /// Only reports a request, with the text that the platform shows for its body. Returns its id.
    pub fn report(&self, method: &str, url: &str, headers: Value, shown: &str) -> String {
        let id = new_id();
        self.tell(
            json!({"order": "request", "id": id, "method": method, "url": url, "headers": headers, "body": shown}),
        );
        id
    }

    pub fn open_socket(&self, url: &str) -> Socket<'_> {
        let id = new_id();
        self.tell(json!({"order": "socket", "id": id, "url": url}));
        let stream = TcpStream::connect(on_loopback(&url.parse().unwrap())).unwrap();
        stream.set_nodelay(true).unwrap();
        let (socket, _) = tungstenite::client(url, stream).unwrap();
        self.tell(json!({"order": "socketOpen", "id": id}));
        Socket { app: self, id, socket }
    }
}

pub struct Socket<'a> {
    app: &'a Inspector,
    id: String,
    socket: WebSocket<TcpStream>,
}

impl Socket<'_> {
    /// Returns once the server has echoed it.
    pub fn send(&mut self, content: Value, is_binary: bool) {
        let text = content.to_string();
        let data = if is_binary { BASE64_STANDARD.encode(&text) } else { text.clone() };
        self.app.tell(json!({"order": "socketSent", "id": self.id, "data": data, "isBinary": is_binary}));
        self.socket.send(if is_binary { Message::binary(text) } else { Message::text(text) }).unwrap();
        self.socket.read().unwrap();
    }
}

impl Drop for Socket<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.app.tell(json!({"order": "socketClosed", "id": self.id}));
        }
    }
}
