//! The Metro supervisor against a server that misbehaves in a way that the real proxy cannot be made to.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use serde_json::json;
use tokio_tungstenite::tungstenite::{Message, accept};

use crate::cdp::{Endpoint, parse};
use crate::{DeviceChoice, DeviceError, Limits, MetroSource, Pipeline, Source};

/// Lists one app, which answers each command with a frame that has the right id and is not JSON.
fn serve(mut stream: TcpStream) {
    let mut start = [0; 16];
    let length = stream.peek(&mut start).unwrap();
    if start[..length].starts_with(b"GET /json/list") {
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        let pages = json!([{"title": "React", "webSocketDebuggerUrl": "ws://127.0.0.1/debug?device=a&page=1"}]);
        let pages = pages.to_string();
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{pages}", pages.len()).unwrap();
    } else if start[..length].starts_with(b"GET /debug") {
        let mut socket = accept(stream).unwrap();
        while let Ok(Message::Text(command)) = socket.read() {
            let id = &parse(&command).unwrap()["id"];
            socket.send(Message::text(format!(r#"{{"id":{id},"result":{{oops}}}}"#))).unwrap();
        }
    }
}

#[test]
fn unreadable_reply_during_an_attach_ends_the_attempt() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = Endpoint::parse(&format!("http://{}", server.local_addr().unwrap())).unwrap();
    std::thread::spawn(move || server.incoming().map_while(Result::ok).for_each(serve));
    let link = actix::System::new().block_on(async {
        let source = Source::Metro(MetroSource { endpoint, choice: DeviceChoice::TheOnlyOne });
        tokio::time::timeout(Duration::from_secs(10), Pipeline::spawn(source, Limits::HARD).link()).await
    });
    assert!(matches!(&link, Ok(Err(DeviceError::Unreachable { cause, .. })) if cause.contains("closed")), "{link:?}");
}
