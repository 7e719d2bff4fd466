//! The shop's API and the wallet's chain on loopback. Its log is the truth that each summary is compared with.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;

pub type Log = Arc<Mutex<Vec<String>>>;

pub struct Api {
    pub url: String,
    log: Log,
}

impl Api {
    pub async fn start() -> std::io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let api = Self { url: format!("http://{}", listener.local_addr()?), log: Log::default() };
        let routes = crate::chain::start(&api.url, api.log.clone()).await?;
        let routes = routes.route("/api", post(answer)).route("/pixel.svg", get(pixel)).with_state(api.log.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(api)
    }

    /// The type of each message, or else its file name, received since the last call.
    pub fn take_log(&self) -> Vec<String> {
        std::mem::take(&mut self.log.lock())
    }
}

async fn answer(State(log): State<Log>, body: String) -> Result<&'static str, StatusCode> {
    let call: Value = serde_json::from_str(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    let name = call["type"].as_str().ok_or(StatusCode::BAD_REQUEST)?;
    log.lock().push(name.into());
    match name {
        "catalog" => Ok(r#"["tea", "coffee", "cocoa"]"#),
        "receipt" => Ok("<h1>Order placed</h1>"),
        "add_to_cart" | "checkout" | "subscribe" | "track" => Ok("{}"),
        _ => Err(StatusCode::BAD_REQUEST),
    }
}

async fn pixel(State(log): State<Log>) -> impl IntoResponse {
    log.lock().push("pixel.svg".into());
    ([("content-type", "image/svg+xml")], r#"<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>"#)
}
