//! A loopback server whose own log is the truth that summaries are compared with.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::body::{Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::{self, HeaderMap, Method, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::handshake::server as handshake;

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
}

impl Hit {
    fn of<T>(request: &http::Request<T>, body: Bytes) -> Self {
        let authority = request.headers()["host"].to_str().unwrap();
        Self {
            method: request.method().to_string(),
            host: authority.split(':').next().unwrap().into(),
            path: request.uri().path().into(),
            query: request.uri().query().unwrap_or_default().into(),
            headers: request.headers().clone(),
            body,
        }
    }
}

type Responder = Box<dyn Fn(&Hit) -> Response + Send>;

#[derive(Default)]
struct Site {
    log: Mutex<Vec<Hit>>,
    routes: Mutex<HashMap<String, Responder>>,
}

/// Answers under every `*.test` name, and allows every origin.
///
/// | Path | Answer |
/// |---|---|
/// | one given to `route`, `page` or `script` | that |
/// | `/redirect/REST` | 307 to `/REST` |
/// | `/hang` | none, ever |
/// | `*.html` | an empty page |
/// | any other | `{}` |
pub struct Server {
    site: Arc<Site>,
    port: u16,
    socket_port: u16,
    _tasks: JoinSet<()>,
}

impl Server {
    pub fn start() -> Self {
        let site = Arc::<Site>::default();
        let ((listener, port), (socket_listener, socket_port)) = (listen(), listen());
        let app = Router::new().fallback(answer).with_state(site.clone());
        let mut tasks = JoinSet::new();
        tasks.spawn_on(async { axum::serve(listener, app).await.unwrap() }, BACKGROUND.handle());
        tasks.spawn_on(echo_sockets(socket_listener, site.clone()), BACKGROUND.handle());
        Self { site, port, socket_port, _tasks: tasks }
    }

    /// `api.test/info` becomes `http://api.test:PORT/info`.
    pub fn url(&self, place: &str) -> String {
        format!("http://{}", place.replacen('/', &format!(":{}/", self.port), 1))
    }

    /// The same for a WebSocket that echoes its messages.
    pub fn socket_url(&self, place: &str) -> String {
        format!("ws://{}", place.replacen('/', &format!(":{}/", self.socket_port), 1))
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

    /// The log as sorted lines such as `GET api.test/info`.
    pub fn listed(&self) -> Vec<String> {
        let mut lines: Vec<_> =
            self.hits().iter().map(|hit| format!("{} {}{}", hit.method, hit.host, hit.path)).collect();
        lines.sort();
        lines
    }

    pub fn clear_log(&self) {
        self.site.log.lock().clear();
    }

    #[track_caller]
    pub fn wait_for(&self, path: &str) -> Hit {
        wait_for(&format!("a request for {path}"), || self.site.log.lock().iter().find(|hit| hit.path == path).cloned())
    }
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let request = http::Request::from_parts(head, ());
    let hit = Hit::of(&request, to_bytes(body, usize::MAX).await.unwrap_or_default());
    site.log.lock().push(hit.clone());
    let routed = site.routes.lock().get(&format!("{}{}", hit.host, hit.path)).map(|respond| respond(&hit));
    let mut response = match (routed, hit.path.as_str()) {
        _ if request.method() == Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        (Some(response), _) => response,
        (_, "/hang") => std::future::pending().await,
        (_, path) if path.starts_with("/redirect/") => Redirect::temporary(&path["/redirect".len()..]).into_response(),
        (_, path) if path.ends_with(".html") => Html(HTML_HEAD).into_response(),
        _ => ([("content-type", "application/json")], "{}").into_response(),
    };
    for (name, value) in [
        ("access-control-allow-origin", "*"),
        ("access-control-allow-headers", "*"),
        ("access-control-allow-methods", "*"),
        ("access-control-max-age", "0"),
        ("cache-control", "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(http::HeaderValue::from_static(value));
    }
    response
}

#[allow(clippy::result_large_err, reason = "tungstenite sets the type of the callback")]
async fn echo_sockets(listener: TcpListener, site: Arc<Site>) {
    let mut sockets = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let site = site.clone();
        sockets.spawn(async move {
            let log = |request: &handshake::Request, response| {
                site.log.lock().push(Hit::of(request, Bytes::new()));
                Ok(response)
            };
            let (sink, messages) = tokio_tungstenite::accept_hdr_async(stream, log).await?.split();
            messages.forward(sink).await
        });
    }
}
