//! The dapp, and a stand-in for a chain's node that answers JSON-RPC by HTTP and by WebSocket.

use axum::Router;
use axum::extract::State;
use axum::response::Html;
use axum::routing::{get, post};
use futures_util::{StreamExt, TryStreamExt, future};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::api::Log;

/// Starts the node's socket, and gives the routes for the server at `origin`.
pub async fn start(origin: &str, log: Log) -> std::io::Result<Router<Log>> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let chain = json!({"rpc": format!("{origin}/rpc"), "socket": format!("ws://{}/socket", listener.local_addr()?)});
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve_socket(stream, log.clone()));
        }
    });
    let logged = |name: &'static str, body: Value| {
        get(move |State(log): State<Log>| {
            log.lock().push(name.into());
            future::ready(body.to_string())
        })
    };
    Ok(Router::new()
        .route("/dapp", get(Html(include_str!("../dapp/index.html"))))
        .route("/dapp.js", get(([("content-type", "text/javascript")], include_str!("../dapp/dapp.js"))))
        .route("/chain.json", logged("chain.json", chain))
        .route("/blocklist.json", logged("blocklist.json", json!({"blocked": []})))
        .route("/rpc", post(async |State(log): State<Log>, body: String| answer(&body, &log))))
}

async fn serve_socket(stream: TcpStream, log: Log) -> tungstenite::Result<()> {
    let (replies, calls) = tokio_tungstenite::accept_async(stream).await?.split();
    log.lock().push("socket".into());
    let calls = calls.try_filter(|call| future::ready(call.is_text()));
    calls.map_ok(|call| Message::text(answer(&call.to_string(), &log))).forward(replies).await
}

fn answer(call: &str, log: &Log) -> String {
    let call: Value = serde_json::from_str(call).unwrap_or_default();
    log.lock().extend(call["method"].as_str().map(Into::into));
    json!({"jsonrpc": "2.0", "id": call["id"], "result": "0x5208"}).to_string()
}
