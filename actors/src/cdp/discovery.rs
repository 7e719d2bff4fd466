//! The address of a debugger endpoint, and its HTTP listing.

use std::fmt;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use crate::DeviceError;

const LISTING_TIMEOUT: Duration = Duration::from_secs(2);

/// An `http://` or `ws://` address. It is shown as host and port only, because the rest can hold a token.
#[derive(Clone, PartialEq, Eq)]
pub struct Endpoint(Url);

impl Endpoint {
    /// `None` unless the text is an `http://` or `ws://` URL.
    pub fn parse(text: &str) -> Option<Self> {
        Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "ws")).map(Self)
    }

    pub(crate) fn url(&self) -> &Url {
        &self.0
    }

    /// `host:port`.
    pub fn authority(&self) -> String {
        format!("{}:{}", self.0.host_str().unwrap_or_default(), self.0.port_or_known_default().unwrap_or_default())
    }

    /// What Metro wants as the `Origin` of a debugger.
    pub(crate) fn origin(&self) -> String {
        format!("http://{}", self.authority())
    }

    /// A WebSocket on the same server.
    pub(crate) fn socket_at(&self, path: &str, query: Option<&str>) -> Option<Self> {
        let mut url = Url::parse(&format!("ws://{}", self.authority())).ok()?;
        url.set_path(path);
        url.set_query(query);
        Some(Self(url))
    }

    /// The browser-level WebSocket, which changes each time that a browser starts.
    pub(crate) async fn browser_socket(&self) -> Result<Self, DeviceError> {
        if self.0.scheme() == "ws" {
            return Ok(self.clone());
        }
        let version = self.listing("/json/version").await?;
        let socket = version["webSocketDebuggerUrl"].as_str().and_then(Self::parse);
        socket.ok_or_else(|| self.unreachable("it is not a browser's debugging port"))
    }

    pub(crate) async fn listing(&self, path: &str) -> Result<Value, DeviceError> {
        let mut url = self.0.clone();
        url.set_path(path);
        let get = move || {
            let config =
                ureq::Agent::config_builder().timeout_global(Some(LISTING_TIMEOUT)).proxy(None).max_redirects(0);
            config.build().new_agent().get(url.as_str()).call()?.body_mut().read_to_string()
        };
        match tokio::task::spawn_blocking(get).await {
            Ok(Ok(text)) => super::parse(&text).ok_or_else(|| self.unreachable(format!("{path} is not JSON"))),
            Ok(Err(ureq::Error::Io(error))) => Err(self.unreachable(error.kind())),
            Ok(Err(ureq::Error::StatusCode(status))) => Err(self.unreachable(format!("{path} answered {status}"))),
            _ => Err(self.unreachable(format!("{path} gave no answer"))),
        }
    }

    pub(crate) fn unreachable(&self, cause: impl fmt::Display) -> DeviceError {
        DeviceError::Unreachable { address: self.authority(), cause: cause.to_string() }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.authority())
    }
}
