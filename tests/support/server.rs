//! A loopback server whose own log is the truth that summaries are compared with.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::body::Bytes;
use axum::http::{self, HeaderMap, HeaderValue, StatusCode, Version};
use axum::response::{Html, IntoResponse, Redirect, Response};
use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::transport::{Scheme, forward, serve};
use super::{BACKGROUND, listen, wait_for};

/// The icon keeps the browser from asking for /favicon.ico.
const HTML_HEAD: &str = r#"<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><body>"#;

/// A request as the server received it.
#[derive(Clone, Debug)]
pub struct Hit {
    pub method: String,
    pub host: String,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub version: Version,
    pub at: SystemTime,
}

impl Hit {
    pub(super) fn of<T>(request: &http::Request<T>, body: Bytes) -> Self {
        let authority = request.uri().host().unwrap_or_else(|| request.headers()["host"].to_str().unwrap());
        Self {
            method: request.method().to_string(),
            host: authority.split(':').next().unwrap().into(),
            path: request.uri().path().into(),
            query: request.uri().query().unwrap_or_default().into(),
            headers: request.headers().clone(),
            body,
            version: request.version(),
            at: SystemTime::now(),
        }
    }

    /// Such as `GET api.test/info`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.place())
    }

    fn place(&self) -> String {
        format!("{}{}", self.host, self.path)
    }
}

/// A text or binary WebSocket message as the server received it.
#[derive(Clone, Debug)]
pub struct SocketMessage {
    pub host: String,
    pub path: String,
    pub bytes: Bytes,
}

type Responder = Box<dyn Fn(&Hit) -> Response + Send>;

#[derive(Default)]
pub(super) struct Site {
    log: Mutex<Vec<Hit>>,
    messages: Mutex<Vec<SocketMessage>>,
    early_hints: Mutex<HashMap<String, HeaderValue>>,
    delays: Mutex<HashMap<String, Duration>>,
    drops: Mutex<HashSet<String>>,
    upstream_port: Option<u16>,
    routes: Mutex<HashMap<String, Responder>>,
}

/// Answers under every `*.test` name, with and without TLS, and allows every origin.
///
/// | Path | Answer |
/// |---|---|
/// | one given to `route`, `page` or `script` | that |
/// | `/redirect/REST` | 307 to `/REST` |
/// | `/hang`, and the preflight of `/slow-preflight` | none, ever |
/// | `*.html` | an empty page |
/// | any other | `{}` |
pub struct Server {
    site: Arc<Site>,
    port: u16,
    secure_port: u16,
    socket_port: u16,
    secure_socket_port: u16,
    _tasks: JoinSet<()>,
}

impl Server {
    pub fn start() -> Self {
        Self::of(Site::default())
    }

    /// A logging proxy: the server on this loopback port gives every answer.
    pub fn in_front_of(port: u16) -> Self {
        Self::of(Site { upstream_port: Some(port), ..Site::default() })
    }

    fn of(site: Site) -> Self {
        let site = Arc::new(site);
        let mut tasks = JoinSet::new();
        let [port, secure_port, socket_port, secure_socket_port] =
            [Scheme::Http, Scheme::Https, Scheme::Ws, Scheme::Wss].map(|scheme| {
                let (listener, port) = listen();
                tasks.spawn_on(serve(listener, scheme, site.clone()), BACKGROUND.handle());
                port
            });
        Self { site, port, secure_port, socket_port, secure_socket_port, _tasks: tasks }
    }

    /// `api.test/info` becomes `http://api.test:PORT/info`.
    pub fn url(&self, place: &str) -> String {
        url("http", self.port, place)
    }

    /// The same with TLS and HTTP/2. A host that starts with `h1.` gets HTTP/1.1.
    pub fn secure_url(&self, place: &str) -> String {
        url("https", self.secure_port, place)
    }

    /// The same for a WebSocket that echoes its messages.
    pub fn socket_url(&self, place: &str) -> String {
        url("ws", self.socket_port, place)
    }

    pub fn secure_socket_url(&self, place: &str) -> String {
        url("wss", self.secure_socket_port, place)
    }

    /// Over HTTP/2, sends a 103 with this `Link` header before each answer for `place`.
    pub fn early_hint(&self, place: &str, link: &str) {
        self.site.early_hints.lock().insert(place.into(), link.parse().unwrap());
    }

    /// Logs each request for `place` at once, and answers it after `delay`.
    pub fn delay(&self, place: &str, delay: Duration) {
        self.site.delays.lock().insert(place.into(), delay);
    }

    /// Logs the next request for `place`, and closes its connection. A browser sends it again if that was a reused one.
    pub fn drop_once(&self, place: &str) {
        self.site.drops.lock().insert(place.into());
    }

    /// Answers `place` with `respond`, and returns its URL.
    pub fn route<R: IntoResponse>(&self, place: &str, respond: impl Fn(&Hit) -> R + Send + 'static) -> String {
        self.site.routes.lock().insert(place.into(), Box::new(move |hit| respond(hit).into_response()));
        self.url(place)
    }

    pub fn page(&self, place: &str, html: &str) -> String {
        let html = format!("{HTML_HEAD}{html}");
        self.route(place, move |_| Html(html.clone()))
    }

    pub fn script(&self, place: &str, source: &str) -> String {
        let source = source.to_owned();
        self.route(place, move |_| ([("content-type", "text/javascript")], source.clone()))
    }

    pub fn hits(&self) -> Vec<Hit> {
        self.site.log.lock().clone()
    }

    pub fn messages(&self) -> Vec<SocketMessage> {
        self.site.messages.lock().clone()
    }

    /// The log as sorted lines such as `GET api.test/info`.
    pub fn listed(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.hits().iter().map(Hit::line).collect();
        lines.sort();
        lines
    }

    pub fn clear_log(&self) {
        self.site.log.lock().clear();
        self.site.messages.lock().clear();
    }

    #[track_caller]
    pub fn wait_for(&self, path: &str) -> Hit {
        wait_for(&format!("a request for {path}"), || self.site.log.lock().iter().find(|hit| hit.path == path).cloned())
    }
}

impl Site {
    pub(super) fn log(&self, hit: Hit) {
        self.log.lock().push(hit);
    }

    pub(super) fn log_message(&self, handshake: &Hit, bytes: Bytes) {
        self.messages.lock().push(SocketMessage { host: handshake.host.clone(), path: handshake.path.clone(), bytes });
    }

    pub(super) fn early_hint(&self, hit: &Hit) -> Option<HeaderValue> {
        self.early_hints.lock().get(&hit.place()).cloned()
    }

    /// Logs the request and answers it. `None` asks for the connection to be dropped.
    pub(super) async fn answer(&self, hit: Hit) -> Option<Response> {
        self.log(hit.clone());
        if let Some(port) = self.upstream_port {
            return tokio::task::spawn_blocking(move || forward(hit, port)).await.ok()?.ok();
        }
        if hit.method == "OPTIONS" && hit.path == "/slow-preflight" {
            std::future::pending::<()>().await;
        }
        let mut response =
            if hit.method == "OPTIONS" { StatusCode::NO_CONTENT.into_response() } else { self.respond(&hit).await? };
        for (name, value) in [
            ("access-control-allow-origin", "*"),
            ("access-control-allow-headers", "*"),
            ("access-control-allow-methods", "*"),
            ("access-control-max-age", "0"),
            ("cache-control", "no-store"),
        ] {
            response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
        }
        Some(response)
    }

    /// The browser may skip a hint that the page's own answer follows at once. One that it has cached never comes.
    async fn wait_for_hinted(&self, link: &str) {
        let has_come = || self.log.lock().iter().any(|hit| link.contains(&format!("{}>", hit.path)));
        let give_up_at = tokio::time::Instant::now() + Duration::from_secs(2);
        while !has_come() && tokio::time::Instant::now() < give_up_at {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    async fn respond(&self, hit: &Hit) -> Option<Response> {
        let place = hit.place();
        if self.drops.lock().remove(&place) {
            return None;
        }
        let delay = self.delays.lock().get(&place).copied();
        if let Some(delay) = delay {
            tokio::time::sleep(delay).await;
        }
        if let Some(link) = self.early_hint(hit).filter(|_| hit.version == Version::HTTP_2) {
            self.wait_for_hinted(link.to_str().unwrap()).await;
        }
        let routed = self.routes.lock().get(&place).map(|respond| respond(hit));
        Some(match (routed, hit.path.as_str()) {
            (Some(response), _) => response,
            (_, "/hang") => std::future::pending().await,
            (_, path) if path.starts_with("/redirect/") => {
                Redirect::temporary(&path["/redirect".len()..]).into_response()
            }
            (_, path) if path.ends_with(".html") => Html(HTML_HEAD).into_response(),
            _ => ([("content-type", "application/json")], "{}").into_response(),
        })
    }
}

fn url(scheme: &str, port: u16, place: &str) -> String {
    format!("{scheme}://{}", place.replacen('/', &format!(":{port}/"), 1))
}
